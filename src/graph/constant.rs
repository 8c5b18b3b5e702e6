//! Converts between a constant's bytes and its numbers.

use half::{bf16, f16};

use super::{Coding, Encoding, Tensor};
use crate::data::Data;
use crate::schema::DType;

/// Why a tensor's values cannot be read. Each message completes "the tensor …".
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

    /// The number of strings, the offset of each, the offset of their end, and then their bytes.
    pub fn string_data(strings: &[impl AsRef<[u8]>]) -> Vec<u8> {
        let mut end = 4 * (strings.len() + 2);
        let mut table = vec![strings.len() as u32, end as u32];
        table.extend(strings.iter().map(|string| {
            end += string.as_ref().len();
            end as u32
        }));
        bytemuck::cast_slice(&table).iter().chain(strings.iter().flat_map(AsRef::as_ref)).copied().collect()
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
        let fits = self.dtype == DType::Bool || (self.dtype.is_integer() && self.dtype != DType::U64);
        let coding = Coding::of(self.dtype).filter(|_| fits).ok_or(Unreadable::Type(self.dtype))?;
        let bytes = self.bytes()?;
        let integer = |index| coding.integer(coding.code_at(&bytes, index * coding.bits()));
        Ok((0..self.element_count().unwrap_or(0)).map(integer).collect())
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
}
