//! Operators whose operands do not fit, and after a resize, the constant that is to blame.

use std::collections::{BTreeMap, HashSet, VecDeque};

use super::{Problem, Scope, Severity, batch, compiled, emptied, entering, refusals, rounds, scopes};
use crate::graph::{Model, NodeId, TensorId};
use crate::infer::{Dim, Fact, Facts, UnknownCause};
use crate::ops::definition_for;

/// After a resize only the first is named, since the size is the one cause of them all.
pub fn find(model: &Model, facts: &Facts) -> Vec<Problem> {
    let original = facts.assumptions.is_resized().then(|| facts.at_stored_size(model));
    let original = original.as_ref();
    let mut found: Vec<_> = scopes(model, facts).flat_map(|scope| in_subgraph(scope, original)).collect();
    found.extend(entering::find(model, facts, original));
    let (new, old): (Vec<_>, Vec<_>) = found.into_iter().partition(|(_, is_new)| *is_new);
    let others = match new.len() {
        0 | 1 => String::new(),
        2 => " One other operator fails too.".into(),
        count => format!(" {} other operators fail too.", count - 1),
    };
    let first =
        new.into_iter().next().map(|(first, _)| Problem { message: first.message + &others, ..first });
    let of_size = original.and_then(|original| {
        let entries = scopes(model, facts).filter(|scope| model.is_entry(scope.subgraph));
        let mixing =
            || entries.filter_map(|scope| batch::check(scope, original)).min_by_key(|found| found.severity);
        let counted = || scopes(model, facts).find_map(|scope| rounds::check(scope, original));
        let compiled = scopes(model, facts).find_map(|scope| compiled::check(scope, original));
        compiled
            .or(first)
            .or_else(|| refusals::of_size(model, facts, original))
            .or_else(counted)
            .or_else(mixing)
    });
    of_size.into_iter().chain(old.into_iter().map(|(problem, _)| problem)).collect()
}

/// In the order of execution. The flag says that the operator runs at the stored size, whose facts are `original`.
fn in_subgraph(scope: Scope, original: Option<&Facts>) -> Vec<(Problem, bool)> {
    let Scope { model, subgraph, graph, .. } = scope;
    let is_newly_emptied =
        |id| original.is_some_and(|facts| emptied::emptied_by(Scope { facts, ..scope }, id).is_none());
    let mut failures = BTreeMap::new();
    for (id, cause) in root_failures(scope) {
        let is_new = original.is_some_and(|original| original.trace(model, subgraph, id).failure.is_none());
        let (id, cause) = match emptied::upstream_of(scope, id) {
            Some((emptier, output)) if !is_new || is_newly_emptied(emptier) => {
                let (how, reader) = (emptied::cause(scope, emptier, output), graph.describe_node(id));
                (emptier, format!("{how}, and {reader} fails on that"))
            }
            _ => (id, cause),
        };
        failures.entry(graph.place(id)).or_insert((id, cause, is_new));
    }
    // A slice may be empty by design, as a cache is at first. A window that leaves nothing never is.
    for id in original.map(|_| graph.order()).unwrap_or_default() {
        if definition_for(graph.node(id).op).inference.has_window
            && let Some(output) = emptied::emptied_by(scope, id).filter(|_| is_newly_emptied(id))
        {
            failures.insert(graph.place(id), (id, emptied::cause(scope, id, output), true));
        }
    }
    let mut is_first = true;
    let problem = |(id, cause, is_new): (NodeId, String, bool)| {
        let when = if is_new { " at this size" } else { "" };
        let mut problem = scope.at_node(Severity::Error, id, format_args!("cannot run{when}: {cause}"));
        if let Some(original) = original.filter(|_| is_new && std::mem::take(&mut is_first)) {
            let is_emptier = emptied::emptied_by(scope, id).is_some();
            problem.tensor = (!is_emptier).then(|| pin(scope, original.of(subgraph), id)).flatten();
            problem.message.extend(problem.tensor.map(|constant| describe_pin(scope, constant, id)));
        }
        (problem, is_new)
    };
    failures.into_values().map(problem).collect()
}

