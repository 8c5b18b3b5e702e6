//! Passes that replace a custom operator by builtin ones.

pub mod custom;

mod attributes;
mod elementwise;
mod layers;
mod pool_indices;

pub const PASSES: &[super::Pass] = &[custom::PASS];
