//! Edits of `TFLITE_METADATA` and the attached files, and keeping both true when ports change.
//!
//! "Loaders" are those of MediaPipe Tasks and of the TensorFlow Lite Task Library.

mod classes;
mod document;
mod follow;
mod form;
mod labels;
mod labels_file;
mod loaders;
mod normalization;
mod shapes;
mod strip;
#[cfg(test)]
mod tests;

pub use follow::follow_cut;
pub(super) use follow::follow_ports;
pub use form::MetadataForEdit;
pub(super) use labels::set_labels;
pub(super) use loaders::new_obstacles;
pub(super) use normalization::{quantization_of_pixels, set_normalization};
pub(super) use strip::strip;

use super::{Editor, MetadataField, Outcome, Side};
use crate::graph::TensorId;
use document::{Document, set_text};

/// Empty text removes the field.
pub(super) fn describe(editor: &mut Editor, field: MetadataField, text: &str) -> Outcome {
    let field = match field {
        MetadataField::Name => "name",
        MetadataField::Description => "description",
        MetadataField::Version => "version",
        MetadataField::Author => "author",
        MetadataField::License => "license",
    };
    let mut document = Document::complete(&editor.model)?;
    let summary = if text.is_empty() {
        document.root.take(field);
        format!("Removed the {field} from the metadata")
    } else {
        set_text(&mut document.root, field, text);
        format!("Wrote the {field} into the metadata")
    };
    document.store(editor.file, editor.source, &mut editor.model)?;
    editor.step(0, summary);
    Ok(())
}

/// The port that a name means, and its position.
fn described_port(editor: &Editor, name: &str, side: Side) -> Outcome<(TensorId, usize)> {
    let ports = editor.ports(name, &[side])?;
    let position = side.of(&editor.model.subgraphs[0]).iter().position(|&id| ports.contains(&(0, id)));
    let position = position.ok_or_else(|| {
        format!(
            "TFLITE_METADATA describes only the first subgraph, and {name:?} is no {} of it.",
            side.noun()
        )
    })?;
    Ok((side.of(&editor.model.subgraphs[0])[position], position))
}
