//! Matrix products.

use super::layers::{Layer, can_requantize, has_channels_along, has_scales_along};
use super::tensors::*;
use crate::devices::prelude::*;
use crate::graph::Encoding;

pub fn fully_connected(operator: &OpSignature) -> Check {
    let layer @ Layer { input, filter, bias, output } = Layer::of(operator)?;
    ends(operator, ANY)?;
    let is_sparse = matches!(filter.tensor.encoding, Encoding::Sparse(_));
    filter.must(!is_sparse, "not be sparse, except through a DENSIFY", "")?;
    filter.must(!operator.is_set(FullyConnected::WEIGHTS_FORMAT), "not be shuffled", "")?;
    require(operator.get(FullyConnected::QUANT_SPEC).is_none(), "it must have no quant_spec", "")?;
    let [units, depth] = sizes(filter)?;
    has_weights(filter, units, depth)?;
    is_static(filter)?;
    if let Some(bias) = bias {
        bias.must(bias.elements() == units, "have a value for each output channel", bias.elements())?;
    }
    layer.has_static_bias()?;
    layer.has_fitting_bias()?;
    output.has_type_of(input)?;
    if input.dtype == U8 || ![I8, I4, I2].contains(&filter.dtype) {
        filter.has_type_of(input)?;
    }
    if filter.dtype == I8 && !layer.is_hybrid() {
        filter.has_zero_point(0)?;
    }
    has_clamp_at_most(operator)?;
    has_fully_connected_kernel(&layer, depth).or_it(Effect::Fails)
}

fn has_weights(filter: Operand, units: i64, depth: i64) -> Check {
    filter.has_type(&[F32, F16, I8, U8, I4, I2])?;
    if ANY.contains(&filter.dtype) && filter.dtype != I8 {
        return has_values(filter, ANY);
    }
    has_scales_along(filter, 0)?;
    if let Some(size) = block_size(filter) {
        filter.must(size % 32 == 0, "have blocks of a multiple of 32 values", size)?;
    } else if filter.dtype == I2 {
        let count = quantization_of(filter)?.scale.len();
        filter.must(count as i64 == units, "have a scale for each output channel, as it is INT2", count)?;
    }
    let fills_bytes = (depth * filter.dtype.bits().map_or(8, |bits| bits as i64)) % 8 == 0;
    filter.must(
        fills_bytes,
        "have rows that fill whole bytes",
        format_args!("{depth} values of {}", filter.dtype),
    )
}

pub fn block_size(weights: Operand) -> Option<i64> {
    let details = weights.quantization()?.details.as_ref()?;
    (details.table.name == "BlockwiseQuantization").then(|| details.int("block_size"))
}

fn has_fully_connected_kernel(layer: &Layer, depth: i64) -> Check {
    let Layer { input, filter, bias, .. } = *layer;
    let shape = input.shape();
    let is_in_rows = shape.iter().fold(1 % depth, |rest, size| rest * (size % depth) % depth) == 0;
    input.must(is_in_rows, "consist of whole rows", ShapeText(&shape))?;
    if let Some(size) = block_size(filter) {
        filter.must(filter.dtype == I4, "be INT4 if it is quantized in blocks", filter.dtype)?;
        filter.must(size > 0 && depth % size == 0, "have rows of whole blocks", size)?;
        input.must(layer.is_hybrid(), "be a float if the filter is quantized in blocks", input.dtype)?;
    } else if !filter.dtype.is_float() {
        let has_plain_scales = quantization_of(filter)?.details.is_none();
        filter.must(has_plain_scales, "be quantized by tensor, by channel or in blocks", "")?;
        if filter.dtype != U8 {
            filter.has_zero_point(0)?;
        }
    }
    if let Some(bias) = bias.filter(|_| input.dtype == U8) {
        has_values(bias, &[I32])?;
    }
    layer.has_kernel()
}

pub fn batch_matmul(operator: &OpSignature) -> Check {
    let ([left, output], right) = (ends(operator, ANY)?, operator.input(1)?);
    let [left_rank, right_rank] = [left, right].map(|operand| operand.stored_shape().len());
    for (operand, rank) in [(left, left_rank), (right, right_rank)] {
        operand.must(rank >= 2, "be stored with rank 2 or more", format_args!("rank {rank}"))?;
    }
    has_channels_along(right, right_rank as i32 - 1 - i32::from(operator.get(BatchMatMul::ADJ_Y)))?;
    let is_hybrid = (left.dtype, right.dtype) == (F32, I8);
    if !is_hybrid {
        right.has_type_of(left)?;
        right.must(!is_per_channel(right), "have one scale, unless the other operand is FLOAT32", "")?;
        if right.dtype == I8 {
            right.has_zero_point(0)?;
        }
    }
    let has_kernel = || {
        left.has_type(&[F32, F16, I8])?;
        output.has_type_of(left)?;
        right.has_zero_point(0)?;
        right.must(right.elements() > 0, "not be empty", "")?;
        if left.dtype == I8 { can_requantize(left, right, output) } else { Ok(()) }
    };
    has_kernel().or_it(Effect::Fails)?;
    let demand = "be a constant if it is INT8 beside FLOAT32";
    right.must(!is_hybrid || right.is_constant(), demand, "a computed tensor").or_it(Effect::Wrong)
}
