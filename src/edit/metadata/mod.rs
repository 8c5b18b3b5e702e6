//! Edits of the metadata and the attached files.

use super::{EditFile, Editor, MetadataField, Outcome, Scaling};

pub(super) fn describe(_: &mut Editor, _: MetadataField, _text: &str) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn set_normalization(_: &mut Editor, _port: &str, _: &Scaling) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn set_labels(_: &mut Editor, _port: &str, _: &EditFile) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn strip(_: &mut Editor) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn follow_ports(_: &mut Editor) -> Outcome {
    Ok(())
}
