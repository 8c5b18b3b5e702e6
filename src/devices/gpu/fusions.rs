//! The delegate merges some operators into their neighbours, in cases where that changes the result.

use super::layout::{CHANNELS, bhwc, place};
use super::tensors::{is_constant, is_never_negative, is_real, scalar};
use crate::devices::prelude::*;
use crate::ops::{Trait, definition};

pub fn keep_the_result(operator: &OpSignature) -> Check {
    match operator.op {
        Op::PAD | Op::PADV2 => padding(operator).or_it(Effect::Wrong),
        Op::ADD | Op::MUL => scaling(operator).or_it(Effect::Wrong),
        Op::SLICE | Op::STRIDED_SLICE => idle_slice(operator).or_it(Effect::Fails),
        _ => Ok(()),
    }
}

/// The operator that alone reads a tensor.
fn only_reader<'a>(operator: &OpSignature<'a>, tensor: TensorId) -> Option<OpSignature<'a>> {
    match operator.graph.readers(tensor) {
        &[reader] if !operator.graph.is_exposed(tensor) => {
            Some(operator.candidate.operator(operator.subgraph, reader))
        }
        _ => None,
    }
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
    let is_layer = |layer: &OpSignature| {
        matches!(layer.op, Op::CONV_2D | Op::DEPTHWISE_CONV_2D | Op::TRANSPOSE_CONV | Op::FULLY_CONNECTED)
            && layer.optional(1).is_some_and(is_constant)
    };
    let before = computed.producer().filter(|layer| layer.activation().is_none());
    let before = before.filter(|_| only_reader(operator, computed.id).is_some());
    let after = only_reader(operator, output.id).filter(|_| operator.activation().is_none());
    let after = after.filter(|layer| operator.op == Op::MUL || layer.op == Op::CONV_2D);
    let holds = !before.iter().chain(&after).any(is_layer);
    fixed.must(holds, "not spread one channel over many, next to a layer", channels)
}

/// A slice of everything is removed, even if an operator then reads one tensor twice.
fn idle_slice(slice: &OpSignature) -> Check {
    let (input, output) = (slice.input(0)?, slice.output(0)?);
    let is_removed =
        output.dtype.is_float() && !slice.graph.is_exposed(output.id) && input.shape() == output.shape();
    // Searching a very wide reader for each of its slices would cost the square of its width.
    const WIDEST: usize = 64;
    let meets_input =
        || output.readers().any(|reader| reader.reads().take(WIDEST).any(|other| other == input.id));
    require(
        !is_removed || !meets_input(),
        "if it keeps everything, no operator may read its input and its output",
        "",
    )
}

/// Element-wise operators run inside the kernel that writes their first operand. After a split, that kernel may be
/// the one that also writes their second, and WebGPU then drops it.
pub fn after_splits(candidate: Candidate) -> Vec<Blocker> {
    let operators = (0..candidate.model.subgraphs.len()).flat_map(|subgraph| candidate.operators(subgraph));
    let splits = operators.filter(|operator| matches!(operator.op, Op::SPLIT | Op::SPLIT_V | Op::UNPACK));
    let blocker = |joining: OpSignature| {
        let rule = "it must not join a split's first output, or element-wise results of it, with another of its outputs";
        let refusal = Refusal { effect: Effect::Wrong, ..*Refusal::new(&rule, &"") };
        Blocker { subgraph: joining.subgraph, node: Some(joining.id), refusal }
    };
    splits.filter_map(|split| joining_reader(&split)).map(blocker).collect()
}

fn joining_reader<'a>(split: &OpSignature<'a>) -> Option<OpSignature<'a>> {
    let first =
        split.output(0).ok().filter(|first| first.dtype.is_float() && super::accepts(split).is_ok())?;
    if split.op == Op::UNPACK {
        // Slices that change their layout go through reshapes, which end the kernel.
        let input = split.input(0).ok()?;
        let mut slice = bhwc(&input.shape());
        slice[place(split.get(Unpack::AXIS), input.rank())?] = 1;
        (slice == bhwc(&first.shape())).then_some(())?;
    }
    let mut lead = first;
    // A damaged graph may have a cycle.
    for _ in 0..split.graph.node_count() {
        let reader = only_reader(split, lead.id)
            .filter(|reader| reader.node.inputs.len() <= 2 && definition(reader).is(Trait::ElementWise))?;
        let output = reader.output(0).ok().filter(|output| output.shape() == lead.shape())?;
        super::accepts(&reader).ok()?;
        let is_sibling =
            |other: &Operand| other.id != lead.id && split.graph.producer(other.id) == Some(split.id);
        if let Some(sibling) = reader.inputs().find(is_sibling) {
            // ADD and MUL may swap their operands.
            let is_swapped = matches!(reader.op, Op::ADD | Op::MUL) && sibling.shape() == lead.shape();
            let is_alone = || reader.op == Op::ADD && only_reader(split, sibling.id).is_some();
            let leads = (reader.node.input(0) == Some(lead.id)) != is_swapped;
            return (leads || (is_swapped && (lead.id != first.id || is_alone()))).then_some(reader);
        }
        lead = output;
    }
    None
}
