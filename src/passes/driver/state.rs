use crate::graph::{Change, Model};
use crate::infer::{FactChange, Facts};
use crate::passes::Pass;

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
    pub summary: String,
    /// How many the whole model has afterwards.
    pub operators: usize,
    pub change: Change,
    pub(super) facts: FactChange,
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
