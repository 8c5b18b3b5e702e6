//! Kernels, which compute operators' results, and the context that they get. They favour clarity over speed.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::graph::{Graph, Node, Tensor, TensorId};
use crate::infer::{Pick, SingleNode};
use crate::schema::DType;
use crate::tensor::{
    Affine, Array, EvalError, Evaluated, INEXACT_INTEGER, broadcast_indices, ensure_valid, unsupported,
};

/// All but `Stored` work on dequantized ("real") values, and the result is quantized for the output.
#[derive(Clone, Copy)]
pub enum Kernel {
    /// A function of each element.
    Unary(fn(f64) -> f64),
    /// A function of each pair of elements, after broadcasting.
    Binary(fn(f64, f64) -> f64),
    Real(fn(&KernelContext) -> Evaluated),
    /// The kernel works on the stored numbers, whatever the scales say.
    Stored(fn(&KernelContext) -> Evaluated),
}

impl Kernel {
    pub fn run(self, ctx: &KernelContext) -> Evaluated {
        match self {
            Kernel::Unary(function) => ctx.map(function),
            Kernel::Binary(function) => ctx.map_pairs(function),
            Kernel::Real(run) | Kernel::Stored(run) => run(ctx),
        }
    }
}

/// One node's operands, and the shape and type of the output that the kernel is to compute.
pub struct KernelContext<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
    pub arrays: &'a HashMap<TensorId, Array>,
    pub inference: &'a SingleNode,
    /// Which of the node's outputs is being computed.
    pub position: usize,
    pub dtype: DType,
    pub shape: Vec<i64>,
    /// The number of the output's elements. Kernels never run for an empty output.
    pub count: usize,
}

impl<'a> KernelContext<'a> {
    fn id(&self, operand: usize) -> Evaluated<TensorId> {
        self.node.input(operand).ok_or_else(|| EvalError::Invalid("an operand is missing".into()))
    }

    /// An operand's stored numbers.
    pub fn array(&self, operand: usize) -> Evaluated<&'a Array> {
        Ok(&self.arrays[&self.id(operand)?])
    }

    pub fn tensor(&self, operand: usize) -> Evaluated<&'a Tensor> {
        Ok(self.graph.tensor(self.id(operand)?))
    }

    pub fn output(&self) -> &'a Tensor {
        self.graph.tensor(self.node.outputs[self.position])
    }

    pub fn affine(&self, operand: usize) -> Evaluated<Option<Affine>> {
        Affine::of(self.tensor(operand)?, &self.array(operand)?.shape)
    }

    pub fn output_affine(&self) -> Evaluated<Option<Affine>> {
        Affine::of(self.output(), &self.shape)
    }

    /// An operand's values, dequantized.
    pub fn real(&self, operand: usize) -> Evaluated<Cow<'a, [f64]>> {
        let stored = &self.array(operand)?.values;
        Ok(match self.affine(operand)? {
            Some(affine) => {
                stored.iter().enumerate().map(|(index, &value)| affine.real(index, value)).collect()
            }
            None => stored.into(),
        })
    }

    /// Applies `function` to each real value of the first operand.
    pub fn map(&self, function: impl Fn(f64) -> f64) -> Evaluated {
        Ok(self.real(0)?.iter().map(|&x| function(x)).collect())
    }

    /// Applies `function` to the real values of the first two operands, broadcast together.
    pub fn map_pairs(&self, function: impl Fn(f64, f64) -> f64) -> Evaluated {
        let (a, b) = (self.broadcast(0, self.real(0)?)?, self.broadcast(1, self.real(1)?)?);
        Ok(a.iter().zip(b.iter()).map(|(&a, &b)| function(a, b)).collect())
    }

    /// Lets `change` rewrite the first operand's real values, one row along the last axis at a time.
    pub fn map_rows(&self, change: impl Fn(&mut [f64])) -> Evaluated {
        let mut values = self.real(0)?.into_owned();
        values.chunks_exact_mut(self.row_length()).for_each(change);
        Ok(values)
    }

    pub fn row_length(&self) -> usize {
        self.shape.last().map_or(1, |&size| size as usize)
    }

    /// Refuses to add up integers if a partial sum could pass 2^53, where an `f64` would round it.
    pub fn ensure_exact_sums(&self) -> Evaluated<()> {
        let terms = self.node.reads().map(|id| &self.arrays[&id]).filter(|array| array.dtype == DType::I64);
        let bound: f64 = terms.flat_map(|array| &array.values).map(|value| value.abs()).sum();
        if bound < INEXACT_INTEGER { Ok(()) } else { Err(unsupported("integers beyond 2^53")) }
    }

    pub fn scalar(&self, operand: usize) -> Evaluated<f64> {
        match self.real(operand)?[..] {
            [only] => Ok(only),
            _ => Err(EvalError::Invalid("an operand must hold one value".into())),
        }
    }

    /// The sizes of an operand that must have this rank, and some elements.
    pub fn sizes<const RANK: usize>(&self, operand: usize) -> Evaluated<[usize; RANK]> {
        ranked(&self.array(operand)?.shape)
    }

    pub fn output_sizes<const RANK: usize>(&self) -> Evaluated<[usize; RANK]> {
        ranked(&self.shape)
    }

    /// The axes of the first operand that `operand` lists.
    pub fn axes(&self, operand: usize) -> Evaluated<Vec<usize>> {
        let rank = self.array(0)?.shape.len() as f64;
        let from_start = |&axis: &f64| {
            ensure_valid((-rank..rank).contains(&axis), "an axis does not exist")?;
            Ok(axis.rem_euclid(rank) as usize)
        };
        self.array(operand)?.values.iter().map(from_start).collect()
    }

    /// An operand's stored numbers, repeated to fill the output.
    pub fn broadcast_stored(&self, operand: usize) -> Evaluated<Cow<'a, [f64]>> {
        self.broadcast(operand, self.array(operand)?.values[..].into())
    }

    /// An operand's `values`, repeated to fill the output.
    fn broadcast<'v>(&self, operand: usize, values: Cow<'v, [f64]>) -> Evaluated<Cow<'v, [f64]>> {
        if values.len() == self.count {
            return Ok(values);
        }
        Ok(broadcast_indices(&self.array(operand)?.shape, &self.shape)?
            .into_iter()
            .map(|at| values[at])
            .collect())
    }
}

fn ranked<const RANK: usize>(shape: &[i64]) -> Evaluated<[usize; RANK]> {
    ensure_valid(shape.len() == RANK && !shape.contains(&0), "an operand is empty, or has the wrong rank")?;
    Ok(std::array::from_fn(|axis| shape[axis] as usize))
}

pub fn unchanged(ctx: &KernelContext) -> Evaluated {
    Ok(ctx.array(0)?.values.clone())
}

pub fn out_of_range() -> EvalError {
    EvalError::Invalid("an index is out of range".into())
}

/// The kernel of any operator whose definition says where each element comes from.
pub(super) fn copy_picks(ctx: &KernelContext) -> Evaluated {
    let affine = ctx.output_affine()?;
    let sources: Vec<_> = (0..ctx.node.inputs.len()).map(|operand| ctx.array(operand).ok()).collect();
    let element = |(at, pick)| match pick {
        Pick::Zero => Some(affine.as_ref().map_or(0.0, |affine| affine.stored(at, 0.0))),
        Pick::From { operand, index } => (*sources.get(operand)?)?.values.get(index).copied(),
    };
    let picks = ctx.inference.picks(ctx.position, &ctx.shape).ok_or_else(out_of_range)?;
    picks.into_iter().enumerate().map(element).collect::<Option<_>>().ok_or_else(out_of_range)
}
