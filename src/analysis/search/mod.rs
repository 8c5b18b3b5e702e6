//! Finds operators and tensors by name, operator, type, shape or index.
//!
//! An operator has no name, type or shape of its own, so it is found by those of its results. A result is listed
//! apart only for its index.

mod earlier;
mod fit;
pub mod place;
mod query;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use serde::Serialize;

use super::history::History;
use crate::graph::naming::display_name;
use crate::graph::{Graph, Model, NodeId, Referent, TensorId};
use crate::infer::Fact;
use crate::passes::State;
use crate::schema::Op;
use fit::Fit;
use query::{Term, normalize};

/// An operator, with the result that fits best if it has any, or else a tensor.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub subgraph: usize,
    pub node: Option<NodeId>,
    pub tensor: Option<TensorId>,
}

/// A hit, in words.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Match {
    pub subgraph: usize,
    /// `operator`, `input`, `constant`, `variable` or `tensor`.
    pub kind: &'static str,
    pub index: u32,
    pub op: Option<String>,
    pub activation: Option<String>,
    /// The index of the tensor that the rest describes.
    pub tensor: Option<u32>,
    pub name: Option<String>,
    /// The short name that every panel shows for the operator, or else for the tensor.
    pub display_name: String,
    /// `N×56×56×32 f32`, as on the graph.
    pub label: Option<String>,
}

/// What fits every term of the query: the best first, and otherwise in the order of the graph.
pub fn find(History { start, steps, state, .. }: History, query: &str) -> Vec<Hit> {
    let (terms, mut hits) = (query::parse(query), Vec::new());
    for subgraph in (0..state.model.subgraphs.len()).filter(|_| !terms.is_empty()) {
        let inherited = Matcher::new(start, subgraph, &terms).inheritance(steps);
        Matcher::new(state, subgraph, &terms).collect(&inherited, &mut hits);
    }
    hits.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    hits.into_iter().map(|(_, hit)| hit).collect()
}

/// `None` if the hit, which may be of another step, does not exist in `state`.
pub fn describe(state: &State, Hit { subgraph, node, tensor }: Hit) -> Option<Match> {
    let graph = state.model.subgraphs.get(subgraph)?;
    let mut found = Match {
        subgraph,
        kind: "operator",
        index: node.map(|id| id.0).or(tensor.map(|id| id.0))?,
        op: None,
        activation: None,
        tensor: tensor.map(|id| id.0),
        name: None,
        display_name: String::new(),
        label: None,
    };
    if let Some(id) = tensor {
        found.name = Some(graph.get_tensor(id)?.name.to_string());
        found.display_name = graph.display_name(id);
        let fact = state.facts.of(subgraph).get(id.index())?;
        let doubts =
            [(!fact.is_inferred(), " (not inferred)"), (state.facts.may_be_stale(fact), " (possibly stale)")];
        let mut label = fact.shape_text() + " " + fact.dtype.short_name();
        label.extend(doubts.iter().filter(|doubt| doubt.0).map(|doubt| doubt.1));
        found.label = Some(label);
        found.kind = if node.is_some() { found.kind } else { role(graph, id) };
    }
    if let Some(id) = node {
        let node = graph.get_node(id)?;
        found.display_name = graph.node_display_name(id);
        found.op = Some(node.title().into());
        found.activation = (!node.activation().is_none()).then(|| node.activation().to_string());
    }
    Some(found)
}

fn role(graph: &Graph, id: TensorId) -> &'static str {
    match graph.tensor(id) {
        _ if graph.is_input(id) => "input",
        _ if graph.is_constant(id) => "constant",
        tensor if tensor.is_variable => "variable",
        _ => "tensor",
    }
}

/// Scores the operators and tensors of one subgraph against a query's terms.
struct Matcher<'a> {
    model: &'a Model,
    subgraph: usize,
    graph: &'a Graph,
    facts: &'a [Fact],
    terms: &'a [Term],
    is_output: Vec<bool>,
    /// A scratch buffer, which saves an allocation for each name.
    text: String,
}

