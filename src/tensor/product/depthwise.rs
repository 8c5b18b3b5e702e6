//! A depthwise convolution, one output row at a time.
//!
//! Each input row is first laid out as padded *lines* of floats, one for each phase of the stride. A tap then meets
//! consecutive values, whatever the stride and the number of channels. Sums of 8-bit products are exact in a float.

use bytemuck::{cast_slice, cast_slice_mut};
use fuselens_simd::{self as simd, Biased, MAX_LANES, Sweep, Tap, cyclic};
use num_integer::{div_ceil, div_floor};

use super::input::Rows;
use super::{Finish, Input, Window};
use crate::schema::DType;
use crate::tensor::{Array, Evaluated};

pub struct Depthwise {
    window: Window,
    /// For each tap, a `cyclic` table of the filters' weights, less their zero point.
    weights: Vec<Vec<f32>>,
    /// Whether a float holds every sum of products with 8-bit values.
    is_small: bool,
}

/// The pixels `start`, `start + stride` and so on of an input row.
struct Line {
    start: i64,
    pixels: usize,
}

/// A column of the filter reads its line from the pixel `shift` on.
struct Column {
    tap: usize,
    line: usize,
    shift: usize,
}

impl Depthwise {
    /// `weights` go by tap and filter.
    pub fn new(weights: &Array, zero: i32, window: Window, filters: usize) -> Evaluated<Depthwise> {
        let weights: Vec<f32> = weights.floats()?.iter().map(|weight| weight - zero as f32).collect();
        let largest = weights.iter().fold(0f32, |largest, weight| largest.max(weight.abs()));
        let is_small = largest * 255.0 * ((weights.len() / filters) as f32) < (1 << 24) as f32;
        Ok(Depthwise { window, weights: weights.chunks_exact(filters).map(cyclic).collect(), is_small })
    }

    /// The shapes of the input and the output are those of one image: 1, height, width and channels.
    pub fn run(
        &self,
        input: &Input,
        [from, to]: [[usize; 4]; 2],
        finish: &Finish,
        out: &mut [u8],
    ) -> Evaluated<()> {
        let ([sizes @ .., channels], [positions @ .., filters]) = (from, to);
        let [_, down, across] = self.window.sweeps(sizes, positions);
        let (lines, columns) = plan(&across);
        let pixels = lines.iter().map(|line| line.pixels).max().unwrap_or(0);
        // The rows under the filter take turns in so many slots. The padding in them stays 0.
        let slots = down.taps.min(down.size);
        let line_length = pixels.saturating_mul(filters).saturating_add(MAX_LANES);
        let mut laid_out = Array::zeroed(DType::F32, &[slots, lines.len(), line_length])?;
        let (laid_out, slot_length) = (laid_out.values_mut::<f32>()?, lines.len() * line_length);
        let slot_of = |y: usize| y / down.dilation as usize % slots;
        let row_length = across.positions * filters;
        let (mut floats, mut sums) = (Vec::new(), vec![0; row_length]);
        for (index, out) in out.chunks_exact_mut(down.positions * row_length * finish.width()).enumerate() {
            let (image, mut held) = (input.rows(index, 1, from.iter().product()), vec![None; slots]);
            let row_bytes = image.bytes.len() / down.size;
            for (position, out) in out.chunks_exact_mut(row_length * finish.width()).enumerate() {
                let rows = (0..down.taps).filter_map(|tap| Some((tap, down.inside(position, tap)?)));
                for (_, y) in rows.clone().filter(|&(_, y)| held[slot_of(y)].replace(y) != Some(y)) {
                    let row = Rows { bytes: &image.bytes[y * row_bytes..][..row_bytes], ..image };
                    let row = as_floats(row, &mut floats);
                    for (line, out) in
                        lines.iter().zip(laid_out[slot_of(y) * slot_length..].chunks_mut(line_length))
                    {
                        line.fill(row, &across, [channels, filters], out);
                    }
                }
                let mut taps = Vec::with_capacity(slots * columns.len());
                for (row_tap, y) in rows {
                    taps.extend(columns.iter().map(|column| Tap {
                        values: &laid_out
                            [slot_of(y) * slot_length + column.line * line_length + column.shift * filters..],
                        weights: &self.weights[row_tap * across.taps + column.tap],
                    }));
                }
                self.weigh(&taps, image, finish, &mut sums, out);
            }
        }
        Ok(())
    }

