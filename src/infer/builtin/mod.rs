//! The rules of TFLite's builtin operators, which Circle shares, by family. They follow LiteRT's kernels.

mod activation;
mod broadcast;
mod control;
mod convert;
mod convolution;
mod create;
mod elementwise;
mod gather;
mod image;
mod join;
mod lookup;
mod lstm;
mod matrix;
mod opaque;
mod pad;
mod pool;
mod random;
mod recurrent;
mod reduce;
mod reshape;
mod search;
mod segment;
mod shared;
mod signal;
mod slice;
mod split;
mod stablehlo;
mod state;
mod window;

use super::Rule;
pub use shared::{LIKE_INPUT, fits, like_input};
pub use slice::strided_axis;
pub use window::has_window;

pub const FAMILIES: &[&[Rule]] = &[
    activation::RULES,
    broadcast::RULES,
    control::RULES,
    convert::RULES,
    convolution::RULES,
    create::RULES,
    elementwise::RULES,
    gather::RULES,
    image::RULES,
    join::RULES,
    lookup::RULES,
    lstm::RULES,
    matrix::RULES,
    opaque::RULES,
    pad::RULES,
    pool::RULES,
    random::RULES,
    recurrent::RULES,
    reduce::RULES,
    reshape::RULES,
    search::RULES,
    segment::RULES,
    signal::RULES,
    slice::RULES,
    split::RULES,
    state::RULES,
    stablehlo::contraction::RULES,
    stablehlo::elementwise::RULES,
    stablehlo::indexing::RULES,
    stablehlo::layout::RULES,
    stablehlo::regions::RULES,
];
