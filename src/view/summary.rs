//! What the page needs to know of a whole model, as it was opened, in order to frame the picture.

use serde::Serialize;

use super::Mention;
use crate::analysis::conditions;
use crate::graph::Model;
use crate::passes::State;
use crate::schema::Format;

/// What is known without a walk over the model.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ModelSummary {
    pub format: Format,
    pub subgraphs: Vec<SubgraphSummary>,
    pub operators: usize,
    /// What the file holds that is newer than our tables.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SubgraphSummary {
    pub name: String,
    pub operators: usize,
    /// Higher ids belong to tensors that steps made, and mean other tensors once the steps are found again.
    pub tensors: usize,
}

/// What takes a walk over the whole model, so that the page asks for it after its first picture.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ModelStructure {
    /// By subgraph: what must hold of its inputs' sizes, in sentences.
    pub conditions: Vec<Vec<String>>,
    pub calls: Vec<SubgraphCall>,
    /// By subgraph: whether any of its operators fold into a group.
    pub has_groups: Vec<bool>,
}

/// A node of the subgraph `caller` runs the subgraph `callee`.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SubgraphCall {
    pub caller: usize,
    pub node: Mention,
    pub role: String,
    pub callee: usize,
}

impl ModelSummary {
    pub(crate) fn of(model: &Model) -> ModelSummary {
        let subgraphs = model.subgraphs.iter().map(|graph| SubgraphSummary {
            name: graph.name.to_string(),
            operators: graph.node_count(),
            tensors: graph.tensor_id_limit(),
        });
        ModelSummary {
            format: model.format,
            subgraphs: subgraphs.collect(),
            operators: model.operator_count(),
            notes: model.unknown.clone(),
        }
    }
}

impl ModelStructure {
    pub(crate) fn of(state: &State, has_groups: Vec<bool>) -> ModelStructure {
        ModelStructure { conditions: conditions::in_words(state), calls: calls(&state.model), has_groups }
    }
}

fn calls(model: &Model) -> Vec<SubgraphCall> {
    let mut calls = Vec::new();
    for (caller, graph) in model.subgraphs.iter().enumerate() {
        for id in graph.order() {
            calls.extend(model.callees(graph.node(id)).map(|(role, callee)| SubgraphCall {
                caller,
                node: Mention::of_node(graph, id),
                role: role.into(),
                callee,
            }));
        }
    }
    calls
}
