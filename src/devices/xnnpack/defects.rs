//! What the described release takes, but an earlier one leaves to the CPU or gets wrong.

use itertools::Itertools;

use super::layers::Layer;
use super::matmul::block_size;
use super::tables;
use super::tensors::{I2, is_per_channel};
use super::weights::{MAX_READERS, is_unpacker, type_seen};
use crate::devices::prelude::*;
use crate::infer::from_start;

const OLDEST: &str = "LiteRT 1.4.0";

pub fn find(operator: &OpSignature) -> Check {
    if is_unpacker(operator) {
        return Ok(());
    }
    tables::keeps_rank(operator)?;
    match operator.op {
        Op::CONV_2D | Op::DEPTHWISE_CONV_2D => layer(&Layer::of(operator)?),
        Op::FULLY_CONNECTED => fully_connected(operator),
        Op::BATCH_MATMUL => batch_matmul(operator),
        Op::MEAN | Op::SUM | Op::REDUCE_MAX | Op::REDUCE_MIN => {
            let (rank, list) = (operator.input(0)?.rank(), operator.input(1)?);
            let is_distinct =
                list.ints().into_iter().flatten().map(|axis| from_start(axis, rank)).all_unique();
            list.must(is_distinct, "name no axis twice, or the model does not load", "").only_in(OLDEST)
        }
        Op::SLICE => {
            let is_open = operator.input(2)?.ints().is_some_and(|sizes| sizes.contains(&-1));
            require(!is_open, "a size of -1 leaves it to the CPU", "").only_in("LiteRT up to 2.2.0")
        }
        Op::LOG => refuse("it is left to the CPU", "").only_in("LiteRT before 2.1.6").fixed_in("2.1.6"),
        _ => Ok(()),
    }?;
    half_precision(operator).only_in("LiteRT before 2.1.3").fixed_in("2.1.3")
}

fn half_precision(operator: &OpSignature) -> Check {
    let was_taken = matches!(operator.op, Op::RELU | Op::RELU6 | Op::RELU_N1_TO_1 | Op::HARD_SWISH | Op::EXP)
        || matches!(operator.op, Op::ABS | Op::CEIL | Op::FLOOR | Op::NEG | Op::ROUND)
        || matches!(operator.op, Op::RSQRT | Op::SQRT | Op::SQUARE);
    let has_half = operator.inputs().chain(operator.outputs()).any(|operand| operand.dtype == F16);
    require(was_taken || !has_half, "FLOAT16 values leave it to the CPU, which may refuse them", "")
}

fn layer(layer: &Layer) -> Check {
    let Some(bias) = layer.bias.filter(|_| type_seen(layer.filter) == F16) else { return Ok(()) };
    let demand =
        "be stored as FLOAT16 like the filter, and only layers may read it, or it is left to the CPU";
    bias.must(type_seen(bias) == F16, demand, "").only_in("LiteRT before 2.2.0").fixed_in("2.2.0")
}

fn fully_connected(operator: &OpSignature) -> Check {
    let own @ Layer { filter, bias, .. } = Layer::of(operator)?;
    layer(&own)?;
    let rule = "version 8, which is for sparse weights, leaves it to the CPU";
    require(operator.version() != 8, rule, "").only_in("LiteRT up to 2.2.0")?;
    filter
        .must(block_size(filter).is_none(), "not be quantized in blocks, or the result is garbage", "")
        .only_in(OLDEST)?;
    filter.must(filter.dtype != I2, "not be INT2", "").only_in("LiteRT before 2.1.2").fixed_in("2.1.2")?;
    if filter.dtype == I4 && filter.tensor.shape.first() != Some(&1) {
        let demand = "have a scale for each channel if it is INT4, or it is left to the CPU";
        filter.must(is_per_channel(filter), demand, "").only_in("LiteRT before 2.1.5").fixed_in("2.1.5")?;
    }
    let Some(bias) = bias.filter(|bias| bias.dtype == I32) else { return Ok(()) };
    let demand = "have as many scales as the filter, or the model does not load";
    bias.must(is_per_channel(bias) == is_per_channel(filter), demand, "").only_in(OLDEST)
}

fn batch_matmul(operator: &OpSignature) -> Check {
    let (left, right) = (operator.input(0)?, operator.input(1)?);
    let is_quantized = left.dtype == I8;
    require(!is_quantized, "INT8 values leave it to the CPU", "").only_in("LiteRT 1.4").fixed_in("2.0.2")?;
    // The delegate spreads the one scale over the channels in place, and frees that of the reader before.
    let is_sharer = |other: OpSignature| other.op == Op::BATCH_MATMUL && other.id != operator.id;
    let is_shared =
        right.dtype == I8 && !is_per_channel(right) && right.readers().take(MAX_READERS).any(is_sharer);
    let demand =
        "not be shared with another BATCH_MATMUL if it is INT8 with one scale, or the result is garbage";
    right.must(!is_shared, demand, "").only_in("LiteRT up to 2.2.0")
}
