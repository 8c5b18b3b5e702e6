//! How far apart two results may be.

use super::{Fault, Verdict};
use crate::eval::Array;
use crate::graph::Tensor;
use crate::schema::DType;

/// Of the largest value. Reordered float32 sums stay far below it, and constants stored as float16 just below.
const TOLERANCE: f64 = 1e-3;
const HALF_TOLERANCE: f64 = 1e-2;
/// A result that cancels to nearly nothing is measured against this share of its inputs instead.
const CANCELLATION: f64 = 1e-3;
/// Arithmetic kernels clamp infinities and others do not, so only values below this count.
const ORDINARY: f64 = 1e30;

#[derive(Default)]
pub struct Tally {
    has_compared: bool,
    error: f64,
    moved_a_step: bool,
    obstacle: Option<String>,
}

impl Tally {
    pub fn skip(&mut self, reason: String) {
        self.obstacle.get_or_insert(reason);
    }

    pub fn compare(
        &mut self,
        before: &Array,
        after: &Array,
        old: &Tensor,
        new: &Tensor,
        magnitude: f64,
    ) -> Result<(), Fault> {
        if (before.dtype, &before.shape) != (after.dtype, &after.shape) {
            return Err(format!(
                "a result of {} {:?} became {} {:?}",
                before.dtype, before.shape, after.dtype, after.shape
            ));
        }
        if !old.quantized_like(new) {
            return Err("a result's quantization changed".into());
        }
        let pairs = || before.values.iter().zip(&after.values).filter(|(a, _)| a.abs() < ORDINARY);
        let difference = |(a, b): (&f64, &f64)| if b.is_nan() { f64::INFINITY } else { (a - b).abs() };
        let largest = pairs().map(|(a, _)| a.abs()).fold(0.0, f64::max);
        let error = pairs().map(difference).fold(0.0, f64::max);
        let share = error / largest.max(CANCELLATION * magnitude);
        self.has_compared |= pairs().next().is_some() || before.values.is_empty();
        match before.dtype {
            _ if error == 0.0 => {}
            DType::F16 | DType::Bf16 if share <= HALF_TOLERANCE => self.error = self.error.max(share),
            dtype if dtype.is_float() && share <= TOLERANCE => self.error = self.error.max(share),
            _ if old.is_quantized() && error <= 1.0 => self.moved_a_step = true,
            _ => {
                return Err(format!("its results differ by {error:.1e}, where the largest is {largest:.1e}"));
            }
        }
        Ok(())
    }

    pub fn verdict(self) -> Verdict {
        match self {
            Tally { has_compared: false, obstacle, .. } => Verdict::Unchecked(
                obstacle.unwrap_or_else(|| "the seeded inputs gave no finite result".into()),
            ),
            Tally { moved_a_step: true, .. } => Verdict::OneStep,
            Tally { error, .. } if error > 0.0 => Verdict::Close(error),
            _ => Verdict::Exact,
        }
    }
}
