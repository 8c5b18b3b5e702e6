//! TEMPORARY: runs the kernels that still work on `f64`. It goes when the last of them does.
#![allow(dead_code)]

use std::borrow::Cow;
use std::collections::HashMap;

use half::{bf16, f16};

use super::{ActivationSupport, Kernel, KernelContext, WEIGHTS, definition_for, is_hybrid};
use crate::graph::{Graph, Node, Tensor, TensorId};
use crate::schema::DType;
use crate::tensor::{Affine, Array, EvalError, Evaluated, ensure_valid, unsupported};

pub type OldValues = Evaluated<Vec<f64>>;
pub const INEXACT_INTEGER: f64 = (1u64 << 53) as f64;

pub struct OldArray {
    pub dtype: DType,
    pub shape: Vec<i64>,
    pub values: Vec<f64>,
}

impl OldArray {
    /// Floats round to the nearest that the type holds, and integers towards zero.
    pub fn rounded(dtype: DType, shape: Vec<i64>, mut values: Vec<f64>) -> Evaluated<OldArray> {
        let round: fn(f64) -> f64 = match dtype {
            DType::F64 => |value| value,
            DType::F32 => |value| f64::from(value as f32),
            DType::F16 => |value| f16::from_f32(value as f32).to_f64(),
            DType::Bf16 => |value| bf16::from_f32(value as f32).to_f64(),
            DType::Bool => |value| f64::from(value != 0.0),
            // An integer has no negative zero.
            _ if dtype.is_integer() => |value| value.trunc() + 0.0,
            _ => return Err(unsupported(dtype)),
        };
        values.iter_mut().for_each(|value| *value = round(*value));
        if let Some((least, greatest)) = dtype.integer_range() {
            if !values.iter().all(|value| (least as f64..=greatest as f64).contains(value)) {
                return Err(EvalError::Invalid(format!("a result does not fit {dtype}")));
            } else if values.iter().any(|value| value.abs() >= INEXACT_INTEGER) {
                return Err(unsupported("integers beyond 2^53"));
            }
        }
        Ok(OldArray { dtype, shape, values })
    }
}

pub fn run(kernel: Kernel, new: &KernelContext) -> Evaluated<Vec<Array>> {
    let (graph, node) = (new.graph, new.node);
    let signed = |shape: &[usize]| Vec::from_iter(shape.iter().map(|&size| size as i64));
    let mut arrays = HashMap::new();
    for (at, id) in node.inputs.iter().enumerate() {
        if let Some(id) = id {
            let array = new.array(at)?;
            arrays.insert(*id, OldArray::rounded(array.dtype(), signed(array.shape()), array.numbers()?)?);
        }
    }
    let arrays = &arrays;
    let output = |position| {
        let (dtype, shape) = (new.output_dtype(position)?, new.output_shape(position)?);
        let count = shape.iter().product();
        let ctx = OldContext { graph, node, arrays, position, dtype, shape: signed(shape), count };
        let values = if count == 0 { Vec::new() } else { compute(kernel, &ctx)? };
        let clamps = definition_for(node.op).activation.applies_clamps() && dtype == DType::F32;
        let values = OldArray::rounded(dtype, Vec::new(), values)?.values.into_iter();
        Array::from_numbers(
            dtype,
            shape,
            values.map(|x| if clamps { x.clamp(f32::MIN.into(), f32::MAX.into()) } else { x }),
        )
    };
    (0..node.outputs.len()).map(output).collect()
}

