//! Rows times one panel of packed weights.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::{Biased, clamped, load, store};

/// The rows of a tile. With two vectors for each, its sums fill half of 16 registers.
const TILE_ROWS: usize = 4;

/// The most units in a panel: two vectors of sums.
pub fn panel_width() -> usize {
    fn two_vectors<S: Simd>(_: S) -> usize {
        2 * S::f32s::LEN
    }
    dispatch!(Level::new(), simd => two_vectors(simd))
}

/// The weights of `width` units, and where their operands and results lie.
#[derive(Clone, Copy)]
pub struct Panel<'a> {
    /// For each term of the sum, a weight of each unit: a float, or two int8 for a pair of terms. Every term is
    /// read as if the panel had its full width.
    pub weights: &'a [u8],
    pub width: usize,
    /// How many floats, or pairs of integers, each sum has.
    pub terms: usize,
    pub rows: usize,
    /// The distance from one row of the input to the next.
    pub input_step: usize,
    pub output_step: usize,
}

pub fn multiply_floats(panel: Panel, input: &[f32], biased: Biased, out: &mut [f32]) {
    dispatch!(Level::new(), simd => {
        let tiled = panel.rows - panel.rows % TILE_ROWS;
        for first in (0..tiled).step_by(TILE_ROWS) {
            float_tile::<_, TILE_ROWS>(simd, panel, first, input, biased, out);
        }
        for first in tiled..panel.rows {
            float_tile::<_, 1>(simd, panel, first, input, biased, out);
        }
    });
}

/// The sums wrap around.
pub fn multiply_pairs(panel: Panel, input: &[i16], out: &mut [i32]) {
    dispatch!(Level::new(), simd => {
        let tiled = panel.rows - panel.rows % TILE_ROWS;
        for first in (0..tiled).step_by(TILE_ROWS) {
            integer_tile::<_, TILE_ROWS>(simd, panel, first, input, out);
        }
        for first in tiled..panel.rows {
            integer_tile::<_, 1>(simd, panel, first, input, out);
        }
    });
}

#[inline(always)]
fn float_tile<S: Simd, const ROWS: usize>(
    simd: S,
    panel: Panel,
    first: usize,
    input: &[f32],
    Biased { bias, range }: Biased,
    out: &mut [f32],
) {
    let mut rows = [input; ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &input[(first + index) * panel.input_step..][..panel.terms];
    }
    let mut weights: &[f32] = bytemuck::cast_slice(panel.weights);
    let mut sums = [[S::f32s::splat(simd, 0.0); 2]; ROWS];
    assert!(panel.width <= 2 * S::f32s::LEN);
    for term in 0..panel.terms {
        let both = &weights[..2 * S::f32s::LEN];
        let (low, high): (S::f32s, S::f32s) = (load(simd, both, 0), load(simd, both, 1));
        weights = &weights[panel.width..];
        for index in 0..ROWS {
            let (sums, row) = (&mut sums[index], rows[index]);
            let x = S::f32s::splat(simd, row[term]);
            *sums = [sums[0] + x * low, sums[1] + x * high];
        }
    }
    let bias: [S::f32s; 2] = [load(simd, bias, 0), load(simd, bias, 1)];
    for index in 0..ROWS {
        let [low, high] = sums[index];
        let results = [clamped(simd, low + bias[0], range), clamped(simd, high + bias[1], range)];
        store(results, &mut out[(first + index) * panel.output_step..][..panel.width]);
    }
}

#[inline(always)]
fn integer_tile<S: Simd, const ROWS: usize>(
    simd: S,
    panel: Panel,
    first: usize,
    input: &[i16],
    out: &mut [i32],
) {
    let mut rows: [&[[i16; 2]]; ROWS] = [&[]; ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &input[(first + index) * panel.input_step..].as_chunks().0[..panel.terms];
    }
    let mut weights: &[i8] = bytemuck::cast_slice(panel.weights);
    let mut sums = [[S::i32s::splat(simd, 0); 2]; ROWS];
    assert!(panel.width <= S::i16s::LEN);
    for term in 0..panel.terms {
        let (low, high) = load::<S, S::i8s>(simd, weights, 0).widen();
        weights = &weights[2 * panel.width..];
        for index in 0..ROWS {
            let (sums, row) = (&mut sums[index], rows[index]);
            let pair: S::i16s = S::i32s::splat(simd, bytemuck::cast(row[term])).bitcast();
            *sums = [sums[0] + pair.pairwise_dot_product(low), sums[1] + pair.pairwise_dot_product(high)];
        }
    }
    for index in 0..ROWS {
        store(sums[index], &mut out[(first + index) * panel.output_step..][..panel.width]);
    }
}
