//! The delegate runs a DEQUANTIZE or DENSIFY of a constant once, as the model loads, and keeps the result to itself.

use super::tensors::has_bytes;
use crate::devices::partition::{Offer, in_turns};
use crate::devices::prelude::*;
use crate::graph::Encoding;

/// A rule asks about this many of a tensor's readers at most, so that a shared constant does not cost their square.
pub const MAX_READERS: usize = 256;

/// Whether the operator turns a constant into weights that XNNPACK can use.
pub fn is_unpacker(operator: &OpSignature) -> bool {
    if !matches!(operator.op, Op::DEQUANTIZE | Op::DENSIFY) {
        return false;
    }
    let (Some(input), Ok(output)) = (operator.optional(0), operator.output(0)) else { return false };
    let is_sparse = matches!(input.tensor.encoding, Encoding::Sparse(_));
    if operator.op == Op::DENSIFY {
        return is_sparse
            && has_bytes(input)
            && [F32, F16, I8].contains(&input.dtype)
            && output.dtype == input.dtype;
    }
    let is_densified =
        || input.producer().is_some_and(|source| source.op == Op::DENSIFY && is_unpacker(&source));
    let is_packed = input.dtype == F16 || (input.dtype == I8 && input.quantization().is_some());
    is_packed && output.dtype == F32 && !is_sparse && (has_bytes(input) || is_densified())
}

pub fn is_unpacked(operand: Operand) -> bool {
    operand.producer().is_some_and(|producer| is_unpacker(&producer))
}

pub fn unpacker(operator: &OpSignature) -> Check {
    let output = operator.output(0)?;
    let demand = "not be an output of the model, since the delegate never writes it";
    let effect = if output.readers().next().is_some() { Effect::Wrong } else { Effect::Fails };
    output.must(!operator.graph.is_exposed(output.id), demand, "").or_it(effect)
}

/// The type that a layer sees of its filter or bias. Float16 weights stay packed if only layers use them.
pub fn type_seen(operand: Operand) -> DType {
    let is_half = operand.producer().is_some_and(|producer| {
        is_unpacker(&producer) && producer.optional(0).is_some_and(|packed| packed.dtype == F16)
    });
    let takes_half = |reader: OpSignature| {
        matches!(reader.op, Op::CONV_2D | Op::DEPTHWISE_CONV_2D | Op::FULLY_CONNECTED)
            && reader.node.input(0) != Some(operand.id)
    };
    if is_half && operand.readers().take(MAX_READERS).all(takes_half) { F16 } else { operand.dtype }
}

/// LiteRT's own partitions, except that weights are unpacked on the CPU if an operator there reads them.
pub fn partition(&Offer { candidate, subgraph, operators }: &Offer) -> Vec<Option<u32>> {
    let graph = &candidate.model.subgraphs[subgraph];
    let mut is_read_on_cpu = vec![false; graph.node_id_limit()];
    for &(id, _) in operators.iter().filter(|(_, is_accepted)| !is_accepted) {
        let producers = graph.node(id).reads().filter_map(|operand| graph.producer(operand));
        producers.for_each(|producer| is_read_on_cpu[producer.index()] = true);
    }
    let is_stranded =
        |id: NodeId| is_read_on_cpu[id.index()] && is_unpacker(&candidate.operator(subgraph, id));
    let taken: Vec<_> =
        operators.iter().map(|&(id, is_accepted)| (id, is_accepted && !is_stranded(id))).collect();
    in_turns(&Offer { candidate, subgraph, operators: &taken })
}
