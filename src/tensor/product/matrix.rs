//! Packed weights, and their product with rows of floats or integers.

use std::ops::Range;

use fuselens_simd::{self as simd, Biased, MAX_LANES, Panel};

use crate::schema::DType;
use crate::tensor::{Array, Evaluated, unsupported};

/// So many products of an int16 and an int8 add up within an int32.
const SAFE_TERMS: usize = 256;

/// Weights with one row of `depth` for each unit. A product has one sum for each row of the input and each unit.
pub struct Matrix {
    pub units: usize,
    pub depth: usize,
    /// The weights, or the low bytes of 16-bit ones.
    panels: Panels,
    high_bytes: Option<Panels>,
    /// What is to be subtracted from each packed integer.
    zero: i32,
}

/// The units in groups of `panel_width`, each transposed. A term is a float, or two int8.
struct Panels {
    /// The panels of full width, if there are any.
    whole: Option<Array>,
    /// The narrower last one, with room to read past its end.
    last: Vec<u32>,
    term_bytes: usize,
    unit_bytes: usize,
}

impl Panels {
    fn pack(mut weights: Array, units: usize, depth: usize) -> Evaluated<Panels> {
        let term_bytes = if weights.dtype() == DType::F32 { 4 } else { 2 };
        if term_bytes == 2 && depth % 2 == 1 {
            let mut even = Array::zeroed(DType::I8, &[units, depth + 1])?;
            simd::copy_runs((weights.bytes(), depth), (even.bytes_mut(), depth + 1), depth, units);
            weights = even;
        }
        let (unit_bytes, width) = (weights.bytes().len() / units, simd::panel_width());
        let (whole_units, last_units) = (units - units % width, units % width);
        let mut last = vec![0; (last_units * unit_bytes).div_ceil(4) + MAX_LANES];
        if last_units * unit_bytes > 0 {
            let rows = &weights.bytes()[whole_units * unit_bytes..];
            simd::transpose(rows, term_bytes, last_units, bytemuck::cast_slice_mut(&mut last));
        }
        if whole_units * unit_bytes > 0 {
            let mut rows = vec![0; width * unit_bytes];
            for panel in weights.bytes_mut().chunks_exact_mut(rows.len()) {
                rows.copy_from_slice(panel);
                simd::transpose(&rows, term_bytes, width, panel);
            }
        }
        Ok(Panels { whole: (whole_units > 0).then_some(weights), last, term_bytes, unit_bytes })
    }

    /// Each panel's first unit, and the panel with these terms.
    fn each(
        &self,
        matrix: &Matrix,
        terms: Range<usize>,
        rows: usize,
        output_step: usize,
    ) -> impl Iterator<Item = (usize, Panel<'_>)> {
        let (full, units, input_step) = (simd::panel_width(), matrix.units, matrix.depth);
        (0..units).step_by(full).map(move |unit| {
            let width = full.min(units - unit);
            let weights = match &self.whole {
                Some(whole) if width == full => &whole.bytes()[unit * self.unit_bytes..],
                _ => bytemuck::cast_slice(&self.last),
            };
            let weights = &weights[terms.start * width * self.term_bytes..];
            (unit, Panel { weights, width, terms: terms.len(), rows, input_step, output_step })
        })
    }
}

impl Matrix {
    /// Packs floats, or integers of up to 16 bits with this zero point. There must be at least one unit.
    pub fn new(mut weights: Array, units: usize, mut zero: i32) -> Evaluated<Matrix> {
        let (depth, mut high_bytes) = (weights.len() / units, None);
        match weights.dtype() {
            DType::F32 | DType::I8 | DType::I4 | DType::Other("INT2") => {}
            DType::U8 => {
                weights.bytes_mut().iter_mut().for_each(|byte| *byte ^= 0x80);
                zero = zero.wrapping_sub(128);
            }
            DType::I16 => {
                let values = weights.values::<i16>()?;
                let bytes = |byte: fn(&i16) -> i8| {
                    Array::new(DType::I8, weights.shape(), values.iter().map(byte).collect())
                };
                high_bytes = Some(Panels::pack(bytes(|value| (value >> 8) as i8)?, units, depth)?);
                (weights, zero) = (bytes(|value| (value ^ 0x80) as i8)?, zero.wrapping_sub(128));
            }
            dtype => return Err(unsupported(format_args!("kernel for weights of {dtype}"))),
        }
        Ok(Matrix { units, depth, panels: Panels::pack(weights, units, depth)?, high_bytes, zero })
    }

