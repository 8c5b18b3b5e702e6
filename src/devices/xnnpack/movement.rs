//! Operators that only move values.

use super::tensors::*;
use crate::devices::prelude::*;

pub fn concatenation(operator: &OpSignature) -> Check {
    operator.has_inputs(2..=5)?;
    let (output, axis) = (operator.output(0)?, operator.get(Concatenation::AXIS));
    has_values(output, ANY)?;
    for input in operator.inputs() {
        has_values(input, ANY)?;
        let rank = input.stored_shape().len();
        input.must(
            axis < rank as i64,
            "be stored with the axis that is joined",
            format_args!("rank {rank}"),
        )?;
        if output.dtype == U8 {
            input.has_quantization_of(output)?;
        }
    }
    operator.inputs().try_for_each(|input| is_copy_of(output, input))?;
    let activation = operator.activation();
    require(activation.is_none(), "it must have no activation, which is ignored", activation)
        .or_it(Effect::Wrong)
}

pub fn split(operator: &OpSignature) -> Check {
    let (input, count) = (operator.input(1)?, operator.node.outputs.len());
    require((2..=4).contains(&count), "it must have 2 to 4 outputs", count)?;
    parameter(operator.input(0)?, &[I32])?;
    operator.outputs().chain([input]).try_for_each(|part| has_values(part, ANY))?;
    operator.outputs().try_for_each(|output| is_copy_of(output, input))
}

pub fn blocks(operator: &OpSignature) -> Check {
    let is_gathering = operator.op == Op::SPACE_TO_DEPTH;
    let [input, output] = ends(operator, if is_gathering { ANY_BUT_F16 } else { ANY })?;
    let block = operator.get(Blockwise::BLOCK_SIZE);
    require(block > 1, "its block size must be 2 or more", block)?;
    if is_gathering {
        let shape = input.stored_shape();
        let is_in_blocks = shape.iter().skip(1).take(2).all(|size| size % block == 0);
        input.must(is_in_blocks, "be stored with a height and width of whole blocks", ShapeText(&shape))?;
    }
    is_copy_of(output, input)
}

pub fn pad(operator: &OpSignature) -> Check {
    let [input, output] = ends(operator, ANY)?;
    operator.has_inputs(2..=2)?;
    let rank = parameter(operator.input(1)?, &[I32])?.len() / 2;
    stored_sizes(input, 1..=MAX_RANK).and(stored_sizes(output, 1..=MAX_RANK))?;
    has_stored_rank(input, rank)?;
    is_copy_of(output, input)
}

pub fn reshape(operator: &OpSignature) -> Check {
    let [input, output] = ends(operator, ANY)?;
    stored_sizes(input, 0..=MAX_RANK).and(stored_sizes(output, 0..=MAX_RANK))?;
    output.has_quantization_of(input)?;
    let original = &operator.candidate.original.subgraphs;
    let is_from_file = |operand: Operand| {
        original.get(operator.subgraph).is_some_and(|graph| graph.get_tensor(operand.id).is_some())
    };
    let shape = match operator.optional(1) {
        // Converters give an empty constant an empty buffer, which the delegate takes. A step gives it none.
        Some(operand) if operand.is_constant() && operand.elements() == 0 && is_from_file(operand) => {
            Vec::new()
        }
        Some(operand) => {
            let sizes = parameter(operand, &[I32])?;
            let is_list = operand.tensor.shape.iter().rev().skip(1).all(|&size| size == 1);
            operand.must(is_list, "be a list", format_args!("rank {}", operand.rank()))?;
            sizes
        }
        None => operator.get(Reshape::NEW_SHAPE).to_vec(),
    };
    require(shape != [-1] && shape != [0], "its new shape must not be a lone -1 or 0", ShapeText(&shape))?;
    is_copy_of(output, input)
}

pub fn transpose(operator: &OpSignature) -> Check {
    let [input, output] = ends(operator, ANY)?;
    operator.input(1)?.has_constant_values()?;
    stored_sizes(input, 1..=MAX_RANK)?;
    is_copy_of(output, input)
}

pub fn slice(operator: &OpSignature) -> Check {
    let [input, output] = ends(operator, ANY)?;
    let [begins, sizes] = [1, 2].map(|position| per_axis(operator, position, &[I32, I64]));
    let (begins, sizes) = (begins?, sizes?);
    require(begins.iter().all(|&begin| begin >= 0), "it must begin at 0 or later", "")?;
    require(sizes.iter().all(|&size| size > 0 || size == -1), "it must not be empty", ShapeText(&sizes))?;
    is_copy_of(output, input)
}

pub fn strided_slice(operator: &OpSignature) -> Check {
    let [input, output] = ends(operator, ANY)?;
    for mask in [StridedSlice::ELLIPSIS_MASK, StridedSlice::NEW_AXIS_MASK, StridedSlice::SHRINK_AXIS_MASK] {
        require(!operator.is_set(mask), format_args!("its {mask} must be 0"), operator.get(mask))?;
    }
    let [begins, ends, strides] = [1, 2, 3].map(|position| per_axis(operator, position, &[I32]));
    let (_, ends, strides) = (begins?, ends?, strides?);
    if let Some(stride) = strides.iter().find(|&&stride| stride != 1) {
        return refuse("its strides must be 1", stride);
    }
    is_copy_of(output, input)?;
    // The library takes an end of 0 for the end of the axis.
    let open_ends = operator.get(StridedSlice::END_MASK);
    let ends_at_start = ends.iter().enumerate().any(|(axis, &end)| end == 0 && (open_ends >> axis) & 1 == 0);
    require(!ends_at_start, "it must not end at index 0", "").or_it(Effect::Wrong)
}

/// An operand with a value for each axis of the first one.
fn per_axis(operator: &OpSignature, position: usize, types: &[DType]) -> Check<Vec<i64>> {
    let (input, operand) = (operator.input(0)?, operator.input(position)?);
    let values = parameter(operand, types)?;
    operand.has_rank(1..=1)?;
    has_stored_rank(input, values.len())?;
    input.must(values.len() <= MAX_RANK, format_args!("have at most {MAX_RANK} axes"), values.len())?;
    Ok(values)
}

fn has_stored_rank(input: Operand, listed: usize) -> Check {
    let rank = input.stored_shape().len();
    let found = format_args!("rank {rank} beside {listed}");
    input.must(rank == listed, "be stored with as many axes as the other operands list", found)
}
