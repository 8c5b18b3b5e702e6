//! Operators whose operands do not fit, and after a resize, the constant that is to blame.

use std::collections::{HashSet, VecDeque};

use super::{Problem, Scope, Severity, scopes};
use crate::graph::{Model, NodeId, TensorId};
use crate::infer::{Assumptions, Dim, Fact, Facts, Gap};

/// After a resize only the first is named, since the size is the one cause of them all.
pub fn find(model: &Model, facts: &Facts) -> Vec<Problem> {
    let failed: Vec<_> = scopes(model, facts)
        .flat_map(|scope| root_failures(scope).into_iter().map(move |failure| (scope, failure)))
        .collect();
    let problem = |(scope, (id, cause)): &(Scope, (NodeId, String)), when| {
        scope.at_node(Severity::Error, *id, format_args!("cannot run{when}: {cause}"))
    };
    if failed.is_empty() || !facts.assumptions.is_resized() {
        return failed.iter().map(|failure| problem(failure, "")).collect();
    }

    let mut at_stored_size = Assumptions::clone(&facts.assumptions);
    at_stored_size.input_shapes.clear();
    let original = Facts::infer(model, at_stored_size);
    let (old, new): (Vec<_>, Vec<_>) = failed
        .iter()
        .partition(|(scope, (id, _))| original.trace(model, scope.subgraph, *id).failure.is_some());
    let first = new.first().map(|failure @ (scope, (id, _))| {
        let mut first = problem(failure, " at this size");
        first.tensor = pin(*scope, original.of(scope.subgraph), *id);
        first.message.extend(first.tensor.map(|constant| describe_pin(*scope, constant, *id)));
        first.message += &match new.len() - 1 {
            0 => String::new(),
            1 => " One other operator fails too.".into(),
            others => format!(" {others} other operators fail too."),
        };
        first
    });
    first.into_iter().chain(old.into_iter().map(|failure| problem(failure, ""))).collect()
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
    if let Some(own) = spelling(failing).or_else(|| graph.node(failing).reads().find(is_weight)) {
        return Some(own);
    }

    let (mut queue, mut seen) = (VecDeque::from([failing]), HashSet::new());
    let is_unchanged = |id: &TensorId| {
        let fact = &facts[id.index()];
        fact.shape == original[id.index()].shape && !matches!(fact.gap, Some(Gap::Failed(_)))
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

fn describe_pin(scope: Scope, constant: TensorId, failing: NodeId) -> String {
    let (graph, tensor) = (scope.graph, scope.graph.tensor(constant));
    let values =
        (tensor.element_count() <= Some(8) && !tensor.is_quantized()).then(|| tensor.ints().ok()).flatten();
    let detail = values.map_or_else(
        || format!("of shape {}", scope.facts.of(scope.subgraph)[constant.index()].shape_text()),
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
