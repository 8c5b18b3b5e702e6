//! What operators without weights demand beyond the type and rank of their data.

use super::layers::has_one_scale;
use crate::devices::prelude::*;
use crate::ops::{Trait, definition};

const INDICES: &[DType] = &[I32, I64];

pub fn check(op: &OpSignature) -> Check {
    if matches!(op.op, Op::IF | Op::WHILE) {
        return Ok(());
    }
    let (input, output) = (op.input(0)?, op.output(0)?);
    match op.op {
        Op::CAST => cast(input, output),
        Op::QUANTIZE => quantize(input, output),
        Op::DEQUANTIZE => output.has_type(&[F32]).and_then(|()| has_one_scale(input)),
        Op::SELECT | Op::SELECT_V2 => select(op, input, output),
        Op::CONCATENATION => op.inputs().try_for_each(|part| {
            part.has_type_of(output)?;
            if output.dtype == I8 { part.has_quantization_of(output) } else { Ok(()) }
        }),
        Op::PACK | Op::ADD_N | Op::RANGE => op.inputs().try_for_each(|part| part.has_type_of(output)),
        Op::PAD | Op::PADV2 => pad(op, input, output),
        Op::RESHAPE | Op::BROADCAST_TO | Op::TILE => sizes(op, output),
        Op::TRANSPOSE => transpose(op.input(1)?, input, output),
        Op::REVERSE_V2 => {
            let axes = op.input(1)?;
            axes.has_type(&[I32])?;
            axes.must(axes.elements() == 1, "name one axis", axes.elements())
        }
        Op::SLICE => {
            op.input(1)?.has_type(INDICES)?;
            op.input(2)?.has_type_of(op.input(1)?)?;
            input.has_rank(0..=4).or_it(Effect::Wrong)
        }
        Op::STRIDED_SLICE => strided_slice(op, input, output),
        Op::SPLIT_V => {
            refuse("it must be a SPLIT or SLICEs, since its kernel writes nothing", "").or_it(Effect::Wrong)
        }
        Op::GATHER => {
            op.input(1)?.has_type(INDICES)?;
            let is_batched = op.get(Gather::BATCH_DIMS) != 0 && input.shape().first() != Some(&1);
            require(!is_batched, "its batch_dims must be 0", op.get(Gather::BATCH_DIMS)).or_it(Effect::Wrong)
        }
        Op::ONE_HOT => input.has_type(&[I32]).or_it(Effect::Wrong),
        Op::ARG_MAX | Op::ARG_MIN => {
            op.input(1)?.has_type(&[I32])?;
            output.must(
                output.dtype == output.fact.dtype,
                "have the type that output_type names",
                output.dtype,
            )?;
            output.has_type(INDICES)?;
            input.must(input.dtype != I8, "not be INT8, which is read as unsigned", "").or_it(Effect::Wrong)
        }
        Op::SHAPE => output.has_type(&[I32, U32, I64]),
        Op::RANK => output.has_type(&[I32]),
        Op::RESIZE_BILINEAR => resize(op, input, output),
        Op::SPACE_TO_BATCH_ND => (1..3).try_for_each(|at| op.input(at)?.has_constant_values()),
        _ if definition(op).is(Trait::Reduces) => reduction(input, output),
        _ if op.node.inputs.len() == 2 && definition(op).is(Trait::ElementWise) => binary(op, input, output),
        _ => Ok(()),
    }
}

