//! The StableHLO operators. They follow the StableHLO specification, and LiteRT's kernel where it has one.

mod contraction;
mod elementwise;
mod indexing;
mod layout;
mod options;
mod regions;
mod window;

use super::OpDef;

pub const FAMILIES: &[&[OpDef]] = &[
    contraction::DEFINITIONS,
    elementwise::DEFINITIONS,
    indexing::DEFINITIONS,
    layout::DEFINITIONS,
    regions::DEFINITIONS,
];
