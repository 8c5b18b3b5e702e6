//! Runs one node: inference gives its outputs' shapes, and its kernel their values.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use crate::graph::{Graph, Node, TensorId};
use crate::infer::Fact;
use crate::ops::{
    KernelContext, Operand, Output, Prepared, Resources, Runtime, definition, single_node, synonym,
};
use crate::schema::DType;
use crate::tensor::{Array, EvalError, Evaluated, ensure_valid, unsigned_shape, unsupported};

/// What one node keeps between runs.
#[derive(Default)]
pub struct NodeCache {
    synonym: OnceCell<Option<Box<Node>>>,
    plan: RefCell<Option<Rc<Plan>>>,
    prepared: Prepared,
}

/// What inference found for one set of operands.
pub struct Plan {
    operands: Vec<(DType, Vec<usize>)>,
    /// The small computed operands, if shapes alone did not decide the outputs.
    deciding: Option<Vec<Array>>,
    pub outputs: Vec<Output>,
}

/// Sizes, axes and paddings have no more elements than this.
const MAX_DECIDING: usize = 256;

fn deciding(operands: &[Option<Operand>]) -> impl Iterator<Item = &Array> {
    let values = operands.iter().flatten().filter_map(|operand| operand.value.get());
    values.filter(|array| array.len() <= MAX_DECIDING)
}

impl Plan {
    fn of(graph: &Graph, node: &Node, operands: &[Option<Operand>]) -> Evaluated<Plan> {
        // Inference sees this node alone, so it cannot follow a call.
        let calls = !node.callees().is_empty();
        let output = |fact: Fact| {
            if let Some(message) = fact.failure().filter(|_| !calls) {
                return Err(EvalError::Invalid(message.into()));
            }
            let sizes = fact.sizes().filter(|_| fact.is_inferred());
            Ok(Output { dtype: fact.dtype, shape: sizes.as_deref().map(unsigned_shape).transpose()? })
        };
        let infer = |with_values| {
            let facts = single_node(graph, node, operands, with_values).outputs();
            facts.into_iter().map(output).collect::<Evaluated<Vec<_>>>()
        };
        let forms = operands.iter().flatten().map(|operand| (operand.dtype, operand.shape.clone())).collect();
        let outputs = infer(false)?;
        Ok(match calls || outputs.iter().all(|output| output.shape.is_some()) {
            true => Plan { operands: forms, deciding: None, outputs },
            false => Plan {
                operands: forms,
                deciding: Some(deciding(operands).cloned().collect()),
                outputs: infer(true)?,
            },
        })
    }

    fn holds_for(&self, operands: &[Option<Operand>]) -> bool {
        let forms = operands.iter().flatten().map(|operand| (&operand.dtype, &operand.shape));
        forms.eq(self.operands.iter().map(|(dtype, shape)| (dtype, shape)))
            && self.deciding.as_ref().is_none_or(|values| deciding(operands).eq(values))
    }
}

impl NodeCache {
    pub fn plan(&self, graph: &Graph, node: &Node, operands: &[Option<Operand>]) -> Evaluated<Rc<Plan>> {
        if let Some(plan) = self.plan.borrow().as_ref().filter(|plan| plan.holds_for(operands)) {
            return Ok(plan.clone());
        }
        let plan = Rc::new(Plan::of(graph, node, operands)?);
        self.plan.replace(Some(plan.clone()));
        Ok(plan)
    }

    pub fn run(
        &self,
        graph: &Graph,
        node: &Node,
        operands: &[Option<Operand>],
        runtime: &dyn Runtime,
    ) -> Evaluated<Vec<Array>> {
        let node = self.synonym.get_or_init(|| synonym(node).map(Box::new)).as_deref().unwrap_or(node);
        let kernel = definition(node).kernel.ok_or_else(|| unsupported(node.title()))?;
        let outputs = &self.plan(graph, node, operands)?.outputs;
        let ctx = KernelContext { graph, node, operands, outputs, prepared: &self.prepared, runtime };
        let is_empty = |output: &Output| output.shape.as_ref().is_some_and(|shape| shape.contains(&0));
        if !outputs.is_empty() && outputs.iter().all(is_empty) {
            return (0..outputs.len()).map(|output| ctx.zeroed(output)).collect();
        }
        let results = kernel.run(&ctx)?;
        let fits = |(result, output): (&Array, &Output)| {
            output.shape.as_ref().is_none_or(|shape| shape == result.shape())
        };
        let all_fit = results.len() == outputs.len() && results.iter().zip(outputs).all(fits);
        ensure_valid(all_fit, "the operands do not fit each other")?;
        Ok(results)
    }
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

pub fn no_value() -> EvalError {
    unsupported("value for a tensor that is neither given nor computed")
}

/// Runs a node by itself, strictly, and gives its outputs. `given` holds those of its operands that are not constants.
pub fn run_node(graph: &Graph, node: &Node, given: &[(TensorId, Array)]) -> Evaluated<Vec<Array>> {
    let operand = |id| match given.iter().find(|(own, _)| *own == id) {
        Some((_, array)) => Ok(array.clone().into()),
        None if graph.is_constant(id) => constant(graph, id),
        None => Err(no_value()),
    };
    let operands: Vec<_> =
        node.inputs.iter().map(|id| id.map(operand).transpose()).collect::<Evaluated<_>>()?;
    NodeCache::default().run(graph, node, &operands, &Alone { graph, resources: RefCell::default() })
}

/// The runtime of a node that has no model around it.
struct Alone<'a> {
    graph: &'a Graph,
    resources: RefCell<Resources>,
}

impl Runtime for Alone<'_> {
    fn fixed(&self, id: TensorId, _keep: bool) -> Evaluated {
        Array::of_constant(self.graph.tensor(id))
    }

    fn call(&self, _subgraph: i64, _arguments: Vec<Array>) -> Evaluated<Vec<Array>> {
        Err(unsupported("other subgraph at hand"))
    }

    fn assign(&self, _id: TensorId, _value: Array) {}

    fn resources(&self) -> &RefCell<Resources> {
        &self.resources
    }

    fn is_strict(&self) -> bool {
        true
    }
}
