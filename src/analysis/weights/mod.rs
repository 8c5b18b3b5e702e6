//! A constant's values, whatever its type, sparsity and quantization. Only those that are asked for are read.
//!
//! A *place* is an element's row-major index in the tensor's dense shape. A *position* is its index among the
//! stored elements, which differs only in a sparse tensor. A *code* is the stored bits of one number.

pub mod constants;
mod npy;
mod scales;
mod selection;
mod slice_syntax;
mod sparse;
pub mod statistics;
mod store;
#[cfg(test)]
mod tests;

use std::io;
use std::rc::Rc;

pub use npy::Npy;
pub use scales::{ScalePlot, Scales};
pub use selection::Selection;
use sparse::SparseIndex;
use statistics::Scan;
use store::Store;

use crate::graph::{Coding, Encoding, Graph, Tensor, TensorId, Unreadable};
use crate::schema::{DType, FullyConnected, Op};

/// The largest count that JavaScript holds exactly.
const MAX_ELEMENTS: u64 = (1 << 53) - 1;
/// NumPy has the same limit.
const MAX_AXES: usize = 64;

/// Why there is no answer. It completes "the tensor …".
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Undecoded(String);

type Result<T> = std::result::Result<T, Undecoded>;

impl From<Unreadable> for Undecoded {
    fn from(cause: Unreadable) -> Undecoded {
        Undecoded(cause.to_string())
    }
}

impl From<io::Error> for Undecoded {
    fn from(cause: io::Error) -> Undecoded {
        Unreadable::Io(cause.to_string()).into()
    }
}

impl From<&str> for Undecoded {
    fn from(cause: &str) -> Undecoded {
        Undecoded(cause.into())
    }
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// What an element is, and so which codes it has.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Real,
    /// The real part, and the imaginary one.
    Complex,
    /// The offsets of its start and its end.
    String,
}

#[derive(Clone)]
pub struct Weights {
    dtype: DType,
    shape: Vec<u64>,
    kind: Kind,
    store: Store,
    sparse: Option<Rc<SparseIndex>>,
    /// If there are scales, the values are dequantized.
    scales: Option<Rc<Scales>>,
}

impl Weights {
    /// A constant's values, not dequantized.
    pub fn stored(graph: &Graph, id: TensorId) -> Result<Weights> {
        Weights::held_by(graph, id, graph.tensor(id))
    }

    /// Like `stored`, with the shape and data of `tensor` in place of the graph's own.
    fn held_by(graph: &Graph, id: TensorId, tensor: &Tensor) -> Result<Weights> {
        let is_shuffled = graph.readers(id).iter().map(|&reader| graph.node(reader)).any(|node| {
            node.op == Op::FULLY_CONNECTED
                && node.input(1) == Some(id)
                && node.is_set(FullyConnected::WEIGHTS_FORMAT)
        });
        require(!is_shuffled, "is shuffled for its FULLY_CONNECTED, in a layout that is not decoded")?;
        let shape = checked_shape(tensor)?;
        let count = shape.iter().product();
        let (kind, coding) = elements_of(tensor.dtype)?;
        let sparse = match &tensor.encoding {
            Encoding::Sparse(layout) if kind != Kind::String => Some(SparseIndex::new(&shape, layout)?),
            _ => None,
        };
        let store = match (&sparse, kind) {
            (_, Kind::String) => Store::of_strings(tensor, count)?,
            (Some(index), _) => Store::of_sparse(tensor, index.stored_count(), coding)?,
            (None, _) => Store { data: tensor.dense_data()?, coding },
        };
        Ok(Weights { dtype: tensor.dtype, shape, kind, store, sparse: sparse.map(Rc::new), scales: None })
    }

    /// The same values as float32, by `scale × (value − zero point)`. Without quantization, they stay as they are.
    pub fn dequantized(self, graph: &Graph, id: TensorId) -> Result<Weights> {
        Ok(Weights { scales: self.scales_in(graph, id)?.map(Rc::new), ..self })
    }

