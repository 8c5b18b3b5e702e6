//! What the page says of one node, tensor or subgraph.

mod derivation;
mod node;
mod tensor;
#[cfg(test)]
mod tests;
mod values;

use serde::{Deserialize, Serialize};

use crate::analysis::cost;
use crate::analysis::cost::sheet::NodeCost;
use crate::api::Inspector;
use crate::api::survey::Mention;
use crate::graph::{Graph, Model, NodeId, TensorId};
use crate::infer::{Fact, Facts};
use node::{NodeDetails, Operand};
use tensor::TensorDetails;

/// What to describe.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Subgraph,
    Node(u32),
    Tensor(u32),
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Details {
    Subgraph(SubgraphDetails),
    Node(NodeDetails),
    Tensor(Box<TensorDetails>),
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SubgraphDetails {
    pub index: usize,
    pub name: String,
    pub operators: usize,
    /// The model's.
    pub description: String,
    pub signatures: Vec<String>,
    pub inputs: Vec<Operand>,
    pub outputs: Vec<Operand>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Property {
    pub name: String,
    pub value: String,
}

impl Property {
    fn new(name: &str, value: impl Into<String>) -> Property {
        Property { name: name.into(), value: value.into() }
    }
}

/// One subgraph as of one step.
struct Scope<'a> {
    model: &'a Model,
    index: usize,
    graph: &'a Graph,
    facts: &'a [Fact],
    all_facts: &'a Facts,
}

impl Inspector {
    /// As of the shown step, or else the one that it is compared with. `None` if the subject does not exist then.
    pub(crate) fn details(&self, subgraph: usize, subject: Subject, is_before: bool) -> Option<Details> {
        let state = if is_before { self.previous() } else { self.shown() };
        let step = if is_before { self.timeline.previous_step() } else { self.shown_step() };
        let graph = state.model.subgraphs.get(subgraph)?;
        let scope = Scope {
            model: &state.model,
            index: subgraph,
            graph,
            facts: state.facts.of(subgraph),
            all_facts: &state.facts,
        };
        Some(match subject {
            Subject::Subgraph => Details::Subgraph(scope.subgraph()),
            Subject::Node(id) => {
                let origin_step = self.origin_step(subgraph, NodeId(id), step);
                let sources =
                    origin_step.map(|_| self.sources(subgraph, NodeId(id), step)).unwrap_or_default();
                let start = &self.timeline.start().model.subgraphs[subgraph];
                let mention = |id: NodeId| Mention { id: id.0, label: start.describe_node(id) };
                Details::Node(scope.node(
                    NodeId(id),
                    origin_step,
                    sources.into_iter().map(mention).collect(),
                    NodeCost::of(&cost::Subject::of(state, subgraph)?, NodeId(id))?,
                )?)
            }
            Subject::Tensor(id) => Details::Tensor(scope.tensor(TensorId(id))?.into()),
        })
    }
}

impl Scope<'_> {
    fn subgraph(&self) -> SubgraphDetails {
        let ports = |ids: &[TensorId], prefix: &str| {
            let port = |(position, &id): (usize, &TensorId)| {
                let name = self.model.port_names(self.index, id).next();
                self.operand(
                    name.map_or_else(|| format!("{prefix}{position}"), ToString::to_string),
                    Some(id),
                )
            };
            ids.iter().enumerate().map(port).collect()
        };
        let signatures = self.model.signatures.of(self.index);
        SubgraphDetails {
            index: self.index,
            name: self.graph.name.to_string(),
            operators: self.graph.node_count(),
            description: self.model.description.to_string(),
            signatures: signatures.map(|signature| signature.key.to_string()).collect(),
            inputs: ports(self.graph.inputs(), "#"),
            outputs: ports(self.graph.outputs(), "output "),
        }
    }
}
