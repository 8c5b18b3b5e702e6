//! Passes that spell an operator out, for back ends that lack it. None is in the default set.

mod activation;
mod broadcast;
mod explicit;
mod formulas;
mod fully_connected;
mod gather;
mod gelu;
mod hard_swish;
mod in_float;
mod instance_norm;
mod int8;
mod lowering;
mod matmul;
mod mirror_pad;
mod operands;
mod output;
mod pieces;
mod prelu;
mod rank;
mod repeat;
mod reshaping;
mod resize;
mod rms_norm;
mod rope;
mod scale;
mod softmax;
mod split;
pub mod squared_difference;
mod subtraction;
mod table;
mod transpose_conv;
mod types;
mod version;

/// For a device, the first that helps at an operator is taken, so those that change least come first.
pub const PASSES: &[super::Pass] = &[
    version::PASS,
    explicit::BIAS,
    explicit::SHAPE,
    explicit::KEEP_DIMS,
    gather::FLATTEN,
    gather::ND,
    matmul::FLATTEN,
    matmul::ADJOINTS,
    matmul::BATCHES,
    operands::CONCAT,
    operands::ADD_N,
    repeat::TO_TILE,
    repeat::TO_BROADCAST,
    rank::LOWER,
    rank::SLICE,
    rank::ALIGN,
    rank::RAISE,
    activation::UNFUSE,
    activation::CLAMP,
    table::PASS,
    types::UINT8,
    types::DIVISION,
    int8::CONVOLUTION,
    int8::UNSIGNED,
    prelu::PASS,
    transpose_conv::PASS,
    formulas::LOG_SOFTMAX,
    formulas::L2_NORM,
    formulas::POWER,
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
    mirror_pad::PASS,
    resize::PASS,
    split::PASS,
    in_float::PASS,
    output::PASS,
];
