//! Layers that are linear in their weights: where their operands are, and what makes one hybrid.

use std::borrow::Cow;

use super::{KernelContext, OpDef, definition_for};
use crate::graph::{Node, TensorId};
use crate::schema::DType;
use crate::tensor::{Evaluated, ensure_valid};

/// The position of every layer's weights.
pub const WEIGHTS: usize = 1;

/// Given the weights' rank, their axis that runs along the output's channels. `None` if the rank is wrong.
type OutputAxis = fn(&Node, usize) -> Option<usize>;

#[derive(Clone, Copy)]
pub struct LayerOperands {
    pub input: usize,
    pub bias: Option<usize>,
    pub output_axis: OutputAxis,
}

impl OpDef {
    pub(super) const fn layer(self, input: usize, bias: Option<usize>, output_axis: OutputAxis) -> OpDef {
        OpDef { layer: Some(LayerOperands { input, bias, output_axis }), ..self }
    }

    pub fn bias_position(&self) -> Option<usize> {
        self.layer?.bias
    }
}

/// Whether a layer has a float input and integer weights. It then quantizes that input as it runs.
pub fn is_hybrid(node: &Node, dtype: impl Fn(TensorId) -> DType) -> bool {
    let input = definition_for(node.op).layer.map_or(0, |layer| layer.input);
    let operands = node.input(input).zip(node.input(WEIGHTS));
    operands.is_some_and(|(input, weights)| dtype(input).is_float() && !dtype(weights).is_float())
}

impl KernelContext<'_> {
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
    pub fn biased(&self, [input, filter, bias]: [usize; 3]) -> Evaluated {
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
