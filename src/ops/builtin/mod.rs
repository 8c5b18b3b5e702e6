//! The definitions of TFLite's builtin operators, which Circle shares, by family. They follow LiteRT's kernels.

mod activation;
mod broadcast;
pub(super) mod control;
pub(super) mod convert;
pub(super) mod convolution;
mod create;
pub(super) mod elementwise;
mod gather;
mod image;
pub(super) mod join;
pub(super) mod logic;
mod lookup;
mod lstm;
mod matrix;
pub mod normalize;
mod opaque;
mod pad;
pub mod pool;
mod random;
mod recurrent;
mod reduce;
mod reshape;
mod resize;
pub mod search;
mod segment;
mod signal;
pub(super) mod slice;
mod split;
mod state;
pub(super) mod window;

use super::OpDef;

pub const FAMILIES: &[&[OpDef]] = &[
    activation::DEFINITIONS,
    broadcast::DEFINITIONS,
    control::DEFINITIONS,
    convert::DEFINITIONS,
    convolution::DEFINITIONS,
    create::DEFINITIONS,
    elementwise::DEFINITIONS,
    gather::DEFINITIONS,
    image::DEFINITIONS,
    join::DEFINITIONS,
    logic::DEFINITIONS,
    lookup::DEFINITIONS,
    lstm::DEFINITIONS,
    matrix::DEFINITIONS,
    normalize::DEFINITIONS,
    opaque::DEFINITIONS,
    pad::DEFINITIONS,
    pool::DEFINITIONS,
    random::DEFINITIONS,
    recurrent::DEFINITIONS,
    reduce::DEFINITIONS,
    reshape::DEFINITIONS,
    search::DEFINITIONS,
    segment::DEFINITIONS,
    signal::DEFINITIONS,
    slice::DEFINITIONS,
    split::DEFINITIONS,
    state::DEFINITIONS,
];
