//! Operators that only move elements.

use itertools::Itertools;

use super::layout::{BATCH, CHANNELS, bhwc, place};
use super::tensors::*;
use crate::devices::prelude::*;

pub fn transpose(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    operator.input(0)?.has_rank(2..=4)?;
    let lowest = parameter(operator, 1)?.into_iter().min().unwrap_or(0);
    operator.input(1)?.must(lowest >= 0, "have no negative axis", lowest).or_it(Effect::Fails)
}

pub fn concatenation(operator: &OpSignature) -> Check {
    operator.inputs().try_for_each(can_be_uploaded)?;
    // The axis is found by comparing shapes, and is the batch if none differs. The delegate removes such a copy only
    // where it follows another operator.
    let first = operator.input(0)?;
    let is_kept = operator.node.inputs.len() == 1 && first.producer().is_none();
    let holds = !is_kept || bhwc(&first.shape())[BATCH] > 1;
    require(holds, "it must have more than one operand", "").or_it(Effect::Wrong)
}

pub fn pack(operator: &OpSignature) -> Check {
    if operator.node.inputs.len() == 1 {
        return must_be_computed(operator.input(0)?).or_it(Effect::Fails);
    }
    operator.inputs().try_for_each(can_be_uploaded)?;
    // An operand that is not yet laid out as a slice of the result goes through a reshape of its own.
    let output = operator.output(0)?;
    let mut slice = bhwc(&output.shape());
    slice[place(operator.get(Pack::AXIS), output.rank()).unwrap_or(BATCH)] = 1;
    if slice != bhwc(&operator.input(0)?.shape()) {
        return Ok(());
    }
    let sorted = operator.inputs().sorted_by_key(|input| input.id.index());
    sorted.tuple_windows().try_for_each(|(first, second)| are_distinct(first, second))
}

pub fn split(operator: &OpSignature) -> Check {
    let input = operator.input(usize::from(operator.op == Op::SPLIT))?;
    match operator.op {
        Op::SPLIT_V => computed_inputs(operator, 1..=1),
        _ => must_be_computed(input).or_it(Effect::Fails),
    }
}

pub fn pad(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    let (input, paddings) = (operator.input(0)?, parameter(operator, 1)?);
    input.has_rank(3..=4)?;
    let is_mirror = operator.op == Op::MIRROR_PAD;
    let reflects = !is_mirror || operator.get(MirrorPad::MODE) != Some(MirrorPadMode::SYMMETRIC);
    require(reflects, "its mode must be REFLECT", "SYMMETRIC")?;
    if let Some(fill) = operator.optional(2) {
        fill.has_type(&[F32, F16, I8, U8, I32])?;
        fill.must(is_real(fill), "be a float, or 8-bit with a scale", fill.dtype).or_it(Effect::Fails)?;
    }
    // At rank 3, the first paddings go to the height, and the batch gets a padding of 1. The kernel minds the batch
    // only where the input has one above 1.
    let (has_batch, pads_batch) =
        (bhwc(&input.shape())[BATCH] > 1, paddings.iter().take(2).any(|&size| size != 0));
    let result = match input.rank() {
        3 => require(
            !has_batch && !pads_batch,
            "at rank 3, its first axis must have size 1 and no padding",
            "",
        ),
        _ => require(has_batch || !pads_batch, "it must not pad a batch of 1", ""),
    };
    result.or_it(Effect::Wrong)
}

pub fn slice(operator: &OpSignature) -> Check {
    must_be_computed(operator.input(0)?)?;
    operator.input(0)?.has_rank(1..=4)?;
    parameter(operator, 1).and(parameter(operator, 2)).map(drop)
}

pub fn strided_slice(operator: &OpSignature) -> Check {
    let masks = [
        ("ellipsis_mask", StridedSlice::ELLIPSIS_MASK),
        ("new_axis_mask", StridedSlice::NEW_AXIS_MASK),
        ("shrink_axis_mask", StridedSlice::SHRINK_AXIS_MASK),
    ];
    for (name, mask) in masks {
        require(operator.get(mask) == 0, format_args!("its {name} must be 0"), operator.get(mask))?;
    }
    let (input, output) = (operator.input(0)?, operator.output(0)?);
    let (shape, result) = (input.shape(), output.shape());
    let (begins, ends, strides) = (parameter(operator, 1)?, parameter(operator, 2)?, parameter(operator, 3)?);
    operator.input(1)?.must(begins.len() == shape.len(), "have a value for each axis", begins.len())?;
    let axes = itertools::izip!(shape, result, begins, ends, strides);
    for (axis, (size, kept, begin, end, stride)) in axes.enumerate() {
        operator.input(3)?.must(stride > 0, "be positive", stride)?;
        // The delegate does not clamp the bounds, so it expects another shape where they lie outside.
        let bound = |value: i64, mask, whole| match operator.get(mask) >> axis & 1 {
            0 if value < 0 => value.saturating_add(size),
            0 => value,
            _ => whole,
        };
        let length = bound(end, StridedSlice::END_MASK, size).saturating_sub(bound(
            begin,
            StridedSlice::BEGIN_MASK,
            0,
        ));
        let found = format_args!("{begin} to {end} of {size}");
        let holds = length.saturating_add(stride - 1) / stride == kept;
        require(holds, "its begin and end must lie within its input", found)?;
    }
    must_be_computed(input).or_it(Effect::Wrong)
}

pub fn reverse(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    let (input, axes) = (operator.input(0)?, parameter(operator, 1)?);
    // Channels are stored in fours, and the kernel reverses the filling of the last four too.
    let channels = bhwc(&input.shape())[CHANNELS];
    let reverses_channels = axes.iter().any(|&axis| place(axis, input.rank()) == Some(CHANNELS));
    let holds = !reverses_channels || channels < 4 || channels % 4 == 0;
    require(holds, "a last axis that it reverses must be a multiple of 4, or below 4", channels)
        .or_it(Effect::Wrong)
}

pub fn move_blocks(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    let size = operator.get(Blockwise::BLOCK_SIZE);
    require(size > 1, "its block_size must be above 1", size)
}
