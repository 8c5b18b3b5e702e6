//! What LiteRT checks as it builds an interpreter, before any delegate has a say.

use super::kernels::Kernel;
use crate::devices::accelerator;
use crate::devices::prelude::*;
use crate::graph::{DamageSite, Encoding, Graph, Model};

pub fn blockers(candidate: Candidate) -> Vec<Blocker> {
    let (model, mut found) = (candidate.model, Vec::new());
    let mut note = |subgraph, node, check: Check| {
        found.extend(check.err().map(|refusal| Blocker { subgraph, node, refusal: *refusal }));
    };
    note(0, None, header(model));
    for (subgraph, graph) in model.subgraphs.iter().enumerate() {
        for (id, _) in graph.tensors() {
            note(subgraph, None, tensor(graph, candidate.tensor(subgraph, id)));
        }
        for id in (0..graph.node_id_limit() as u32).map(NodeId).filter(|&id| graph.get_node(id).is_some()) {
            let operator = candidate.operator(subgraph, id);
            note(subgraph, Some(id), is_registered(&operator).and_then(|()| reads_data(&operator)));
        }
    }
    found
}

fn header(model: &Model) -> Check {
    model.refused_version.map_or(Ok(()), |version| refuse("the schema version must be 3", version))?;
    require(!model.subgraphs.is_empty(), "the file must have a subgraph", "")?;
    // A damaged operator has a refusal of its own.
    let damage = model.damage.iter().find(|damage| !matches!(damage.site, DamageSite::Node(_)));
    require(damage.is_none(), "the file must not be damaged", "")
}

fn is_registered(operator: &OpSignature) -> Check {
    match Kernel::of(operator.op) {
        _ if operator.op == Op::CUSTOM || operator.is_damaged => Ok(()),
        Some(kernel) => {
            operator.has_version(1 + i32::from(operator.op == Op::BROADCAST_TO)..=kernel.highest_version())
        }
        None => match accelerator(operator) {
            Some(chip) => refuse(format_args!("it stands for code that only {chip} runs"), ""),
            None => refuse("there is no kernel for it", ""),
        },
    }
}

fn reads_data(operator: &OpSignature) -> Check {
    let graph = operator.graph;
    let is_blank = |id: TensorId| {
        let tensor = graph.tensor(id);
        graph.producer(id).is_none()
            && !graph.is_constant(id)
            && !tensor.is_variable
            && !graph.is_input(id)
            && tensor.element_count() != Some(0)
            && tensor.dtype.bits().is_some()
    };
    let Some(position) = operator.inputs.iter().position(|input| input.is_some_and(is_blank)) else {
        return Ok(());
    };
    let operand = operator.input(position)?;
    // RESHAPE goes by its option unless its second operand is a vector. A custom operator may take scratch space.
    let is_ignored =
        operator.op == Op::CUSTOM || (operator.op, position) == (Op::RESHAPE, 1) && operand.rank() != 1;
    operand.must(is_ignored, "have data, or an operator that writes it", "")
}

fn tensor(graph: &Graph, operand: Operand) -> Check {
    let tensor = operand.tensor;
    let is_known = !matches!(tensor.dtype, DType::Other(_) | DType::Unknown(_))
        || tensor.dtype.code(Format::Tflite).is_some();
    operand.must(is_known, "have a type that LiteRT knows", tensor.dtype)?;
    if tensor.is_variable {
        operand.must(tensor.data.is_none(), "have no data in the file if it is a variable", "")?;
        operand.must(tensor.dtype.bits().is_some(), "hold numbers if it is a variable", tensor.dtype)?;
    }
    if tensor.data.is_some() {
        operand.must(!tensor.lacks_some_data(), "have enough data for its shape", "")?;
        operand.must(
            graph.producer(operand.id).is_none(),
            "have no data in the file if an operator writes it",
            "",
        )?;
    }
    operand.must(tensor.encoding != Encoding::Compressed, "not be compressed", "")?;
    operand
        .must(tensor.encoding != Encoding::External, "have its side file at hand", "")
        .or_it(Effect::Unknown)?;

    let quantization = tensor
        .quantization
        .as_deref()
        .filter(|own| !own.scale.is_empty() && own.side_tensors().next().is_none());
    let Some(quantization) = quantization else { return Ok(()) };
    let (scales, zero_points, axis) =
        (quantization.scale.len(), quantization.zero_point.len(), quantization.axis);
    operand.must(
        scales == zero_points,
        "have a zero point for each scale",
        format_args!("{zero_points} for {scales}"),
    )?;
    match usize::try_from(axis).ok().map(|axis| tensor.shape.get(axis)) {
        Some(Some(&size)) => {
            let found = format_args!("{scales} scales for size {size}");
            operand.must(
                scales == 1 || scales == size as usize,
                "have one scale, or one for each index of its quantized axis",
                found,
            )
        }
        Some(None) if tensor.shape.is_empty() => Ok(()),
        _ => operand.must(
            false,
            "be quantized along one of its axes",
            format_args!("axis {axis} at rank {}", tensor.shape.len()),
        ),
    }
}
