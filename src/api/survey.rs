//! What takes a walk over the whole model, so that the page asks for it after its first picture.

use serde::Serialize;

use super::Inspector;
use crate::analysis::problems::{self, Problem, Severity};
use crate::graph::Model;
use crate::passes::State;

/// Of the step shown.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Findings {
    /// Errors first.
    pub problems: Vec<Finding>,
    /// After a resize, the index of the problem that keeps the model from running.
    pub failure: Option<usize>,
}

/// Of step 0, whose ids last through the steps.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    /// By subgraph: what must hold of its inputs' sizes, in sentences.
    pub conditions: Vec<Vec<String>>,
    pub calls: Vec<SubgraphCall>,
    /// By subgraph: whether any of its operators fold into a group.
    pub has_groups: Vec<bool>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    pub subgraph: usize,
    pub node: Option<Mention>,
    /// The tensor at fault, or the constant that pins a size.
    pub tensor: Option<Mention>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Mention {
    pub id: u32,
    pub label: String,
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

impl Inspector {
    pub(crate) fn findings(&self) -> Findings {
        let State { model, facts } = self.shown();
        let found = problems::find(model, facts);
        let may_fail = facts.assumptions.is_resized() && !found.is_empty();
        let failure = may_fail.then(|| problems::first_failure(model, facts)).flatten();
        Findings {
            failure: failure.and_then(|failure| found.iter().position(|problem| *problem == failure)),
            problems: found.into_iter().map(|problem| Finding::of(problem, model)).collect(),
        }
    }

    pub(crate) fn survey(&self) -> Survey {
        let model = &self.timeline.start().model;
        Survey {
            conditions: self.conditions_in_words(),
            calls: calls(model),
            has_groups: (0..model.subgraphs.len())
                .map(|index| !self.outline(index).roots.is_empty())
                .collect(),
        }
    }
}

impl Finding {
    fn of(problem: Problem, model: &Model) -> Finding {
        // A problem with the file as a whole may be that it has none.
        let graph = || &model.subgraphs[problem.subgraph];
        Finding {
            severity: problem.severity,
            message: problem.message,
            subgraph: problem.subgraph,
            node: problem.node.map(|id| Mention { id: id.0, label: graph().describe_node(id) }),
            tensor: problem.tensor.map(|id| Mention { id: id.0, label: graph().describe_tensor(id) }),
        }
    }
}

fn calls(model: &Model) -> Vec<SubgraphCall> {
    let mut calls = Vec::new();
    for (caller, graph) in model.subgraphs.iter().enumerate() {
        for id in graph.order() {
            calls.extend(model.callees(graph.node(id)).map(|(role, callee)| SubgraphCall {
                caller,
                node: Mention { id: id.0, label: graph.describe_node(id) },
                role: role.into(),
                callee,
            }));
        }
    }
    calls
}
