//! The ports of an edited model, with what a form needs to know to offer their edits.

use serde::Serialize;

use super::Side;
use super::adapter::Adapter;
use super::form::Form;
use crate::edit::port_view::PortView;
use crate::edit::{Channels, target};
use crate::graph::{Model, Referent, TensorId};
use crate::passes::State;

/// A subgraph that an application can run.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct EntryPorts {
    pub subgraph: usize,
    /// The keys of its signatures.
    pub signatures: Vec<String>,
    pub inputs: Vec<EditablePort>,
    pub outputs: Vec<EditablePort>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct EditablePort {
    pub view: PortView,
    /// The name by which an edit refers to it.
    pub name: String,
    pub signature_names: Vec<String>,
    /// Whether the model still needs its values. An input that is read can only become a constant.
    pub is_read: bool,
    /// Set for an input that is an image.
    pub channels: Option<Channels>,
    /// Whether it holds real numbers in a form that can be converted.
    pub can_retype: bool,
    /// Whether INT8 and UINT8 need a scale and a zero point from the user.
    pub needs_scale: bool,
}

/// `source` is the model as it was opened.
pub fn entry_ports(source: &Model, edited: &State) -> Vec<EntryPorts> {
    let State { model, facts } = edited;
    let entry = |subgraph: usize| {
        let (graph, facts) = (&model.subgraphs[subgraph], facts.of(subgraph));
        let port = |side: Side, id: TensorId| {
            let can_retype = Form::of(graph.tensor(id)).is_some();
            let adapter = Adapter::at(model, (subgraph, id));
            let name = target::name_of(source, model, subgraph, Referent::Tensor(id));
            EditablePort {
                view: PortView::of(edited, subgraph, id),
                name: name.unwrap_or_else(|| crate::graph::qualified(subgraph, id)),
                signature_names: model.port_names(subgraph, id).map(ToString::to_string).collect(),
                is_read: !graph.readers(id).is_empty()
                    || (side == Side::Input && graph.outputs().contains(&id)),
                channels: (side == Side::Input).then(|| Channels::of(graph, facts, id)).flatten(),
                can_retype,
                needs_scale: can_retype
                    && adapter.bytes(graph, facts).is_none()
                    && (side == Side::Output || adapter.stated_bytes(model).is_none()),
            }
        };
        let ports = |side: Side| side.of(graph).iter().map(|&id| port(side, id)).collect();
        let signatures = model.signatures.of(subgraph).map(|signature| signature.key.to_string()).collect();
        EntryPorts { subgraph, signatures, inputs: ports(Side::Input), outputs: ports(Side::Output) }
    };
    (0..model.subgraphs.len()).filter(|&subgraph| model.is_entry(subgraph)).map(entry).collect()
}
