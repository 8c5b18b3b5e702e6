//! Passes that drop what has no effect.

pub mod dead_nodes;

pub const PASSES: &[super::Pass] = &[dead_nodes::PASS];
