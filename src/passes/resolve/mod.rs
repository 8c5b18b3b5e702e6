//! Passes that replace a custom operator by builtin ones.

pub const PASSES: &[super::Pass] = &[];
