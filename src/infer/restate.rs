//! Writing what was inferred into what a file stores.

use super::{Basis, Dim, Fact, Facts};
use crate::graph::{Tensor, TensorId};

impl Facts {
    /// A tensor with its shape at the given input sizes. `None` if none are given, or inference gives no shape.
    pub fn resized(&self, subgraph: usize, id: TensorId, stored: &Tensor) -> Option<Tensor> {
        let fact = &self.of(subgraph)[id.index()];
        let is_given = self.assumptions.input_shapes.contains_key(&(subgraph, id));
        let follows = self.assumptions.is_resized() && matches!(fact.basis, Basis::Rule | Basis::Passed);
        (fact.shape.is_some() && (is_given || follows))
            .then(|| Tensor { dtype: stored.dtype, ..fact.restate_exactly(stored) })
    }
}

impl Fact {
    /// `tensor` with this type and shape. A dynamic dimension stores its size at the inputs' placeholders,
    /// but at least 1, as converters write it.
    pub fn restate(&self, tensor: &Tensor) -> Tensor {
        self.restate_from(1, tensor)
    }

    /// Like `restate`, and a dynamic size of 0 is stored as 0. A runtime allocates an input as it is stored.
    pub fn restate_exactly(&self, tensor: &Tensor) -> Tensor {
        self.restate_from(0, tensor)
    }

    fn restate_from(&self, least: i32, tensor: &Tensor) -> Tensor {
        let dims = self.shape.as_deref().unwrap_or_default();
        let fixed = |dim: &Dim| dim.as_int().and_then(|size| i32::try_from(size).ok());
        let placeholder = |dim: &Dim| {
            fixed(&dim.evaluate(&|symbol| symbol.placeholder())?.into()).filter(|&size| size >= least)
        };
        let is_dynamic = dims.iter().any(|dim| fixed(dim).is_none());
        Tensor {
            dtype: self.dtype,
            shape: dims.iter().map(|dim| fixed(dim).or_else(|| placeholder(dim)).unwrap_or(1)).collect(),
            shape_signature: dims.iter().filter(|_| is_dynamic).map(|dim| fixed(dim).unwrap_or(-1)).collect(),
            has_rank: self.shape.is_some(),
            ..tensor.clone()
        }
    }
}