impl<'a> Matcher<'a> {
    fn new(State { model, facts }: &'a State, subgraph: usize, terms: &'a [Term]) -> Matcher<'a> {
        let graph = &model.subgraphs[subgraph];
        let is_output = graph.flags(graph.outputs());
        Matcher { model, subgraph, graph, facts: facts.of(subgraph), terms, is_output, text: String::new() }
    }

    fn collect(&mut self, inherited: &HashMap<NodeId, Vec<Fit>>, hits: &mut Vec<(usize, Hit)>) {
        let (graph, subgraph) = (self.graph, self.subgraph);
        let mut add = |score: Option<usize>, node, tensor| {
            hits.extend(score.map(|score| (score, Hit { subgraph, node, tensor })));
        };
        let mut fits = vec![Fit::None; self.terms.len()];
        let mut own_fits = fits.clone();
        for (id, _) in graph.tensors().filter(|&(id, _)| graph.is_input(id)) {
            add(self.score_tensor(id, &mut fits), None, Some(id));
        }
        for id in graph.order() {
            match inherited.get(&id) {
                Some(earlier) => own_fits.copy_from_slice(earlier),
                None => own_fits.fill(Fit::None),
            }
            self.match_operator(id, &mut own_fits);
            let outputs = &graph.node(id).outputs;
            let mut best = (score(&own_fits), outputs.first().copied());
            for &output in outputs {
                fits.copy_from_slice(&own_fits);
                self.match_tensor(output, &mut fits);
                if score(&fits) > best.0 {
                    best = (score(&fits), Some(output));
                }
            }
            add(best.0, Some(id), best.1);
        }
        for (id, _) in graph.tensors().filter(|&(id, _)| !graph.is_input(id)) {
            let is_meant = |term: &Term| term.fit_index(self.subgraph, Referent::Tensor(id)) > Fit::None;
            if graph.producer(id).is_none() || self.terms.iter().any(is_meant) {
                add(self.score_tensor(id, &mut fits), None, Some(id));
            }
        }
    }

    fn score_tensor(&mut self, id: TensorId, fits: &mut [Fit]) -> Option<usize> {
        fits.fill(Fit::None);
        let role = role(self.graph, id);
        self.raise(fits, |term| term.fit_index(self.subgraph, Referent::Tensor(id)).max(term.fit_role(role)));
        self.match_tensor(id, fits);
        score(fits)
    }

    fn match_operator(&mut self, id: NodeId, fits: &mut [Fit]) {
        let node = self.graph.node(id);
        normalize(&node.title(), &mut self.text);
        self.raise(fits, |term| {
            term.fit_operator(&self.text).max(term.fit_index(self.subgraph, Referent::Node(id)))
        });
        if let Some(older) = earlier::older_spelling(node.op) {
            self.raise(fits, |term| if term.operator == older { Fit::Trait } else { Fit::None });
        }
        if node.op == Op::CUSTOM {
            self.raise(fits, |term| term.fit_role("custom"));
        }
        let activation = node.activation();
        if !activation.is_none() {
            normalize(&activation.to_string(), &mut self.text);
            self.raise(fits, |term| term.fit_operator(&self.text).min(Fit::Trait));
        }
    }

    fn match_tensor(&mut self, id: TensorId, fits: &mut [Fit]) {
        let (graph, model) = (self.graph, self.model);
        self.raise(fits, |term| term.fit_fact(&self.facts[id.index()]));
        self.match_names(id, fits);
        if graph.is_exposed(id) || graph.is_input(id) {
            for name in model.port_names(self.subgraph, id) {
                self.match_name(&name.to_str(), fits);
            }
            self.raise(fits, |term| match term.fit_role("output") {
                Fit::Trait if self.is_output[id.index()] => Fit::Trait,
                _ => Fit::None,
            });
        }
    }

    fn match_names(&mut self, id: TensorId, fits: &mut [Fit]) {
        let name = self.graph.tensor(id).name.to_str();
        self.match_name(&name, fits);
        self.match_name(&display_name(&name), fits);
    }

    fn match_name(&mut self, name: &str, fits: &mut [Fit]) {
        name.clone_into(&mut self.text);
        self.text.make_ascii_lowercase();
        self.raise(fits, |term| term.fit_name(&self.text));
    }

    /// Raises each term's fit to what `fit_of` gives, if that is better.
    fn raise(&self, fits: &mut [Fit], fit_of: impl Fn(&Term) -> Fit) {
        for (fit, term) in fits.iter_mut().zip(self.terms) {
            *fit = fit_of(term).max(*fit);
        }
    }
}

/// The sum of the fits, or `None` unless every term fits.
fn score(fits: &[Fit]) -> Option<usize> {
    (!fits.contains(&Fit::None)).then(|| fits.iter().map(|&fit| fit as usize).sum())
}
