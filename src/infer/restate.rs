//! Writing what was inferred into what a file stores.

use super::{Dim, Fact};
use crate::graph::Tensor;

impl Fact {
    /// `tensor` with this type and shape. A dynamic dimension stores its size at the inputs' placeholders.
    pub fn restate(&self, tensor: &Tensor) -> Tensor {
        let dims = self.shape.as_deref().unwrap_or_default();
        let fixed = |dim: &Dim| dim.as_int().and_then(|size| i32::try_from(size).ok());
        let placeholder =
            |dim: &Dim| fixed(&dim.evaluate(&|symbol| symbol.placeholder())?.into()).filter(|&size| size > 0);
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
