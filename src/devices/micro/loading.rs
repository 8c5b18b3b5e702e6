//! What Micro demands of a whole file.

use itertools::Itertools;

use super::lifetimes::{Lifetimes, TooTangled};
use super::memory::{element_bytes, tensor_bytes};
use super::{kernels, offline_plan};
use crate::devices::prelude::*;
use crate::graph::Encoding;

pub fn blockers(candidate: Candidate) -> Vec<Blocker> {
    let mut blockers = Vec::new();
    let mut add = |subgraph, node, check: Check| {
        blockers.extend(check.err().map(|refusal| Blocker { subgraph, node, refusal: *refusal }));
    };
    let subgraphs = &candidate.model.subgraphs;
    add(0, None, require(!subgraphs.is_empty(), "the model must have a subgraph", ""));
    add(
        0,
        None,
        require(!candidate.model.has_appended_weights, "the weights must be inside the FlatBuffer", ""),
    );
    add(0, None, offline_plan::offsets(candidate).map(drop));
    for (subgraph, graph) in subgraphs.iter().enumerate() {
        for (id, _) in graph.tensors() {
            if let check @ Err(_) = is_allocated(candidate.tensor(subgraph, id)) {
                add(subgraph, graph.producer(id).or(graph.readers(id).first().copied()), check);
            }
        }
    }
    if subgraphs.len() > 1 {
        let loops = (0..subgraphs.len())
            .flat_map(|subgraph| candidate.operators(subgraph))
            .filter(|op| op.op == Op::WHILE);
        let bodies = loops.filter_map(|op| usize::try_from(op.get(While::BODY_SUBGRAPH_INDEX)).ok()).unique();
        for slice in
            bodies.filter(|&body| body < subgraphs.len()).flat_map(|body| growing_slices(candidate, body))
        {
            let rule = "its size must be the same in each round of the loop, since nothing is resized";
            add(slice.subgraph, Some(slice.id), refuse(rule, "").or_it(Effect::Wrong));
        }
        match Lifetimes::of(candidate) {
            Ok(lifetimes) => {
                let uncalled = (0..subgraphs.len()).filter(|&subgraph| !lifetimes.is_called(subgraph));
                for op in uncalled.flat_map(|subgraph| candidate.operators(subgraph)) {
                    add(op.subgraph, Some(op.id), needs_no_scratch(&op));
                }
            }
            Err(TooTangled::Recursive) => {
                add(0, None, refuse("subgraphs must not call each other in a circle", ""))
            }
            Err(TooTangled::TooManyCalls) => {
                add(
                    0,
                    None,
                    refuse("its calls of subgraphs must be few enough to follow", "").or_it(Effect::Unknown),
                );
            }
        }
    }
    blockers
}

/// Every tensor counts, even one that nothing uses.
fn is_allocated(operand: Operand) -> Check {
    operand.must(
        element_bytes(operand.dtype).is_some(),
        "have a type that Micro knows the size of",
        operand.dtype,
    )?;
    let bytes = tensor_bytes(operand);
    operand.must(bytes <= i32::MAX as u64, "be smaller than 2 GB", format_args!("{bytes} bytes"))?;
    operand.must(operand.tensor.encoding != Encoding::External, "not have its values in a side file", "")
}

/// The SLICE operators in a loop's body whose size follows the loop's counter. A converter writes them to fill a
/// list, one entry each round.
fn growing_slices(candidate: Candidate<'_>, body: usize) -> Vec<OpSignature<'_>> {
    let graph = &candidate.model.subgraphs[body];
    let is_counter = |&(&input, &output): &(&TensorId, &TensorId)| {
        let step = candidate.tensor(body, output).producer().filter(|step| step.op == Op::ADD);
        step.is_some_and(|step| (0..2).any(|position| step.node.input(position) == Some(input)))
    };
    let ports = graph.inputs().iter().zip(graph.outputs());
    let mut follows = graph.flags(&ports.filter(is_counter).map(|(&input, _)| input).collect_vec());
    let mut slices = Vec::new();
    for op in candidate.operators(body) {
        match op.op {
            Op::SLICE if op.node.input(2).is_some_and(|size| follows[size.index()]) => slices.push(op),
            Op::ADD | Op::RESHAPE | Op::EXPAND_DIMS | Op::PACK | Op::CONCATENATION
                if op.reads().any(|id| follows[id.index()]) =>
            {
                op.outputs.iter().for_each(|id| follows[id.index()] = true);
            }
            _ => {}
        }
    }
    slices
}

/// The planner sets up scratch buffers as it follows the calls from the first subgraph, and crashes on any other.
fn needs_no_scratch(op: &OpSignature) -> Check {
    let needs_some = kernels::find(op).is_some_and(|kernel| !kernel.needs(op).scratch.is_empty());
    require(!needs_some, "it needs a scratch buffer, so the first subgraph must lead to it", "")
}
