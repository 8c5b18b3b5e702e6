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

/// A DEQUANTIZE follows its reader to the CPU, but the DENSIFY before it does not, and then nothing writes its input.
pub fn find_unwritten(candidate: Candidate) -> Vec<Blocker> {
    let is_left =
        |reader: OpSignature| super::accepts(&reader).is_err_and(|refusal| refusal.effect == Effect::Left);
    let is_stranded = |operator: &OpSignature| operator.outputs().any(|output| output.readers().any(is_left));
    let mut blockers = Vec::new();
    for (subgraph, graph) in candidate.model.subgraphs.iter().enumerate() {
        let ids = (0..graph.node_id_limit() as u32).map(NodeId);
        for id in ids.filter(|&id| graph.get_node(id).is_some_and(|node| node.op == Op::DENSIFY)) {
            let densify = candidate.operator(subgraph, id);
            let Ok(dense) = densify.output(0) else { continue };
            let is_missed = dense.readers().any(|reader| is_unpacker(&reader) && is_stranded(&reader));
            let demand =
                "not go through a DEQUANTIZE to an operator on the CPU, which would read it unwritten";
            let refusal =
                dense.must(!is_missed || is_stranded(&densify), demand, "").or_it(Effect::Wrong).err();
            blockers.extend(refusal.map(|refusal| Blocker { subgraph, node: Some(id), refusal: *refusal }));
        }
    }
    blockers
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

#[cfg(test)]
mod tests {
    use crate::devices::prelude::*;
    use crate::graph::{Encoding, Tensor};

    /// The notation has no sparse tensors. These verdicts are LiteRT 2.4.1's, for files that were made otherwise.
    #[test]
    fn sparse_half_weights_must_stay_on_the_device() {
        let verdict = |reader| {
            let mut model = crate::assemble::typed_model(&format!(
                "const s: f16[4,4] = random; in x: f32[4,4]; d = DENSIFY(s); w: f32 = DEQUANTIZE(d); y = {reader}(w, x); out y"
            ))
            .unwrap();
            let layout = Record::new(Schema::of(Format::Tflite).table("SparsityParameters").unwrap());
            let (graph, sparse) = (&mut model.subgraphs[0], TensorId(0));
            let encoding = Encoding::Sparse(layout.into());
            graph.replace_tensor(sparse, Tensor { encoding, ..graph.tensor(sparse).clone() });
            let facts = crate::ops::infer(&model, Default::default());
            let placement = super::super::DEVICE.place(Candidate::as_read(&model, &facts));
            (placement.left_to_cpu(0), placement.has(Effect::Wrong))
        };
        assert_eq!((verdict("ADD"), verdict("POW")), ((0, false), (2, true)));
    }
}
