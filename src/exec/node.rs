//! Runs one node: inference gives its outputs' shapes, and its kernel their values.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::Budget;
use super::budget::Meter;
use super::plan::Plan;
use crate::graph::{Graph, Node, TensorId};
use crate::ops::{
    KernelContext, Operand, Output, Prepared, Resources, Runtime, SharedWeights, Trait, definition, synonym,
};
use crate::schema::DType;
use crate::tensor::{Array, EvalError, Evaluated, ensure_fit, unsigned_shape, unsupported};

/// What one node keeps between runs.
#[derive(Default)]
pub struct NodeCache {
    synonym: OnceCell<Option<Box<Node>>>,
    plan: RefCell<Option<Rc<Plan>>>,
    prepared: Prepared,
}

impl NodeCache {
    pub fn plan(&self, graph: &Graph, node: &Node, operands: &[Option<Operand>]) -> Evaluated<Rc<Plan>> {
        let last = self.plan.borrow().clone();
        match last {
            Some(plan) if plan.holds_for(operands) => return Ok(plan),
            // A kernel prepares for the types that it is given.
            Some(ref plan) if !plan.has_types_of(operands) => drop(self.prepared.take()),
            _ => {}
        }
        let plan = Rc::new(Plan::of(graph, node, operands, last.as_deref())?);
        self.plan.replace(Some(plan.clone()));
        Ok(plan)
    }

    pub fn run(
        &self,
        graph: &Graph,
        node: &Node,
        operands: &[Option<Operand>],
        runtime: &dyn Runtime,
        meter: &Meter,
    ) -> Evaluated<Vec<Array>> {
        let node = self.synonym.get_or_init(|| synonym(node).map(Box::new)).as_deref().unwrap_or(node);
        let kernel = definition(node).kernel.ok_or_else(|| unsupported(node.title()))?;
        let Plan { outputs, work, bytes, .. } = &*self.plan(graph, node, operands)?;
        meter.ensure_room(*bytes)?;
        meter.charge(*work)?;
        let ctx = KernelContext { graph, node, operands, outputs, prepared: &self.prepared, runtime };
        let is_empty = |output: &Output| output.shape.as_ref().is_some_and(|shape| shape.contains(&0));
        if !outputs.is_empty() && outputs.iter().all(is_empty) {
            return (0..outputs.len()).map(|output| ctx.zeroed(output)).collect();
        }
        let mut results = kernel.run(&ctx)?;
        let (made, listed) = (results.len(), outputs.len());
        if made != listed {
            return Err(EvalError::Invalid(format!("it has {made} outputs, but the file lists {listed}")));
        }
        let fits = |(result, output): (&Array, &Output)| {
            output.shape.as_ref().is_none_or(|shape| shape == result.shape())
        };
        ensure_fit(results.iter().zip(outputs).all(fits))?;
        if !runtime.is_strict() && definition(node).is(Trait::KeepsStoredType) {
            results[0] = read_as(ctx.output_tensor(0)?.dtype, &results[0])?;
        }
        Ok(results)
    }
}

/// What an app gets from a file whose output type was changed by hand. A run must not hide that it is nonsense.
fn read_as(dtype: DType, result: &Array) -> Evaluated {
    if dtype == result.dtype() {
        return Ok(result.clone());
    }
    let mut misread = Array::zeroed(dtype, result.shape())?;
    misread.bytes_mut().iter_mut().zip(result.bytes()).for_each(|(to, from)| *to = *from);
    Ok(misread)
}

/// A constant as an operand. Nothing is read yet.
pub fn constant(graph: &Graph, id: TensorId) -> Evaluated<Operand> {
    let tensor = graph.tensor(id);
    Ok(Operand {
        dtype: tensor.dtype,
        shape: unsigned_shape(&tensor.shape)?,
        is_fixed: true,
        value: OnceCell::new(),
    })
}

pub fn no_value(graph: &Graph, id: TensorId) -> EvalError {
    EvalError::Unsupported(format!("{} has no value at this point", graph.describe_tensor(id)))
}

/// Runs a node by itself, strictly, and gives its outputs. `given` holds those of its operands that are not constants.
/// The caller has found the node small enough.
pub fn run_node(graph: &Graph, node: &Node, given: &[(TensorId, Array)]) -> Evaluated<Vec<Array>> {
    let operand = |id| match given.iter().find(|(own, _)| *own == id) {
        Some((_, array)) => Ok(array.clone().into()),
        None if graph.is_constant(id) => constant(graph, id),
        None => Err(no_value(graph, id)),
    };
    let operands: Vec<_> =
        node.inputs.iter().map(|id| id.map(operand).transpose()).collect::<Evaluated<_>>()?;
    let runtime = Alone { graph, resources: RefCell::default(), weights: SharedWeights::default() };
    NodeCache::default().run(graph, node, &operands, &runtime, &Meter::new(Budget::GENEROUS))
}

/// The runtime of a node that has no model around it.
struct Alone<'a> {
    graph: &'a Graph,
    resources: RefCell<Resources>,
    weights: SharedWeights,
}

impl Runtime for Alone<'_> {
    fn fixed(&self, id: TensorId, _keep: bool) -> Evaluated {
        Array::of_constant(self.graph.tensor(id))
    }

    fn call(&self, _subgraph: i64, _arguments: Vec<Array>) -> Evaluated<Vec<Array>> {
        Err(unsupported("other subgraph at hand"))
    }

    fn count_round(&self) -> Evaluated<()> {
        Ok(())
    }

    fn assign(&self, _id: TensorId, _value: Array) {}

    fn resources(&self) -> &RefCell<Resources> {
        &self.resources
    }

    fn shared_weights(&self) -> &SharedWeights {
        &self.weights
    }

    fn is_strict(&self) -> bool {
        true
    }
}
