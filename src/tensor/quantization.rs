//! Between stored integers and the real numbers that they stand for.

use std::borrow::Cow;
use std::ops::Range;

use fuselens_simd::{floats, integers};

use super::{Array, BLOCK, Evaluated, ensure_fit, ensure_valid, unsupported};
use crate::graph::Tensor;
use crate::schema::DType;

/// The scale and zero point of each element of one tensor.
pub struct Affine {
    pairs: Vec<(f64, f64)>,
    /// How many consecutive elements share a pair.
    run: usize,
}

impl Affine {
    /// `None` if the tensor is not quantized.
    pub fn of(tensor: &Tensor, shape: &[i64]) -> Evaluated<Option<Affine>> {
        let Some(quantization) = tensor.effective_quantization() else { return Ok(None) };
        if let Some(details) = &quantization.details {
            return Err(unsupported(details.table.name));
        }
        let last = quantization.zero_point.last().unwrap_or(&0);
        let zero_points = quantization.zero_point.iter().chain(std::iter::repeat(last));
        let pair = |(&scale, &zero_point): (&f32, &i64)| (f64::from(scale), zero_point as f64);
        let pairs: Vec<_> = quantization.scale.iter().zip(zero_points).map(pair).collect();
        if pairs.len() == 1 {
            return Ok(Some(Affine { pairs, run: usize::MAX }));
        }
        let axis = quantization.axis_at_rank(shape.len());
        ensure_valid(
            shape.get(axis) == Some(&(pairs.len() as i64)),
            "a tensor's scales do not fit its shape",
        )?;
        Ok(Some(Affine { pairs, run: shape[axis + 1..].iter().product::<i64>().max(1) as usize }))
    }

    fn at(&self, index: usize) -> (f64, f64) {
        self.pairs[index / self.run % self.pairs.len()]
    }

    pub fn real(&self, index: usize, stored: f64) -> f64 {
        let (scale, zero_point) = self.at(index);
        scale * (stored - zero_point)
    }

    /// Not yet clamped to the type.
    pub fn stored(&self, index: usize, real: f64) -> f64 {
        let (scale, zero_point) = self.at(index);
        (real / scale).round() + zero_point
    }

    /// The runs of elements that share a scale and zero point, cut so that none is longer than `BLOCK`.
    fn runs(&self, count: usize) -> impl Iterator<Item = (Range<usize>, f32, f32)> {
        (0..count).step_by(self.run).zip(self.pairs.iter().cycle()).flat_map(
            move |(start, &(scale, zero))| {
                let end = count.min(start.saturating_add(self.run));
                (start..end)
                    .step_by(BLOCK)
                    .map(move |at| (at..end.min(at + BLOCK), scale as f32, zero as f32))
            },
        )
    }
}

impl Array {
    fn affine(dtype: DType, shape: &[usize], tensor: &Tensor) -> Evaluated<Option<Affine>> {
        if dtype.is_float() || !tensor.is_quantized() {
            return Ok(None);
        }
        Affine::of(tensor, &Vec::from_iter(shape.iter().map(|&size| size as i64)))
    }

    /// The numbers that the elements stand for, given the tensor that they belong to.
    pub fn reals(&self, tensor: &Tensor) -> Evaluated<Cow<'_, [f32]>> {
        let mut values = self.floats()?;
        if let Some(affine) = Array::affine(self.dtype(), self.shape(), tensor)? {
            let values = values.to_mut();
            for (run, scale, zero) in affine.runs(values.len()) {
                floats::dequantize(&mut values[run], scale, zero);
            }
        }
        Ok(values)
    }

    /// The array of `dtype` that comes nearest to these numbers, quantized as `tensor` is.
    pub fn from_reals(dtype: DType, shape: &[usize], reals: &[f32], tensor: &Tensor) -> Evaluated {
        let affine = Array::affine(dtype, shape, tensor)?;
        if let (Some(affine), Some((least, greatest @ ..=32767))) = (&affine, dtype.integer_range()) {
            let (mut array, mut stored) = (Array::zeroed(dtype, shape)?, [0; BLOCK]);
            ensure_fit(array.len() == reals.len())?;
            let (width, bytes) = (array.element_width()?, array.bytes_mut());
            for (run, scale, zero) in affine.runs(reals.len()) {
                let (out, stored) = (&mut bytes[run.start * width..], &mut stored[..run.len()]);
                floats::quantize(&reals[run], scale, zero, (least as f32, greatest as f32), stored);
                integers::narrow(stored, 0, (least as i32, greatest as i32), width, out);
            }
            return Ok(array);
        } else if dtype == DType::F32 {
            return Array::new(dtype, shape, reals.to_vec());
        }
        let stored = |(index, &real): (usize, &f32)| match &affine {
            Some(affine) => affine.stored(index, real.into()),
            None if dtype.is_integer() => real.round().into(),
            None => real.into(),
        };
        Array::from_numbers(dtype, shape, reals.iter().enumerate().map(stored))
    }
}

/// The real values that a quantized tensor can hold.
pub struct Grid {
    pub low: f32,
    pub high: f32,
    pub step: f32,
}

impl Grid {
    /// `None` unless the tensor has one scale and zero point. `dtype` is its inferred type.
    pub fn of(tensor: &Tensor, dtype: DType) -> Option<Grid> {
        let (step, zero) = tensor.effective_quantization()?.uniform()?;
        let (least, greatest) = dtype.integer_range()?;
        let [low, high] = [least, greatest].map(|stored| (stored as f32 - zero as f32) * step);
        Some(Grid { low, high, step })
    }
}
