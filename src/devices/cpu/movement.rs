//! Operators that move, select or make elements without computing them.

use std::ops::Range;

use super::quantization::*;
use super::{data, has_no_activation, is_fed, typed_alike};
use crate::devices::prelude::*;

pub fn accepts(operator: &OpSignature) -> Check {
    if let Some(most) = highest_rank(operator.op) {
        operator.input(0)?.has_rank(0..=most)?;
    }
    if keeps_type(operator.op) {
        typed_alike(operator)?;
    }
    match operator.op {
        Op::CONCATENATION => concatenation(operator),
        Op::PACK => operator.inputs().try_for_each(|input| input.has_quantization_of(operator.output(0)?)),
        Op::UNPACK => operator.outputs().try_for_each(|output| {
            output.has_type_of(operator.input(0)?)?;
            output.has_quantization_of(operator.input(0)?)
        }),
        Op::EXPAND_DIMS | Op::FILL | Op::MIRROR_PAD | Op::SPACE_TO_BATCH_ND | Op::BATCH_TO_SPACE_ND => {
            operator.output(0)?.has_quantization_of(data(operator)?)?;
            int16_is_symmetric([data(operator)?])?;
            // These two read any block shape and margins as INT32, and may or may not fail on what they find.
            let is_blocked = matches!(operator.op, Op::SPACE_TO_BATCH_ND | Op::BATCH_TO_SPACE_ND);
            operator
                .inputs()
                .skip(1)
                .filter(|_| is_blocked)
                .try_for_each(|sizes| sizes.has_type(&[I32]))
                .or_it(Effect::Unknown)
        }
        Op::PAD | Op::PADV2 => pad(operator),
        Op::SLICE => operator.input(2)?.has_type_of(operator.input(1)?),
        Op::TRANSPOSE => {
            let order = operator.input(1)?;
            order.must(!order.dtype.is_float(), "hold integers", order.dtype)
        }
        Op::RESHAPE => {
            let is_open =
                operator.optional(1).is_some_and(|shape| is_fed(operator, shape) && shape.rank() == 1);
            require(!is_open, "its shape must fit its input", "an input of the model").or_it(Effect::Unknown)
        }
        Op::RANGE => {
            let is_open = operator.inputs().any(|operand| is_fed(operator, operand));
            require(!is_open, "its steps must lead towards its limit", "an input of the model")
                .or_it(Effect::Unknown)
        }
        Op::SQUEEZE => {
            let (input, output) = (operator.input(0)?, operator.output(0)?);
            if input.dtype.bits() == output.dtype.bits() { Ok(()) } else { output.has_type_of(input) }
        }
        Op::GATHER => gather(operator),
        Op::GATHER_ND => {
            let (input, indices) = (operator.input(0)?, operator.input(1)?);
            let depth = indices.shape().last().map_or(0, |&depth| depth as usize);
            indices_are_within(indices, input, 0..depth)
        }
        Op::REVERSE_V2 => reverse(operator),
        Op::SCATTER_ND => operator.input(0)?.has_type(&[I32]),
        Op::STRIDED_SLICE => (1..4).try_for_each(|position| operator.input(position)?.has_type(&[I32])),
        Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR | Op::CUMSUM => operator.input(1)?.has_type(&[I32]),
        Op::TOPK_V2 => operator.output(1)?.has_type(&[I32, I16]),
        Op::UNIQUE => {
            let indices = operator.output(1)?;
            indices.must(indices.dtype == indices.fact.dtype, "have the type in idx_out_type", indices.dtype)
        }
        _ => Ok(()),
    }
}

fn highest_rank(op: Op) -> Option<usize> {
    match op {
        Op::PAD | Op::PADV2 => Some(5),
        Op::REDUCE_WINDOW | Op::STABLEHLO_REDUCE_WINDOW | Op::STABLEHLO_PAD => Some(6),
        Op::TRANSPOSE | Op::SQUEEZE | Op::REVERSE_V2 | Op::DYNAMIC_UPDATE_SLICE => Some(8),
        _ => None,
    }
}

/// The kernels that check their output's type. Most others overwrite it.
#[rustfmt::skip]
fn keeps_type(op: Op) -> bool {
    matches!(
        op,
        Op::CONCATENATION | Op::PACK | Op::PAD | Op::PADV2 | Op::MIRROR_PAD | Op::STABLEHLO_PAD | Op::DILATE | Op::TILE
        | Op::SLICE | Op::STRIDED_SLICE | Op::TRANSPOSE | Op::BROADCAST_TO | Op::BROADCAST_ARGS | Op::REVERSE_V2
        | Op::REVERSE_SEQUENCE | Op::SPACE_TO_DEPTH | Op::DEPTH_TO_SPACE | Op::SPACE_TO_BATCH_ND | Op::BATCH_TO_SPACE_ND
        | Op::TOPK_V2 | Op::UNIQUE | Op::REDUCE_WINDOW
    )
}

fn concatenation(operator: &OpSignature) -> Check {
    has_no_activation(operator)?;
    let output = operator.output(0)?;
    match output.dtype {
        I8 => operator.inputs().try_for_each(|input| input.has_quantization_of(output)),
        I16 => int16_is_symmetric(operator.inputs().chain([output])),
        _ => Ok(()),
    }
}

fn pad(operator: &OpSignature) -> Check {
    operator.input(1)?.has_type(&[I32, I64, I8, I16, Bool])?;
    match operator.optional(2) {
        Some(value) if value.dtype == U8 || scale_count(operator.input(0)?) > 0 => {
            value.has_quantization_of(operator.output(0)?)
        }
        _ => Ok(()),
    }
}

fn gather(operator: &OpSignature) -> Check {
    let input = operator.input(0)?;
    if input.dtype == DType::String {
        input.must(
            input.rank() == 1,
            "have rank 1 if it holds strings",
            format_args!("rank {}", input.rank()),
        )?;
    }
    let axis = operator.get(Gather::AXIS).rem_euclid(input.rank().max(1) as i64) as usize;
    indices_are_within(operator.input(1)?, input, axis..axis + 1)
}

/// Constant indices point into these axes of `input` in turn. A dynamic size may yet be large enough.
pub fn indices_are_within(indices: Operand, input: Operand, axes: Range<usize>) -> Check {
    let dims = input.fact.shape.as_deref().and_then(|dims| dims.get(axes));
    let Some((dims, values)) = dims.zip(indices.ints()) else { return Ok(()) };
    let sizes = dims.iter().map(|dim| dim.as_int().unwrap_or(i64::MAX));
    let outside = values.into_iter().zip(sizes.cycle()).find(|(index, size)| !(0..*size).contains(index));
    outside.map_or(Ok(()), |(index, _)| indices.must(false, "lie within their axis", index))
}

fn reverse(operator: &OpSignature) -> Check {
    let (rank, axes) = (operator.input(0)?.rank() as i64, operator.input(1)?);
    axes.has_type(&[I32])?;
    let Some(listed) = axes.ints() else { return Ok(()) };
    let mut sorted: Vec<_> = listed.iter().map(|&axis| if axis < 0 { axis + rank } else { axis }).collect();
    sorted.sort_unstable();
    axes.must(
        sorted.windows(2).all(|pair| pair[0] + 1 == pair[1]),
        "be neighbours",
        format_args!("{listed:?}"),
    )
}
