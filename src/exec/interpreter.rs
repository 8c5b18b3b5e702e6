//! A model that is ready to run, with the state that lasts from one run to the next.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::budget::Meter;
use super::frame::Frame;
use super::subgraph::Subgraph;
use super::{Budget, Run};
use crate::graph::Graph;
use crate::infer::DEEPEST_CALL;
use crate::ops::{Resources, SharedWeights};
use crate::tensor::{Array, EvalError, Evaluated, ensure_valid};

/// Clones share their packed weights, their variables and their budget.
#[derive(Clone)]
pub struct Interpreter(pub(super) Rc<Shared>);

pub(super) struct Shared {
    pub subgraphs: Vec<Subgraph>,
    pub resources: RefCell<Resources>,
    pub weights: SharedWeights,
    pub meter: Meter,
    pub is_strict: bool,
    /// How many calls are under way.
    pub depth: Cell<usize>,
    /// Whether the error on its way out of these calls already names the operator that raised it.
    is_error_located: Cell<bool>,
}

impl Interpreter {
    pub fn new(subgraphs: Vec<Graph>) -> Interpreter {
        Interpreter::with(subgraphs, false, if cfg!(fuzzing) { Budget::TINY } else { Budget::GENEROUS })
    }

    /// See [`Runtime::is_strict`](crate::ops::Runtime::is_strict).
    pub fn strict(subgraphs: Vec<Graph>) -> Interpreter {
        Interpreter::with(subgraphs, true, Budget::STRICT)
    }

    fn with(subgraphs: Vec<Graph>, is_strict: bool, budget: Budget) -> Interpreter {
        Interpreter(Rc::new(Shared {
            subgraphs: subgraphs.into_iter().map(Subgraph::new).collect(),
            resources: RefCell::default(),
            weights: SharedWeights::default(),
            meter: Meter::new(budget),
            is_strict,
            depth: Cell::new(0),
            is_error_located: Cell::new(false),
        }))
    }

    #[cfg(any(test, not(target_arch = "wasm32")))]
    pub fn limit_to(&self, budget: Budget) {
        self.0.meter.budget.set(budget);
    }

    /// Begins a run of a subgraph. The inputs, in its order, decide all other shapes.
    pub fn begin(&self, subgraph: usize, inputs: Vec<Array>) -> Evaluated<Run> {
        let (taken, given) = (self.graph(subgraph)?.inputs().len(), inputs.len());
        if taken != given {
            let message = format!("subgraph {subgraph} takes {taken} inputs, but is given {given}");
            return Err(EvalError::Invalid(message));
        }
        Ok(Run::new(Frame { interpreter: self.clone(), index: subgraph }, inputs))
    }

    /// Puts all variables, tables and random numbers back to how they start, and keeps the packed weights.
    pub fn reset(&self) {
        self.0.resources.take();
        self.0.subgraphs.iter().for_each(|subgraph| subgraph.variables.borrow_mut().clear());
    }

    fn graph(&self, index: impl TryInto<usize> + std::fmt::Display + Copy) -> Evaluated<&Graph> {
        let found = index.try_into().ok().and_then(|index| self.0.subgraphs.get(index));
        Ok(&found.ok_or_else(|| EvalError::Invalid(format!("there is no subgraph {index}")))?.graph)
    }

    /// Runs a subgraph for an operator. An error names the innermost operator that could not run.
    pub(super) fn call(&self, index: i64, arguments: Vec<Array>) -> Evaluated<Vec<Array>> {
        let Shared { meter, depth, is_error_located, .. } = &*self.0;
        is_error_located.set(false);
        let graph = self.graph(index)?;
        ensure_valid(depth.get() < DEEPEST_CALL, "subgraphs call each other too deeply")?;
        let elements = arguments.iter().map(|argument| argument.len() as u64).sum::<u64>();
        meter.charge(elements + graph.tensor_id_limit() as u64)?;
        let mut run = self.begin(index as usize, arguments)?;
        depth.set(depth.get() + 1);
        let ended = run.run_to_end();
        depth.set(depth.get() - 1);
        let Err(stop) = ended else { return run.outputs() };
        if is_error_located.replace(true) {
            return Err(stop.error);
        }
        let located = |cause| format!("at {} in subgraph {index}, {cause}", graph.describe_node(stop.node));
        Err(match stop.error {
            EvalError::Unsupported(cause) => EvalError::Unsupported(located(cause)),
            EvalError::Invalid(cause) => EvalError::Invalid(located(cause)),
        })
    }
}
