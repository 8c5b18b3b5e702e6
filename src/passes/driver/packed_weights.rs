//! Blocks a step that would give sparse or 4-bit weights a kernel that computes something else.

use super::{State, Step};
use crate::graph::Encoding;
use crate::ops::{WEIGHTS, is_hybrid};
use crate::passes::prelude::*;

/// `state` is the model just after `step`.
pub fn find_misuse(state: &State, step: &Step) -> Option<Reason> {
    let (graph, facts) = (&state.model.subgraphs[step.subgraph], state.facts.of(step.subgraph));
    let layers = || step.change.nodes().filter(|(_, before, after)| before.or(*after).is_some_and(is_layer));
    let changed = layers().find_map(|(id, before, after)| {
        let after = after?;
        let weights = graph.tensor(after.input(WEIGHTS)?);
        if !matches!(weights.encoding, Encoding::Sparse(_)) {
            return None;
        }
        let (id, before) =
            before.map(|node| (id, node)).or_else(|| layers().find_map(|(id, node, _)| Some((id, node?))))?;
        let input_shape = |node: &Node| node.input(0).map(|input| &facts[input.index()].shape);
        (input_shape(before) != input_shape(after))
            .then(|| Reason::new(id, "has sparse weights, whose kernel does not flatten its input"))
    });

    // A hybrid layer has another kernel for 4-bit weights that are constant, which quantizes its input differently.
    let picks_kernel = |(id, before, after): (TensorId, Option<&Tensor>, Option<&Tensor>)| {
        let is_folded = before?.data.is_none() && after?.data.is_some() && after?.dtype == DType::I4;
        let is_affected =
            |node: &Node| node.op == Op::FULLY_CONNECTED && is_hybrid(node, |id| facts[id.index()].dtype);
        let layer = graph.readers(id).iter().find(|&&reader| is_folded && is_affected(graph.node(reader)))?;
        Some(Reason::new(*layer, "would get another kernel, which rounds its input differently"))
    };
    changed.or_else(|| step.change.tensors().find_map(picks_kernel))
}

fn is_layer(node: &Node) -> bool {
    definition_for(node.op).category == Category::Layer
}
