//! The delegate merges some operators into their neighbours, in cases where that changes the result.

use itertools::Itertools;

use super::layers::stays_quantized;
use super::layout::{CHANNELS, HEIGHT, WIDTH, bhwc};
use super::operators::support;
use super::tensors::{is_constant, is_never_negative, is_real, scalar};
use crate::devices::prelude::*;

pub fn keep_the_result(operator: &OpSignature) -> Check {
    writes_its_output(operator).or_it(Effect::Wrong)?;
    match operator.op {
        Op::PAD | Op::PADV2 => padding(operator).or_it(Effect::Wrong),
        Op::ADD | Op::MUL => scaling(operator).or_it(Effect::Wrong),
        Op::SLICE | Op::STRIDED_SLICE => idle_slice(operator),
        _ => Ok(()),
    }
}

/// The operator that alone reads a tensor. The delegate's merges overlook that it may be an output too.
pub fn only_reader<'a>(operator: &OpSignature<'a>, tensor: TensorId) -> Option<OpSignature<'a>> {
    let reader = operator.graph.readers(tensor).iter().dedup().exactly_one().ok()?;
    Some(operator.candidate.operator(operator.subgraph, *reader))
}

/// A PAD becomes the padding of a window, or the unequal operand of an ADD, whatever it fills with.
fn padding(pad: &OpSignature) -> Check {
    let (input, output) = (pad.input(0)?, pad.output(0)?);
    // A quantized result is rounded by an operator of its own, which keeps the two apart.
    let reader = only_reader(pad, output.id).filter(|_| output.dtype.is_float());
    let (Some(reader), Some(sizes)) = (reader, pad.input(1)?.ints()) else { return Ok(()) };
    let fill = pad.optional(2).and_then(scalar).unwrap_or(0.0);
    let is_sole_input = || reader.inputs().all(|other| other.id == output.id || is_constant(other));
    match (reader.op, &sizes[..]) {
        (_, sizes) if sizes.iter().all(|&size| size == 0) => Ok(()),
        (Op::CONV_2D | Op::DEPTHWISE_CONV_2D, [0, 0, _, _, _, _, 0, 0]) if is_sole_input() => {
            require(fill == 0.0, "before a convolution, it must fill with 0", fill)
        }
        // A pool skips its own padding.
        (Op::AVERAGE_POOL_2D, [0, 0, _, _, _, _, 0, 0]) => {
            refuse("it must not feed an AVERAGE_POOL_2D alone", "")
        }
        (Op::MAX_POOL_2D, [0, 0, _, _, _, _, 0, 0]) => {
            const FAR_BELOW: f32 = -100.0;
            let is_never_largest = fill <= FAR_BELOW || (fill <= 0.0 && is_never_negative(input));
            require(is_never_largest, "before a MAX_POOL_2D, it must fill with less than any value", fill)
        }
        (Op::ADD, [0, 0, 0, 0, 0, 0, 0, _])
            if !is_sole_input() && bhwc(&input.shape())[CHANNELS] % 4 == 0 =>
        {
            require(fill == 0.0, "before an ADD, it must fill channels with 0", fill)?;
            let is_even = reader.inputs().all(|other| other.shape() == output.shape());
            require(is_even, "if it adds channels before an ADD, that must not broadcast", "")
        }
        _ => Ok(()),
    }
}

/// A constant for each channel goes into the layer beside it, even if it spreads one channel over many.
fn scaling(operator: &OpSignature) -> Check {
    let (left, right, output) = (operator.input(0)?, operator.input(1)?, operator.output(0)?);
    let (computed, fixed) = if is_constant(left) { (right, left) } else { (left, right) };
    if !is_constant(fixed) || !is_real(fixed) || !output.dtype.is_float() {
        return Ok(());
    }
    let channels = fixed.tensor.shape.last().map_or(1, |&size| i64::from(size));
    if channels == 1 || fixed.elements() != channels || bhwc(&computed.shape())[CHANNELS] != 1 {
        return Ok(());
    }
    let before = computed.producer().filter(|layer| layer.activation().is_none());
    let before = before.filter(|_| only_reader(operator, computed.id).is_some());
    let after = only_reader(operator, output.id).filter(|_| operator.activation().is_none());
    let after = after.filter(|layer| operator.op == Op::MUL || layer.op == Op::CONV_2D);
    let holds = !before.iter().chain(&after).any(takes_constants);
    fixed.must(holds, "not spread one channel over many, next to a layer", channels)
}

/// A slice of everything is removed, even if an operator then reads one tensor twice.
fn idle_slice(slice: &OpSignature) -> Check {
    let (input, output) = (slice.input(0)?, slice.output(0)?);
    if !output.dtype.is_float() || slice.graph.is_exposed(output.id) || input.shape() != output.shape() {
        return Ok(());
    }
    // Searching a very wide reader for each of its slices would cost the square of its width.
    const WIDEST: usize = 64;
    let meets_input =
        output.readers().any(|reader| reader.reads().take(WIDEST).any(|other| other == input.id));
    let rule = "if it keeps everything, no operator may read its input and its output";
    require(!meets_input, rule, "").or_it(Effect::Fails)
}

