//! Edits of constants.

use super::{EditFile, Editor, Outcome};

pub(super) fn set(_: &mut Editor, _tensor: &str, _values: &str) -> Outcome {
    Err("This edit is not built yet.".into())
}

pub(super) fn replace(_: &mut Editor, _tensor: &str, _: &EditFile) -> Outcome {
    Err("This edit is not built yet.".into())
}
