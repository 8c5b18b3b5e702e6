//! What goes wrong where the parts of a SPLIT, SPLIT_V or UNPACK meet again.

use itertools::Itertools;

use super::fusions::only_reader;
use super::layout::{bhwc, place};
use crate::devices::prelude::*;
use crate::ops::{Trait, definition};

/// A longer run of idle operators is not followed. A damaged graph may have a cycle.
const LONGEST_IDLE_RUN: usize = 16;

pub fn parts_stay_apart(split: &OpSignature) -> Check {
    let (Ok(input), Ok(first)) = (split.input(usize::from(split.op == Op::SPLIT)), split.output(0)) else {
        return Ok(());
    };
    // Slices that change their layout go through reshapes, which end the kernel.
    let is_reshaped = split.op == Op::UNPACK && !is_slice(first, input, split.get(Unpack::AXIS));
    if !first.dtype.is_float() || is_reshaped || super::accepts(split).is_err() {
        return Ok(());
    }
    if let Some(reader) = joining_reader(split, first) {
        let rule = "no element-wise operator may join its first output, or results of that, with another of its outputs";
        return refuse(rule, reader.title()).or_it(Effect::Wrong);
    }
    let Some(join) = lone_concatenation(split, first) else { return Ok(()) };
    // The split is left with one output, which makes it a copy. A copy of the partition's input does not compile.
    let is_copy = join.outputs().all(|output| layout(output) == layout(input));
    let is_inner = input.producer().is_some_and(|producer| super::accepts(&producer).is_ok());
    let is_in_order = join.inputs().map(|part| part.id).eq(split.node.outputs.iter().copied());
    let rule = "its outputs must not go only to one CONCATENATION or PACK, which is then dropped";
    let effect = if is_copy && !is_inner { Effect::Fails } else { Effect::Wrong };
    require(is_copy && is_inner && is_in_order, rule, "").or_it(effect)
}

fn layout(operand: Operand) -> [i64; 4] {
    bhwc(&operand.shape())
}

/// Whether `part` is laid out as one index of `whole` along `axis`.
fn is_slice(part: Operand, whole: Operand, axis: i64) -> bool {
    let mut slice = layout(whole);
    place(axis, whole.rank()).map(|place| slice[place] = 1).is_some() && slice == layout(part)
}

/// Whether the delegate removes the operator, since it changes nothing of the layout.
fn is_idle(operator: &OpSignature) -> bool {
    let keeps_layout = || operator.optional(0).map(layout) == operator.outputs().next().map(layout);
    matches!(operator.op, Op::RESHAPE | Op::SLICE | Op::STRIDED_SLICE)
        && keeps_layout()
        && super::accepts(operator).is_ok()
}

/// The tensor that stands for an operand once idle operators are gone.
fn origin(operand: Operand) -> Operand {
    let run = std::iter::successors(Some(operand), |own| own.producer().filter(is_idle)?.optional(0));
    run.take(LONGEST_IDLE_RUN).last().unwrap_or(operand)
}

/// The operator that alone reads a tensor once idle ones are gone, and the tensor that it reads.
fn next_reader<'a>(
    split: &OpSignature<'a>,
    mut operand: Operand<'a>,
) -> Option<(OpSignature<'a>, Operand<'a>)> {
    for _ in 0..LONGEST_IDLE_RUN {
        let reader = only_reader(split, operand.id)?;
        if !is_idle(&reader) {
            return Some((reader, operand));
        }
        operand = reader.output(0).ok()?;
    }
    None
}

/// Element-wise operators run inside the kernel that writes their first operand. After a split, that kernel may be
/// the one that also writes their second, and WebGPU then drops it.
fn joining_reader<'a>(split: &OpSignature<'a>, first: Operand<'a>) -> Option<OpSignature<'a>> {
    let mut result = first;
    for _ in 0..split.graph.node_count() {
        let (reader, lead) = next_reader(split, result).filter(|(reader, lead)| {
            let is_inner = !split.graph.is_exposed(result.id) && !split.graph.is_exposed(lead.id);
            is_inner && reader.node.inputs.len() <= 2 && definition(reader).is(Trait::ElementWise)
        })?;
        let output = reader.output(0).ok().filter(|&output| layout(output) == layout(lead))?;
        super::accepts(&reader).ok()?;
        let is_sibling = |&other: &Operand| {
            other.id != lead.id && split.graph.producer(origin(other).id) == Some(split.id)
        };
        if let Some(sibling) = reader.inputs().find(is_sibling) {
            // ADD and MUL may swap their operands.
            let is_swapped = matches!(reader.op, Op::ADD | Op::MUL) && layout(sibling) == layout(lead);
            let is_alone = || reader.op == Op::ADD && only_reader(split, sibling.id).is_some();
            let leads = (reader.node.input(0) == Some(lead.id)) != is_swapped;
            return (leads || (is_swapped && (result.id != first.id || is_alone()))).then_some(reader);
        }
        result = output;
    }
    None
}

/// The delegate drops a concatenation of one operator's outputs, the first among them, if nothing else reads any.
fn lone_concatenation<'a>(split: &OpSignature<'a>, first: Operand<'a>) -> Option<OpSignature<'a>> {
    let join = only_reader(split, first.id).filter(|join| join.node.inputs.len() > 1)?;
    let whole = join.output(0).ok()?;
    let joins =
        join.op == Op::CONCATENATION || (join.op == Op::PACK && is_slice(first, whole, join.get(Pack::AXIS)));
    let is_lone = || {
        split.outputs().flat_map(|part| split.graph.readers(part.id)).all(|&reader| reader == join.id)
            && join.reads().all(|part| split.graph.producer(part) == Some(split.id))
            && join.reads().all_unique()
    };
    (joins && is_lone() && super::accepts(&join).is_ok()).then_some(join)
}