fn binary(op: &OpSignature, left: Operand, output: Operand) -> Check {
    let right = op.input(1)?;
    right.has_type_of(left)?;
    match op.op {
        Op::EQUAL | Op::NOT_EQUAL | Op::LESS | Op::LESS_EQUAL | Op::GREATER | Op::GREATER_EQUAL => {
            output.has_type(&[Bool])
        }
        Op::MUL if left.dtype == Bool => {
            require(op.activation().is_none(), "a BOOL one must have no activation", "")
        }
        Op::SQUARED_DIFFERENCE => output.has_rank(0..=4),
        Op::MAXIMUM | Op::MINIMUM => {
            if left.dtype == U8 {
                left.has_quantization_of(output)?;
                right.has_quantization_of(output)?;
            }
            has_four_axes(output)
        }
        Op::FLOOR_DIV | Op::FLOOR_MOD if output.rank() <= 4 || left.shape() == right.shape() => Ok(()),
        Op::FLOOR_DIV => has_four_axes(output),
        Op::FLOOR_MOD => output.must(false, "have rank at most 4 if it broadcasts", output.rank()),
        _ => Ok(()),
    }
}

/// For kernels that loop over the last four axes, and leave the rest of the output unwritten.
fn has_four_axes(output: Operand) -> Check {
    if output.rank() <= 4 {
        return Ok(());
    }
    let shape = output.shape();
    let is_covered = shape.iter().rev().skip(4).all(|&size| size == 1);
    output
        .must(is_covered, "have size 1 on all but the last four axes", ShapeText(&shape))
        .or_it(Effect::Wrong)
}

/// SELECT and SELECT_V2 share one kernel, which broadcasts as SELECT_V2 does.
fn select(op: &OpSignature, condition: Operand, output: Operand) -> Check {
    condition.has_type(&[Bool])?;
    op.input(2)?.has_type_of(output)?;
    let shape = output.shape();
    if op.inputs().all(|operand| operand.shape() == shape) {
        return Ok(());
    }
    if op.op == Op::SELECT && condition.rank() == 1 {
        let (rows, last) = (condition.elements(), shape.last().copied().unwrap_or(1));
        condition.must(rows == 1 || rows == last, "have the shape of the output", ShapeText(&[rows]))?;
    }
    has_four_axes(output)
}

/// The loader marks a UINT8 tensor beside a CAST as not quantized, and other kernels then refuse it.
fn cast(input: Operand, output: Operand) -> Check {
    const READERS_ASKED: usize = 8;
    output.has_type(&[F32, U8, I32, U32, I64, Bool])?;
    for bytes in [input, output].into_iter().filter(|operand| operand.dtype == U8) {
        let mut neighbours = bytes.producer().into_iter().chain(bytes.readers().take(READERS_ASKED));
        let minds = |other: &OpSignature| other.op != Op::CAST && !definition(other).is(Trait::OnlyReshapes);
        if let Some(other) = neighbours.find(minds) {
            bytes.must(false, "be used only by CASTs if it is UINT8", other.title())?;
        }
    }
    Ok(())
}

fn quantize(input: Operand, output: Operand) -> Check {
    output.has_type(&[U8, I8])?;
    output.must(output.dtype != input.dtype, "have another type than its input", output.dtype)?;
    let demand = "be UINT8 if the input is float, since INT8 is clamped as if it were unsigned";
    output.must(input.dtype != F32 || output.dtype == U8, demand, output.dtype).or_it(Effect::Wrong)?;
    has_one_scale(output)
}

fn pad(op: &OpSignature, input: Operand, output: Operand) -> Check {
    op.input(1)?.has_type(&[I32])?;
    [Some(input), op.optional(2)].into_iter().flatten().try_for_each(|operand| {
        operand.has_type_of(output)?;
        operand.has_quantization_of(output)
    })
}

/// RESHAPE, BROADCAST_TO and TILE, which read their second operand as INT32 whatever it is.
fn sizes(op: &OpSignature, output: Operand) -> Check {
    let has_type = op.input(1)?.has_type(&[I32]);
    match op.op {
        Op::TILE => has_type.or_it(Effect::Wrong),
        Op::BROADCAST_TO if op.input(0)?.rank() > 4 && op.input(0)?.elements() != output.elements() => {
            has_type.and_then(|()| output.has_rank(0..=5).or_it(Effect::Unknown))
        }
        _ => has_type,
    }
}

