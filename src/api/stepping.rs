//! What only the page asks for: moving through the steps, and the model around them.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Inspector;
use crate::data::Data;
use crate::graph::NodeId;
use crate::passes::{State, Step};
use crate::schema::Format;

/// The model as it was opened.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Overview {
    pub format: Format,
    pub subgraphs: Vec<SubgraphOverview>,
    pub operators: usize,
    /// What the file holds that is newer than our tables.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SubgraphOverview {
    pub name: String,
    pub operators: usize,
    /// Higher ids are of tensors that steps made, and mean others once the steps are found again.
    pub tensors: usize,
}

impl Inspector {
    pub(crate) fn overview(&self) -> Overview {
        let model = &self.timeline.start().model;
        let subgraphs = model.subgraphs.iter().map(|graph| SubgraphOverview {
            name: graph.name.to_string(),
            operators: graph.node_count(),
            tensors: graph.tensor_id_limit(),
        });
        Overview {
            format: model.format,
            subgraphs: subgraphs.collect(),
            operators: model.operator_count(),
            notes: model.unknown.clone(),
        }
    }

    pub(crate) fn file(&self) -> &Data {
        &self.file
    }

    /// Finds up to `limit` more steps, and says whether there are no others. What is shown stays.
    pub(crate) fn find_steps(&mut self, limit: usize) -> bool {
        self.timeline.find_steps(limit)
    }

    /// The number of steps found so far.
    pub(crate) fn step_count(&self) -> usize {
        self.timeline.steps().len()
    }

    /// Shows the model after `step` rewrites, or after the last if there are fewer.
    pub(crate) fn seek(&mut self, step: usize) {
        self.timeline.seek(step, None);
    }

    /// Like `seek`, but compares with an earlier step than the one before.
    pub(crate) fn seek_span(&mut self, since: usize, step: usize) {
        self.timeline.seek(step, Some(since));
    }

    pub(crate) fn shown_step(&self) -> usize {
        self.timeline.shown_step()
    }

    /// The model that the one shown is compared with.
    pub(crate) fn previous(&self) -> &State {
        self.timeline.previous()
    }

    /// The number of steps, from the first on, whose `check` is final.
    pub(crate) fn checked_steps(&self) -> usize {
        self.timeline.checked_steps()
    }

    /// Checks one more of the steps found. After an error, which is for the user, the steps are forgotten
    /// and step 0 is shown; they will be found again without the one that failed.
    pub(crate) fn check_next(&mut self) -> Result<(), String> {
        self.timeline.check_next()
    }

    /// Like `check_next`, for the step shown.
    pub(crate) fn check_shown(&mut self) -> Result<(), String> {
        self.timeline.check_shown()
    }

    /// The file's nodes that went into a node by step `until`. One that no step made or changed is its own.
    pub(crate) fn sources(&self, subgraph: usize, node: NodeId, until: usize) -> Vec<NodeId> {
        let mut sources = BTreeSet::from([node]);
        for step in self.timeline.steps().iter().take(until).rev().filter(|step| step.subgraph == subgraph) {
            if step.rewritten().any(|(id, _, after)| after.is_some() && sources.contains(&id)) {
                sources.extend(step.rewritten().filter(|(.., after)| after.is_none()).map(|(id, ..)| id));
            }
        }
        let start = &self.timeline.start().model.subgraphs[subgraph];
        sources.into_iter().filter(|&id| start.get_node(id).is_some()).collect()
    }

    /// The last step, up to `until`, that made or changed a node.
    pub(crate) fn origin_step(&self, subgraph: usize, node: NodeId, until: usize) -> Option<usize> {
        let mut steps = self.timeline.steps().iter().take(until);
        let writes = |step: &Step| step.rewritten().any(|(id, _, after)| id == node && after.is_some());
        steps.rposition(|step| step.subgraph == subgraph && writes(step)).map(|index| index + 1)
    }
}