/// Runs the kernel, applies the fused activation, and quantizes the result as the output is.
fn compute(kernel: Kernel, ctx: &OldContext) -> OldValues {
    let (low, high) = activation_bounds(ctx.node)?;
    let mut values = match kernel {
        Kernel::Real(run) | Kernel::Stored(run) => run(ctx),
        _ => unreachable!(),
    }?;
    let Some((affine, (least, greatest))) = ctx.output_affine()?.zip(ctx.dtype.integer_range()) else {
        // An activation must not hide that an integer overflowed.
        let mut values = OldArray::rounded(ctx.dtype, Vec::new(), values)?.values;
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

/// One node's operands, and the shape and type of the output that the kernel is to compute.
pub struct OldContext<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
    pub arrays: &'a HashMap<TensorId, OldArray>,
    /// Which of the node's outputs is being computed.
    pub position: usize,
    pub dtype: DType,
    pub shape: Vec<i64>,
    /// The number of the output's elements. Kernels never run for an empty output.
    pub count: usize,
}

impl<'a> OldContext<'a> {
    fn id(&self, operand: usize) -> Evaluated<TensorId> {
        self.node.input(operand).ok_or_else(|| EvalError::Invalid("an operand is missing".into()))
    }

    /// An operand's stored numbers.
    pub fn array(&self, operand: usize) -> Evaluated<&'a OldArray> {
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
    pub fn map(&self, function: impl Fn(f64) -> f64) -> OldValues {
        Ok(self.real(0)?.iter().map(|&x| function(x)).collect())
    }

    /// Applies `function` to the real values of the first two operands, broadcast together.
    pub fn map_pairs(&self, function: impl Fn(f64, f64) -> f64) -> OldValues {
        let (a, b) = (self.broadcast(0, self.real(0)?)?, self.broadcast(1, self.real(1)?)?);
        Ok(a.iter().zip(b.iter()).map(|(&a, &b)| function(a, b)).collect())
    }

    /// Lets `change` rewrite the first operand's real values, one row along the last axis at a time.
    pub fn map_rows(&self, change: impl Fn(&mut [f64])) -> OldValues {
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

pub fn unchanged(ctx: &OldContext) -> OldValues {
    Ok(ctx.array(0)?.values.clone())
}

impl OldContext<'_> {
    /// The input as a layer sees it. A hybrid layer picks a scale for each `run` values: a row, or an image.
    pub fn layer_input<'v>(
        &self,
        mut input: Cow<'v, [f64]>,
        run: usize,
        is_asymmetric: bool,
    ) -> Evaluated<Cow<'v, [f64]>> {
        if !self.tensor(WEIGHTS)?.is_quantized() || !is_hybrid(self.node, |id| self.arrays[&id].dtype) {
            return Ok(input);
        }
        for values in input.to_mut().chunks_mut(run.max(1)) {
            let (low, high) = values.iter().fold((0f64, 0f64), |(low, high), &x| (low.min(x), high.max(x)));
            let step = if is_asymmetric { (high - low) / 255.0 } else { high.max(-low) / 127.0 };
            if step > 0.0 {
                values.iter_mut().for_each(|value| *value = (*value / step).round() * step);
            }
        }
        Ok(input)
    }

    /// The output of a layer before any product is added: its bias, if it has one, along the last axis.
    /// An integer bias counts in units of the input's scale times the filter's, whatever its own says.
    pub fn biased(&self, [input, filter, bias]: [usize; 3]) -> OldValues {
        if self.node.input(bias).is_none() {
            return Ok(vec![0.0; self.count]);
        }
        let mut values = self.array(bias)?.values.clone();
        ensure_valid(
            self.shape.last() == Some(&(values.len() as i64)),
            "the bias does not fit the channels",
        )?;
        if let Some((input, filter)) = self.affine(input)?.zip(self.affine(filter)?) {
            for (channel, value) in values.iter_mut().enumerate() {
                *value *= input.channel_scale(0) * filter.channel_scale(channel);
            }
        }
        Ok(values.repeat(self.count / values.len()))
    }
}

/// For each element of the shape `large`, the element of `small` that broadcasting puts there.
pub fn broadcast_indices(small: &[i64], large: &[i64]) -> Evaluated<Vec<usize>> {
    ensure_valid(small.len() <= large.len(), "the operands do not broadcast")?;
    let padded = std::iter::repeat_n(&1, large.len() - small.len()).chain(small);
    let mut indices = vec![0];
    for (&own, &size) in padded.zip(large) {
        ensure_valid(own == 1 || own == size, "the operands do not broadcast")?;
        let (own, size) = (own as usize, size as usize);
        indices = indices.iter().flat_map(|outer| (0..size).map(move |at| outer * own + at % own)).collect();
    }
    Ok(indices)
}
