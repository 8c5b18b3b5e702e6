//! The operators that the delegate has, each with its last version, its types and its rules.

use super::tensors::{Types, computed_inputs};
use super::{arithmetic, custom, indexing, layers, movement};
use crate::devices::prelude::*;

type Rules = fn(&OpSignature) -> Check;

pub struct Support {
    pub last_version: i32,
    pub types: Types,
    pub rules: Rules,
}

const ANY: i32 = i32::MAX;

pub fn support(op: Op) -> Option<Support> {
    use Types::{All, Comparison, Integers, Logic, Reals, RealsAndBf16};
    let unary: Rules = |operator| computed_inputs(operator, 1..=1);
    let (last_version, types, rules): (i32, Types, Rules) = match op {
        Op::ABS => (5, Integers, unary),
        Op::COS | Op::NEG | Op::SIGN | Op::SIN => (2, Integers, unary),
        Op::CEIL | Op::EXP | Op::FLOOR | Op::LOG | Op::LOGISTIC => (2, RealsAndBf16, unary),
        Op::ROUND | Op::RSQRT | Op::SQRT | Op::TANH => (2, RealsAndBf16, unary),
        Op::STABLEHLO_CBRT => (ANY, RealsAndBf16, unary),
        Op::ELU | Op::RELU | Op::RELU6 | Op::RELU_N1_TO_1 | Op::SQUARE => (2, Reals, unary),
        Op::GELU => (3, Reals, unary),
        Op::HARD_SWISH => (ANY, Reals, unary),
        Op::LOGICAL_NOT => (2, Logic, unary),
        Op::BITCAST | Op::CAST => (ANY, All, unary),
        Op::LEAKY_RELU => (2, Reals, arithmetic::leaky_relu),
        Op::PRELU => (1, Reals, arithmetic::prelu),
        Op::SOFTMAX => (4, Reals, arithmetic::softmax),
        Op::QUANTIZE => (2, Reals, arithmetic::quantize),
        Op::DEQUANTIZE => (3, Reals, arithmetic::dequantize),

        Op::ADD => (6, Integers, arithmetic::binary),
        Op::MUL => (8, Integers, arithmetic::binary),
        Op::MAXIMUM | Op::MINIMUM => (4, Integers, arithmetic::binary),
        Op::FLOOR_DIV => (3, Integers, arithmetic::binary),
        Op::ATAN2 | Op::DIV | Op::FLOOR_MOD | Op::SUB => (2, Integers, arithmetic::binary),
        Op::RIGHT_SHIFT | Op::STABLEHLO_SHIFT_LEFT => (2, Integers, arithmetic::binary),
        Op::ADD_N | Op::SQUARED_DIFFERENCE => (2, Reals, arithmetic::binary),
        Op::POW => (2, RealsAndBf16, arithmetic::power),
        Op::EQUAL | Op::GREATER | Op::GREATER_EQUAL => (2, Comparison, arithmetic::binary),
        Op::LESS | Op::LESS_EQUAL | Op::NOT_EQUAL => (2, Comparison, arithmetic::binary),
        Op::LOGICAL_AND | Op::LOGICAL_OR => (2, Logic, arithmetic::binary),
        Op::SELECT | Op::SELECT_V2 => (1, All, arithmetic::select),
        Op::STABLEHLO_CLAMP => (ANY, Integers, |operator| computed_inputs(operator, 3..=3)),
        Op::STABLEHLO_REMAINDER => (ANY, Integers, |operator| computed_inputs(operator, 1..=2)),

        Op::CONV_2D => (6, RealsAndBf16, layers::convolution),
        Op::DEPTHWISE_CONV_2D => (6, Reals, layers::depthwise_convolution),
        Op::TRANSPOSE_CONV => (3, Reals, layers::transposed_convolution),
        Op::FULLY_CONNECTED => (14, Reals, layers::fully_connected),
        Op::BATCH_MATMUL => (ANY, Reals, layers::batch_matmul),
        Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D => (2, Reals, layers::pool),
        Op::LSTM => (4, Reals, layers::lstm),

        Op::RESHAPE => (1, All, unary),
        Op::TILE => (ANY, Integers, unary),
        Op::TRANSPOSE => (9, All, movement::transpose),
        Op::CONCATENATION => (6, All, movement::concatenation),
        Op::PACK => (ANY, All, movement::pack),
        Op::SPLIT | Op::SPLIT_V | Op::UNPACK => (ANY, Reals, movement::split),
        Op::PAD | Op::PADV2 => (5, All, movement::pad),
        Op::MIRROR_PAD => (5, Reals, movement::pad),
        Op::SLICE => (8, All, movement::slice),
        Op::STRIDED_SLICE => (2, All, movement::strided_slice),
        Op::REVERSE_V2 => (ANY, All, movement::reverse),
        Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR => (3, Reals, unary),
        Op::DEPTH_TO_SPACE => (ANY, Reals, movement::move_blocks),
        Op::SPACE_TO_DEPTH => (2, Reals, movement::move_blocks),
        Op::STABLEHLO_BROADCAST_IN_DIM => (ANY, All, |operator| operator.has_inputs(2..=2)),

        Op::MEAN => (ANY, Reals, indexing::reduce),
        Op::REDUCE_MAX | Op::REDUCE_MIN | Op::REDUCE_PROD | Op::SUM => (ANY, Integers, indexing::reduce),
        Op::REDUCE_ALL | Op::REDUCE_ANY => (ANY, Logic, indexing::reduce),
        Op::CUMSUM => (1, Reals, indexing::cumsum),
        Op::ARG_MAX => (ANY, Types::ToIndices, indexing::arg_max),
        Op::TOPK_V2 => (1, Types::ToIndices, indexing::top_k),
        Op::GATHER => (ANY, All, indexing::gather),
        Op::EMBEDDING_LOOKUP => (ANY, Types::FromIndices, indexing::embedding_lookup),
        Op::ONE_HOT => (1, Types::FromIndices, indexing::one_hot),
        Op::DYNAMIC_UPDATE_SLICE => (ANY, All, indexing::update_slice),

        Op::CUSTOM => (ANY, All, custom::custom),
        Op::STABLEHLO_COMPOSITE => (ANY, All, custom::composite),
        _ => return None,
    };
    Some(Support { last_version, types, rules })
}
