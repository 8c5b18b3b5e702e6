//! Chains of operators that the delegate runs as one kernel, and then gets wrong.

use itertools::Itertools;

use super::fusions::only_reader;
use super::layout::{CHANNELS, place};
use super::splits;
use super::tensors::{is_constant, scalar};
use crate::devices::prelude::*;

pub fn blockers(candidate: Candidate) -> Vec<Blocker> {
    const NORM: &str =
        "it must not end a layer norm that has no gamma and takes its variance as mean(x²) − mean(x)²";
    let operators = (0..candidate.model.subgraphs.len()).flat_map(|subgraph| candidate.operators(subgraph));
    let blocker = |operator: OpSignature| {
        let (node, check) = match operator.op {
            Op::SPLIT | Op::SPLIT_V | Op::UNPACK => (operator.id, splits::parts_stay_apart(&operator)),
            Op::RSQRT => (end_of_bare_norm(&operator)?.id, refuse(NORM, "").or_it(Effect::Fails)),
            _ => return None,
        };
        Some(Blocker { subgraph: operator.subgraph, node: Some(node), refusal: *check.err()? })
    };
    operators.filter_map(blocker).collect()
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
