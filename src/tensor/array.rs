//! A tensor's value, and how each type holds a number.

use half::{bf16, f16};
use ndarray::ArrayViewD;

use super::{EvalError, Evaluated, ensure_valid, sparse, unsupported};
use crate::graph::{Encoding, Tensor, Unreadable};
use crate::schema::DType;

/// Keeps an array within what a browser can spare.
const MAX_ELEMENTS: i64 = 1 << 25;
/// From here on, an `f64` cannot tell neighbouring integers apart.
pub const INEXACT_INTEGER: f64 = (1u64 << 53) as f64;

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub dtype: DType,
    pub shape: Vec<i64>,
    /// The stored numbers, in row-major order: not dequantized, and 0 or 1 for a bool.
    pub values: Vec<f64>,
}

/// The limit also holds for the other axes of an empty shape, so that no product of sizes overflows.
pub fn element_count(shape: &[i64]) -> Evaluated<usize> {
    ensure_valid(shape.iter().all(|&size| size >= 0), "a size is negative")?;
    match shape.iter().fold(1i64, |count, &size| count.saturating_mul(size.max(1))) {
        ..=MAX_ELEMENTS => Ok(shape.iter().product::<i64>() as usize),
        _ => Err(unsupported(format_args!("room for more than {MAX_ELEMENTS} elements"))),
    }
}

impl Array {
    /// A constant's value. A sparse one is expanded.
    pub fn of_constant(tensor: &Tensor) -> Evaluated<Array> {
        let shape: Vec<_> = tensor.shape.iter().map(|&size| i64::from(size)).collect();
        element_count(&shape)?;
        let values = match &tensor.encoding {
            Encoding::Sparse(layout) => sparse::expand(tensor, &shape, layout)?,
            _ => stored_numbers(tensor)?,
        };
        Array::rounded(tensor.dtype, shape, values)
    }

    /// Floats round to the nearest that the type holds, and integers towards zero.
    pub fn rounded(dtype: DType, shape: Vec<i64>, mut values: Vec<f64>) -> Evaluated<Array> {
        let round: fn(f64) -> f64 = match dtype {
            DType::F64 => |value| value,
            DType::F32 => |value| f64::from(value as f32),
            DType::F16 => |value| f16::from_f32(value as f32).to_f64(),
            DType::Bf16 => |value| bf16::from_f32(value as f32).to_f64(),
            DType::Bool => |value| f64::from(value != 0.0),
            // An integer has no negative zero.
            _ if dtype.is_integer() => |value| value.trunc() + 0.0,
            _ => return Err(unsupported(dtype)),
        };
        values.iter_mut().for_each(|value| *value = round(*value));
        if let Some((least, greatest)) = dtype.integer_range() {
            if !values.iter().all(|value| (least as f64..=greatest as f64).contains(value)) {
                return Err(EvalError::Invalid(format!("a result does not fit {dtype}")));
            } else if values.iter().any(|value| value.abs() >= INEXACT_INTEGER) {
                return Err(unsupported("integers beyond 2^53"));
            }
        }
        Ok(Array { dtype, shape, values })
    }

    /// The data of a constant with this value.
    pub fn to_bytes(&self) -> Vec<u8> {
        let values = self.values.iter();
        match (self.dtype, self.dtype.width()) {
            (DType::F64, _) => values.flat_map(|value| value.to_le_bytes()).collect(),
            (DType::F32, _) => values.flat_map(|&value| (value as f32).to_le_bytes()).collect(),
            (DType::F16, _) => values.flat_map(|&value| f16::from_f64(value).to_le_bytes()).collect(),
            (DType::Bf16, _) => values.flat_map(|&value| bf16::from_f64(value).to_le_bytes()).collect(),
            (_, Some(width)) => {
                values.flat_map(|&value| (value as i64).to_le_bytes().into_iter().take(width)).collect()
            }
            (_, None) => {
                let pack =
                    |pair: &[f64]| pair.iter().rfold(0, |byte, &value| byte << 4 | (value as i8 as u8 & 15));
                self.values.chunks(2).map(pack).collect()
            }
        }
    }
}

pub(super) fn stored_numbers(tensor: &Tensor) -> Evaluated {
    let numbers = match tensor.dtype {
        DType::F64 => {
            tensor.bytes().map(|bytes| bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
        }
        dtype if dtype.is_float() => {
            tensor.floats().map(|floats| floats.into_iter().map(f64::from).collect())
        }
        _ => tensor.ints().map(|ints| ints.into_iter().map(|value| value as f64).collect()),
    };
    numbers.map_err(|cause| match cause {
        Unreadable::NoData | Unreadable::Size { .. } => EvalError::Invalid(format!("a constant {cause}")),
        _ => EvalError::Unsupported(format!("a constant {cause}")),
    })
}

/// For each element of the shape `large`, the element of `small` that broadcasting puts there.
pub fn broadcast_indices(small: &[i64], large: &[i64]) -> Evaluated<Vec<usize>> {
    ensure_valid(small.len() <= large.len(), "the operands do not broadcast")?;
    let padded = std::iter::repeat_n(&1, large.len() - small.len()).chain(small);
    let mut indices = vec![0];
    for (&own, &size) in padded.zip(large) {
        ensure_valid(own == 1 || own == size, "the operands do not broadcast")?;
        let (own, size) = (own as usize, size as usize);
        indices = indices.iter().flat_map(|outer| (0..size).map(move |at| outer * own + at % own)).collect();
    }
    Ok(indices)
}

/// The floats of shape `small`, repeated to fill the shape `large`. `None` if they do not broadcast.
pub fn broadcast_floats(values: &[f32], small: &[i32], large: &[i32]) -> Option<Vec<f32>> {
    let [small, large] = [small, large].map(|shape| Vec::from_iter(shape.iter().map(|&size| size as usize)));
    Some(ArrayViewD::from_shape(small, values).ok()?.broadcast(large)?.iter().copied().collect())
}

/// The data of a tensor whose elements are `width` bytes each, with its axes in another order.
pub fn transposed_bytes(bytes: &[u8], width: usize, shape: &[i32], order: &[usize]) -> Option<Vec<u8>> {
    // The bytes of an element are one more axis, which stays last.
    let sizes: Vec<_> = shape.iter().map(|&size| size as usize).chain([width]).collect();
    let array = ArrayViewD::from_shape(sizes, bytes).ok()?;
    Some(array.permuted_axes([order, &[shape.len()]].concat()).iter().copied().collect())
}
