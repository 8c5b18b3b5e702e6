//! Layers that are linear in their weights: where their operands are, and what makes one hybrid.

use super::{OpDef, definition_for};
use crate::graph::{Node, TensorId};
use crate::schema::DType;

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
