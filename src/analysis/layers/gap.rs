//! Sums that say how far apart two tensors are. They add up over inputs, so no value is kept.

use std::ops::AddAssign;

use half::{bf16, f16};

use crate::graph::Tensor;
use crate::schema::DType;
use crate::tensor::Grid;

/// The ratio of equal tensors, since JSON has no infinity. Its negative is that of tensors with nothing in common.
pub const EXACT_DB: f64 = 200.0;
/// Below this, the error is over a tenth of the signal's size.
pub const POOR_DB: f64 = 20.0;
/// Sums of float32 in another order come at least this near, in decibels.
pub const FLOAT_DB: f64 = 100.0;

#[derive(Clone, Copy, Default)]
pub struct Gap {
    /// The sums of squares of the reference, and of the differences from it.
    pub signal: f64,
    pub error: f64,
    pub count: u64,
    /// Values that differ, and are NaN or infinite on some side.
    pub not_finite: u64,
    /// Values without a counterpart, since the sizes differ.
    pub unmatched: u64,
}

impl Gap {
    pub fn between(reference: &[f32], values: &[f32]) -> Gap {
        let mut gap = Gap { count: reference.len().max(values.len()) as u64, ..Gap::default() };
        if reference.len() != values.len() {
            return Gap { unmatched: gap.count, ..gap };
        }
        for (&expected, &found) in reference.iter().zip(values) {
            if expected.is_finite() && found.is_finite() {
                gap.signal += squared(expected, 0.0);
                gap.error += squared(expected, found);
            } else {
                gap.not_finite += u64::from(expected != found && !(expected.is_nan() && found.is_nan()));
            }
        }
        gap
    }

    /// The ratio of signal to noise, in decibels.
    pub fn snr_db(&self) -> f64 {
        match self.error {
            _ if self.not_finite + self.unmatched > 0 => -EXACT_DB,
            0.0 => EXACT_DB,
            error => (10.0 * libm::log10(self.signal / error)).clamp(-EXACT_DB, EXACT_DB - 1.0),
        }
    }

    /// The root of the mean square of the differences.
    pub fn typical_error(&self) -> f64 {
        (self.error / self.count.max(1) as f64).sqrt()
    }

    pub fn typical_value(&self) -> f64 {
        (self.signal / self.count.max(1) as f64).sqrt()
    }
}

impl AddAssign for Gap {
    fn add_assign(&mut self, other: Gap) {
        self.signal += other.signal;
        self.error += other.error;
        self.count += other.count;
        self.not_finite += other.not_finite;
        self.unmatched += other.unmatched;
    }
}

pub fn squared(a: f32, b: f32) -> f64 {
    let difference = f64::from(a) - f64::from(b);
    difference * difference
}

/// What one model's values would lose if they were only stored as the other model stores its own.
#[derive(Clone, Copy, Default)]
pub struct StorageLoss {
    /// The sums of squares lost outside the range, and within it.
    pub clipped: f64,
    pub rounded: f64,
    /// How many values lie outside the range, and how many are zero.
    pub outside: u64,
    pub zeros: u64,
    pub range: Option<(f32, f32)>,
}

impl StorageLoss {
    pub fn add(&mut self, values: &[f32], tensor: &Tensor, dtype: DType) {
        let grid = Grid::of(tensor, dtype).filter(|grid| grid.step > 0.0);
        if grid.is_none() && !matches!(dtype, DType::F16 | DType::Bf16) {
            return;
        }
        let (mut least, mut greatest) = self.range.unwrap_or((f32::INFINITY, f32::NEG_INFINITY));
        for &value in values.iter().filter(|value| value.is_finite()) {
            (least, greatest) = (least.min(value), greatest.max(value));
            self.zeros += u64::from(value == 0.0);
            let stored = match &grid {
                Some(grid) => ((value / grid.step).round() * grid.step).max(grid.low).min(grid.high),
                None if dtype == DType::F16 => f16::from_f32(value).min(f16::MAX).max(f16::MIN).to_f32(),
                None => bf16::from_f32(value).to_f32(),
            };
            // The range of a SOFTMAX stops a step short of 1, which is no saturation.
            if grid.as_ref().is_some_and(|grid| (value - stored).abs() > 1.01 * grid.step) {
                self.outside += 1;
                self.clipped += squared(value, stored);
            } else {
                self.rounded += squared(value, stored);
            }
        }
        self.range = (least <= greatest).then_some((least, greatest));
    }
}
