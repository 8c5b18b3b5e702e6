//! Passes that replace a spelled-out formula by the operator for it.
//!
//! Most read the operators as a polynomial (`formula`), so they know a formula rather than one spelling.

pub mod clamp;
mod divide_to_rsqrt;
mod formula;
pub mod gelu;
pub mod hard_swish;
pub mod instance_norm;
mod leaky_relu;
mod polynomial;
mod prelu;
pub mod rms_norm;
pub mod rope;
pub mod rsqrt;
mod slopes;
pub mod softmax;
pub mod squared_difference;
mod statistics;
mod substitute;
#[cfg(test)]
mod tests;
mod variance;

/// Whole formulas come before the parts that they contain.
pub const PASSES: &[super::Pass] = &[
    instance_norm::PASS,
    variance::PASS,
    rms_norm::PASS,
    rope::PASS,
    softmax::PASS,
    gelu::PASS,
    hard_swish::PASS,
    prelu::PASS,
    leaky_relu::PASS,
    clamp::PASS,
    rsqrt::PASS,
    squared_difference::PASS,
    divide_to_rsqrt::PASS,
];
