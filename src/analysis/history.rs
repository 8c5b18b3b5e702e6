//! A model at some step, with the steps that led there.

use std::collections::BTreeSet;

use crate::graph::NodeId;
use crate::passes::{State, Step};

#[derive(Clone, Copy)]
pub struct History<'a> {
    /// The model after the edits, before any pass.
    pub start: &'a State,
    /// How many steps the edits took. The numbers of `steps` go on from there.
    pub edit_steps: usize,
    pub steps: &'a [Step],
    /// The model after all of `steps`.
    pub state: &'a State,
}

impl History<'_> {
    /// The file's nodes that went into a node. A node that no step made or changed is its own source.
    pub fn sources(&self, subgraph: usize, node: NodeId) -> Vec<NodeId> {
        let mut sources = BTreeSet::from([node]);
        for step in self.steps.iter().rev().filter(|step| step.subgraph == subgraph) {
            if step.rewritten().any(|(id, _, after)| after.is_some() && sources.contains(&id)) {
                sources.extend(step.rewritten().filter(|(.., after)| after.is_none()).map(|(id, ..)| id));
            }
        }
        let start = &self.start.model.subgraphs[subgraph];
        sources.into_iter().filter(|&id| start.get_node(id).is_some()).collect()
    }

    /// The number of the last step that made or changed a node.
    pub fn origin_step(&self, subgraph: usize, node: NodeId) -> Option<usize> {
        let writes = |step: &Step| step.rewritten().any(|(id, _, after)| id == node && after.is_some());
        self.steps
            .iter()
            .rposition(|step| step.subgraph == subgraph && writes(step))
            .map(|index| self.edit_steps + index + 1)
    }
}