fn transpose(permutation: Operand, input: Operand, output: Operand) -> Check {
    permutation.has_type(&[I32])?;
    let negative = permutation.ints().unwrap_or_default().into_iter().find(|&axis| axis < 0);
    permutation.must(negative.is_none(), "have no negative entry", negative.unwrap_or(0))?;
    if input.dtype == U8 { input.has_quantization_of(output) } else { Ok(()) }
}

fn strided_slice(op: &OpSignature, input: Operand, output: Operand) -> Check {
    let begin = op.input(1)?;
    let is_plain = !op.is_set(StridedSlice::ELLIPSIS_MASK)
        && !op.is_set(StridedSlice::NEW_AXIS_MASK)
        && !op.is_set(StridedSlice::OFFSET);
    require(is_plain, "it must not use ellipsis_mask, new_axis_mask or offset, which are ignored", "")
        .and_then(|()| begin.has_type(&[I32]))
        .and_then(|()| {
            begin.must(begin.elements() == input.rank() as i64, "list every axis", begin.elements())
        })
        // The start is clamped to the last element, so a slice past the end holds that element.
        .and_then(|()| output.must(output.elements() > 0, "not be empty", ""))
        .or_it(Effect::Wrong)
}

fn resize(op: &OpSignature, input: Operand, output: Operand) -> Check {
    let is_centred = op.get(ResizeBilinear::HALF_PIXEL_CENTERS);
    require(
        !is_centred || !op.get(Resize::ALIGN_CORNERS),
        "it must not both align corners and centre pixels",
        "",
    )?;
    let enlarges = || input.shape().into_iter().zip(output.shape()).any(|(from, to)| to > from);
    require(
        !(input.dtype == I8 && is_centred && enlarges()),
        "an INT8 one must not enlarge with half_pixel_centers",
        "",
    )
    .or_it(Effect::Wrong)
}

/// The validator goes by the sizes alone, so other axes pass where their sizes happen to agree.
fn reduction(input: Operand, output: Operand) -> Check {
    if input.rank() != 4 || !matches!(output.rank(), 2 | 3) {
        return Ok(());
    }
    let (from, to) = (input.shape(), output.shape());
    let is_known = match (&from[..], &to[..]) {
        (&[n, _, _, c], &[a, b]) => [n, c] == [a, b],
        (&[n, h, w, c], &[a, b, last]) => {
            n == a && ([h, w] == [b, last] || ((h == b || w == b) && c == 1 && last == 1))
        }
        _ => true,
    };
    let rule = "at rank 4 it must set keep_dims, or reduce axes 1 and 2, or axis 3";
    require(is_known, rule, format_args!("{} to {}", ShapeText(&from), ShapeText(&to)))
}

pub fn custom(op: &OpSignature) -> Check {
    match &*op.custom_code.to_str() {
        "Erf" => op.input(0)?.has_type(&[F32]),
        "StatelessRandomUniform" => {
            op.inputs().try_for_each(|operand| operand.has_type(&[I32]))?;
            op.output(0)?.has_type(&[F32])
        }
        "FusedBatchNormV3" => {
            op.has_inputs(5..=5)?;
            op.inputs().try_for_each(|operand| operand.has_type(&[F32]))
        }
        "TFLite_Detection_PostProcess" => {
            let options =
                op.custom_options.as_ref().and_then(|options| options.read().ok()).unwrap_or_default();
            let classes = flex::integer_field(&options, "num_classes").map_or(0, |(classes, _)| classes);
            require(classes == 1, "its num_classes must be 1", classes)?;
            op.inputs().try_for_each(|operand| operand.has_type(&[F32])).or_it(Effect::Wrong)
        }
        _ => {
            require(
                op.custom_options.is_some(),
                "a custom operator must have options, and a kernel from the application",
                "",
            )?;
            refuse("the application must register a kernel for it", "").or_it(Effect::Unregistered)
        }
    }
}
