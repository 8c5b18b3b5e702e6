//! What a kernel sees: one node's operands, and the shape and type of the output that it is to compute.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Array, EvalError, Outcome, require};
use crate::graph::{Graph, Node, Tensor, TensorId};
use crate::infer::SingleNode;
use crate::schema::DType;
use crate::tensor::Affine;

pub struct Task<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
    pub arrays: &'a HashMap<TensorId, Array>,
    pub rule: &'a SingleNode,
    /// Which of the node's outputs it is.
    pub position: usize,
    pub dtype: DType,
    pub shape: Vec<i64>,
    /// Of the output's elements. No kernel runs for none.
    pub count: usize,
}

impl<'a> Task<'a> {
    fn id(&self, operand: usize) -> Outcome<TensorId> {
        self.node.input(operand).ok_or_else(|| EvalError::Invalid("an operand is missing".into()))
    }

    /// An operand's stored numbers.
    pub fn array(&self, operand: usize) -> Outcome<&'a Array> {
        Ok(&self.arrays[&self.id(operand)?])
    }

    pub fn tensor(&self, operand: usize) -> Outcome<&'a Tensor> {
        Ok(self.graph.tensor(self.id(operand)?))
    }

    pub fn output(&self) -> &'a Tensor {
        self.graph.tensor(self.node.outputs[self.position])
    }

    pub fn affine(&self, operand: usize) -> Outcome<Option<Affine>> {
        Affine::of(self.tensor(operand)?, &self.array(operand)?.shape)
    }

    pub fn output_affine(&self) -> Outcome<Option<Affine>> {
        Affine::of(self.output(), &self.shape)
    }

    /// An operand's values, dequantized.
    pub fn real(&self, operand: usize) -> Outcome<Cow<'a, [f64]>> {
        let stored = &self.array(operand)?.values;
        Ok(match self.affine(operand)? {
            Some(affine) => {
                stored.iter().enumerate().map(|(index, &value)| affine.real(index, value)).collect()
            }
            None => stored.into(),
        })
    }

    pub fn scalar(&self, operand: usize) -> Outcome<f64> {
        match self.real(operand)?[..] {
            [only] => Ok(only),
            _ => Err(EvalError::Invalid("an operand must hold one value".into())),
        }
    }

    /// The sizes of an operand that must have this rank, and some elements.
    pub fn sizes<const RANK: usize>(&self, operand: usize) -> Outcome<[usize; RANK]> {
        ranked(&self.array(operand)?.shape)
    }

    pub fn output_sizes<const RANK: usize>(&self) -> Outcome<[usize; RANK]> {
        ranked(&self.shape)
    }

    /// The axes of the first operand that another lists.
    pub fn axes(&self, operand: usize) -> Outcome<Vec<usize>> {
        let rank = self.array(0)?.shape.len() as f64;
        let from_start = |&axis: &f64| {
            require((-rank..rank).contains(&axis), "an axis does not exist")?;
            Ok(axis.rem_euclid(rank) as usize)
        };
        self.array(operand)?.values.iter().map(from_start).collect()
    }

    /// An operand's `values`, repeated to fill the output.
    pub fn spread<'v>(&self, operand: usize, values: Cow<'v, [f64]>) -> Outcome<Cow<'v, [f64]>> {
        if values.len() == self.count {
            return Ok(values);
        }
        Ok(broadcast_indices(&self.array(operand)?.shape, &self.shape)?
            .into_iter()
            .map(|at| values[at])
            .collect())
    }

    /// The output of a layer before any product is added: its bias, if it has one, along the last axis.
    /// An integer bias counts in units of the input's scale times the filter's, whatever its own says.
    pub fn biased(&self, [input, filter, bias]: [usize; 3]) -> Outcome {
        if self.node.input(bias).is_none() {
            return Ok(vec![0.0; self.count]);
        }
        let mut values = self.array(bias)?.values.clone();
        require(self.shape.last() == Some(&(values.len() as i64)), "the bias does not fit the channels")?;
        if let Some((input, filter)) = self.affine(input)?.zip(self.affine(filter)?) {
            for (channel, value) in values.iter_mut().enumerate() {
                *value *= input.channel_scale(0) * filter.channel_scale(channel);
            }
        }
        Ok(values.repeat(self.count / values.len()))
    }
}

fn ranked<const RANK: usize>(shape: &[i64]) -> Outcome<[usize; RANK]> {
    require(shape.len() == RANK && !shape.contains(&0), "an operand is empty, or has the wrong rank")?;
    Ok(std::array::from_fn(|axis| shape[axis] as usize))
}

/// For each element of the shape `large`, the element of `small` that broadcasting puts there.
pub fn broadcast_indices(small: &[i64], large: &[i64]) -> Outcome<Vec<usize>> {
    require(small.len() <= large.len(), "the operands do not broadcast")?;
    let padded = std::iter::repeat_n(&1, large.len() - small.len()).chain(small);
    let mut indices = vec![0];
    for (&own, &size) in padded.zip(large) {
        require(own == 1 || own == size, "the operands do not broadcast")?;
        let (own, size) = (own as usize, size as usize);
        indices = indices.iter().flat_map(|outer| (0..size).map(move |at| outer * own + at % own)).collect();
    }
    Ok(indices)
}
