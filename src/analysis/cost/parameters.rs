//! Which stored tensors are weights and biases.

use super::{Cost, CostCounter};
use crate::graph::{Node, TensorId};
use crate::infer::Dim;
use crate::ops::{Category, definition_for};
use crate::schema::DType;

/// How many operators may stand between a weight and its user. It keeps a step's count local, and ends a cycle.
pub(super) const LONGEST_CARRY: usize = 16;

impl CostCounter<'_> {
    /// The stored weights that a node uses, each once.
    pub(super) fn weights(&self, node: &Node) -> Vec<TensorId> {
        let (costing, is_layer) = (self.costing(node), definition_for(node.op).category == Category::Layer);
        let mut weights = Vec::new();
        for operand in (0..node.inputs.len()).filter(|&operand| costing.takes_weights(operand)) {
            let source = node.input(operand).and_then(|id| self.source(id));
            weights.extend(source.filter(|&id| is_layer || !self.is_bookkeeping(id)));
        }
        if weights.len() > 1 {
            weights.sort();
            weights.dedup();
        }
        weights
    }

    /// The constant whose values a tensor holds, in whatever type or arrangement.
    pub(super) fn source(&self, mut id: TensorId) -> Option<TensorId> {
        for _ in 0..=LONGEST_CARRY {
            let Some(producer) = self.graph.producer(id) else {
                return self.graph.is_constant(id).then_some(id);
            };
            id = self.carried(self.graph.node(producer))?;
        }
        None
    }

    pub(super) fn carried(&self, node: &Node) -> Option<TensorId> {
        node.input(self.costing(node).forwarded?.into())
    }

    /// Outside a layer, a constant of these types is no weight: it holds shapes, axes, indices and masks.
    fn is_bookkeeping(&self, id: TensorId) -> bool {
        use DType::{Bool, I32, I64, String, U32, U64};
        let tensor = self.graph.tensor(id);
        matches!(tensor.dtype, I32 | I64 | U32 | U64 | Bool | String) && !tensor.is_quantized()
    }

    /// The cost of storing a constant.
    pub(super) fn stored(&self, id: TensorId) -> Cost {
        let tensor = self.graph.tensor(id);
        let dim = |count: Option<u64>| Dim::from(count.and_then(|count| count.try_into().ok()).map(Dim::Int));
        let bytes = tensor.data.as_ref().map(|data| data.len()).or_else(|| tensor.dense_size());
        Cost { parameters: dim(tensor.element_count()), parameter_bytes: dim(bytes), ..Cost::NOTHING }
    }
}
