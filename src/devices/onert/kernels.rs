//! Which operators have a kernel, for which types and ranks, and what the loader demands of each.

use std::ops::RangeInclusive;

use crate::devices::prelude::*;
use crate::graph::MAX_RANK;
use crate::ops::definition;

const FLOAT: &[DType] = &[F32];
const PLAIN: &[DType] = &[F32, I32];
const FLOAT_OR_U8: &[DType] = &[F32, U8];
const FLOAT_OR_BYTES: &[DType] = &[F32, U8, I8];
const NUMBERS: &[DType] = &[F32, U8, I8, I32, I64];
/// For operators that only copy bytes, or read none.
const ANY: &[DType] = &[];
pub const BLOCKS: [DType; 2] = [DType::Other("GGML_Q4_0"), DType::Other("GGML_Q8_0")];

/// The types of the data that the operator's kernel takes. `None` if it has no kernel.
#[rustfmt::skip]
fn types(op: Op) -> Option<&'static [DType]> {
    Some(match op {
        Op::ABS | Op::COS | Op::SIN | Op::EXP | Op::FLOOR | Op::LOG | Op::ROUND | Op::RSQRT | Op::SQRT | Op::SQUARE
        | Op::ELU | Op::GELU | Op::RELU | Op::RELU6 | Op::LEAKY_RELU | Op::DIV | Op::POW | Op::SQUARED_DIFFERENCE
        | Op::BATCH_MATMUL | Op::TILE | Op::REVERSE_V2 | Op::SELECT | Op::SELECT_V2 | Op::ONE_HOT | Op::RMS_NORM
        | Op::ROPE | Op::UNIDIRECTIONAL_SEQUENCE_LSTM => FLOAT,
        Op::ZEROS_LIKE | Op::FLOOR_DIV | Op::ADD_N | Op::SUM | Op::REDUCE_MAX | Op::REDUCE_PROD | Op::PACK
        | Op::UNPACK | Op::BROADCAST_TO | Op::RANGE => PLAIN,
        Op::LOGISTIC | Op::TANH | Op::LOG_SOFTMAX | Op::L2_NORMALIZATION | Op::MAXIMUM | Op::MEAN | Op::MAX_POOL_2D
        | Op::FULLY_CONNECTED | Op::SLICE | Op::SPACE_TO_DEPTH | Op::SPACE_TO_BATCH_ND
        | Op::BATCH_TO_SPACE_ND => FLOAT_OR_U8,
        Op::CONV_2D | Op::DEPTHWISE_CONV_2D | Op::AVERAGE_POOL_2D | Op::SOFTMAX | Op::PAD | Op::PADV2
        | Op::RESIZE_BILINEAR | Op::QUANTIZE => FLOAT_OR_BYTES,
        Op::ADD | Op::SUB | Op::CONCATENATION | Op::DEPTH_TO_SPACE => NUMBERS,
        Op::MUL => &[F32, U8, I8, I32, I64, Bool],
        Op::EQUAL | Op::NOT_EQUAL | Op::LESS | Op::LESS_EQUAL | Op::GREATER
        | Op::GREATER_EQUAL => &[F32, U8, I32, I64, Bool],
        Op::LOGICAL_NOT | Op::LOGICAL_AND | Op::LOGICAL_OR | Op::REDUCE_ANY | Op::REDUCE_ALL => &[Bool],
        Op::MINIMUM | Op::TRANSPOSE | Op::GATHER => &[F32, U8, I32],
        Op::NEG | Op::STRIDED_SLICE => &[F32, I32, I64],
        Op::SPLIT | Op::SPLIT_V => &[F32, U8, I32, I64],
        Op::ARG_MAX | Op::ARG_MIN => &[F32, U8, I8, I32],
        Op::FLOOR_MOD => &[F32, I64],
        Op::FILL => &[F32, I32, I64, Bool],
        Op::DEQUANTIZE => &[U8, I8],
        Op::CAST => &[F32, U8, I32, U32, I64, Bool],
        Op::RESHAPE | Op::SQUEEZE | Op::EXPAND_DIMS | Op::SHAPE | Op::RANK | Op::IF | Op::WHILE => ANY,
        _ => return None,
    })
}

#[rustfmt::skip]
fn ranks(op: Op) -> RangeInclusive<usize> {
    match op {
        Op::CONV_2D | Op::DEPTHWISE_CONV_2D | Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D | Op::RESIZE_BILINEAR | Op::ROPE
        | Op::SPACE_TO_DEPTH | Op::DEPTH_TO_SPACE | Op::SPACE_TO_BATCH_ND | Op::BATCH_TO_SPACE_ND => 4..=4,
        Op::MEAN | Op::SUM | Op::REDUCE_MAX | Op::REDUCE_PROD | Op::REDUCE_ANY | Op::REDUCE_ALL | Op::PAD
        | Op::PADV2 => 0..=4,
        Op::STRIDED_SLICE => 0..=5,
        Op::FULLY_CONNECTED => 2..=MAX_RANK,
        Op::RMS_NORM => 3..=4,
        _ => 0..=MAX_RANK,
    }
}

