//! Between arrays and other forms of their elements: a constant's data, and plain numbers.

use std::borrow::Cow;
use std::rc::Rc;

use half::{bf16, f16};

use super::{Array, EvalError, Evaluated, Scalar, by_type, sparse, unsigned_shape, unsupported};
use crate::graph::{Coding, Encoding, Tensor, Unreadable};
use crate::schema::DType;

impl From<Unreadable> for EvalError {
    fn from(cause: Unreadable) -> EvalError {
        match cause {
            Unreadable::NoData | Unreadable::Size { .. } => EvalError::Invalid(format!("a constant {cause}")),
            _ => EvalError::Unsupported(format!("a constant {cause}")),
        }
    }
}

impl Array {
    /// A constant's value. A sparse one is expanded.
    pub fn of_constant(tensor: &Tensor) -> Evaluated {
        let shape = unsigned_shape(&tensor.shape)?;
        match (&tensor.encoding, tensor.dtype) {
            (Encoding::Sparse(layout), _) => return sparse::expand(tensor, &shape, layout),
            (Encoding::Dense, DType::String) => return strings_of(tensor, &shape),
            _ => {}
        }
        let data = tensor.dense_data()?;
        let mut array = Array::zeroed(tensor.dtype, &shape)?;
        match Coding::of(tensor.dtype).filter(|coding| coding.bits() < 8 || *coding == Coding::Bool) {
            Some(coding) => {
                let packed = tensor.bytes()?;
                for (index, byte) in (0..).zip(array.bytes_mut()) {
                    *byte = coding.integer(coding.code_at(&packed, index * coding.bits())) as u8;
                }
            }
            None => data.read_at(0, array.bytes_mut()).map_err(|error| Unreadable::Io(error.to_string()))?,
        }
        Ok(array)
    }

    /// The data of a constant with this value.
    pub fn to_bytes(&self) -> Vec<u8> {
        match (self.strings(), self.dtype().bits()) {
            (Some(strings), _) => Tensor::string_data(strings),
            (_, Some(bits @ ..8)) => {
                let mask = (1 << bits) - 1;
                let pack = |group: &[u8]| group.iter().rfold(0, |byte, value| byte << bits | value & mask);
                self.bytes().chunks(8 / bits as usize).map(pack).collect()
            }
            _ => self.bytes().to_vec(),
        }
    }

    /// Stores numbers without quantizing them. Floats round to the nearest. Integers round towards zero, and saturate.
    pub fn from_numbers(dtype: DType, shape: &[usize], numbers: impl IntoIterator<Item = f64>) -> Evaluated {
        Array::from_dyn_numbers(dtype, shape, &mut numbers.into_iter())
    }

    fn from_dyn_numbers(dtype: DType, shape: &[usize], numbers: &mut dyn Iterator<Item = f64>) -> Evaluated {
        let range = dtype.integer_range().filter(|_| dtype.width().is_none());
        let numbers = numbers.map(|number| match range {
            Some((least, greatest)) => number.clamp(least as f64, greatest as f64),
            None if dtype == DType::Bool => (number != 0.0).into(),
            None => number,
        });
        by_type!(dtype, T in [f32, i32, i8, u8, i16, i64, f16, bf16, f64, u16, u32, u64] => {
            Array::new(dtype, shape, numbers.map(T::from_f64).collect())
        })
    }

    /// Stores the low bits of each integer. A BOOL is whether it is not 0.
    pub fn from_integers(dtype: DType, shape: &[usize], integers: Vec<i64>) -> Evaluated {
        if dtype == DType::Bool {
            return Array::new(dtype, shape, integers.iter().map(|&x| u8::from(x != 0)).collect());
        }
        let unused = 64 - dtype.bits().unwrap_or(64).min(64);
        by_type!(dtype, T in [i32, i8, i16, i64] => {
            Array::new(dtype, shape, integers.iter().map(|&x| (x << unused >> unused) as T).collect())
        })
        .or_else(|_| by_type!(dtype, T in [u8, u16, u32, u64] => {
            Array::new(dtype, shape, integers.iter().map(|&x| ((x as u64) << unused >> unused) as T).collect())
        }))
    }

    /// Reads the bytes of a UINT8 array as INT8, since old converters stored signed weights so. Any other stays.
    pub fn into_signed(self) -> Evaluated {
        match self.dtype() {
            DType::U8 => {
                Array::new(DType::I8, self.shape(), bytemuck::cast_slice::<_, i8>(self.bytes()).to_vec())
            }
            _ => Ok(self),
        }
    }

    /// The stored numbers, not dequantized. They are exact, but for integers beyond 2^53.
    pub fn numbers(&self) -> Evaluated<Vec<f64>> {
        if let Some(coding @ (Coding::E4m3 | Coding::E5m2)) = Coding::of(self.dtype()) {
            return Ok(self.bytes().iter().map(|&code| coding.number(code.into())).collect());
        }
        by_type!(self.dtype(), T in [f32, i32, i8, u8, i16, i64, f16, bf16, f64, u16, u32, u64] => {
            Ok(self.values::<T>()?.iter().map(|&value| Scalar::to_f64(value)).collect())
        })
    }

    /// The stored numbers as float32, not dequantized.
    pub fn floats(&self) -> Evaluated<Cow<'_, [f32]>> {
        match self.dtype() {
            DType::F32 | DType::Complex64 => self.values().map(Cow::Borrowed),
            DType::I8 | DType::U8 | DType::I4 => {
                let mut floats = vec![0.0; self.len()];
                fuselens_simd::bytes_to_floats(self.bytes(), self.dtype() != DType::U8, 0, &mut floats);
                Ok(floats.into())
            }
            dtype @ (DType::I16 | DType::F16) => by_type!(dtype, T in [i16, f16] => {
                Ok(self.values::<T>()?.iter().map(|&value| f32::from(value)).collect())
            }),
            _ => Ok(self.numbers()?.into_iter().map(|number| number as f32).collect()),
        }
    }

    /// The stored numbers of an integer or BOOL array. A UINT64 keeps its bits.
    pub fn integers(&self) -> Evaluated<Vec<i64>> {
        match self.dtype() {
            DType::I64 | DType::U64 => Ok(bytemuck::cast_slice(self.bytes()).to_vec()),
            dtype => by_type!(dtype, T in [i32, i8, u8, i16, u16, u32] => {
                Ok(self.values::<T>()?.iter().map(|&value| value.into()).collect())
            }),
        }
    }
}

/// The data holds the number of strings, the offset of each, the offset of their end, and then their bytes.
fn strings_of(tensor: &Tensor, shape: &[usize]) -> Evaluated {
    let count = shape.iter().product::<usize>();
    let data = tensor.data.as_ref().map(|data| data.read()).transpose();
    let data =
        data.map_err(|error| unsupported(format_args!("readable constant: {error}")))?.unwrap_or_default();
    let offset = |at: usize| data.as_chunks().0.get(at + 1).map(|&word| u32::from_le_bytes(word) as usize);
    let string = |at| data.get(offset(at)?..offset(at + 1)?).map(Rc::from);
    let strings = (0..count).map(string).collect::<Option<_>>();
    Array::of_strings(shape, strings.ok_or(Unreadable::Size { found: data.len() as u64 })?)
}
