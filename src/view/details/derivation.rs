//! Why a tensor has its shape.

use std::collections::BTreeSet;

use serde::Serialize;

use super::node::Operand;
use super::values::Values;
use crate::graph::{NodeId, TensorId};
use crate::infer::{Basis, Dim, Element, Fact, Symbol, SymbolOrigin, UnknownCause};
use crate::ops::{definition, explanation};
use crate::view::{Mention, TypedSubgraph};

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Derivation {
    /// The operator whose rule gave the shape.
    pub rule: Option<Mention>,
    pub explanation: String,
    /// That operator's operands. Only those whose values may bear on the shape have a preview.
    pub operands: Vec<Operand>,
    /// Each symbol and each unknown in the shape, and the symbols in its values.
    pub terms: Vec<Term>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Term {
    pub name: String,
    /// The words that come before the tensor's name, such as `axis 1 of`.
    pub meaning: String,
    pub subgraph: usize,
    pub tensor: u32,
    pub tensor_name: String,
    pub cause: Option<String>,
}

impl TypedSubgraph<'_> {
    pub(super) fn derivation(&self, id: TensorId) -> Derivation {
        let fact = self.fact(id);
        let producer = self.graph.producer(id).filter(|_| fact.basis == Basis::Rule);
        let explanation = match (producer, fact.basis) {
            (Some(producer), _) => explanation(self.graph.node(producer), &self.facts.assumptions),
            (None, _) if self.is_given(id) => "You gave this input its shape.",
            (None, Basis::Passed) => "The operator that runs this subgraph passes it in.",
            (None, Basis::Stored) => "No rule gives this shape, so it is the one that the file stores.",
            (None, _) => "No operator computes it, so the file states it.",
        };
        Derivation {
            rule: producer.map(|node| Mention::of_node(self.graph, node)),
            explanation: explanation.into(),
            operands: producer.map(|node| self.operands_consulted(node)).unwrap_or_default(),
            terms: self.terms(id, fact),
        }
    }

    fn operands_consulted(&self, id: NodeId) -> Vec<Operand> {
        let node = self.graph.node(id);
        let consulted = self.facts.trace(self.model, self.index, id).consulted;
        let describe = |(position, input): (usize, &Option<TensorId>)| {
            let input = (*input)?;
            let mut summary = self.summary(input);
            let may_matter = consulted.contains(&input) || !summary.is_constant;
            summary.preview = may_matter.then(|| self.values(input).and_then(Values::preview)).flatten();
            summary.quantization = None;
            Some(Operand { role: definition(node).operand_name(position), tensor: Some(summary) })
        };
        node.inputs.iter().enumerate().filter_map(describe).collect()
    }

    fn terms(&self, id: TensorId, fact: &Fact) -> Vec<Term> {
        let Some(shape) = &fact.shape else { return self.lost_rank(id).into_iter().collect() };
        let values =
            fact.values.iter().flat_map(|values| values.iter()).filter_map(|element| match element {
                Element::Int(dim) | Element::Ratio(dim, _) => Some(dim),
                Element::Float(_) => None,
            });
        let symbols: BTreeSet<_> = shape.iter().chain(values).flat_map(Dim::symbols).collect();
        symbols.into_iter().filter_map(|symbol| self.symbol(symbol)).collect()
    }

    /// The tensor upstream at which the rank was lost.
    fn lost_rank(&self, id: TensorId) -> Option<Term> {
        let upstream = |id: &TensorId| match self.fact(*id).unknown_cause {
            Some(UnknownCause::ShapeOf(source)) if self.graph.get_tensor(source).is_some() => Some(source),
            _ => None,
        };
        // A file may read a tensor before it writes it, and so go round in a circle.
        let first = std::iter::successors(Some(id), upstream).take(self.graph.tensor_id_limit()).last()?;
        self.term("rank", "unknown from".into(), self.index, first)
    }

    fn symbol(&self, symbol: &Symbol) -> Option<Term> {
        let name = symbol.name().unwrap_or("?");
        match symbol.origin() {
            SymbolOrigin::Input { subgraph, .. } => {
                let (input, axis) =
                    self.model.subgraphs.get(subgraph)?.inputs().iter().find_map(|&input| {
                        let shape = self.facts.of(subgraph)[input.index()].shape.as_ref()?;
                        Some((input, shape.iter().position(|dim| dim.as_symbol() == Some(symbol))?))
                    })?;
                self.term(name, format!("axis {axis} of the input"), subgraph, input)
            }
            SymbolOrigin::Axis { subgraph, tensor, axis } => {
                self.term(name, format!("axis {axis} of"), subgraph, tensor)
            }
            SymbolOrigin::Counter { subgraph, tensor } => {
                let term = self.term(name, "the loop counter that ends in".into(), subgraph, tensor)?;
                Some(Term { cause: None, ..term })
            }
        }
    }

    fn term(&self, name: &str, meaning: String, subgraph: usize, tensor: TensorId) -> Option<Term> {
        let graph = self.model.subgraphs.get(subgraph)?;
        graph.get_tensor(tensor)?;
        let gap = self.facts.of(subgraph).get(tensor.index())?.unknown_cause.as_ref();
        Some(Term {
            name: name.into(),
            meaning,
            subgraph,
            tensor: tensor.0,
            tensor_name: graph.describe_tensor(tensor),
            cause: gap.map(|gap| gap.describe(graph)),
        })
    }
}
