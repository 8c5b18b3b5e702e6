//! The input of a product, in the type in which it is multiplied.

use fuselens_simd::{self as simd, Step};

use crate::schema::DType;
use crate::tensor::{Array, Evaluated};

pub struct Input {
    /// FLOAT32, INT8, UINT8 or INT16.
    pub array: Array,
    /// One for all values, or one for each row or image. A zero point lies within 8 bits, and is 0 for wider types.
    pub steps: Vec<Step>,
}

/// Rows of an input, or patches that were gathered from one.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub dtype: DType,
    pub bytes: &'a [u8],
    pub count: usize,
    /// One for all rows, or one for each.
    pub steps: &'a [Step],
}

impl Input {
    /// Quantizes each `run` of values to int8 by its own range, as a hybrid layer does.
    pub fn quantized(values: &[f32], run: usize, is_asymmetric: bool) -> Evaluated<Input> {
        let mut array = Array::zeroed(DType::I8, &[values.len()])?;
        let runs = values.chunks(run.max(1)).zip(array.values_mut()?.chunks_mut(run.max(1)));
        let steps = runs.map(|(values, out)| simd::quantize(values, is_asymmetric, out)).collect();
        Ok(Input { array, steps })
    }

    /// `count` rows of `length` values, from row `first` on.
    pub fn rows(&self, first: usize, count: usize, length: usize) -> Rows<'_> {
        let bytes = length * self.width();
        Rows {
            dtype: self.array.dtype(),
            bytes: &self.array.bytes()[first * bytes..][..count * bytes],
            count,
            steps: if self.steps.len() > 1 { &self.steps[first..][..count] } else { &self.steps },
        }
    }

    /// The bytes of one value.
    pub fn width(&self) -> usize {
        self.array.element_width().unwrap_or(1)
    }
}

impl Rows<'_> {
    pub fn step(&self, row: usize) -> Step {
        self.steps[row.min(self.steps.len() - 1)]
    }

    /// The integers less their zero points, and one more for the last pair.
    pub(super) fn widen<'a>(&self, words: &'a mut Vec<i16>) -> &'a [i16] {
        let count = if self.dtype == DType::I16 { self.bytes.len() / 2 } else { self.bytes.len() };
        words.resize(words.len().max(count + 1), 0);
        if self.dtype == DType::I16 {
            words[..count].copy_from_slice(bytemuck::cast_slice(self.bytes));
            return words;
        }
        let run = (count / self.steps.len()).max(1);
        for ((bytes, out), step) in self.bytes.chunks(run).zip(words.chunks_mut(run)).zip(self.steps) {
            simd::bytes_to_words(bytes, self.dtype == DType::I8, step.zero, out);
        }
        words
    }
}
