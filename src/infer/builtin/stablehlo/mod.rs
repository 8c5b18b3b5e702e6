//! The StableHLO operators. They follow the StableHLO specification, and LiteRT's kernel where it has one.

pub mod contraction;
pub mod elementwise;
pub mod indexing;
pub mod layout;
mod options;
pub mod regions;
mod window;