    /// `None` if the tensor is not quantized.
    pub fn scales_in(&self, graph: &Graph, id: TensorId) -> Result<Option<Scales>> {
        match graph.tensor(id).effective_quantization() {
            Some(quantization) if self.kind == Kind::Real && self.dtype != DType::Bool => {
                Scales::new(graph, id, quantization, &self.shape).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub fn scales(&self) -> Option<&Scales> {
        self.scales.as_deref()
    }

    fn is_dequantized(&self) -> bool {
        self.scales.is_some()
    }

    pub fn whole(&self) -> Selection {
        Selection::whole(&self.shape)
    }

    /// How many elements the file holds.
    pub fn stored_count(&self) -> u64 {
        self.sparse.as_ref().map_or(self.whole().count(), |index| index.stored_count())
    }

    /// The first `most` selected values as text, and as the numbers that statistics go by. A string is cut
    /// after `longest` bytes.
    pub fn values(&self, selection: &Selection, most: u64, longest: u64) -> Result<(Vec<String>, Vec<f64>)> {
        let codes = self.codes(&selection.places(0, selection.count().min(most)))?;
        let coding = self.coding();
        let mut texts = Vec::new();
        match self.kind {
            Kind::Real => codes.iter().for_each(|&code| texts.push(coding.text(code))),
            Kind::Complex => {
                for &[real, imaginary] in codes.as_chunks().0 {
                    let imaginary = coding.text(imaginary);
                    let sign = if imaginary.starts_with('-') { "" } else { "+" };
                    texts.push(format!("{}{sign}{imaginary}j", coding.text(real)));
                }
            }
            Kind::String => self.store.each_string(&codes, longest, |bytes, is_cut| {
                texts.push(String::from_utf8_lossy(bytes).into_owned() + if is_cut { "…" } else { "" });
            })?,
        }
        Ok((texts, self.numbers(&codes)))
    }

    /// `count` values from place `first` on.
    pub fn numbers_from(&self, first: u64, count: u64) -> Result<Vec<f64>> {
        Ok(self.numbers(&self.codes(&self.whole().places(first, count))?))
    }

    /// For the same values: how far each moves when its stored number grows by one.
    pub fn steps_from(&self, first: u64, count: u64) -> Result<Vec<f64>> {
        let places = self.whole().places(first, count);
        let value_of = |code| {
            let mut codes = vec![code; places.len()];
            self.scales
                .iter()
                .try_for_each(|scales| scales.apply(&places, &mut codes, Coding::Unsigned(8)))?;
            Result::Ok(self.numbers(&codes))
        };
        Ok(value_of(1)?.iter().zip(value_of(0)?).map(|(one, zero)| one - zero).collect())
    }

    /// The coding of the numbers that `codes` gives.
    fn coding(&self) -> Coding {
        if self.is_dequantized() { Coding::F32 } else { self.store.coding }
    }

    fn codes(&self, places: &[u64]) -> Result<Vec<u64>> {
        let Some(index) = &self.sparse else { return self.codes_at(places, places) };
        let (mut slots, mut positions) = (Vec::new(), Vec::new());
        for (slot, &place) in places.iter().enumerate() {
            if let Some(position) = index.position_of(place) {
                slots.push(slot);
                positions.push(position);
            }
        }
        let parts = if self.kind == Kind::Real { 1 } else { 2 };
        let mut codes = vec![0; places.len() * parts];
        for (slot, stored) in slots.into_iter().zip(self.stored_codes(&positions)?.chunks(parts)) {
            codes[slot * parts..][..parts].copy_from_slice(stored);
        }
        self.dequantize(places, codes)
    }

    /// Like `codes`, for elements that are all stored, at `positions`.
    fn codes_at(&self, places: &[u64], positions: &[u64]) -> Result<Vec<u64>> {
        self.dequantize(places, self.stored_codes(positions)?)
    }

    fn stored_codes(&self, positions: &[u64]) -> Result<Vec<u64>> {
        match self.kind {
            Kind::Real => self.store.codes(positions),
            Kind::Complex => self.store.pairs(positions, 2, 0),
            Kind::String => self.store.string_bounds(positions),
        }
    }

    fn dequantize(&self, places: &[u64], mut codes: Vec<u64>) -> Result<Vec<u64>> {
        if let Some(scales) = &self.scales {
            scales.apply(places, &mut codes, self.store.coding)?;
        }
        Ok(codes)
    }

    /// A number for each element: its value, a complex number's magnitude, or a string's length in bytes.
    fn numbers(&self, codes: &[u64]) -> Vec<f64> {
        let coding = self.coding();
        let of_pair = |&[first, second]: &[u64; 2]| match self.kind {
            Kind::String => (second - first) as f64,
            _ => libm::hypot(coding.number(first), coding.number(second)),
        };
        match self.kind {
            Kind::Real => codes.iter().map(|&code| coding.number(code)).collect(),
            _ => codes.as_chunks().0.iter().map(of_pair).collect(),
        }
    }
}

/// A shape of which no product of sizes overflows, even where one of them is 0.
fn checked_shape(tensor: &Tensor) -> Result<Vec<u64>> {
    require(tensor.shape.len() <= MAX_AXES, "has more than 64 axes")?;
    require(tensor.shape.iter().all(|&size| size >= 0), "has a negative size")?;
    let shape: Vec<_> = tensor.shape.iter().map(|&size| size as u64).collect();
    let count = shape.iter().fold(1u64, |count, &size| count.saturating_mul(size.max(1)));
    require(count <= MAX_ELEMENTS, "has 2^53 elements or more")?;
    Ok(shape)
}

fn elements_of(dtype: DType) -> Result<(Kind, Coding)> {
    match (dtype, Coding::of(dtype)) {
        (_, Some(coding)) => Ok((Kind::Real, coding)),
        (DType::Complex64, _) => Ok((Kind::Complex, Coding::F32)),
        (DType::Complex128, _) => Ok((Kind::Complex, Coding::F64)),
        (DType::String, _) => Ok((Kind::String, Coding::Unsigned(32))),
        _ => Err(Undecoded(format!("has type {dtype}, whose layout is not decoded"))),
    }
}