/// Whether a layer takes a constant factor or term for each channel into its weights or bias.
fn takes_constants(layer: &OpSignature) -> bool {
    let Some(weights) = layer.optional(1).filter(|&weights| is_constant(weights)) else { return false };
    match layer.op {
        Op::DEPTHWISE_CONV_2D | Op::TRANSPOSE_CONV => true,
        Op::CONV_2D => !stays_quantized(weights) || bhwc(&weights.shape())[HEIGHT..=WIDTH] != [1, 1],
        Op::FULLY_CONNECTED => !stays_quantized(weights),
        Op::BATCH_MATMUL => weights.rank() == 2,
        _ => false,
    }
}

/// Two operators are merged even if the tensor between them is also needed outside the GPU.
fn writes_its_output(first: &OpSignature) -> Check {
    const MOST_READERS: usize = 8;
    let Some(output) = first.outputs().next().filter(|output| output.dtype.is_float()) else { return Ok(()) };
    let (count, is_exposed) = (first.graph.readers(output.id).len(), first.graph.is_exposed(output.id));
    if count > MOST_READERS || (count < 2 && !is_exposed) || !first.activation().is_none() {
        return Ok(());
    }
    let Ok(second) = output.readers().filter(|reader| support(reader.op).is_some()).exactly_one() else {
        return Ok(());
    };
    let demand = "not be needed outside the GPU, since the operator is merged into its one reader there";
    output.must(!are_merged(first, &second), demand, second.title())
}

fn are_merged(first: &OpSignature, second: &OpSignature) -> bool {
    // The delegate turns x + x into a MUL by 2.
    let is_doubling = |operator: &OpSignature| operator.op == Op::ADD && operator.reads().all_equal();
    // A FULLY_CONNECTED runs as a convolution if each batch has several rows, and ends in a reshape if it merges them.
    let rows = |operand: Operand| bhwc(&operand.shape())[HEIGHT..=WIDTH].to_vec();
    let has_rows = || first.outputs().any(|output| rows(output) != [1, 1]);
    let is_per_channel = |operator: &OpSignature| {
        let is_flat = |own: Operand| own.tensor.shape.iter().rev().skip(1).all(|&size| size == 1);
        is_doubling(operator) || operator.inputs().any(|own| is_constant(own) && is_flat(own))
    };
    let paddings = || first.optional(1).and_then(|sizes| sizes.ints()).unwrap_or_default();
    match (first.op, second.op) {
        // A slice of everything that ends the model takes its input's place.
        (_, Op::SLICE | Op::STRIDED_SLICE) => second
            .outputs()
            .zip(second.inputs())
            .any(|(output, input)| second.graph.is_exposed(output.id) && output.shape() == input.shape()),
        (
            Op::PAD | Op::PADV2,
            Op::CONV_2D | Op::DEPTHWISE_CONV_2D | Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D,
        ) => {
            matches!(paddings()[..], [0, 0, _, _, _, _, 0, 0])
        }
        (Op::PAD | Op::PADV2, Op::ADD) => {
            let fills_fours = first.inputs().take(1).all(|input| bhwc(&input.shape())[CHANNELS] % 4 == 0);
            matches!(paddings()[..], [0, 0, 0, 0, 0, 0, 0, _])
                && fills_fours
                && !second.inputs().any(is_constant)
        }
        (Op::PAD | Op::PADV2, Op::FULLY_CONNECTED) => {
            matches!(paddings()[..], [0, 0, _, _, _, _, 0, 0]) && takes_constants(second)
        }
        _ if first.op == Op::MUL || is_doubling(first) => takes_constants(second) && is_per_channel(first),
        (Op::ADD, Op::MEAN | Op::REDUCE_MAX | Op::REDUCE_MIN | Op::REDUCE_PROD | Op::SUM) => {
            !first.inputs().any(is_constant) && first.inputs().map(|input| input.shape()).all_equal()
        }
        (Op::ADD, Op::CONV_2D) => {
            let is_pointwise = |filter| rows(filter) == [1, 1];
            let is_valid = second.get(Conv2D::PADDING) == Some(Padding::VALID);
            (is_valid || second.optional(1).is_some_and(is_pointwise))
                && is_per_channel(first)
                && takes_constants(second)
        }
        (Op::ADD, Op::FULLY_CONNECTED) => has_rows() && is_per_channel(first) && takes_constants(second),
        (Op::FULLY_CONNECTED, _) if first.optional(0).map(rows) != first.outputs().next().map(rows) => false,
        (_, Op::ADD | Op::MUL) => takes_constants(first) && is_per_channel(second),
        _ => false,
    }
}
