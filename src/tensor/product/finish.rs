//! Multiplies rows by packed weights, and turns the sums into a layer's results.

use bytemuck::{cast_slice, cast_slice_mut};
use fuselens_simd::{self as simd, Biased, cyclic};

use super::input::Rows;
use super::{Input, Matrix, Requantizer};
use crate::schema::DType;

/// What becomes of a layer's sums. Every table has an entry for each channel of the output.
pub enum Finish {
    /// Floats times floats. The bias is `cyclic`.
    Float {
        bias: Vec<f32>,
        range: (f32, f32),
    },
    /// A float input that was quantized to int8, times integers. Each `block` of the depth has its own table of scales.
    Hybrid {
        scales: Vec<f32>,
        block: usize,
        bias: Vec<f32>,
        range: (f32, f32),
    },
    Quantized(Requantizer),
    /// The sums stay as they are, in int32.
    Sums,
}

/// Memory that one block of rows leaves to the next.
#[derive(Default)]
pub struct Scratch {
    words: Vec<i16>,
    sums: Vec<i32>,
}

/// How many rows to take at once, if each needs so many bytes. A block should stay in the cache, and yet have
/// enough rows to be worth a pass over the weights.
pub(super) fn block_rows(bytes: usize) -> usize {
    let fitting = |budget: usize| budget / bytes.max(1);
    fitting(96 << 10).max(64).min(fitting(4 << 20)).max(1).next_multiple_of(4)
}

impl Finish {
    pub fn float(bias: &[f32], range: (f32, f32)) -> Finish {
        Finish::Float { bias: cyclic(bias), range }
    }

    /// The bytes of one result.
    pub(super) fn width(&self) -> usize {
        if let Finish::Quantized(requantizer) = self { requantizer.width() } else { 4 }
    }

    /// Fills `out` with the results of the input's rows from `first` on.
    pub fn multiply(
        &self,
        input: &Input,
        first: usize,
        matrix: &Matrix,
        scratch: &mut Scratch,
        out: &mut [u8],
    ) {
        let row_bytes = matrix.units * self.width();
        let block = block_rows(matrix.depth.saturating_add(matrix.units).saturating_mul(4));
        for (out, first) in out.chunks_mut(block.saturating_mul(row_bytes)).zip((first..).step_by(block)) {
            let rows = input.rows(first, out.len() / row_bytes, matrix.depth);
            self.multiply_block(rows, std::slice::from_ref(matrix), scratch, out);
        }
    }

    /// Each of `groups` has its own rows, one group's after another's, and makes its share of each output row.
    pub(super) fn multiply_block(
        &self,
        rows: Rows,
        groups: &[Matrix],
        scratch: &mut Scratch,
        out: &mut [u8],
    ) {
        let Matrix { units, depth, .. } = groups[0];
        let (count, channels) = (rows.count, units * groups.len());
        let each = || {
            groups.iter().enumerate().map(|(group, matrix)| (matrix, group * count * depth, group * units))
        };
        if let Finish::Float { bias, range } = self {
            let (input, out) = (cast_slice(rows.bytes), cast_slice_mut(out));
            return each().for_each(|(matrix, start, unit)| {
                let biased = Biased { bias: &bias[unit..], range: *range };
                matrix.floats_into(&input[start..], count, biased, &mut out[unit..], channels);
            });
        }
        let input = rows.widen(&mut scratch.words);
        if let (Finish::Quantized(requantizer), DType::I16) = (self, rows.dtype) {
            let mut sums = vec![0; count * channels];
            each().for_each(|(matrix, start, unit)| {
                matrix.add_wide_into(&input[start..], count, &mut sums[unit..], channels)
            });
            return requantizer.apply_wide(&sums, out);
        }
        scratch.sums.resize(scratch.sums.len().max(count * channels), 0);
        let sums = &mut scratch.sums[..count * channels];
        let block = if let Finish::Hybrid { block, .. } = self { *block } else { usize::MAX };
        let parts = depth.div_ceil(block).max(1);
        for part in 0..parts {
            let terms = part * block..depth.min((part * block).saturating_add(block));
            each().for_each(|(matrix, start, unit)| {
                matrix.integers_into(&input[start..], count, terms.clone(), &mut sums[unit..], channels)
            });
            self.take_sums(sums, rows, (part, parts), out);
        }
    }

    /// Takes the integer sums over one of several parts of the depth.
    pub(super) fn take_sums(&self, sums: &[i32], rows: Rows, (part, parts): (usize, usize), out: &mut [u8]) {
        match self {
            Finish::Quantized(requantizer) => requantizer.apply(sums, out),
            Finish::Hybrid { scales, bias, range, .. } => {
                let (out, channels) = (cast_slice_mut(out), bias.len());
                for (row, (sums, out)) in sums.chunks(channels).zip(out.chunks_mut(channels)).enumerate() {
                    if part == 0 {
                        out.copy_from_slice(bias);
                    }
                    simd::add_scaled(sums, &scales[part * channels..], rows.step(row).scale, out);
                }
                if part + 1 == parts {
                    simd::clamp_all(out, *range);
                }
            }
            Finish::Float { .. } | Finish::Sums => out.copy_from_slice(cast_slice(sums)),
        }
    }
}
