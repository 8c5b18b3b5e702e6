//! Passes that move, merge and cancel TRANSPOSE and RESHAPE.

pub const PASSES: &[super::Pass] = &[];
