//! What is wrong with a model. An error is something that no runtime or the one in question can run, or a stored
//! shape or type that contradicts inference. A warning is something that runs, but probably not as its author meant.

mod batch;
mod calls;
mod compiled;
mod damage;
mod emptied;
mod entering;
mod failures;
mod operators;
mod refusals;
#[cfg(test)]
mod resize_tests;
mod rounds;
mod stored;
mod tensors;
#[cfg(test)]
mod tests;

use serde::Serialize;

use crate::devices::{Candidate, Device};
use crate::edit::refit;
use crate::graph::{Graph, Model, NodeId, TensorId};
use crate::infer::{Fact, Facts};

/// Whether the model is broken, or only suspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub severity: Severity,
    pub subgraph: usize,
    pub node: Option<NodeId>,
    /// The tensor at fault, or the constant that pins a size.
    pub tensor: Option<TensorId>,
    /// The device whose rule it breaks. `None` if it is a fault on any.
    pub device: Option<&'static str>,
    pub message: String,
}

/// One subgraph under examination.
#[derive(Clone, Copy)]
struct Scope<'a> {
    model: &'a Model,
    facts: &'a Facts,
    subgraph: usize,
    graph: &'a Graph,
}

impl<'a> Scope<'a> {
    fn fact(self, id: TensorId) -> &'a Fact {
        &self.facts.of(self.subgraph)[id.index()]
    }

    /// `predicate` completes a sentence about the node.
    fn at_node(self, severity: Severity, id: NodeId, predicate: impl std::fmt::Display) -> Problem {
        let message = format!("{} {predicate}.", self.graph.describe_node(id));
        Problem { severity, subgraph: self.subgraph, node: Some(id), tensor: None, device: None, message }
    }

    fn at_large(self, severity: Severity, message: String) -> Problem {
        Problem { severity, subgraph: self.subgraph, node: None, tensor: None, device: None, message }
    }

    /// The problem is marked on the tensor's producer, or else on its first reader.
    fn at_tensor(self, severity: Severity, id: TensorId, predicate: impl std::fmt::Display) -> Problem {
        let node = self.graph.producer(id).or(self.graph.readers(id).first().copied());
        let message = format!("Tensor {} {predicate}.", self.graph.describe_tensor(id));
        Problem { severity, subgraph: self.subgraph, node, tensor: Some(id), device: None, message }
    }
}

fn scopes<'a>(model: &'a Model, facts: &'a Facts) -> impl Iterator<Item = Scope<'a>> {
    model.subgraphs.iter().enumerate().map(move |(subgraph, graph)| Scope { model, facts, subgraph, graph })
}

/// What is wrong on any device, and what `device` refuses. Without one, the usual runtime for the format is asked.
/// Errors come first, and then the order is that of execution.
pub fn find(candidate: Candidate, device: Option<&'static Device>) -> Vec<Problem> {
    let Candidate { model, facts, .. } = candidate;
    let mut found = on_any_device(model, facts);
    found.extend(refusals::find(candidate, device, &found));
    let place = |problem: &Problem| problem.node.map(|id| model.subgraphs[problem.subgraph].place(id));
    found.sort_by_key(|problem| (problem.severity, problem.subgraph, place(problem)));
    found
}

pub fn on_any_device(model: &Model, facts: &Facts) -> Vec<Problem> {
    let mut found = damage::find(model, facts);
    found.extend(calls::find(model, facts));
    found.extend(failures::find(model, facts));
    for scope in scopes(model, facts) {
        found.extend(scope.graph.order().into_iter().flat_map(|id| operators::check(scope, id)));
        found.extend(scope.graph.tensors().flat_map(|(id, _)| tensors::check(scope, id)));
        found.extend(stored::check(scope));
    }
    for file in model.side_files.iter() {
        found.extend(file.shortfall().and_then(|message| {
            let place = file.references.iter().find(|place| !place.is_plain).or(file.references.first())?;
            let node = model.subgraphs[place.subgraph].readers(place.tensor).first().copied();
            let tensor = model.subgraphs[place.subgraph].get_tensor(place.tensor).map(|_| place.tensor);
            Some(Problem {
                severity: Severity::Warning,
                subgraph: place.subgraph,
                node,
                tensor,
                device: None,
                message,
            })
        }));
    }
    found
}

/// The first operator that cannot run with the shapes that reach it, or that mixes the items of a new batch.
pub fn first_failure(model: &Model, facts: &Facts) -> Option<Problem> {
    failures::find(model, facts).into_iter().find(|problem| problem.severity == Severity::Error)
}

/// Adds the way out to a failure at the sizes that the user tries, if `edit --resize` is one. The page offers that
/// edit itself.
pub fn with_remedy(model: &Model, facts: &Facts, message: String) -> String {
    let failure = |model: &Model, facts: &Facts| first_failure(model, facts).map(|problem| problem.message);
    let resize =
        || refit::plan(model, &facts.at_stored_size(model), facts.assumptions.input_shapes.clone(), failure);
    match cfg!(not(target_arch = "wasm32")) && resize().is_ok() {
        true => message + " `fuselens edit --resize` can make the model fit this size.",
        false => message,
    }
}
