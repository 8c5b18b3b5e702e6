//! What the page says of one node, tensor or subgraph.

mod derivation;
mod node;
mod tensor;
#[cfg(test)]
mod tests;
mod values;

use serde::{Deserialize, Serialize};

use super::TypedSubgraph;
use crate::analysis::history::History;
use crate::graph::{NodeId, Referent, TensorId};
use node::{NodeDetails, Operand};
use tensor::TensorDetails;

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Subgraph,
    Node(u32),
    Tensor(u32),
}

impl Subject {
    pub fn referent(self) -> Option<Referent> {
        match self {
            Subject::Subgraph => None,
            Subject::Node(id) => Some(Referent::Node(NodeId(id))),
            Subject::Tensor(id) => Some(Referent::Tensor(TensorId(id))),
        }
    }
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
    /// The whole model's description.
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

/// `None` if the subject does not exist at this step.
pub fn describe(history: History, subgraph: usize, subject: Subject) -> Option<Details> {
    let typed = TypedSubgraph::of(history.state, subgraph)?;
    Some(match subject.referent() {
        None => Details::Subgraph(typed.subgraph()),
        Some(Referent::Node(id)) => Details::Node(typed.node(id, history)?),
        Some(Referent::Tensor(id)) => Details::Tensor(typed.tensor(id)?.into()),
    })
}

impl TypedSubgraph<'_> {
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
