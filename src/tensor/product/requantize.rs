//! Scales the sums of a quantized layer to its output.

use fuselens_simd::{self as simd, Estimate, cyclic};

use crate::schema::DType;
use crate::tensor::Multiplier;

/// LiteRT's kernels differ in how they apply a factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    /// See [`Multiplier::apply`].
    Twice,
    /// See [`Multiplier::apply_wide`].
    Wide,
    /// The product in float64, with a half going away from zero.
    Nearest,
    /// Like `Nearest`, for sums that do not wrap around at 32 bits.
    NearestWide,
}

pub struct Requantizer {
    channels: Vec<Channel>,
    rounding: Rounding,
    dtype: DType,
    zero: i32,
    range: (i32, i32),
    /// For 8-bit results, floats give nearly all of them much faster.
    estimate: Option<Estimate>,
}

struct Channel {
    bias: i64,
    factor: f64,
    multiplier: Multiplier,
}

impl Requantizer {
    /// Takes each channel's bias and factor, and the output's type, zero point and range. The type is INT8, UINT8 or INT16.
    pub fn new(
        channels: impl Iterator<Item = (i64, f64)>,
        rounding: Rounding,
        dtype: DType,
        zero: i32,
        range: (i32, i32),
    ) -> Requantizer {
        let channels =
            channels.map(|(bias, factor)| Channel { bias, factor, multiplier: Multiplier::of(factor) });
        let exact =
            Requantizer { channels: channels.collect(), rounding, dtype, zero, range, estimate: None };
        Requantizer { estimate: exact.estimate(), ..exact }
    }

    fn estimate(&self) -> Option<Estimate> {
        let (least, greatest) = self.dtype.integer_range().filter(|_| self.dtype != DType::I16)?;
        let fits =
            [self.zero, self.range.0, self.range.1].iter().all(|&x| (least..=greatest).contains(&x.into()));
        // A larger factor shifts the sum to the left first, where it may overflow.
        let is_small = |channel: &Channel| {
            channel.factor >= 0.0 && channel.multiplier.shift <= 0 && channel.factor < 1.0
        };
        let is_narrow = matches!(self.rounding, Rounding::Twice | Rounding::Nearest);
        (fits && is_narrow && self.channels.iter().all(is_small)).then_some(())?;
        let (mut bias, mut scales, mut nudges) = (Vec::new(), Vec::new(), Vec::new());
        for &Channel { bias: own, factor, multiplier: Multiplier { mantissa, shift } } in &self.channels {
            bias.push(own as i32);
            let is_twice = self.rounding == Rounding::Twice;
            scales.push(if is_twice { libm::ldexp(mantissa.into(), shift - 31) } else { factor } as f32);
            // The first of two roundings carries a value this far towards the half of the second.
            nudges.push(if is_twice && shift < 0 { libm::ldexpf(0.5, shift) } else { 0.0 });
        }
        let [scales, nudges] = [scales, nudges].map(|table| cyclic(&table));
        Some(Estimate {
            bias: cyclic(&bias),
            scales,
            nudges,
            zero: self.zero,
            range: self.range,
            is_signed: least < 0,
        })
    }

    pub(super) fn width(&self) -> usize {
        if self.dtype == DType::I16 { 2 } else { 1 }
    }

    pub(super) fn exact(&self, channel: usize, sum: i64) -> i32 {
        let Channel { bias, factor, multiplier } = self.channels[channel];
        let sum = sum.wrapping_add(bias);
        let scaled = match self.rounding {
            Rounding::Twice => multiplier.apply(sum as i32),
            Rounding::Wide => multiplier.apply_wide(sum),
            Rounding::Nearest => (f64::from(sum as i32) * factor).round() as i32,
            Rounding::NearestWide => (sum as f64 * factor).round() as i32,
        };
        scaled.saturating_add(self.zero).max(self.range.0).min(self.range.1)
    }

    /// `sums` holds whole rows of channels.
    pub(super) fn apply(&self, sums: &[i32], out: &mut [u8]) {
        match &self.estimate {
            Some(estimate) => {
                simd::requantize(estimate, sums, &|channel, sum| self.exact(channel, sum.into()) as u8, out)
            }
            None => self.apply_wide(&Vec::from_iter(sums.iter().map(|&sum| i64::from(sum))), out),
        }
    }

    pub(super) fn apply_wide(&self, sums: &[i64], out: &mut [u8]) {
        let (width, channels) = (self.width(), self.channels.len());
        for (sums, out) in sums.chunks_exact(channels).zip(out.chunks_exact_mut(channels * width)) {
            for (channel, &sum) in sums.iter().enumerate() {
                let [low, high, ..] = self.exact(channel, sum).to_le_bytes();
                out[channel * width + width - 1] = high;
                out[channel * width] = low;
            }
        }
    }
}