/// The loader reads these operators' options without asking whether the table is there.
#[rustfmt::skip]
fn needs_options(op: Op) -> bool {
    matches!(
        op,
        Op::ADD | Op::SUB | Op::MUL | Op::DIV | Op::CONV_2D | Op::DEPTHWISE_CONV_2D | Op::FULLY_CONNECTED
            | Op::BATCH_MATMUL | Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D | Op::SOFTMAX | Op::GELU | Op::LEAKY_RELU
            | Op::MEAN | Op::SUM | Op::REDUCE_MAX | Op::REDUCE_PROD | Op::REDUCE_ANY | Op::REDUCE_ALL | Op::ARG_MAX
            | Op::ARG_MIN | Op::CONCATENATION | Op::PACK | Op::UNPACK | Op::SPLIT | Op::SPLIT_V | Op::SQUEEZE
            | Op::STRIDED_SLICE | Op::GATHER | Op::ONE_HOT | Op::RESIZE_BILINEAR | Op::SPACE_TO_DEPTH
            | Op::DEPTH_TO_SPACE | Op::IF | Op::WHILE | Op::UNIDIRECTIONAL_SEQUENCE_LSTM | Op::RMS_NORM | Op::ROPE
    )
}

/// The operand whose type chooses the kernel.
fn data_position(op: Op) -> usize {
    match op {
        Op::SPLIT | Op::FILL | Op::SELECT | Op::SELECT_V2 => 1,
        Op::ONE_HOT => 2,
        _ => 0,
    }
}

pub fn check(op: &OpSignature) -> Check {
    let Some(types) = types(op.op) else {
        return refuse("it must be an operator that has a kernel there", "");
    };
    require(op.own_options().is_some() || !needs_options(op.op), "its table of options must be stored", "")?;
    if matches!(op.op, Op::IF | Op::WHILE) {
        return Ok(());
    }
    has_operands(op)?;
    let data = op.input(data_position(op.op))?;
    let takes_any = types.is_empty() || (op.op == Op::GATHER && BLOCKS.contains(&data.dtype));
    if !takes_any {
        data.has_type(types)?;
    }
    let ranks = ranks(op.op);
    match data.rank() {
        rank if *ranks.end() == MAX_RANK && rank < *ranks.start() => {
            data.must(false, "have rank 2 or more", format_args!("rank {rank}"))?;
        }
        _ => data.has_rank(ranks)?,
    }
    for output in op.outputs().filter(|_| keeps_type(op.op) && !BLOCKS.contains(&data.dtype)) {
        output.has_type_of(data)?;
    }
    has_known_activation(op)
}

fn has_operands(op: &OpSignature) -> Check {
    match op.op {
        Op::FULLY_CONNECTED => {
            require(op.node.inputs.len() == 3, "it must list a bias, even if as left out", "")
        }
        Op::UNIDIRECTIONAL_SEQUENCE_LSTM => Ok(()),
        Op::CONV_2D | Op::DEPTHWISE_CONV_2D => op.input(2).map(drop),
        Op::RESHAPE => op.input(1).map(drop),
        _ => op.node.inputs.iter().position(Option::is_none).map_or(Ok(()), |at| op.input(at).map(drop)),
    }
}

#[rustfmt::skip]
fn keeps_type(op: Op) -> bool {
    !matches!(
        op,
        Op::CAST | Op::QUANTIZE | Op::DEQUANTIZE | Op::SHAPE | Op::RANK | Op::ARG_MAX | Op::ARG_MIN | Op::EQUAL
            | Op::NOT_EQUAL | Op::LESS | Op::LESS_EQUAL | Op::GREATER | Op::GREATER_EQUAL
    )
}

fn has_known_activation(op: &OpSignature) -> Check {
    let activation = op.activation();
    match op.op {
        _ if activation.is_none() => Ok(()),
        Op::CONCATENATION | Op::L2_NORMALIZATION => {
            refuse("it must have no activation, which is ignored", activation).or_it(Effect::Wrong)
        }
        _ if !definition(op).activation.applies_clamps() => Ok(()),
        _ => require(
            activation.bounds().is_some(),
            "its activation must be RELU, RELU6 or RELU_N1_TO_1",
            activation,
        ),
    }
}
