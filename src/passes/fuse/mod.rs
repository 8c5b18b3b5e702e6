//! Passes that merge an operator into its neighbour.

pub mod bias_add;
pub mod concat;
pub mod relu;

pub const PASSES: &[super::Pass] = &[bias_add::PASS, relu::PASS, concat::PASS];
