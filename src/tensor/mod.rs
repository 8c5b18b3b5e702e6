//! The values of tensors: element types, quantization and sparse storage. It knows no operator.

mod array;
mod quantization;
pub mod sparse;

pub use array::{Array, INEXACT_INTEGER, element_count};
pub use quantization::Affine;

/// Why there is no result, as a clause that names no tensor.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EvalError {
    /// The runtime may well have one.
    #[error("{0}")]
    Unsupported(String),
    /// The runtime refuses these operands, or leaves the result undefined.
    #[error("{0}")]
    Invalid(String),
}

pub type Outcome<T = Vec<f64>> = Result<T, EvalError>;

pub fn lacks(what: impl std::fmt::Display) -> EvalError {
    EvalError::Unsupported(format!("the evaluator has no {what}"))
}

pub fn require(holds: bool, otherwise: &str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(EvalError::Invalid(otherwise.into())) }
}
