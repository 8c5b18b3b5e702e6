//! The kernels, by family, and what they share: fused activations and requantization.

mod convert;
mod convolution;
mod custom;
mod elementwise;
mod flex;
mod hybrid;
mod image;
mod matrix;
mod movement;
mod normalize;
mod reduce;
mod window;

pub use custom::synonym;

use super::{Array, EvalError, Outcome, Task, lacks};
use crate::graph::Node;
use crate::ops::{ActivationSupport, definition_for};
use crate::schema::Op;

#[derive(Clone, Copy)]
pub enum Kernel {
    /// It gives real numbers, which are then quantized as the output is.
    Real(fn(&Task) -> Outcome),
    /// It works on the stored numbers, whatever the scales say.
    Stored(fn(&Task) -> Outcome),
}

type Family = &'static [(Op, Kernel)];

const FAMILIES: &[Family] = &[
    convert::KERNELS,
    convolution::KERNELS,
    elementwise::KERNELS,
    image::KERNELS,
    matrix::KERNELS,
    movement::KERNELS,
    normalize::KERNELS,
    reduce::KERNELS,
];

pub fn find(node: &Node) -> Option<Kernel> {
    if node.op == Op::CUSTOM {
        return custom::find(&node.custom_code.to_str());
    }
    FAMILIES.iter().copied().flatten().find(|(op, _)| *op == node.op).map(|&(_, kernel)| kernel)
}

/// The output's stored numbers, before its type rounds them.
pub fn compute(task: &Task) -> Outcome {
    let (low, high) = activation_bounds(task.node)?;
    let kernel = find(task.node).unwrap_or(Kernel::Stored(movement::moved));
    let (Kernel::Real(run) | Kernel::Stored(run)) = kernel;
    let mut values = run(task)?;
    let Some((affine, (least, greatest))) = task.output_affine()?.zip(task.dtype.integer_range()) else {
        // An activation must not hide that an integer overflowed.
        let mut values = Array::rounded(task.dtype, Vec::new(), values)?.values;
        values.iter_mut().for_each(|value| *value = value.clamp(low, high));
        return Ok(values);
    };
    for (index, value) in values.iter_mut().enumerate() {
        let stored =
            if matches!(kernel, Kernel::Real(_)) { affine.stored(index, *value) } else { value.round() };
        let activated = stored.max(affine.stored(index, low)).min(affine.stored(index, high));
        *value = activated.clamp(least as f64, greatest as f64);
    }
    Ok(values)
}

fn activation_bounds(node: &Node) -> Outcome<(f64, f64)> {
    let activation = node.activation();
    match (definition_for(node.op).activation, activation.bounds()) {
        (ActivationSupport::Refuses, _) if !activation.is_none() => {
            Err(EvalError::Invalid(format!("{} refuses the activation {activation}", node.op)))
        }
        (_, Some((low, high))) => Ok((low.into(), high.into())),
        (ActivationSupport::Clamps, None) => Ok((f64::NEG_INFINITY, f64::INFINITY)),
        (_, None) => Err(lacks(format_args!("{} with the activation {activation}", node.op))),
    }
}
