//! The file as a whole, before any step: how it is called, what it runs, and what else it carries.

pub mod bundle;
pub mod changes;
pub mod entries;
mod operators;

use serde::Serialize;

use crate::edit::port_view::PortView;
use crate::format::container::zip::Entry;
use crate::format::file::ModelFile;
use crate::graph::{Port, TensorId};
use crate::passes::State;
use crate::schema::Format;
use bundle::BundleView;
use entries::{CustomOptions, Decoder, MetadataEntry};
use operators::{OperatorCount, Runtime};

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Overview {
    pub format: Format,
    pub description: String,
    pub bytes: u64,
    pub subgraphs: usize,
    /// The inputs and outputs of subgraph 0, in order.
    pub inputs: Vec<PortView>,
    pub outputs: Vec<PortView>,
    pub signatures: Vec<SignatureView>,
    /// The operators, the most used first.
    pub operators: Vec<OperatorCount>,
    /// `None` for Circle, whose tools pay no heed to versions.
    pub runtime: Option<Runtime>,
    pub metadata: Vec<MetadataEntry>,
    pub custom_options: Vec<CustomOptions>,
    pub attachments: Vec<Attachment>,
    /// Why the attached files cannot be listed.
    pub attachments_error: Option<String>,
    /// The bundle that the model came from, if any.
    pub bundle: Option<BundleView>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SignatureView {
    pub key: String,
    pub subgraph: usize,
    /// The inputs and outputs, under the signature's names for them.
    pub inputs: Vec<PortView>,
    pub outputs: Vec<PortView>,
}

/// A file in the zip that may end a model, such as its labels.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Attachment {
    /// The name comes from the file, so it is not safe to use as a path.
    pub name: String,
    /// The size once unpacked.
    pub bytes: u64,
}

impl Overview {
    pub(crate) fn of(state: &State, file: &ModelFile) -> Overview {
        let model = &state.model;
        let of_main = |ids: &[TensorId]| ids.iter().map(|&id| PortView::of(state, 0, id)).collect();
        let named = |subgraph: usize, ports: &[Port]| {
            let view = |port: &Port| PortView {
                name: port.name.to_string(),
                ..PortView::of(state, subgraph, port.tensor)
            };
            ports.iter().map(view).collect()
        };
        let signatures = model.signatures.iter().map(|signature| SignatureView {
            key: signature.key.to_string(),
            subgraph: signature.subgraph,
            inputs: named(signature.subgraph, &signature.inputs),
            outputs: named(signature.subgraph, &signature.outputs),
        });
        let (operators, runtime) = operators::count(model);
        let attachment = |entry: Entry| Attachment { name: entry.name, bytes: entry.size };
        let (attachments, attachments_error) = match file.attachments(model) {
            Ok(entries) => (entries.into_iter().map(attachment).collect(), None),
            Err(error) => (Vec::new(), Some(error.to_string())),
        };
        let mut decoder = Decoder::default();
        Overview {
            format: model.format,
            description: model.description.to_string(),
            bytes: file.bytes.len(),
            subgraphs: model.subgraphs.len(),
            inputs: of_main(model.subgraphs.first().map_or(&[], |graph| graph.inputs())),
            outputs: of_main(model.subgraphs.first().map_or(&[], |graph| graph.outputs())),
            signatures: signatures.collect(),
            operators,
            runtime,
            metadata: decoder.metadata(model),
            custom_options: decoder.custom_options(model),
            attachments,
            attachments_error,
            bundle: BundleView::of(file, &mut decoder),
        }
    }
}
