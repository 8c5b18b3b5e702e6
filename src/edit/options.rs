//! Edits of options.

use super::{Editor, Outcome};

pub(super) fn set(_: &mut Editor, _operator: &str, _option: &str, _value: &str) -> Outcome {
    Err("This edit is not built yet.".into())
}
