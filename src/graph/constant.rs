//! Between a constant's bytes and its numbers.

use half::{bf16, f16};

use super::{Encoding, Tensor};
use crate::data::Data;
use crate::schema::DType;

/// Why a tensor's values cannot be had. Each completes "the tensor …".
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("holds no data")]
    NoData,
    #[error("is stored sparsely")]
    Sparse,
    #[error("is stored compressed")]
    Compressed,
    #[error("has its values in a side file that is missing or cannot be decoded")]
    External,
    #[error("has type {0}")]
    Type(DType),
    #[error("has {found} bytes of data, which does not fit its shape")]
    Size { found: u64 },
    #[error("cannot be read: {0}")]
    Io(String),
}

impl Tensor {
    pub fn constant(name: &str, dtype: DType, shape: &[i32], bytes: Vec<u8>) -> Tensor {
        let data = (!bytes.is_empty()).then(|| bytes.into());
        Tensor { shape: shape.to_vec(), has_rank: true, data, ..Tensor::new(name, dtype) }
    }

    pub fn from_f32(name: &str, shape: &[i32], values: &[f32]) -> Tensor {
        Tensor::constant(name, DType::F32, shape, bytemuck::cast_slice(values).to_vec())
    }

    /// `dtype` is an integer type of whole bytes, or BOOL. Values wrap to fit it.
    pub fn from_ints(name: &str, dtype: DType, shape: &[i32], values: &[i64]) -> Tensor {
        let width = dtype.width().unwrap_or(1);
        let bytes = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width));
        Tensor::constant(name, dtype, shape, bytes.collect())
    }

    /// The bytes that its shape and type take, if that is fixed and does not overflow.
    pub fn dense_size(&self) -> Option<u64> {
        Some(self.element_count()?.checked_mul(self.dtype.bits()?)?.div_ceil(8))
    }

    /// The data, once it is known to be one plain element after another. Nothing is read.
    pub fn dense_data(&self) -> Result<Data, Unreadable> {
        match self.encoding {
            Encoding::Dense => {}
            Encoding::Sparse(_) => return Err(Unreadable::Sparse),
            Encoding::Compressed => return Err(Unreadable::Compressed),
            Encoding::External => return Err(Unreadable::External),
        }
        self.dtype.bits().ok_or(Unreadable::Type(self.dtype))?;
        let needed = self.dense_size();
        match &self.data {
            // LiteRT accepts a buffer that is too long.
            Some(data) => {
                needed.and_then(|needed| data.slice(0, needed)).ok_or(Unreadable::Size { found: data.len() })
            }
            None if needed == Some(0) => Ok(Vec::new().into()),
            None => Err(Unreadable::NoData),
        }
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Unreadable> {
        self.dense_data()?.read().map_err(|error| Unreadable::Io(error.to_string()))
    }

    /// The stored numbers of an integer or BOOL constant, not dequantized.
    pub fn ints(&self) -> Result<Vec<i64>, Unreadable> {
        match self.dtype {
            DType::I4 => self.nibbles(|nibble| i64::from((nibble << 4) as i8 >> 4)),
            DType::U4 => self.nibbles(i64::from),
            DType::Bool => self.decode(|[byte]| (byte != 0).into()),
            DType::I8 => self.decode(|bytes| i8::from_le_bytes(bytes).into()),
            DType::U8 => self.decode(|[byte]| byte.into()),
            DType::I16 => self.decode(|bytes| i16::from_le_bytes(bytes).into()),
            DType::U16 => self.decode(|bytes| u16::from_le_bytes(bytes).into()),
            DType::I32 => self.decode(|bytes| i32::from_le_bytes(bytes).into()),
            DType::U32 => self.decode(|bytes| u32::from_le_bytes(bytes).into()),
            DType::I64 => self.decode(i64::from_le_bytes),
            other => Err(Unreadable::Type(other)),
        }
    }

    /// The values of a constant whose type a float32 holds exactly.
    pub fn floats(&self) -> Result<Vec<f32>, Unreadable> {
        match self.dtype {
            DType::F32 => self.dense_data()?.read_as().map_err(|error| Unreadable::Io(error.to_string())),
            DType::F16 => self.decode(|bytes| f16::from_le_bytes(bytes).to_f32()),
            DType::Bf16 => self.decode(|bytes| bf16::from_le_bytes(bytes).to_f32()),
            other => Err(Unreadable::Type(other)),
        }
    }

    fn decode<const WIDTH: usize, T>(&self, element: fn([u8; WIDTH]) -> T) -> Result<Vec<T>, Unreadable> {
        Ok(self.bytes()?.as_chunks().0.iter().map(|&bytes| element(bytes)).collect())
    }

    fn nibbles(&self, element: fn(u8) -> i64) -> Result<Vec<i64>, Unreadable> {
        let count = self.element_count().unwrap_or(0) as usize;
        Ok(self
            .bytes()?
            .into_iter()
            .flat_map(|byte| [byte & 15, byte >> 4])
            .take(count)
            .map(element)
            .collect())
    }
}
