//! Operators that fail with the shapes of one caller, or of a loop's first rounds.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Problem, Scope, Severity, failures};
use crate::graph::{Model, NodeId, TensorId};
use crate::infer::{Entered, Entry, Fact, Facts};

/// One problem for each calling operator. The flag says that it arises only at the sizes that the user gave.
pub fn find(model: &Model, facts: &Facts, original: Option<&Facts>) -> Vec<(Problem, bool)> {
    let (mut failed, mut callers) = (Vec::new(), HashSet::new());
    facts.each_call(model, |entered| {
        let (outer, inner) = (entered.path[0], entered.path[entered.path.len() - 1]);
        // An operator that fails for all callers is reported where it stands.
        let is_new = |(id, _): &(NodeId, String)| facts.trace(model, inner.callee, *id).failure.is_none();
        if entered.failure.as_ref().is_some_and(is_new) && callers.insert((outer.caller, outer.node)) {
            failed.push(entered);
        }
    });
    let mut before = HashMap::new();
    if let Some(original) = original.filter(|_| !failed.is_empty()) {
        original.each_call(model, |entered| {
            if failed.iter().any(|failed| failed.path == entered.path) {
                before.insert(entered.path.clone(), entered);
            }
        });
    }
    let problem = |Entered { path, facts: inside, failure, .. }: Entered| {
        let (id, cause) = failure?;
        let (outer, inner) = (path[0], path[path.len() - 1]);
        let before = before.get(&path);
        let is_new = original.is_some() && before.is_none_or(|before| before.failure.is_none());
        let scope = Scope { model, facts, subgraph: outer.caller, graph: &model.subgraphs[outer.caller] };
        let when = match outer.round {
            Some(1) => "in its first round, ".into(),
            Some(round) => format!("in round {round}, "),
            None => String::new(),
        };
        let predicate = format!(
            "cannot run{}: {when}{} of subgraph {} fails: {cause}",
            if is_new { " at this size" } else { "" },
            model.subgraphs[inner.callee].describe_node(id),
            inner.callee
        );
        let mut problem = scope.at_node(Severity::Error, outer.node, predicate);
        if let Some(original) = original.filter(|_| is_new && path.len() == 1) {
            let before = before.map_or(original.of(outer.callee), |before| &before.facts);
            problem.tensor = pinned_operand(scope, outer, id, [before, &inside]);
            problem.message.extend(problem.tensor.map(|id| failures::describe_pin(scope, id, outer.node)));
        }
        Some((problem, is_new))
    };
    failed.into_iter().filter_map(problem).collect()
}

/// The constant operand of the caller that brings an old size to the operator that fails.
fn pinned_operand(scope: Scope, entry: Entry, failing: NodeId, [old, new]: [&[Fact]; 2]) -> Option<TensorId> {
    let (callee, caller) = (&scope.model.subgraphs[entry.callee], scope.graph.node(entry.node));
    let first = caller.inputs.len().checked_sub(callee.inputs().len())?;
    let is_unchanged = |id: &TensorId| old[id.index()].shape == new[id.index()].shape;
    let mut queue: VecDeque<_> = callee.node(failing).reads().filter(is_unchanged).collect();
    let mut seen = HashSet::new();
    while let Some(id) = queue.pop_front() {
        let operand =
            callee.inputs().iter().position(|&input| input == id).and_then(|at| caller.input(first + at));
        let is_pinned =
            |operand: &TensorId| scope.graph.is_constant(*operand) && new[id.index()].element_count() != 1;
        if let Some(constant) = operand.filter(is_pinned) {
            return Some(constant);
        }
        let upstream = callee.producer(id).into_iter().flat_map(|producer| callee.node(producer).reads());
        queue.extend(upstream.filter(|id| is_unchanged(id) && seen.insert(*id)));
    }
    None
}
