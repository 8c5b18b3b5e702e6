use std::rc::Rc;

use crate::data::Data;
use crate::schema::{DType, Record, Text};

pub const MAX_RANK: usize = 64;

/// The tensor's index in the file, or a later number for one that a rewrite made. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TensorId(pub u32);

impl TensorId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A tensor as the file describes it. Inference may find another shape or type.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub name: Text,
    pub dtype: DType,
    /// A dynamic dimension holds a placeholder, usually 1.
    pub shape: Vec<i32>,
    /// Empty, or like `shape` with -1 for each dynamic dimension.
    pub shape_signature: Vec<i32>,
    /// Tells a scalar from a shape that was not stored. Older writers never set it.
    pub has_rank: bool,
    /// Never empty: an empty buffer is no data.
    pub data: Option<Data>,
    pub encoding: Encoding,
    pub quantization: Option<Rc<Quantization>>,
    /// Operators change it in place, and it keeps its value between runs.
    pub is_variable: bool,
}

/// How a constant's bytes stand for its values.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Encoding {
    #[default]
    Dense,
    /// The record is the tensor's `SparsityParameters`.
    Sparse(Rc<Record>),
    /// Huffman codes, or indices into a table in the metadata.
    Compressed,
    /// The bytes are in a side file that is not at hand. Once it is, the tensor has its data like any other.
    External,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quantization {
    pub scale: Vec<f32>,
    pub zero_point: Vec<i64>,
    /// The axis that `scale` runs along, when there are several.
    pub axis: i32,
    /// Calibration ranges. They do not affect the values.
    pub min: Vec<f32>,
    pub max: Vec<f32>,
    /// A blockwise, multi-axis, MX or custom scheme.
    pub details: Option<Record>,
}

impl Quantization {
    pub fn per_tensor(scale: f32, zero_point: i64) -> Quantization {
        Quantization { scale: vec![scale], zero_point: vec![zero_point], ..Quantization::default() }
    }

    /// The scale and zero point, if one pair serves every element.
    pub fn uniform(&self) -> Option<(f32, i64)> {
        match (&self.scale[..], &self.details) {
            (&[scale], None) => Some((scale, self.zero_point.first().copied().unwrap_or(0))),
            _ => None,
        }
    }

    pub fn summary(&self) -> String {
        match (self.uniform(), &self.details) {
            (Some((scale, zero_point)), _) => format!("scale {scale:?}, zero point {zero_point}"),
            (None, Some(details)) => details.table.name.into(),
            (None, None) => format!("{} scales along axis {}", self.scale.len(), self.axis),
        }
    }

    /// The axis that several scales run along. Old converters gave a bias the axis of its filter.
    pub fn axis_at_rank(&self, rank: usize) -> usize {
        if rank == 1 { 0 } else { self.axis as usize }
    }

    /// Fields of `details` that hold tensor indices.
    pub const TENSOR_FIELDS: [&str; 2] = ["scales", "zero_points"];

    /// The same, with another id for each of `side_tensors`. `None` leaves it without that one.
    pub fn with_side_tensors(&self, mut renumber: impl FnMut(TensorId) -> Option<TensorId>) -> Quantization {
        let mut renumbered = self.clone();
        if let Some(details) = &mut renumbered.details {
            let table = details.table;
            for name in Self::TENSOR_FIELDS.into_iter().filter(|name| table.field(name).is_some()) {
                let id = u32::try_from(details.int(name)).ok().map(TensorId).and_then(&mut renumber);
                details.set(name, id.map_or(-1, |id| i64::from(id.0)));
            }
        }
        renumbered
    }

    /// Tensors that hold this one's scales and zero points, although no operator reads them.
    pub fn side_tensors(&self) -> impl Iterator<Item = TensorId> {
        let fields = self.details.iter().flat_map(|details| {
            let present = Self::TENSOR_FIELDS.into_iter().filter(|name| details.table.field(name).is_some());
            present.map(|name| details.int(name))
        });
        fields.filter_map(|index| u32::try_from(index).ok()).map(TensorId)
    }
}

impl Tensor {
    /// A tensor with no stored shape.
    pub fn new(name: &str, dtype: DType) -> Tensor {
        Tensor {
            name: name.into(),
            dtype,
            shape: Vec::new(),
            shape_signature: Vec::new(),
            has_rank: false,
            data: None,
            encoding: Encoding::Dense,
            quantization: None,
            is_variable: false,
        }
    }

    /// The number of elements in the stored shape, unless that is negative or overflows.
    pub fn element_count(&self) -> Option<u64> {
        self.shape.iter().try_fold(1u64, |count, &dim| count.checked_mul(u64::try_from(dim).ok()?))
    }

    /// The quantization, if it gives the stored numbers a meaning. Float tensors often carry an empty one.
    pub fn effective_quantization(&self) -> Option<&Quantization> {
        self.quantization
            .as_deref()
            .filter(|q| !self.dtype.is_float() && (!q.scale.is_empty() || q.details.is_some()))
    }

    /// Whether it has dense data, but less than its shape and type take.
    pub fn lacks_some_data(&self) -> bool {
        let is_plain = self.encoding == Encoding::Dense && self.dtype.bits().is_some();
        let is_short = |data: &Data| self.dense_size().is_none_or(|needed| data.len() < needed);
        is_plain && self.data.as_ref().is_some_and(is_short)
    }

    pub fn is_quantized(&self) -> bool {
        self.effective_quantization().is_some()
    }

    /// Whether equal stored numbers mean equal values in both tensors.
    pub fn quantized_like(&self, other: &Tensor) -> bool {
        match (self.effective_quantization(), other.effective_quantization()) {
            (None, None) => true,
            (Some(a), Some(b)) => {
                let same_axis = a.scale.len() == 1 || a.axis == b.axis;
                a.scale == b.scale && a.zero_point == b.zero_point && same_axis && a.details == b.details
            }
            _ => false,
        }
    }
}
