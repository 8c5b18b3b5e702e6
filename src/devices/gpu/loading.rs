//! What keeps a model from loading with the GPU at all, wherever its operators would run.

use crate::devices::prelude::*;
use crate::graph::Quirk;

pub fn blockers(candidate: Candidate) -> Vec<Blocker> {
    let mut blockers = Vec::new();
    for (subgraph, graph) in candidate.model.subgraphs.iter().enumerate() {
        let mut add = |node, check: Check| {
            blockers.extend(check.or_it(Effect::Fails).err().map(|refusal| Blocker {
                subgraph,
                node,
                refusal: *refusal,
            }));
        };
        // LiteRT's `CompiledModel`, through which the GPU is reached, reads neither variables nor intermediates.
        let mut is_known = vec![false; graph.tensor_id_limit()];
        for (id, tensor) in graph.tensors() {
            is_known[id.index()] = graph.is_constant(id);
            if tensor.is_variable {
                let reader = graph.readers(id).first().copied();
                add(reader, candidate.tensor(subgraph, id).must(false, "not be a variable", ""));
            }
        }
        for operator in candidate.operators(subgraph) {
            let has_none =
                require(operator.intermediates.is_empty(), "it must have no intermediate tensors", "");
            add(Some(operator.id), has_none.and_then(|()| has_static_outputs(&operator, &is_known)));
            if is_computed_ahead(&operator, &is_known) {
                operator.node.outputs.iter().for_each(|output| is_known[output.index()] = true);
            }
        }
    }
    blockers
}

/// Whether LiteRT's kernel computes the result while it prepares, so that later kernels can size theirs by it.
fn is_computed_ahead(operator: &OpSignature, is_known: &[bool]) -> bool {
    match operator.op {
        Op::SHAPE | Op::RANK => true,
        Op::BROADCAST_ARGS
        | Op::CONCATENATION
        | Op::GATHER
        | Op::MUL
        | Op::RANGE
        | Op::REDUCE_PROD
        | Op::RESHAPE
        | Op::STRIDED_SLICE
        | Op::TILE => operator.reads().all(|input| is_known[input.index()]),
        _ => false,
    }
}

/// The operands whose values LiteRT's kernel wants before it sizes its outputs.
fn sizing_operands(operator: &OpSignature) -> &'static [usize] {
    match operator.op {
        Op::STRIDED_SLICE if operator.get(StridedSlice::OFFSET) => &[3],
        Op::STRIDED_SLICE => &[1, 2, 3],
        Op::CONV_3D_TRANSPOSE | Op::FILL | Op::RANDOM_STANDARD_NORMAL | Op::RANDOM_UNIFORM => &[0],
        Op::SPLIT | Op::TRANSPOSE_CONV | Op::WHERE => &[0],
        Op::ARG_MAX | Op::ARG_MIN | Op::BROADCAST_TO | Op::DILATE | Op::EXPAND_DIMS | Op::ONE_HOT => &[1],
        Op::MEAN
        | Op::REDUCE_ALL
        | Op::REDUCE_ANY
        | Op::REDUCE_MAX
        | Op::REDUCE_MIN
        | Op::REDUCE_PROD
        | Op::SUM => &[1],
        Op::MIRROR_PAD | Op::PAD | Op::PADV2 | Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR => &[1],
        Op::RESHAPE | Op::RFFT2D | Op::SPARSE_TO_DENSE | Op::TILE | Op::TOPK_V2 | Op::TRANSPOSE => &[1],
        Op::NON_MAX_SUPPRESSION_V4 | Op::NON_MAX_SUPPRESSION_V5 | Op::SCATTER_ND => &[2],
        Op::MULTINOMIAL | Op::SEGMENT_SUM => &[0, 1],
        Op::BATCH_TO_SPACE_ND | Op::SLICE | Op::SPACE_TO_BATCH_ND | Op::SPLIT_V => &[1, 2],
        Op::UNSORTED_SEGMENT_MAX | Op::UNSORTED_SEGMENT_MIN => &[1, 2],
        Op::UNSORTED_SEGMENT_PROD | Op::UNSORTED_SEGMENT_SUM => &[1, 2],
        Op::RANGE => &[0, 1, 2],
        _ => &[],
    }
}

/// LiteRT refuses the delegate if any kernel sizes an output only as it runs.
fn has_static_outputs(operator: &OpSignature, is_known: &[bool]) -> Check {
    const BECAUSE: &str = "since the GPU takes no model with a dynamic tensor";
    // SLICE goes by its output's stored shape, if that is static.
    let is_stated = |output: Operand| !output.tensor.shape.is_empty() && !output.is_dynamic();
    if operator.op == Op::SLICE && operator.outputs().all(is_stated) {
        return Ok(());
    }
    for operand in sizing_operands(operator).iter().filter_map(|&position| operator.optional(position)) {
        let is_constant = match operator.op {
            Op::DILATE | Op::TRANSPOSE_CONV => operand.is_constant(),
            _ => is_known[operand.id.index()],
        };
        operand.must(is_constant, format_args!("be a constant, {BECAUSE}"), "a computed tensor")?;
        // LiteRT takes an empty list for a constant only if the file has a buffer with empty data for it.
        let has_buffer =
            || operator.candidate.model.quirks.contains(&(operator.subgraph, operand.id, Quirk::EmptyData));
        let is_stored = !operand.is_constant() || !operand.tensor.shape.contains(&0) || has_buffer();
        operand.must(is_stored, format_args!("not be an empty list with no buffer, {BECAUSE}"), "")?;
    }
    if let (Op::SLICE | Op::TOPK_V2, Some(input)) = (operator.op, operator.optional(0)) {
        input.must(!input.is_dynamic(), format_args!("have no dynamic size, {BECAUSE}"), "")?;
    }
    operator.outputs().try_for_each(|output| {
        let is_static = match operator.op {
            Op::HASHTABLE | Op::UNIQUE => false,
            Op::PAD | Op::PADV2 | Op::READ_VARIABLE => !output.tensor.shape.is_empty(),
            Op::IF | Op::WHILE | Op::STABLEHLO_CASE => output.inferred_shape().is_some(),
            _ => true,
        };
        output.must(is_static, format_args!("have a size that LiteRT knows ahead, {BECAUSE}"), "")?;
        output.must(output.dtype != DType::String, format_args!("not hold strings, {BECAUSE}"), "")
    })
}
