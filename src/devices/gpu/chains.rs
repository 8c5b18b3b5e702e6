//! Chains of operators that the delegate runs as one kernel, and then gets wrong.

use itertools::Itertools;

use super::fusions::only_reader;
use super::layout::{CHANNELS, bhwc, place};
use super::tensors::{is_constant, scalar};
use crate::devices::prelude::*;
use crate::ops::{Trait, definition};

pub fn blockers(candidate: Candidate) -> Vec<Blocker> {
    const JOINED: &str =
        "it must not join a split's first output, or element-wise results of it, with another of its outputs";
    const NORM: &str =
        "it must not end a layer norm that has no gamma and takes its variance as mean(x²) − mean(x)²";
    let operators = (0..candidate.model.subgraphs.len()).flat_map(|subgraph| candidate.operators(subgraph));
    let blocker = |operator: OpSignature| {
        let (last, rule, effect) = match operator.op {
            Op::SPLIT | Op::SPLIT_V | Op::UNPACK => (joining_reader(&operator)?, JOINED, Effect::Wrong),
            Op::RSQRT => (end_of_bare_norm(&operator)?, NORM, Effect::Fails),
            _ => return None,
        };
        let refusal = Refusal { effect, ..*Refusal::new(&rule, &"") };
        Some(Blocker { subgraph: last.subgraph, node: Some(last.id), refusal })
    };
    operators.filter_map(blocker).collect()
}

/// Element-wise operators run inside the kernel that writes their first operand. After a split, that kernel may be
/// the one that also writes their second, and WebGPU then drops it.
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
            .filter(|_| !split.graph.is_exposed(lead.id))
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

/// The delegate's search for layer norms expects a MUL by a constant after the RSQRT, and crashes on any other MUL.
fn end_of_bare_norm<'a>(root: &OpSignature<'a>) -> Option<OpSignature<'a>> {
    let made_by = |operand: Operand<'a>, op| {
        operand.producer().filter(|own| own.op == op && own.activation().is_none())
    };
    let squared = |operand: Operand<'a>| {
        let product =
            made_by(operand, Op::MUL).filter(|product| product.node.input(0) == product.node.input(1));
        product.or(made_by(operand, Op::SQUARE))?.optional(0)
    };
    let padded =
        made_by(root.optional(0)?, Op::ADD).filter(|sum| sum.inputs().any(|own| scalar(own).is_some()))?;
    let variance = padded.inputs().find_map(|operand| made_by(operand, Op::SUB))?;
    let input = squared(made_by(variance.optional(0)?, Op::MEAN)?.optional(0)?)?;
    let mean = squared(variance.optional(1)?)?;
    let reduction = made_by(mean, Op::MEAN).filter(|own| own.node.input(0) == Some(input.id))?;
    let axes = reduction.optional(1)?.ints()?;
    let is_layer_norm = input.dtype.is_float()
        && input.rank() <= 4
        && reduction.get(Reducer::KEEP_DIMS)
        && axes.iter().all(|&axis| place(axis, input.rank()) == Some(CHANNELS))
        && mean.readers().any(|reader| reader.op == Op::SUB && reader.node.input(0) == Some(input.id));
    let product = only_reader(root, *root.node.outputs.first()?).filter(|reader| reader.op == Op::MUL)?;
    let has_no_constant =
        !product.inputs().any(is_constant) && product.inputs().map(|own| own.rank()).all_equal();
    (is_layer_norm && has_no_constant).then_some(product)
}
