//! How a port's values travel as float32 or int32, without changing.

use crate::graph::Tensor;
use crate::schema::{DType, Op};
use crate::tensor::{Array, Evaluated};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Carrier {
    /// As the real values of a quantized tensor, which round back to the stored ones.
    Reals { scale: f32, zero: f64 },
    /// As the same numbers, in this type.
    Numbers(DType),
    /// As the bits of each element, in this many int32s.
    Words(usize),
}

impl Carrier {
    /// `fits_int32` says that the values are known to. The GPU takes a CAST of an int64, but not its bits.
    pub fn of(tensor: &Tensor, dtype: DType, fits_int32: bool) -> Option<Carrier> {
        use DType::*;
        if let Some((scale, zero)) = tensor.effective_quantization().and_then(|q| q.uniform()) {
            let zeros = match dtype {
                I8 | U8 => dtype.integer_range(),
                I16 => Some((0, 0)),
                _ => None,
            };
            if (1e-30..1e30).contains(&scale) && zeros.is_some_and(|(low, high)| (low..=high).contains(&zero))
            {
                return Some(Carrier::Reals { scale, zero: zero as f64 });
            }
        }
        Some(match dtype {
            F32 | F16 | Bf16 => Carrier::Numbers(F32),
            Bool | I8 | U8 | I16 | U16 | I32 => Carrier::Numbers(I32),
            I64 if fits_int32 => Carrier::Numbers(I32),
            U32 | I64 | U64 | F64 | Complex64 | Complex128 => Carrier::Words(dtype.width()? / 4),
            _ => return None,
        })
    }

    pub fn dtype(self) -> DType {
        match self {
            Carrier::Reals { .. } => DType::F32,
            Carrier::Numbers(dtype) => dtype,
            Carrier::Words(_) => DType::I32,
        }
    }

    /// The operators that convert an input and an output.
    pub fn operators(self) -> (Op, Op) {
        match self {
            Carrier::Reals { .. } => (Op::QUANTIZE, Op::DEQUANTIZE),
            Carrier::Numbers(_) => (Op::CAST, Op::CAST),
            Carrier::Words(_) => (Op::BITCAST, Op::BITCAST),
        }
    }

    /// The shape in which a tensor of that shape travels.
    pub fn shape(self, shape: &[usize]) -> Vec<usize> {
        match self {
            Carrier::Words(words @ 2..) => [shape, &[words]].concat(),
            _ => shape.to_vec(),
        }
    }

    pub fn pack(self, array: &Array) -> Evaluated {
        let shape = self.shape(array.shape());
        match self {
            Carrier::Reals { scale, zero } => {
                let reals = array.numbers()?.into_iter().map(|stored| (stored - zero) * f64::from(scale));
                Array::from_numbers(DType::F32, &shape, reals)
            }
            Carrier::Numbers(dtype) => Array::from_numbers(dtype, &shape, array.numbers()?),
            Carrier::Words(_) => from_bytes(DType::I32, &shape, array.bytes()),
        }
    }

    /// The array of this type and shape that travelled at the start of `bytes`.
    pub fn unpack(self, dtype: DType, shape: &[usize], bytes: &[u8]) -> Evaluated {
        let numbers = || from_bytes(self.dtype(), shape, bytes)?.numbers();
        match self {
            Carrier::Reals { scale, zero } => {
                let stored = numbers()?.into_iter().map(|real| (real / f64::from(scale)).round() + zero);
                Array::from_numbers(dtype, shape, stored)
            }
            Carrier::Numbers(_) => Array::from_numbers(dtype, shape, numbers()?),
            Carrier::Words(_) => from_bytes(dtype, shape, bytes),
        }
    }
}

fn from_bytes(dtype: DType, shape: &[usize], bytes: &[u8]) -> Evaluated {
    let mut array = Array::zeroed(dtype, shape)?;
    let own = array.bytes_mut();
    crate::tensor::ensure_valid(own.len() <= bytes.len(), "it is shorter than its shape")?;
    own.copy_from_slice(&bytes[..own.len()]);
    Ok(array)
}
