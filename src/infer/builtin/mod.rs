//! The rules of TFLite's builtin operators, which Circle shares, by family. They follow LiteRT's kernels.

mod activation;
mod control;
mod convolution;
mod elementwise;
mod join;
mod matrix;
mod pool;
mod reduce;
mod reshape;
mod window;

use super::{Call, Inferred, Rule};
use crate::schema::DType;

pub const FAMILIES: &[&[Rule]] = &[
    activation::RULES,
    control::RULES,
    convolution::RULES,
    elementwise::RULES,
    join::RULES,
    matrix::RULES,
    pool::RULES,
    reduce::RULES,
    reshape::RULES,
];

/// The types in which most kernels accept sizes and indices.
const INDEX_TYPES: &[DType] = &[DType::I32, DType::I64];

pub const LIKE_INPUT: &str = "The shape of the input.";

pub fn like_input(call: &Call) -> Inferred {
    Ok(call.shape(0)?.to_vec())
}

/// The first operand's type, unless that is among `inputs` and the file asks for one of `outputs`.
fn requantized(call: &Call, inputs: &[DType], outputs: &[DType]) -> DType {
    let stored = call.stored_output(0).map_or(DType::F32, |output| output.dtype);
    let is_kept = |input: &DType| !(inputs.contains(input) && outputs.contains(&stored));
    call.dtype(0).ok().filter(is_kept).unwrap_or(stored)
}

/// Demands that the operands have one shape. One of known rank is enough to tell it.
fn common_shape(call: &Call, operands: std::ops::Range<usize>) -> Inferred {
    let mut common: Option<Vec<_>> = None;
    for operand in operands {
        common = match (common, super::if_known(call.shape(operand))?) {
            (Some(common), Some(dims)) => Some(call.equal_shapes(&common, dims, "the operands")?),
            (common, dims) => common.or(dims.map(<[_]>::to_vec)),
        };
    }
    common.ok_or(super::Halt::Unknown)
}