    /// Packs each of `count` matrices that lie one after another.
    pub fn several(weights: Array, count: usize, units: usize, zero: i32) -> Evaluated<Vec<Matrix>> {
        if count == 1 {
            return Ok(vec![Matrix::new(weights, units, zero)?]);
        }
        let bytes = weights.bytes().len() / count;
        let pack = |index: usize| {
            let mut own = Array::zeroed(weights.dtype(), &[weights.len() / count])?;
            own.bytes_mut().copy_from_slice(&weights.bytes()[index * bytes..][..bytes]);
            Matrix::new(own, units, zero)
        };
        (0..count).map(pack).collect()
    }

    /// For float weights. The rows of `out` lie `step` apart.
    pub(super) fn floats_into(
        &self,
        input: &[f32],
        rows: usize,
        biased: Biased,
        out: &mut [f32],
        step: usize,
    ) {
        for (unit, panel) in self.panels.each(self, 0..self.depth, rows, step) {
            let biased = Biased { bias: &biased.bias[unit..], ..biased };
            simd::multiply_floats(panel, input, biased, &mut out[unit..]);
        }
    }

    /// Sums the products over a `part` of the depth that starts at an even place, for weights of up to 8 bits. The sums
    /// wrap around. `input` has an element to spare, for the last pair of an odd depth.
    pub(super) fn integers_into(
        &self,
        input: &[i16],
        rows: usize,
        part: Range<usize>,
        out: &mut [i32],
        step: usize,
    ) {
        self.pairs_into(&self.panels, input, rows, &part, out, step);
        for row in 0..if self.zero == 0 { 0 } else { rows } {
            let excess = (total(&input[row * self.depth..][part.clone()]) as i32).wrapping_mul(self.zero);
            out[row * step..][..self.units].iter_mut().for_each(|sum| *sum = sum.wrapping_sub(excess));
        }
    }

    /// Like `integers_into` over the whole depth, but for any integer weights, and it adds to sums of 64 bits.
    pub(super) fn add_wide_into(&self, input: &[i16], rows: usize, out: &mut [i64], step: usize) {
        let mut partial = vec![0; rows * self.units];
        for (panels, places) in [(&self.panels, 0)].into_iter().chain(self.high_bytes.iter().zip([8])) {
            for start in (0..self.depth).step_by(SAFE_TERMS) {
                let part = start..self.depth.min(start + SAFE_TERMS);
                self.pairs_into(panels, input, rows, &part, &mut partial, self.units);
                for (sums, partial) in out.chunks_mut(step).zip(partial.chunks_exact(self.units)) {
                    sums.iter_mut().zip(partial).for_each(|(sum, &term)| *sum += i64::from(term) << places);
                }
            }
        }
        for row in 0..if self.zero == 0 { 0 } else { rows } {
            let excess = total(&input[row * self.depth..][..self.depth]).wrapping_mul(self.zero.into());
            out[row * step..][..self.units].iter_mut().for_each(|sum| *sum = sum.wrapping_sub(excess));
        }
    }

    fn pairs_into(
        &self,
        panels: &Panels,
        input: &[i16],
        rows: usize,
        part: &Range<usize>,
        out: &mut [i32],
        step: usize,
    ) {
        for (unit, panel) in panels.each(self, part.start / 2..part.end.div_ceil(2), rows, step) {
            simd::multiply_pairs(panel, &input[part.start..], &mut out[unit..]);
        }
    }
}

fn total(values: &[i16]) -> i64 {
    values.iter().map(|&value| i64::from(value)).sum()
}

/// Takes the array as matrices of this size, and transposes each. Its elements have up to 4 bytes.
pub fn transposed(array: &Array, rows: usize, columns: usize) -> Evaluated {
    if rows <= 1 || columns <= 1 {
        return Ok(array.clone());
    }
    let (mut result, width) = (Array::zeroed(array.dtype(), &[array.len()])?, array.element_width()?);
    let bytes = rows * columns * width;
    for (matrix, out) in array.bytes().chunks_exact(bytes).zip(result.bytes_mut().chunks_exact_mut(bytes)) {
        simd::transpose(matrix, width, rows, out);
    }
    Ok(result)
}
