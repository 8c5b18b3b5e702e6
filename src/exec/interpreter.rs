//! A model that is ready to run, with the state that lasts from one run to the next.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::Run;
use super::node::{constant, no_value};
use super::subgraph::Subgraph;
use crate::graph::{Graph, NodeId, TensorId};
use crate::infer::DEEPEST_CALL;
use crate::ops::{Operand, Resources, Runtime};
use crate::tensor::{Array, EvalError, Evaluated, ensure_valid, unsigned_shape};

/// Clones share their packed weights and their variables.
#[derive(Clone)]
pub struct Interpreter(Rc<Shared>);

struct Shared {
    subgraphs: Vec<Subgraph>,
    resources: RefCell<Resources>,
    depth: Cell<usize>,
    is_strict: bool,
}

impl Interpreter {
    pub fn new(subgraphs: Vec<Graph>) -> Interpreter {
        Interpreter::with(subgraphs, false)
    }

    /// See [`Runtime::is_strict`].
    pub fn strict(subgraphs: Vec<Graph>) -> Interpreter {
        Interpreter::with(subgraphs, true)
    }

    fn with(subgraphs: Vec<Graph>, is_strict: bool) -> Interpreter {
        let subgraphs = subgraphs.into_iter().map(Subgraph::new).collect();
        Interpreter(Rc::new(Shared {
            subgraphs,
            resources: RefCell::default(),
            depth: Cell::new(0),
            is_strict,
        }))
    }

    /// Begins a run of a subgraph. The inputs, in its order, decide all other shapes.
    pub fn begin(&self, subgraph: usize, inputs: Vec<Array>) -> Evaluated<Run> {
        let found = self.0.subgraphs.get(subgraph);
        let graph =
            &found.ok_or_else(|| EvalError::Invalid(format!("there is no subgraph {subgraph}")))?.graph;
        ensure_valid(inputs.len() == graph.inputs().len(), "a subgraph is given too few or too many inputs")?;
        Ok(Run::new(Frame { interpreter: self.clone(), index: subgraph }, inputs))
    }

    /// Puts all variables back to how they start, and keeps the packed weights.
    pub fn reset(&self) {
        self.0.resources.take();
        self.0.subgraphs.iter().for_each(|subgraph| subgraph.variables.borrow_mut().clear());
    }
}

/// The interpreter as the kernels of one subgraph see it.
pub(super) struct Frame {
    interpreter: Interpreter,
    index: usize,
}

impl Frame {
    pub fn subgraph(&self) -> &Subgraph {
        &self.interpreter.0.subgraphs[self.index]
    }

    /// `values` holds what the run has computed, by tensor id.
    pub fn run_node(&self, id: NodeId, values: &[Option<Array>]) -> Evaluated<Vec<Array>> {
        let Subgraph { graph, nodes, .. } = self.subgraph();
        nodes[id.index()].run(graph, graph.node(id), &self.operands(id, values)?, self)
    }

    fn operands(&self, node: NodeId, values: &[Option<Array>]) -> Evaluated<Vec<Option<Operand>>> {
        let operand = |id: TensorId| match values.get(id.index()).and_then(Option::as_ref) {
            _ if self.subgraph().is_fixed(id) => self.fixed_operand(id),
            Some(array) => Ok(array.clone().into()),
            None => self.variable(id).map(Operand::from),
        };
        self.subgraph().graph.node(node).inputs.iter().map(|id| id.map(operand).transpose()).collect()
    }

    fn fixed_operand(&self, id: TensorId) -> Evaluated<Operand> {
        let Subgraph { graph, nodes, .. } = self.subgraph();
        let Some(unpacker) = graph.producer(id) else { return constant(graph, id) };
        let plan =
            nodes[unpacker.index()].plan(graph, graph.node(unpacker), &self.operands(unpacker, &[])?)?;
        let output = &plan.outputs[0];
        let shape = output.shape.clone().ok_or_else(no_value)?;
        Ok(Operand { dtype: output.dtype, shape, is_fixed: true, value: OnceCell::new() })
    }

    /// A variable starts at its data if it has any, and otherwise at zero.
    pub fn variable(&self, id: TensorId) -> Evaluated {
        let Subgraph { graph, variables, .. } = self.subgraph();
        let tensor = graph.tensor(id);
        match variables.borrow().get(&id) {
            Some(value) => Ok(value.clone()),
            None if !tensor.is_variable => Err(no_value()),
            None if tensor.data.is_some() => Array::of_constant(tensor),
            None => {
                let shape = unsigned_shape(&tensor.shape)?;
                Array::from_reals(tensor.dtype, &shape, &vec![0.0; shape.iter().product()], tensor)
            }
        }
    }
}

impl Runtime for Frame {
    fn fixed(&self, id: TensorId, keep: bool) -> Evaluated {
        let Subgraph { graph, fixed, .. } = self.subgraph();
        if let Some(array) = fixed.borrow().get(&id) {
            return Ok(array.clone());
        }
        let array = match graph.producer(id) {
            Some(unpacker) => {
                let unpacked = self.run_node(unpacker, &[]);
                graph.node(unpacker).reads().for_each(|packed| drop(fixed.borrow_mut().remove(&packed)));
                unpacked?.remove(0)
            }
            None => Array::of_constant(graph.tensor(id))?,
        };
        fixed.borrow_mut().extend(keep.then(|| (id, array.clone())));
        Ok(array)
    }

    fn call(&self, subgraph: i64, arguments: Vec<Array>) -> Evaluated<Vec<Array>> {
        let depth = &self.interpreter.0.depth;
        ensure_valid(depth.get() < DEEPEST_CALL, "subgraphs call each other too deeply")?;
        let run = self.interpreter.begin(usize::try_from(subgraph).unwrap_or(usize::MAX), arguments)?;
        depth.set(depth.get() + 1);
        let outputs = run.finish();
        depth.set(depth.get() - 1);
        outputs
    }

    fn assign(&self, id: TensorId, value: Array) {
        self.subgraph().variables.borrow_mut().insert(id, value);
    }

    fn resources(&self) -> &RefCell<Resources> {
        &self.interpreter.0.resources
    }

    fn is_strict(&self) -> bool {
        self.interpreter.0.is_strict
    }
}
