//! Passes that move, merge and cancel TRANSPOSE and RESHAPE.
//!
//! They terminate because each step leaves fewer operators, or moves one of the two downstream, or lets an
//! operator read from further upstream.

mod batch_matmul;
mod fully_connected;
mod keep_dims;
mod matmul;
mod merge_reshapes;
mod merge_transposes;
mod shuffle;
mod sink;
mod substitute;
#[cfg(test)]
mod tests;

pub const PASSES: &[super::Pass] = &[
    merge_transposes::PASS,
    // Before `merge-reshapes`, which would hide the RESHAPEs around a product in their neighbours.
    matmul::PASS,
    merge_reshapes::PASS,
    keep_dims::PASS,
    sink::TRANSPOSE,
    sink::RESHAPE,
    substitute::RESHAPE,
    substitute::PAD,
    substitute::SPLIT,
    substitute::SELECT,
];
