//! One output row of a depthwise convolution.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::{Biased, clamped, load, store};

const VECTORS: usize = 4;

/// One place of the filter.
pub struct Tap<'a> {
    /// The value under it for each element of the output row, and `MAX_LANES` more.
    pub values: &'a [f32],
    /// They are [`cyclic`](crate::cyclic).
    pub weights: &'a [f32],
}

/// Sums each tap's values times its weights. Without `biased`, the sums are whole, and `out` gets the bits of int32.
pub fn weigh_taps(taps: &[Tap], channels: usize, biased: Option<Biased>, out: &mut [f32]) {
    dispatch!(Level::new(), simd => weigh(simd, taps, channels, biased, out));
}

#[inline(always)]
fn weigh<S: Simd>(simd: S, taps: &[Tap], channels: usize, biased: Option<Biased>, out: &mut [f32]) {
    let lanes = VECTORS * S::f32s::LEN;
    let (mut channel, advance) = (0, lanes % channels);
    for at in (0..out.len()).step_by(lanes) {
        let mut sums = [S::f32s::splat(simd, 0.0); VECTORS];
        for tap in taps {
            let (values, weights) = (&tap.values[at..at + lanes], &tap.weights[channel..channel + lanes]);
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum += load::<S, S::f32s>(simd, values, index) * load::<S, S::f32s>(simd, weights, index);
            }
        }
        if let Some(Biased { bias, range }) = biased {
            let bias = &bias[channel..channel + lanes];
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = clamped(simd, *sum + load::<S, S::f32s>(simd, bias, index), range);
            }
        } else {
            for sum in &mut sums {
                *sum = sum.to_int::<S::i32s>().bitcast();
            }
        }
        store(sums, &mut out[at..]);
        channel += advance;
        channel -= if channel < channels { 0 } else { channels };
    }
}
