//! Runs a graph with the kernels in `ops`, to fold constants and to check steps. Shapes come from inference.

#[cfg(test)]
pub mod tests;

use std::collections::HashMap;

use crate::graph::{Graph, Node, TensorId};
use crate::infer::{Basis, Dim, Element, Fact, SingleNode};
use crate::ops::{
    ActivationSupport, Kernel, KernelContext, definition, definition_for, inference_rule, synonym,
};
use crate::schema::DType;
use crate::tensor::{self, Array, EvalError, Evaluated, ensure_valid, unsupported};

/// Whether there is a kernel for the operator. It may still refuse some types or options.
pub fn supports(node: &Node) -> bool {
    definition(node).kernel.is_some() || synonym(node).is_some()
}

/// Runs every node in order. The result also holds the inputs, and the constants that are read or are outputs.
pub fn run(graph: &Graph, inputs: Vec<(TensorId, Array)>) -> Evaluated<HashMap<TensorId, Array>> {
    for (_, array) in &inputs {
        let is_whole = tensor::element_count(&array.shape)? == array.values.len();
        ensure_valid(is_whole, "an input's values do not fill its shape")?;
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
    let clamps = definition_for(node.op).activation.applies_clamps();
    let result = node.outputs.first().and_then(|id| arrays.get_mut(id));
    if let Some(array) = result.filter(|array| clamps && array.dtype == DType::F32) {
        array.values.iter_mut().for_each(|value| *value = value.clamp(f32::MIN.into(), f32::MAX.into()));
    }
}

/// Adds a node's outputs to `arrays`, which holds those of its operands that are not constants.
pub fn run_node(graph: &Graph, node: &Node, arrays: &mut HashMap<TensorId, Array>) -> Evaluated<()> {
    let synonym = synonym(node);
    let node = synonym.as_ref().unwrap_or(node);
    let kernel = definition(node).kernel.ok_or_else(|| unsupported(node.title()))?;
    node.reads().try_for_each(|id| load(graph, id, arrays))?;
    let inference = &SingleNode::new(graph, node, inference_rule, |id| fact_of(&arrays[&id]));
    let output = |(position, fact): (usize, Fact)| {
        if let Some(message) = fact.failure() {
            return Err(EvalError::Invalid(message.into()));
        }
        let shape = fact.sizes().filter(|_| fact.is_inferred());
        let shape = shape.ok_or_else(|| unsupported(format_args!("shape for this {}", node.title())))?;
        let (dtype, count) = (fact.dtype, tensor::element_count(&shape)?);
        let ctx = KernelContext { graph, node, arrays, inference, position, dtype, shape, count };
        let values = if count == 0 { Vec::new() } else { compute(kernel, &ctx)? };
        ensure_valid(values.len() == count, "the operands do not fit each other")?;
        Array::rounded(ctx.dtype, ctx.shape, values)
    };
    let outputs: Vec<_> =
        inference.outputs().into_iter().enumerate().map(output).collect::<Evaluated<_>>()?;
    arrays.extend(node.outputs.iter().copied().zip(outputs));
    Ok(())
}

fn load(graph: &Graph, id: TensorId, arrays: &mut HashMap<TensorId, Array>) -> Evaluated<()> {
    if let std::collections::hash_map::Entry::Vacant(slot) = arrays.entry(id) {
        if !graph.is_constant(id) {
            return Err(unsupported("value for a tensor that is neither given nor computed"));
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

/// Runs the kernel, applies the fused activation, and quantizes the result as the output is.
fn compute(kernel: Kernel, ctx: &KernelContext) -> Evaluated {
    let (low, high) = activation_bounds(ctx.node)?;
    let mut values = kernel.run(ctx)?;
    let Some((affine, (least, greatest))) = ctx.output_affine()?.zip(ctx.dtype.integer_range()) else {
        // An activation must not hide that an integer overflowed.
        let mut values = Array::rounded(ctx.dtype, Vec::new(), values)?.values;
        values.iter_mut().for_each(|value| *value = value.clamp(low, high));
        return Ok(values);
    };
    for (index, value) in values.iter_mut().enumerate() {
        let stored =
            if matches!(kernel, Kernel::Stored(_)) { value.round() } else { affine.stored(index, *value) };
        let activated = stored.max(affine.stored(index, low)).min(affine.stored(index, high));
        *value = activated.clamp(least as f64, greatest as f64);
    }
    Ok(values)
}

fn activation_bounds(node: &Node) -> Evaluated<(f64, f64)> {
    let activation = node.activation();
    match (definition_for(node.op).activation, activation.bounds()) {
        (ActivationSupport::Refuses, _) if !activation.is_none() => {
            Err(EvalError::Invalid(format!("{} refuses the activation {activation}", node.op)))
        }
        (_, Some((low, high))) => Ok((low.into(), high.into())),
        (ActivationSupport::Clamps, None) => Ok((f64::NEG_INFINITY, f64::INFINITY)),
        (_, None) => Err(unsupported(format_args!("{} with the activation {activation}", node.op))),
    }
}
