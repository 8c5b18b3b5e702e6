//! A reference evaluator: what operators compute, written to be read rather than to be fast.
//!
//! Shapes, and everything that only moves data, come from the rules in `infer`. To add any other
//! operator, add its kernel to a family in `kernels/`.

mod kernels;
mod task;
#[cfg(test)]
pub mod tests;
mod work;

use std::collections::HashMap;

use task::Task;
pub use work::work;

use crate::graph::{Graph, Node, TensorId};
use crate::infer::{Basis, Dim, Element};
use crate::infer::{Fact, SingleNode};
use crate::ops::inference_rule;
use crate::ops::{ActivationSupport, definition_for};
use crate::schema::{DType, Op};
use crate::tensor::{self, Array, EvalError, Outcome, lacks, require};

/// Whether there is a kernel for the operator. It may still stop at some types or options.
pub fn supports(node: &Node) -> bool {
    definition_for(node.op).only_moves() || kernels::find(node).is_some() || kernels::synonym(node).is_some()
}

/// Runs every node in order. The result also holds the inputs, and the constants that are read or are outputs.
pub fn run(graph: &Graph, inputs: Vec<(TensorId, Array)>) -> Outcome<HashMap<TensorId, Array>> {
    for (_, array) in &inputs {
        let is_whole = tensor::element_count(&array.shape)? == array.values.len();
        require(is_whole, "an input's values do not fill its shape")?;
    }
    let mut arrays: HashMap<_, _> = inputs.into_iter().collect();
    for id in graph.order() {
        run_node(graph, graph.node(id), &mut arrays)?;
        saturate(graph.node(id), &mut arrays);
    }
    graph.outputs().iter().try_for_each(|&id| load(graph, id, &mut arrays))?;
    Ok(arrays)
}

/// LiteRT's kernels that take an activation clamp to the largest float even without one. Delegates do not, so
/// `run_node` leaves the infinity for constant folding to see.
fn saturate(node: &Node, arrays: &mut HashMap<TensorId, Array>) {
    let clamps = matches!(
        definition_for(node.op).activation,
        ActivationSupport::Clamps | ActivationSupport::ClampsOnly
    );
    let result = node.outputs.first().and_then(|id| arrays.get_mut(id));
    if let Some(array) = result.filter(|array| clamps && array.dtype == DType::F32) {
        array.values.iter_mut().for_each(|value| *value = value.clamp(f32::MIN.into(), f32::MAX.into()));
    }
}

/// Adds a node's outputs to `arrays`, which holds those of its operands that are not constants.
pub fn run_node(graph: &Graph, node: &Node, arrays: &mut HashMap<TensorId, Array>) -> Outcome<()> {
    if !supports(node) {
        return Err(lacks(node.title()));
    }
    let synonym = kernels::synonym(node);
    let node = synonym.as_ref().unwrap_or(node);
    node.reads().try_for_each(|id| load(graph, id, arrays))?;
    require_exact_sums(node, arrays)?;
    let rule = SingleNode::new(graph, node, inference_rule, |id| fact_of(&arrays[&id]));
    let compute = |(position, fact): (usize, Fact)| {
        if let Some(message) = fact.failure() {
            return Err(EvalError::Invalid(message.into()));
        }
        let shape = fact.sizes().filter(|_| fact.is_inferred());
        let shape = shape.ok_or_else(|| lacks(format_args!("shape for this {}", node.title())))?;
        let count = tensor::element_count(&shape)?;
        let task = Task { graph, node, arrays, rule: &rule, position, dtype: fact.dtype, shape, count };
        let values = if count == 0 { Vec::new() } else { kernels::compute(&task)? };
        require(values.len() == count, "the operands do not fit each other")?;
        Array::rounded(task.dtype, task.shape, values)
    };
    let outputs: Vec<_> = rule.outputs().into_iter().enumerate().map(compute).collect::<Outcome<_>>()?;
    arrays.extend(node.outputs.iter().copied().zip(outputs));
    Ok(())
}

/// A partial sum beyond 2^53 is rounded, even if the whole sum comes back below that.
fn require_exact_sums(node: &Node, arrays: &HashMap<TensorId, Array>) -> Outcome<()> {
    let sums = [Op::ADD_N, Op::SUM, Op::MEAN, Op::CUMSUM].contains(&node.op);
    let terms = node.reads().map(|id| &arrays[&id]).filter(|array| sums && array.dtype == DType::I64);
    let bound: f64 = terms.flat_map(|array| &array.values).map(|value| value.abs()).sum();
    if bound < tensor::INEXACT_INTEGER { Ok(()) } else { Err(lacks("integers beyond 2^53")) }
}

fn load(graph: &Graph, id: TensorId, arrays: &mut HashMap<TensorId, Array>) -> Outcome<()> {
    if let std::collections::hash_map::Entry::Vacant(slot) = arrays.entry(id) {
        if !graph.is_constant(id) {
            return Err(lacks("value for a tensor that is neither given nor computed"));
        }
        slot.insert(Array::of_constant(graph.tensor(id))?);
    }
    Ok(())
}

/// What inference is told of an array. It gets the values too, if they could be sizes, indices or the bounds of a RANGE.
fn fact_of(array: &Array) -> Fact {
    let elements = array.values.iter();
    let values = match (array.dtype, array.values.len()) {
        (DType::I16 | DType::I32 | DType::I64, ..=0x1_0000) => {
            Some(elements.map(|&value| Element::Int(Dim::Int(value as i64))).collect())
        }
        (DType::F32, 1) => Some(elements.map(|&value| Element::Float(value as f32)).collect()),
        _ => None,
    };
    let shape = array.shape.iter().copied().map(Dim::Int).collect();
    Fact { values, ..Fact::new(array.dtype, Some(shape), Basis::Passed) }
}
