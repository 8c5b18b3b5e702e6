//! Passes that replace a custom operator by builtin ones.

pub mod custom;
pub mod layers;

mod attributes;
mod elementwise;
mod pool_indices;

pub const PASSES: &[super::Pass] = &[custom::PASS];
