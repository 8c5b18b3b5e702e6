//! A model's problems, as the page lists them.

use serde::Serialize;

use super::Mention;
use crate::analysis::problems::{self, Problem, Severity};
use crate::devices::{Candidate, Device};
use crate::graph::Model;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Problems {
    /// The errors come first.
    pub problems: Vec<ProblemView>,
    /// After a resize, the index of the problem that keeps the model from running.
    pub failure: Option<usize>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ProblemView {
    pub severity: Severity,
    pub message: String,
    /// The device whose rule it breaks, unless it is a fault on any.
    pub device: Option<&'static str>,
    pub subgraph: usize,
    pub node: Option<Mention>,
    /// The tensor at fault, or the constant that pins a size.
    pub tensor: Option<Mention>,
}

impl Problems {
    pub(crate) fn of(candidate: Candidate, device: Option<&'static Device>) -> Problems {
        let (Candidate { model, facts, .. }, found) = (candidate, problems::find(candidate, device));
        let may_fail = facts.assumptions.is_resized() && !found.is_empty();
        let failure = may_fail.then(|| problems::first_failure(model, facts)).flatten();
        Problems {
            failure: failure.and_then(|failure| found.iter().position(|problem| *problem == failure)),
            problems: found.into_iter().map(|problem| ProblemView::of(problem, model)).collect(),
        }
    }
}

impl ProblemView {
    fn of(problem: Problem, model: &Model) -> ProblemView {
        // The problem may be that the file has no subgraph, so the graph is looked up only for a node or tensor.
        let graph = || &model.subgraphs[problem.subgraph];
        ProblemView {
            severity: problem.severity,
            message: problem.message,
            device: problem.device,
            subgraph: problem.subgraph,
            node: problem.node.map(|id| Mention::of_node(graph(), id)),
            tensor: problem.tensor.map(|id| Mention {
                id: id.0,
                label: graph().describe_tensor(id),
                role: None,
            }),
        }
    }
}
