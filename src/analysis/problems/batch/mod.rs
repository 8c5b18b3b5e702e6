//! A new batch size at which the model runs, but no longer keeps the items apart.

mod layout;
mod walk;

use std::collections::BTreeMap;

use walk::{Harm, Mixing, batch_faults};

use super::{Problem, Scope, Severity, failures};
use crate::graph::{NodeId, TensorId};
use crate::infer::{Dim, Fact, Facts};
use crate::schema::{Op, Reshape};

/// `original` holds the facts at the stored sizes.
pub fn check(scope: Scope, original: &Facts) -> Option<Problem> {
    let Scope { model, facts, subgraph, graph } = scope;
    let mut by_size: BTreeMap<&Dim, Vec<TensorId>> = BTreeMap::new();
    for &id in
        graph.inputs().iter().filter(|&&id| facts.assumptions.input_shapes.contains_key(&(subgraph, id)))
    {
        let (new, old) =
            (facts.of(subgraph)[id.index()].shape.as_deref(), Fact::stored_dims(graph.tensor(id)));
        if let Some(new @ [size, ..]) = new
            && new.len() == old.len()
            && *size != old[0]
            && size.as_int().is_none_or(|size| size > 1)
        {
            by_size.entry(size).or_default().push(id);
        }
    }
    let faults = by_size.into_values().filter_map(|inputs| {
        // An input of rank 1 has no batch axis.
        let lead = inputs.iter().map(|&id| graph.tensor(id)).find(|tensor| tensor.shape.len() > 1)?;
        let stored = Fact::stored_dims(lead)[0].as_int();
        // A first axis that the model combines at its stored size is no batch.
        if stored.is_some_and(|size| size > 1) {
            let fails = original.of(subgraph).iter().any(|fact| fact.failure().is_some());
            let faults = batch_faults(model, original, subgraph, &inputs);
            if fails || faults.iter().any(|fault| fault.harm != Harm::HidesAxis) {
                return None;
            }
        }
        let mut faults = batch_faults(model, facts, subgraph, &inputs);
        // If the file declares the axis dynamic, combining its items is intended.
        faults.retain(|fault| stored.is_some() || fault.fold.is_some_and(|fold| fold.swallows));
        faults.iter().map(|fault| describe(scope, fault)).min_by_key(|problem| problem.severity)
    });
    faults.min_by_key(|problem| problem.severity)
}

fn describe(scope: Scope, Mixing { site, harm, fold }: &Mixing) -> Problem {
    let within = |subgraph: usize| Scope { subgraph, graph: &scope.model.subgraphs[subgraph], ..scope };
    let culprit = within(site.0).graph.describe_node(site.1);
    let (severity, effect) = match harm {
        Harm::Combines => (Severity::Error, "computes across the items"),
        Harm::Drops => (Severity::Error, "takes only some of the items"),
        Harm::Interleaves(_) => (Severity::Error, "interleaves the items"),
        Harm::HidesAxis => (Severity::Warning, "gives an output with no axis for the items"),
    };
    let verdict = match severity {
        Severity::Error => "mixes the items of the batch at this size",
        Severity::Warning => "hides the batch at this size",
    };
    let (subgraph, id) = fold.map_or(*site, |fold| fold.site);
    let scope = within(subgraph);
    let mut problem = match fold {
        Some(fold) => {
            let shape = |id: Option<TensorId>| id.map(|id| scope.facts.of(subgraph)[id.index()].shape_text());
            let node = scope.graph.node(id);
            let [from, to] =
                [node.input(0), node.outputs.first().copied()].map(|id| shape(id).unwrap_or_default());
            let then = if fold.site == *site { "so it".into() } else { format!("and then {culprit}") };
            scope.at_node(severity, id, format_args!("{verdict}: it turns {from} into {to}, {then} {effect}"))
        }
        None => scope.at_node(severity, id, format_args!("{verdict}: it {effect}")),
    };
    problem.tensor = deciding_constant(scope, id);
    problem.message.extend(problem.tensor.map(|constant| failures::describe_pin(scope, constant, id)));
    let option = scope.graph.node(id).get(Reshape::NEW_SHAPE);
    if problem.tensor.is_none() && fold.is_some() && !option.is_empty() {
        problem.message += &format!(" The size is pinned by its option new_shape = {option:?}.");
    }
    problem
}

/// The constant that gives an operator its target shape, its axes or the end of its slice.
fn deciding_constant(scope: Scope, id: NodeId) -> Option<TensorId> {
    let (graph, facts) = (scope.graph, scope.facts.of(scope.subgraph));
    let node = graph.node(id);
    let is_index = |id: &TensorId| {
        graph.is_constant(*id) && facts[id.index()].dtype.is_integer() && !graph.tensor(*id).is_quantized()
    };
    let is_slice = matches!(node.op, Op::SLICE | Op::STRIDED_SLICE);
    let operand = node.input(match node.op {
        Op::SPLIT => 0,
        _ if is_slice => 2,
        _ => 1,
    })?;
    let is_computed_shape = is_slice || node.op == Op::RESHAPE;
    // The first entry of a computed shape is the batch's.
    let leading =
        || graph.node(graph.producer(operand).filter(|_| is_computed_shape)?).input(0).filter(is_index);
    Some(operand).filter(is_index).or_else(leading)
}
