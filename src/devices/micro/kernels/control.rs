//! Branches, loops and resource variables.

use super::prelude::*;
use crate::graph::Graph;

const CALL: Kernel = builtin(Op::IF, "AddIf").options(8).data(8).any_rank().memory(opens_one_tensor);

pub const KERNELS: &[Kernel] = &[
    CALL.rule(|op| {
        op.input(0)?.has_type(&[Bool])?;
        [If::THEN_SUBGRAPH_INDEX, If::ELSE_SUBGRAPH_INDEX].into_iter().try_for_each(|branch| {
            is_copied(op, op.inputs().skip(1), op.get(branch), Graph::inputs)?;
            is_copied(op, op.outputs(), op.get(branch), Graph::outputs)
        })
    }),
    CALL.serving(Op::WHILE, "AddWhile").rule(|op| {
        let (condition, body) = (op.get(While::COND_SUBGRAPH_INDEX), op.get(While::BODY_SUBGRAPH_INDEX));
        is_copied(op, op.inputs(), condition, Graph::inputs)?;
        is_copied(op, op.outputs(), condition, Graph::inputs)?;
        is_copied(op, op.outputs(), body, Graph::inputs)?;
        is_copied(op, op.outputs(), body, Graph::outputs)
    }),
    CALL.serving(Op::CALL_ONCE, "AddCallOnce").options(4).rule(|op| {
        op.has_inputs(0..=0)?;
        callee(op, op.get(CallOnce::INIT_SUBGRAPH_INDEX)).map(drop)
    }),
    builtin(Op::VAR_HANDLE, "AddVarHandle").options(16).data(4),
    builtin(Op::READ_VARIABLE, "AddReadVariable").any_rank().rule(has_handle),
    builtin(Op::ASSIGN_VARIABLE, "AddAssignVariable")
        .data(4)
        .decompresses(&[1])
        .any_rank()
        .rule(|op| op.input(1).and(has_handle(op))),
];

fn callee(op: &OpSignature, index: i64) -> Check<usize> {
    let is_there = usize::try_from(index).is_ok_and(|index| index < op.candidate.model.subgraphs.len());
    require(is_there, "it must call a subgraph that exists", index)?;
    require(index as usize != op.subgraph, "it must not call its own subgraph", "")?;
    Ok(index as usize)
}

/// Values are copied between the operator's tensors and a subgraph's ports, which must be just as large.
fn is_copied<'a>(
    op: &OpSignature,
    own: impl Iterator<Item = Operand<'a>>,
    subgraph: i64,
    ports: fn(&Graph) -> &[TensorId],
) -> Check {
    let subgraph = callee(op, subgraph)?;
    let ports = ports(&op.candidate.model.subgraphs[subgraph]);
    let theirs = ports.iter().map(|&id| tensor_bytes(op.candidate.tensor(subgraph, id)));
    require(
        own.map(tensor_bytes).eq(theirs),
        "its tensors must be stored as large as its subgraphs' ports",
        "",
    )
}

fn has_handle(op: &OpSignature) -> Check {
    op.input(0)?.has_type(&[DType::Resource, I32])
}
