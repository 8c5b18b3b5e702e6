//! What the metadata says now, and what an edit of it would need.

use serde::Serialize;

use super::classes::Classes;
use super::document::Document;
use super::normalization::stated;
use crate::edit::Scaling;
use crate::edit::target::name_of;
use crate::format::file::ModelFile;
use crate::format::metadata::labels::{LabelText, VALUE_LABELS, label_kind};
use crate::graph::{Model, Referent, TensorId};
use crate::passes::State;

const SHOWN_LABELS: usize = 5;

/// A field that is not set is empty.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MetadataForEdit {
    pub name: String,
    pub description: String,
    pub version: String,
    pub author: String,
    pub license: String,
    /// The ports of the first subgraph, in order.
    pub inputs: Vec<InputMetadata>,
    pub outputs: Vec<OutputMetadata>,
    /// Why the model's metadata cannot be edited.
    pub error: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct InputMetadata {
    pub tensor: u32,
    /// What an edit calls it.
    pub port: String,
    pub display_name: String,
    pub normalization: Option<Scaling>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct OutputMetadata {
    pub tensor: u32,
    /// What an edit calls it.
    pub port: String,
    pub display_name: String,
    pub labels: Option<AttachedLabels>,
    /// How many labels it needs, if the model tells.
    pub classes: Option<usize>,
    /// It holds the numbers of classes, and not a score for each.
    pub holds_classes: bool,
    /// Why it takes no labels.
    pub refusal: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct AttachedLabels {
    pub file: String,
    /// 0 if the file is missing or cannot be read.
    pub count: usize,
    pub first: Vec<String>,
}

impl MetadataForEdit {
    /// `edited` is `source` after all the edits.
    pub(crate) fn of(file: &ModelFile, source: &Model, edited: &State) -> MetadataForEdit {
        let model = &edited.model;
        let document = match Document::complete(model) {
            Ok(document) => document,
            Err(cause) => return MetadataForEdit { error: Some(cause), ..MetadataForEdit::default() },
        };
        let (graph, attached) = (&model.subgraphs[0], file.attachments(model).unwrap_or_default());
        let port =
            |id: TensorId| name_of(source, model, 0, Referent::Tensor(id)).unwrap_or_else(|| id.to_string());
        let inputs = graph.inputs().iter().zip(&document.entries[0]).map(|(&id, entry)| InputMetadata {
            tensor: id.0,
            port: port(id),
            display_name: graph.display_name(id),
            normalization: stated(entry),
        });
        let outputs = graph.outputs().iter().zip(&document.entries[1]).map(|(&id, entry)| {
            let labels =
                entry.records("associated_files").iter().find(|own| label_kind(own).is_some()).map(|own| {
                    let text = LabelText::attached(&attached, own).unwrap_or(LabelText::new(&[]));
                    AttachedLabels {
                        file: own.text("name").to_string(),
                        count: text.count(),
                        first: text.shown().take(SHOWN_LABELS).collect(),
                    }
                });
            let classes = Classes::of(edited, id, entry);
            OutputMetadata {
                tensor: id.0,
                port: port(id),
                display_name: graph.display_name(id),
                labels,
                classes: classes.as_ref().ok().and_then(|own| own.count),
                holds_classes: classes.as_ref().is_ok_and(|own| own.kind == VALUE_LABELS),
                refusal: classes.err(),
            }
        });
        let text = |field| document.root.text(field).to_string();
        MetadataForEdit {
            name: text("name"),
            description: text("description"),
            version: text("version"),
            author: text("author"),
            license: text("license"),
            inputs: inputs.collect(),
            outputs: outputs.collect(),
            error: None,
        }
    }
}
