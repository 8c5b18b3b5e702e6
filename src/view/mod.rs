//! How a model is shown: the picture of its graph, and the descriptions beside it.

pub mod details;
pub mod groups;
mod layout;
pub mod problems;
pub mod scene;
pub mod summary;
pub mod svg;

use crate::graph::{Graph, Model, NodeId, TensorId};
use crate::infer::{Fact, Facts};
use crate::passes::State;

/// One subgraph at one step, with the inferred facts of its tensors.
#[derive(Clone, Copy)]
pub struct TypedSubgraph<'a> {
    model: &'a Model,
    facts: &'a Facts,
    index: usize,
    graph: &'a Graph,
}

impl<'a> TypedSubgraph<'a> {
    fn of(State { model, facts }: &'a State, index: usize) -> Option<TypedSubgraph<'a>> {
        Some(TypedSubgraph { model, facts, index, graph: model.subgraphs.get(index)? })
    }

    fn fact(&self, id: TensorId) -> &'a Fact {
        &self.facts.of(self.index)[id.index()]
    }
}

/// A node or a tensor that a description links to.
#[derive(Debug, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Mention {
    pub id: u32,
    pub label: String,
    /// In a list of a tensor's readers: what the tensor is to this node, such as `filter`.
    pub role: Option<String>,
}

impl Mention {
    fn of_node(graph: &Graph, id: NodeId) -> Mention {
        Mention { id: id.0, label: graph.describe_node(id), role: None }
    }
}
