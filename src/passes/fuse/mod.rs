//! Passes that merge an operator into its neighbour.

pub mod bias_add;
pub mod concat;
pub mod relu;
