//! The values of tensors: element types, quantization and sparse storage. It knows no operator.

mod array;
mod dot;
mod quantization;
pub mod sparse;

pub use array::{
    Array, INEXACT_INTEGER, broadcast_floats, broadcast_indices, element_count, transposed_bytes,
};
pub use dot::dot;
pub use quantization::{Affine, Grid};

/// Why evaluation gives no result, as a clause that names no tensor.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EvalError {
    /// Fuselens cannot compute this, though the runtime may.
    #[error("{0}")]
    Unsupported(String),
    /// The runtime refuses these operands, or leaves the result undefined.
    #[error("{0}")]
    Invalid(String),
}

/// By default, the elements of one output in row-major order.
pub type Evaluated<T = Vec<f64>> = Result<T, EvalError>;

pub fn unsupported(what: impl std::fmt::Display) -> EvalError {
    EvalError::Unsupported(format!("the evaluator has no {what}"))
}

pub fn ensure_valid(holds: bool, otherwise: &str) -> Evaluated<()> {
    if holds { Ok(()) } else { Err(EvalError::Invalid(otherwise.into())) }
}
