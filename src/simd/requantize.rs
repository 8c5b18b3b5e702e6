//! From the sums of a quantized layer to its 8-bit results.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::float_functions::ROUNDER;
use crate::{MAX_LANES, load, store};

/// Four roundings move an estimate of up to 256 by less than 2^-14, so one this near an integer rounds to it.
const SURE: f32 = 0.5 - 1.0 / (1 << 14) as f32;

/// A result is about `(sum + bias) × scale`, moved away from 0 by `nudge`, and rounded. The tables are
/// [`cyclic`](crate::cyclic).
pub struct Estimate {
    pub bias: Vec<i32>,
    pub scales: Vec<f32>,
    pub nudges: Vec<f32>,
    /// The zero point and the range lie within the result's type.
    pub zero: i32,
    pub range: (i32, i32),
    pub is_signed: bool,
}

/// `exact` gives the result for a channel and a sum. It is asked only where an estimate is too near a half to trust.
pub fn requantize(estimate: &Estimate, sums: &[i32], exact: &dyn Fn(usize, i32) -> u8, out: &mut [u8]) {
    dispatch!(Level::new(), simd => estimate_all(simd, estimate, sums, exact, out));
}

#[inline(always)]
fn estimate_all<S: Simd>(
    simd: S,
    estimate: &Estimate,
    sums: &[i32],
    exact: &dyn Fn(usize, i32) -> u8,
    out: &mut [u8],
) {
    let (lanes, channels) = (S::i8s::LEN, estimate.bias.len() - MAX_LANES);
    // A uint8 is computed as an int8 that is 128 less.
    let shift = if estimate.is_signed { 0 } else { 128 };
    let (low, high) = ((estimate.range.0 - shift) as i8, (estimate.range.1 - shift) as i8);
    let origin = ROUNDER.to_bits() as i32 - (estimate.zero - shift);
    let (mut channel, advance) = (0, lanes % channels);
    let mut last = [0; MAX_LANES];
    for chunk in 0..sums.len().div_ceil(lanes) {
        let at = chunk * lanes..sums.len().min((chunk + 1) * lanes);
        let (sums, out) = (&sums[at.clone()], &mut out[at]);
        let whole = if sums.len() == lanes {
            sums
        } else {
            last[..sums.len()].copy_from_slice(sums);
            &last[..lanes]
        };
        let at = channel..channel + lanes;
        let (bias, scales, nudges) =
            (&estimate.bias[at.clone()], &estimate.scales[at.clone()], &estimate.nudges[at]);
        let mut results = [S::i32s::splat(simd, 0); 4];
        // The bits of positive floats are ordered as the floats are.
        let mut farthest = S::i32s::splat(simd, 0);
        for (index, result) in results.iter_mut().enumerate() {
            let sum = load::<S, S::i32s>(simd, whole, index) + load::<S, S::i32s>(simd, bias, index);
            let scaled = sum.to_float::<S::f32s>() * load::<S, S::f32s>(simd, scales, index);
            let nudge = load::<S, S::f32s>(simd, nudges, index).bitcast::<S::i32s>() | (sum & i32::MIN);
            let nudged = scaled + nudge.bitcast::<S::f32s>();
            let rounded = nudged + ROUNDER;
            farthest = farthest.max((nudged - (rounded - ROUNDER)).abs().bitcast::<S::i32s>());
            *result = rounded.bitcast::<S::i32s>().max(0) - origin;
        }
        if farthest.simd_gt(SURE.to_bits() as i32).any_true() {
            compute_exactly(sums, channel, channels, exact, out);
        } else {
            let [a, b, c, d] = results;
            let bytes = a.saturating_narrow(b).saturating_narrow(c.saturating_narrow(d));
            store([bytes.max(low).min(high).bitcast::<S::u8s>() ^ shift as u8], out);
        }
        channel += advance;
        channel -= if channel < channels { 0 } else { channels };
    }
}

#[cold]
#[inline(never)]
fn compute_exactly(
    sums: &[i32],
    first: usize,
    channels: usize,
    exact: &dyn Fn(usize, i32) -> u8,
    out: &mut [u8],
) {
    for ((out, &sum), channel) in out.iter_mut().zip(sums).zip((first..channels).chain((0..channels).cycle()))
    {
        *out = exact(channel, sum);
    }
}
