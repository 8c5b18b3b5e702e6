//! Passes that merge an operator into its neighbour.

pub mod arithmetic;
pub mod bias_add;
pub mod concat;
pub mod crop;
pub mod dilation;
pub mod input_scale;
pub mod means;
pub mod pad;
pub mod parallel;
pub mod relu;
pub mod scale;
pub mod slices;
pub mod window;

mod affine;
mod centring;
mod gate_scale;
mod layer;

/// A constant goes into the layer before it if it can, since that needs the fewest conditions.
pub const PASSES: &[super::Pass] = &[
    dilation::PASS,
    crop::PASS,
    bias_add::PASS,
    scale::PASS,
    relu::PASS,
    parallel::PASS,
    arithmetic::PASS,
    centring::PASS,
    input_scale::PASS,
    gate_scale::PASS,
    pad::PASS,
    concat::PASS,
    means::PASS,
    slices::PASS,
];
