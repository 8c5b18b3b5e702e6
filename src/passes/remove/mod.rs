//! Passes that drop what has no effect.

mod broadcasts;
mod clamps;
mod common_subexpressions;
pub mod dead_nodes;
mod duplicate_constants;
mod gathers;
mod no_ops;
pub mod quantize;
mod rejoins;

pub use common_subexpressions::ExpressionIndex;
pub use duplicate_constants::ConstantIndex;

pub const PASSES: &[super::Pass] = &[
    dead_nodes::PASS,
    no_ops::PASS,
    broadcasts::PASS,
    duplicate_constants::PASS,
    common_subexpressions::PASS,
    quantize::REDUNDANT,
    quantize::FAKE,
];
