//! Passes that spell an operator out, for back ends that lack it. None is in the default set.

pub mod squared_difference;

pub const PASSES: &[super::Pass] = &[squared_difference::PASS];
