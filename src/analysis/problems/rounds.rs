//! A loop that steps through a sequence, and whose number of rounds does not follow the sequence's new length.

use super::{Problem, Scope, Severity, failures};
use crate::graph::{Node, NodeId, TensorId};
use crate::infer::{Facts, from_start};
use crate::schema::{Gather, Key, Loop, Op};

/// `original` holds the facts at the stored sizes.
pub fn check(scope: Scope, original: &Facts) -> Option<Problem> {
    let mut loops = scope.graph.order().into_iter().filter(|&id| scope.graph.node(id).op == Op::WHILE);
    loops.find_map(|id| check_loop(scope, original, id))
}

fn check_loop(scope: Scope, original: &Facts, id: NodeId) -> Option<Problem> {
    let callee = |key: Key<i64>| {
        let subgraph = usize::try_from(scope.graph.node(id).get(key)).ok()?;
        Some(Scope { subgraph, graph: scope.model.subgraphs.get(subgraph)?, ..scope })
    };
    let (condition, body) = (callee(Loop::COND_SUBGRAPH_INDEX)?, callee(Loop::BODY_SUBGRAPH_INDEX)?);
    let mut counters = condition.graph.inputs().iter().zip(body.graph.inputs());
    counters.find_map(|(&compared, &index)| {
        let (test, bound) = readers(condition, compared, Op::LESS, 0)
            .find_map(|(test, node)| Some((test, node.input(1)?)))?;
        let rounds = number(condition, bound)?;
        if number(Scope { facts: original, ..condition }, bound) != Some(rounds) {
            return None;
        }
        let length = readers(body, index, Op::GATHER, 1)
            .filter(|(_, gather)| gathered_length(Scope { facts: original, ..body }, gather) == Some(rounds))
            .find_map(|(_, gather)| gathered_length(body, gather).filter(|&length| length != rounds))?;
        let harm = if length < rounds { "reads past its end" } else { "leaves out its end" };
        let predicate = format!(
            "cannot run at this size: it takes {rounds} steps of a sequence of {length}, and so {harm}"
        );
        let mut problem = scope.at_node(Severity::Error, id, predicate);
        if condition.graph.is_constant(bound) {
            problem.message += &failures::describe_pin(condition, bound, test);
        }
        Some(problem)
    })
}

/// The operators of one kind that have `tensor` as this operand.
fn readers(
    scope: Scope<'_>,
    tensor: TensorId,
    op: Op,
    operand: usize,
) -> impl Iterator<Item = (NodeId, &Node)> {
    let graph = scope.graph;
    let all = graph.readers(tensor).iter().map(move |&id| (id, graph.node(id)));
    all.filter(move |(_, node)| node.op == op && node.input(operand) == Some(tensor))
}

fn number(scope: Scope, id: TensorId) -> Option<i64> {
    if scope.graph.is_constant(id) {
        let constant = Some(scope.graph.tensor(id)).filter(|tensor| tensor.element_count() == Some(1))?;
        return constant.ints().ok()?.first().copied();
    }
    match scope.fact(id).values.as_deref()? {
        [only] => only.dim()?.as_int(),
        _ => None,
    }
}

fn gathered_length(scope: Scope, gather: &Node) -> Option<i64> {
    let shape = scope.fact(gather.input(0)?).shape.as_deref()?;
    shape[from_start(gather.get(Gather::AXIS), shape.len())?].as_int()
}
