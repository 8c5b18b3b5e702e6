use std::collections::BTreeMap;

use crate::devices::Candidate;
use crate::graph::{Change, Model, Node, NodeId, TensorId};
use crate::infer::{FactChange, Facts, Range};
use crate::passes::{Pass, Verdict};
use crate::schema::Format;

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
    /// `harm` is a clause that names the device.
    pub fn note_harm(&mut self, harm: impl std::fmt::Display) {
        self.harms.push(format!("After this step, {harm}."));
    }

    /// The nodes that it made, removed or changed. One that only has a tensor redirected is not among them.
    pub fn rewritten(&self) -> impl Iterator<Item = (NodeId, Option<&Node>, Option<&Node>)> {
        let targets: BTreeMap<_, _> = self.redirections.iter().copied().collect();
        let redirected = move |node: &Node| node.renamed(|id| targets.get(&id).copied().unwrap_or(id));
        self.change.nodes().filter(move |&(_, before, after)| before.map(&redirected).as_ref() != after)
    }
}

impl State {
    /// The model as a device would get it, saved in `format` from the file that held `original`.
    pub fn candidate<'a>(&'a self, original: &'a Model, format: Format) -> Candidate<'a> {
        Candidate { model: &self.model, facts: &self.facts, original, format }
    }

    pub fn redo(&mut self, step: &Step) {
        step.change.redo(&mut self.model.subgraphs[step.subgraph]);
        self.facts.redo(step.subgraph, &step.facts);
    }

    pub fn undo(&mut self, step: &Step) {
        step.change.undo(&mut self.model.subgraphs[step.subgraph]);
        self.facts.undo(step.subgraph, &step.facts);
    }
}
