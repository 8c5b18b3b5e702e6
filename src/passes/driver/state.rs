use std::collections::BTreeMap;

use crate::graph::{Change, Model, Node, NodeId, TensorId};
use crate::infer::{FactChange, Facts, Range};
use crate::passes::{Pass, Verdict};

/// A model at some step, with what is known of its tensors.
#[derive(Clone)]
pub struct State {
    pub model: Model,
    pub facts: Facts,
}

/// One rewrite at one place, recorded so that it can be played either way.
pub struct Step {
    pub pass: &'static Pass,
    pub subgraph: usize,
    /// Names the rewrite and its place, the same whichever other steps are skipped.
    pub key: String,
    pub summary: String,
    /// How many operators the whole model has afterwards.
    pub operators: usize,
    pub change: Change,
    /// The readers of each first tensor now read the second.
    pub redirections: Vec<(TensorId, TensorId)>,
    pub facts: FactChange,
    /// The value ranges of the tensors that the step's check starts from, sorted by id.
    pub ranges: Vec<(TensorId, Range)>,
    /// What it makes worse on each device, in sentences.
    pub harms: Vec<String>,
    /// `None` until it has been checked.
    pub verdict: Option<Verdict>,
}

impl Step {
    /// The nodes that it made, removed or changed. One that only has a tensor redirected is not among them.
    pub fn rewritten(&self) -> impl Iterator<Item = (NodeId, Option<&Node>, Option<&Node>)> {
        let targets: BTreeMap<_, _> = self.redirections.iter().copied().collect();
        let redirected = move |node: &Node| node.renamed(|id| targets.get(&id).copied().unwrap_or(id));
        self.change.nodes().filter(move |&(_, before, after)| before.map(&redirected).as_ref() != after)
    }
}

impl State {
    pub fn redo(&mut self, step: &Step) {
        step.change.redo(&mut self.model.subgraphs[step.subgraph]);
        self.facts.redo(step.subgraph, &step.facts);
    }

    pub fn undo(&mut self, step: &Step) {
        step.change.undo(&mut self.model.subgraphs[step.subgraph]);
        self.facts.undo(step.subgraph, &step.facts);
    }
}
