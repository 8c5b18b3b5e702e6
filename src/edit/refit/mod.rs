//! A resize that rewrites the constants which pin the old size.

use super::{Editor, Outcome};

pub(super) fn resize(_: &mut Editor, _shapes: &[(String, String)]) -> Outcome {
    Err("This edit is not built yet.".into())
}
