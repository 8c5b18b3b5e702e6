//! The operators that only Circle has.

use super::{Call, Category, Fusing, Inferred, Rule};
use crate::schema::Op;

pub const RULES: &[Rule] =
    &[Rule::new(Op::INSTANCE_NORM, Category::Normalization, &["input", "gamma", "beta"])
        .shape(like_input, "The shape of the input.")
        .fusing(Fusing::Clamps)];

fn like_input(call: &Call) -> Inferred {
    Ok(call.shape(0)?.to_vec())
}