    fn weigh(&self, taps: &[Tap], image: Rows, finish: &Finish, sums: &mut [i32], out: &mut [u8]) {
        let filters = self.weights[0].len() - MAX_LANES;
        if let Finish::Float { bias, range } = finish {
            return simd::weigh_taps(
                taps,
                filters,
                Some(Biased { bias, range: *range }),
                cast_slice_mut(out),
            );
        } else if self.is_small && image.dtype != DType::I16 {
            simd::weigh_taps(taps, filters, None, cast_slice_mut(sums));
            return finish.take_sums(sums, image, (0, 1), out);
        }
        let mut wide = vec![0f64; sums.len()];
        for tap in taps {
            for (wide, values) in wide.chunks_mut(filters).zip(tap.values.chunks(filters)) {
                let terms =
                    values.iter().zip(tap.weights).map(|(&x, &weight)| f64::from(x) * f64::from(weight));
                wide.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
        let wide: Vec<_> = wide.into_iter().map(|sum| sum as i64).collect();
        if let Finish::Quantized(requantizer) = finish {
            return requantizer.apply_wide(&wide, out);
        }
        sums.iter_mut().zip(wide).for_each(|(sum, wide)| *sum = wide as i32);
        finish.take_sums(sums, image, (0, 1), out);
    }
}

/// Columns that only ever lie on the padding are left out.
fn plan(across: &Sweep) -> (Vec<Line>, Vec<Column>) {
    let (mut lines, mut columns) = (Vec::<Line>::new(), Vec::new());
    for tap in 0..across.taps {
        let start = across.coordinate(0, tap);
        if start >= across.size as i64 || across.coordinate(across.positions - 1, tap) < 0 {
            continue;
        }
        let line =
            lines.iter().position(|line| (start - line.start) % across.stride == 0).unwrap_or_else(|| {
                lines.push(Line { start, pixels: 0 });
                lines.len() - 1
            });
        let shift = ((start - lines[line].start) / across.stride) as usize;
        lines[line].pixels = shift + across.positions;
        columns.push(Column { tap, line, shift });
    }
    (lines, columns)
}

impl Line {
    /// Copies the line's pixels that lie within the row. A channel is repeated for each of its filters.
    fn fill(&self, row: &[f32], across: &Sweep, [channels, filters]: [usize; 2], out: &mut [f32]) {
        let first = div_ceil(-self.start, across.stride).max(0);
        let end = (div_floor(across.size as i64 - 1 - self.start, across.stride) + 1).min(self.pixels as i64);
        if first >= end {
            return;
        }
        let (count, step) = ((end - first) as usize, across.size.min(across.stride as usize) * channels);
        let row = &row[(self.start + first * across.stride) as usize * channels..];
        let out = &mut out[first as usize * filters..][..count * filters];
        if channels == filters {
            return simd::copy_runs(
                (cast_slice(row), 4 * step),
                (cast_slice_mut(out), 4 * filters),
                4 * filters,
                count,
            );
        }
        for (pixel, out) in row.chunks(step).zip(out.chunks_exact_mut(filters)) {
            out.chunks_exact_mut(filters / channels).zip(pixel).for_each(|(out, &value)| out.fill(value));
        }
    }
}

/// The values of a row, less their zero point.
fn as_floats<'a>(row: Rows<'a>, floats: &'a mut Vec<f32>) -> &'a [f32] {
    match row.dtype {
        DType::F32 => return cast_slice(row.bytes),
        DType::I16 => *floats = cast_slice::<_, i16>(row.bytes).iter().map(|&value| value.into()).collect(),
        dtype => {
            floats.resize(row.bytes.len(), 0.0);
            simd::bytes_to_floats(row.bytes, dtype == DType::I8, row.step(0).zero, floats);
        }
    }
    floats
}
