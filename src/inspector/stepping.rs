//! What only the page asks for: moving through the steps, and the model around them.

use serde::Serialize;

use super::Inspector;
use crate::data::Data;
use crate::graph::NodeId;
use crate::passes::State;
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
}

impl Inspector {
    pub(crate) fn overview(&self) -> Overview {
        let model = &self.timeline.start().model;
        let subgraphs = model
            .subgraphs
            .iter()
            .map(|graph| SubgraphOverview { name: graph.name.to_string(), operators: graph.node_count() });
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
        self.timeline.seek(step);
    }

    pub(crate) fn shown_step(&self) -> usize {
        self.timeline.shown_step()
    }

    /// The model one step before the one shown.
    pub(crate) fn previous(&self) -> &State {
        self.timeline.previous()
    }

    /// The last step, up to `until`, that made or changed a node.
    pub(crate) fn origin_step(&self, subgraph: usize, node: NodeId, until: usize) -> Option<usize> {
        let mut steps = self.timeline.steps().iter().take(until);
        let writes = |step: &crate::passes::Step| {
            step.change.nodes().any(|(id, _, after)| id == node && after.is_some())
        };
        steps.rposition(|step| step.subgraph == subgraph && writes(step)).map(|index| index + 1)
    }
}
