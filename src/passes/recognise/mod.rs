//! Passes that replace a spelled-out formula by the operator for it.

pub mod instance_norm;
pub mod rsqrt;
pub mod squared_difference;

pub const PASSES: &[super::Pass] = &[rsqrt::PASS, squared_difference::PASS, instance_norm::PASS];
