//! Runs a model on inputs, an operator at a time, and keeps the tensors that are wanted.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Error, Snapshot};
use crate::edit::lookup;
use crate::edit::printed::listed;
use crate::exec::{Interpreter, Run};
use crate::feed::{self, Fed, Feed};
use crate::format::file::quoted;
use crate::graph::{Graph, NodeId, TensorId};
use crate::ops::{Trait, definition};
use crate::passes::State;
use crate::tensor::Array;

/// A subgraph that is ready to run. It keeps packed weights from one run to the next.
#[derive(Clone)]
pub struct Runner {
    pub(super) state: Rc<State>,
    pub subgraph: usize,
    pub(super) interpreter: Interpreter,
}

/// One run. It borrows nothing, so it can wait between steps.
pub struct Running {
    pub runner: Runner,
    run: Run,
    /// The wanted tensors that are yet to come, each with the last operator that writes it.
    due: HashMap<TensorId, Option<NodeId>>,
    /// The wanted tensors that have come, in that order. A caller may take them out after any step.
    pub kept: Vec<(TensorId, Array)>,
    /// How many operators have run.
    pub done: usize,
    pub stopped: Option<Stopped>,
}

/// Why a run ended early.
#[derive(Clone, Debug)]
pub struct Stopped {
    /// `None` if every operator ran, but a wanted tensor has no value.
    pub node: Option<NodeId>,
    pub reason: String,
}

impl Snapshot<'_> {
    /// The subgraph that a signature runs.
    pub fn find_signature(&self, key: &str) -> Result<usize, Error> {
        let signatures = &self.state.model.signatures;
        signatures.iter().find(|own| own.key == key).map(|own| own.subgraph).ok_or_else(|| {
            let keys: Vec<_> = signatures.iter().map(|own| own.key.to_string()).collect();
            let keys = if keys.is_empty() { "none".into() } else { quoted(&keys) };
            Error::wrong_call(format!("The model has no signature {key:?}. Its signatures are: {keys}."))
        })
    }

    pub fn runner(&self, subgraph: usize) -> Result<Runner, Error> {
        self.graph(subgraph)?;
        let interpreter = Interpreter::new(self.state.model.subgraphs.clone());
        Ok(Runner { state: self.state.clone(), subgraph, interpreter })
    }
}

impl Runner {
    /// The position of the input that `name` means. Here `#0` is the first input, and not tensor 0.
    pub fn find_input(&self, name: &str) -> Result<usize, Error> {
        let inputs = self.graph().inputs();
        let position = match name.strip_prefix('#').and_then(|digits| digits.parse().ok()) {
            Some(position) => Some(position).filter(|&position| position < inputs.len()),
            None => lookup::input(&self.state.model, self.subgraph, name),
        };
        position.ok_or_else(|| {
            let all = if inputs.is_empty() { "none".into() } else { listed(self.graph(), inputs) };
            let whole =
                if self.subgraph == 0 { "The model".into() } else { format!("Subgraph {}", self.subgraph) };
            Error::wrong_call(format!("{whole} has no input {name:?}. Its inputs are: {all}."))
        })
    }

    /// A value for each input: from its feed, or else seeded.
    pub fn feed(&self, feeds: &[Feed]) -> Result<Vec<Fed>, Error> {
        feed::prepare(&self.state, self.subgraph, feeds)
    }

    /// The same real numbers for this model and another. The feeds name this one's inputs.
    pub fn feed_with(&self, other: &Runner, feeds: &[Feed]) -> Result<[Vec<Fed>; 2], Error> {
        feed::prepare_pair([self, other].map(|runner| (&*runner.state, runner.subgraph)), feeds)
    }

    /// Begins a run, with all variables as they start.
    pub fn begin(&self, inputs: &[Fed], wanted: &[TensorId]) -> Result<Running, Error> {
        self.interpreter.reset();
        let arrays = inputs.iter().map(|fed| fed.array.clone()).collect();
        let run = self.interpreter.begin(self.subgraph, arrays).map_err(Error::wrong_call)?;
        let graph = self.graph();
        let existing = wanted.iter().filter(|&&id| graph.get_tensor(id).is_some());
        let mut due: HashMap<_, _> = existing.map(|&id| (id, None)).collect();
        let given = inputs.iter().filter(|fed| due.remove(&fed.tensor).is_some());
        let kept = given.map(|fed| (fed.tensor, fed.array.clone())).collect();
        for node in graph.order() {
            for &output in &graph.node(node).outputs {
                due.entry(output).and_modify(|writer| *writer = Some(node));
            }
        }
        Ok(Running { runner: self.clone(), run, due, kept, done: 0, stopped: None })
    }

    #[cfg(any(test, not(target_arch = "wasm32")))]
    pub fn limit_to(&self, budget: crate::exec::Budget) {
        self.interpreter.limit_to(budget);
    }

    pub fn graph(&self) -> &Graph {
        &self.state.model.subgraphs[self.subgraph]
    }

    /// The inputs, the outputs, and all that operators write.
    pub fn all_tensors(&self) -> Vec<TensorId> {
        let graph = self.graph();
        let is_port = graph.flags(&[graph.inputs(), graph.outputs()].concat());
        let ids = graph.tensors().map(|(id, _)| id);
        ids.filter(|&id| is_port[id.index()] || graph.producer(id).is_some()).collect()
    }

    /// Like `all_tensors`, without the weights that operators unpack.
    pub fn activations(&self) -> Vec<TensorId> {
        let graph = self.graph();
        let mut is_weight = vec![false; graph.tensor_id_limit()];
        for node in graph.order().into_iter().map(|id| graph.node(id)) {
            let reads_weights = node.reads().all(|id| graph.is_constant(id) || is_weight[id.index()]);
            if reads_weights && definition(node).is(Trait::Unpacks) {
                node.outputs.iter().for_each(|&id| is_weight[id.index()] = !graph.is_exposed(id));
            }
        }
        self.all_tensors().into_iter().filter(|id| !is_weight[id.index()]).collect()
    }
}

impl Running {
    /// Runs the next operator and gives it. `None` once the run has ended or stopped.
    pub fn step(&mut self) -> Option<NodeId> {
        if self.stopped.is_some() {
            return None;
        }
        let (node, ready) = match self.run.step() {
            Ok(Some(node)) => {
                self.done += 1;
                let is_ready = |id: &&TensorId| self.due.get(*id) == Some(&Some(node));
                (
                    Some(node),
                    self.runner.graph().node(node).outputs.iter().filter(is_ready).copied().collect(),
                )
            }
            // What is left are constants and variables.
            Ok(None) => {
                let mut rest: Vec<_> = self.due.keys().copied().collect();
                rest.sort_unstable();
                (None, rest)
            }
            Err(stop) => {
                self.stopped =
                    Some(Stopped { node: Some(stop.node), reason: stop.describe(self.runner.graph()) });
                return None;
            }
        };
        for id in ready.into_iter().filter(|id| self.due.remove(id).is_some()) {
            match self.run.value(id) {
                Ok(array) => self.kept.push((id, array)),
                Err(cause) => {
                    let reason =
                        format!("{} has no value: {cause}.", self.runner.graph().describe_tensor(id));
                    self.stopped.get_or_insert(Stopped { node, reason });
                }
            }
        }
        node
    }

    /// How many operators a whole run has.
    pub fn total(&self) -> usize {
        self.runner.graph().node_count()
    }
}
