//! Operators that reduce, search or look up along an axis.

use super::layout::{BATCH, CHANNELS, WIDTH, bhwc, place};
use super::tensors::*;
use crate::devices::prelude::*;

pub fn reduce(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    operator.input(0)?.has_rank(1..=4)?;
    parameter(operator, 1).map(drop)
}

pub fn cumsum(operator: &OpSignature) -> Check {
    let input = operator.input(0)?;
    input.has_type(&[F32, F16])?;
    let axis = parameter(operator, 1)?.first().copied().unwrap_or(0);
    must_be_computed(input).or_it(Effect::Fails)?;
    // The delegate places the axis as if the tensor were laid out from its last axis, and does not wrap a negative one.
    let (sizes, taken) = (bhwc(&input.shape()), usize::try_from(axis + 4 - input.rank() as i64).ok());
    let (operand, demand) = (operator.input(1)?, "not be negative, nor the first axis below rank 4");
    let Some(taken) = taken.filter(|&taken| taken < sizes.len()) else {
        return operand.must(false, demand, axis).or_it(Effect::Fails);
    };
    let meant = place(axis, input.rank()).unwrap_or(BATCH);
    let holds = taken == meant || (sizes[taken], sizes[meant]) == (1, 1);
    operand.must(holds, demand, axis).or_it(Effect::Wrong)?;
    require(taken != BATCH || sizes[BATCH] > 1, "it must not run along a batch of 1", "")
        .or_it(Effect::Wrong)?;
    let is_plain = !operator.get(Cumsum::EXCLUSIVE) && !operator.get(Cumsum::REVERSE);
    require(is_plain, "it must be neither exclusive nor reversed", "").or_it(Effect::Wrong)
}

pub fn arg_max(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    let (input, axes) = (operator.input(0)?, parameter(operator, 1)?);
    // Channels are stored in fours, and the zeros that fill the last four take part. So it depends on the data.
    let channels = bhwc(&input.shape())[CHANNELS];
    let is_along_channels = axes.iter().any(|&axis| place(axis, input.rank()) == Some(CHANNELS));
    let holds = !is_along_channels || channels % 4 == 0 || is_never_negative(input);
    let rule = "a last axis that it searches must be a multiple of 4, or hold a value of 0 or more";
    require(holds, rule, channels).or_it(Effect::Unknown)
}

pub fn top_k(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    let input = operator.input(0)?;
    input.has_type(&[F32, F16, I8, U8])?;
    parameter(operator, 1)?;
    let size = input.shape().last().copied().unwrap_or(0);
    input.must(size % 4 == 0, "have a last size that is a multiple of 4", size).or_it(Effect::Wrong)
}

pub fn gather(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=2)?;
    let (input, indices) = (operator.input(0)?, operator.input(1)?);
    indices.has_rank(1..=1)?;
    indices.has_type(&[I32])?;
    let is_packed = is_constant(input) && !input.is_constant();
    input.must(!is_packed, "not be a float16 constant behind a DEQUANTIZE", "")?;
    can_be_uploaded(input)?;
    are_distinct(input, indices)?;
    let batch_dims = operator.get(Gather::BATCH_DIMS);
    require(batch_dims == 0 || indices.elements() == 1, "its batch_dims must be 0", batch_dims)
        .or_it(Effect::Wrong)
}

pub fn embedding_lookup(operator: &OpSignature) -> Check {
    let (indices, table) = (operator.input(0)?, operator.input(1)?);
    table.has_constant_values()?;
    table.has_type(&[F32, I8, I4, I2])?;
    if table.dtype != F32 {
        table.must(table.quantization().is_some(), "have a scale", "")?;
        table.has_rank(2..=2)?;
    }
    table.has_rank(2..=2).and(must_be_computed(indices)).or_it(Effect::Fails)?;
    let Some(quantization) = table.quantization() else { return Ok(()) };
    table.must(quantization.details.is_none(), "not be quantized in blocks", "").or_it(Effect::Fails)?;
    let (scales, rows) = (quantization.scale.len(), bhwc(&table.shape())[BATCH]);
    table.must(scales as i64 == rows, "have a scale for each row", scales).or_it(Effect::Wrong)
}

pub fn one_hot(operator: &OpSignature) -> Check {
    let (indices, axis) = (operator.input(0)?, operator.get(OneHot::AXIS));
    let shape = indices.shape();
    // The delegate compares the axis with the last size, where it means the last axis.
    require(axis == -1 || shape.last() == Some(&axis), "its axis must be -1", axis)?;
    must_be_computed(indices).or_it(Effect::Fails)?;
    for value in [operator.input(2)?, operator.input(3)?] {
        value.has_constant_values().or_it(Effect::Fails)?;
        value.has_type(&[F32]).or_it(Effect::Wrong)?;
    }
    require(axis == -1 || axis == shape.len() as i64, "its axis must be -1", axis).or_it(Effect::Wrong)?;
    let holds = !shape.is_empty() && bhwc(&shape)[WIDTH] == 1;
    indices.must(holds, "have rank 1 or 2", ShapeText(&shape)).or_it(Effect::Wrong)
}

pub fn update_slice(operator: &OpSignature) -> Check {
    let (input, update, start) = (operator.input(0)?, operator.input(1)?, operator.input(2)?);
    must_be_computed(start)?;
    input.has_rank(1..=4)?;
    must_be_computed(input).and(must_be_computed(update)).or_it(Effect::Fails)?;
    are_distinct(input, update)?;
    // The start is read from the last axis on, which misses the batch below rank 3. So it depends on the data.
    let rows = bhwc(&input.shape())[BATCH];
    let holds = input.rank() > 2 || rows == bhwc(&update.shape())[BATCH];
    update
        .must(holds, "span the first axis or start at its first row, below rank 3", "")
        .or_it(Effect::Unknown)
}
