//! Passes that spell an operator out, for back ends that lack it. None is in the default set.

mod broadcast;
mod fully_connected;
mod gelu;
mod hard_swish;
mod instance_norm;
mod lowering;
mod rms_norm;
mod rope;
mod scale;
mod softmax;
pub mod squared_difference;
mod subtraction;

pub const PASSES: &[super::Pass] = &[
    squared_difference::PASS,
    instance_norm::PASS,
    rms_norm::PASS,
    rope::PASS,
    hard_swish::PASS,
    gelu::PASS,
    softmax::PASS,
    fully_connected::PASS,
    subtraction::PASS,
    scale::PASS,
    broadcast::PASS,
];
