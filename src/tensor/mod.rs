//! The values of tensors: element types, quantization and sparse storage. It knows no operator.

mod array;
pub mod blockwise;
mod broadcast;
mod convert;
mod fingerprint;
pub mod fixed_fourier;
pub mod fixed_functions;
pub mod fixed_point;
pub mod float_functions;
pub mod fourier;
mod order;
pub mod philox;
pub mod product;
mod quantization;
pub mod reduction;
mod runs;
mod scalar;
pub mod sparse;
mod strided;
pub mod tables;

pub use array::{Array, element_count, unsigned_shape};
pub use broadcast::{BLOCK, in_blocks};
pub use fingerprint::fingerprint;
pub use fixed_point::Multiplier;
pub use quantization::{Affine, Grid};
pub use scalar::Scalar;
pub(crate) use scalar::by_type;
pub use strided::{Row, StridedView, broadcast_floats, transposed_bytes};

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

pub type Evaluated<T = Array> = Result<T, EvalError>;

pub fn unsupported(what: impl std::fmt::Display) -> EvalError {
    EvalError::Unsupported(format!("the interpreter has no {what}"))
}

pub fn misfit() -> EvalError {
    EvalError::Invalid("the operands do not fit each other".into())
}

pub fn out_of_range() -> EvalError {
    EvalError::Invalid("an index is out of range".into())
}

pub fn ensure_fit(fits: bool) -> Evaluated<()> {
    if fits { Ok(()) } else { Err(misfit()) }
}

pub fn ensure_valid(holds: bool, otherwise: &str) -> Evaluated<()> {
    if holds { Ok(()) } else { Err(EvalError::Invalid(otherwise.into())) }
}
