//! What the loader demands of every tensor, and the API of the model's inputs and outputs.

use super::kernels::BLOCKS;
use super::shapes::is_sized_by_file;
use crate::devices::prelude::*;
use crate::graph::{Encoding, Quirk};

const TYPES: [DType; 9] = [F32, F16, I8, U8, I16, I32, U32, I64, Bool];
const PORT_TYPES: &[DType] = &[F32, I8, U8, I32, I64, Bool];
/// The API's `nnfw_tensorinfo` has room for no more.
const PORT_RANK: usize = 6;

/// Each rule is reported once, for the first tensor that breaks it.
pub fn blockers(candidate: Candidate) -> Vec<Blocker> {
    let mut blockers = Vec::<Blocker>::new();
    let mut note = |subgraph, check: Check| {
        let is_new = |refusal: &Refusal| blockers.iter().all(|known| known.refusal.rule != refusal.rule);
        if let Some(refusal) = check.err().filter(|refusal| is_new(refusal)) {
            blockers.push(Blocker { subgraph, node: None, refusal: *refusal });
        }
    };
    note(0, require(!candidate.model.has_appended_weights, "the weights must be inside the FlatBuffer", ""));
    let graphs = &candidate.model.subgraphs;
    for (subgraph, graph) in graphs.iter().enumerate() {
        for (id, _) in graph.tensors() {
            note(subgraph, tensor(candidate.tensor(subgraph, id)));
        }
    }
    for &(subgraph, id, quirk) in candidate.model.quirks.iter() {
        if let Some(graph) = graphs.get(subgraph).filter(|graph| graph.get_tensor(id).is_some()) {
            note(subgraph, storage(candidate.tensor(subgraph, id), quirk, graph.is_used(id)));
        }
    }
    if let Some(main) = graphs.first() {
        main.inputs().iter().for_each(|&id| note(0, input(candidate.tensor(0, id))));
        main.outputs().iter().for_each(|&id| note(0, output(candidate.tensor(0, id))));
    }
    blockers
}

fn tensor(operand: Operand) -> Check {
    let tensor = operand.tensor;
    if !BLOCKS.contains(&tensor.dtype) {
        operand.has_type(&TYPES)?;
    }
    let is_read = || operand.readers().next().is_some();
    operand.must(!tensor.is_variable || (tensor.data.is_none() && !is_read()), "not be a variable", "")?;
    if let Some(quantization) = &tensor.quantization {
        let (scales, zero_points) = (quantization.scale.len(), quantization.zero_point.len());
        let found = format_args!("{zero_points} for {scales}");
        operand.must(scales == 0 || scales == zero_points, "have a zero point for each scale", found)?;
        operand.must(quantization.details.is_none(), "not be quantized by blocks or a custom scheme", "")?;
    }
    match &tensor.encoding {
        Encoding::Dense => Ok(()),
        Encoding::Sparse(sparsity) => {
            let has_blocks = tensor.shape.len() == 2 && sparsity.ints("block_map") == [0, 1];
            operand.must(has_blocks, "be dense, or a matrix that is sparse in blocks", "")?;
            operand
                .must(false, "be dense, since only some block sizes have a kernel", "")
                .or_it(Effect::Unknown)
        }
        Encoding::Compressed | Encoding::External => {
            operand.must(false, "be stored plainly, in the file", "")
        }
    }
}

fn storage(operand: Operand, quirk: Quirk, is_used: bool) -> Check {
    let tensor = operand.tensor;
    let (holds, demand) = match quirk {
        Quirk::NoName => (!tensor.name.is_empty(), "have a name"),
        Quirk::EmptySignature => {
            let is_inferred = operand.producer().is_some_and(|producer| !is_sized_by_file(producer.op));
            (is_inferred || !is_used, "not have an empty shape_signature, which is read as a scalar's")
        }
        Quirk::EmptyData => (
            operand.is_constant() || !is_used,
            "not have a buffer with empty data, which is read as a constant's",
        ),
    };
    operand.must(holds, demand, "")
}

fn port(operand: Operand, role: &str) -> Check {
    let rule = format_args!("a model's {role} must be FLOAT32, INT8, UINT8, INT32, INT64 or BOOL");
    about(operand, require(PORT_TYPES.contains(&operand.dtype), rule, operand.dtype))
}

fn input(operand: Operand) -> Check {
    port(operand, "input")?;
    let shape = operand.shape();
    let (rank, text) = (shape.len(), ShapeText(&shape));
    let rule = format_args!("a model's input must have rank at most {PORT_RANK}");
    let checks = require(rank <= PORT_RANK, rule, format_args!("rank {rank}"))
        .and_then(|()| require(!shape.contains(&0), "a model's input must not be empty", &text))
        .and_then(|()| {
            // Python's `infer` restates each input's type and shape, and that call refuses these. The C API need not make it.
            require(rank > 0, "from Python, though not from C, a model's input must not be a scalar", "")
                .and_then(|()| {
                    require(
                        operand.dtype != U8,
                        "from Python, though not from C, a model's input must not be UINT8",
                        "",
                    )
                })
                .only_in("the Python package")
        });
    about(operand, checks)
}

fn output(operand: Operand) -> Check {
    port(operand, "output")?;
    let rule = format_args!("a model's output must have rank at most {PORT_RANK}");
    let is_whole = require(operand.rank() <= PORT_RANK, rule, format_args!("rank {}", operand.rank()));
    about(operand, is_whole.or_it(Effect::Wrong))
}

fn about(operand: Operand, check: Check) -> Check {
    check.amend(|refusal| refusal.tensor = Some(operand.id))
}
