//! The rules of TFLite's builtin operators, which Circle shares, by family. They follow LiteRT's kernels.

mod activation;
mod control;
mod convolution;
mod create;
mod elementwise;
mod gather;
mod image;
mod join;
mod matrix;
mod pad;
mod pool;
mod reduce;
mod reshape;
mod search;
mod shared;
mod slice;
mod split;
mod stablehlo;
mod state;
mod window;

use super::Rule;
pub use shared::{LIKE_INPUT, like_input};

pub const FAMILIES: &[&[Rule]] = &[
    activation::RULES,
    control::RULES,
    convolution::RULES,
    create::RULES,
    elementwise::RULES,
    gather::RULES,
    image::RULES,
    join::RULES,
    matrix::RULES,
    pad::RULES,
    pool::RULES,
    reduce::RULES,
    reshape::RULES,
    search::RULES,
    slice::RULES,
    split::RULES,
    state::RULES,
    stablehlo::contraction::RULES,
    stablehlo::elementwise::RULES,
    stablehlo::indexing::RULES,
    stablehlo::layout::RULES,
    stablehlo::regions::RULES,
];