/// The failures that are not downstream of another.
fn root_failures(scope: Scope) -> Vec<(NodeId, String)> {
    let (graph, facts) = (scope.graph, scope.facts.of(scope.subgraph));
    let (mut failures, mut tainted) = (Vec::new(), HashSet::new());
    for id in graph.order() {
        let node = graph.node(id);
        let cause = match node.outputs.first() {
            Some(output) => facts[output.index()].failure().map(String::from),
            None => scope.facts.trace(scope.model, scope.subgraph, id).failure.map(|cause| cause.to_string()),
        };
        let follows = !tainted.is_empty() && node.reads().any(|input| tainted.contains(&input));
        if follows || cause.is_some() {
            tainted.extend(node.outputs.iter().copied());
        }
        failures.extend(cause.filter(|_| !follows).map(|cause| (id, cause)));
    }
    failures
}

/// The constant that keeps a size from following the inputs: the failing node's own, or the nearest
/// one upstream that spells out a size of a tensor which stayed as it was.
fn pin(scope: Scope, original: &[Fact], failing: NodeId) -> Option<TensorId> {
    let (graph, facts) = (scope.graph, scope.facts.of(scope.subgraph));
    let consulted = |id| scope.facts.trace(scope.model, scope.subgraph, id).consulted;
    let spells_size_of = |constant: TensorId, output: TensorId| {
        let sizes = original[output.index()].shape.as_deref().unwrap_or_default();
        graph
            .tensor(constant)
            .ints()
            .is_ok_and(|values| values.iter().any(|&value| value > 1 && sizes.contains(&Dim::Int(value))))
    };
    let spelling = |id: NodeId| {
        consulted(id)
            .into_iter()
            .find(|&constant| graph.node(id).outputs.iter().any(|&output| spells_size_of(constant, output)))
    };
    let is_weight = |id: &TensorId| {
        let is_fixed = graph.is_constant(*id) || graph.tensor(*id).is_variable;
        is_fixed && facts[id.index()].element_count() != 1 && !consulted(failing).contains(id)
    };
    // A recurrent layer's weights fix its depth, and its state fixes the batch.
    let operands = || graph.node(failing).reads();
    let depth = |facts: &[Fact]| facts[operands().next()?.index()].shape.as_ref()?.last().cloned();
    let state = || operands().find(|&id| graph.tensor(id).is_variable && depth(facts) == depth(original));
    if let Some(own) = spelling(failing).or_else(state).or_else(|| operands().find(is_weight)) {
        return Some(own);
    }

    let (mut queue, mut seen) = (VecDeque::from([failing]), HashSet::new());
    let is_unchanged = |id: &TensorId| {
        let fact = &facts[id.index()];
        fact.shape == original[id.index()].shape
            && !matches!(fact.unknown_cause, Some(UnknownCause::Failed(_)))
    };
    while let Some(id) = queue.pop_front() {
        let node = graph.node(id);
        if let Some(constant) =
            (!node.reads().all(|input| is_unchanged(&input)) && id != failing).then(|| spelling(id)).flatten()
        {
            return Some(constant);
        }
        let upstream = node.reads().filter(is_unchanged).filter_map(|input| graph.producer(input));
        queue.extend(upstream.filter(|&producer| seen.insert(producer)));
    }
    None
}

pub(super) fn describe_pin(scope: Scope, constant: TensorId, failing: NodeId) -> String {
    let (graph, tensor) = (scope.graph, scope.graph.tensor(constant));
    let values =
        (tensor.element_count() <= Some(8) && !tensor.is_quantized()).then(|| tensor.ints().ok()).flatten();
    let detail = values.map_or_else(
        || format!("of shape {}", scope.fact(constant).shape_text()),
        |values| format!("= {values:?}"),
    );
    let readers = graph.readers(constant);
    let owner = readers
        .first()
        .filter(|_| !readers.contains(&failing))
        .map(|&id| format!(", which {} reads", graph.describe_node(id)));
    let kind = if tensor.is_variable { "variable" } else { "constant" };
    format!(
        " The size is pinned by the {kind} {} {detail}{}.",
        graph.describe_tensor(constant),
        owner.unwrap_or_default()
    )
}
