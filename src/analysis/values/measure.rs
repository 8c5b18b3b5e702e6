//! One pass over a computed tensor.

use serde::Serialize;

use super::bounds::{self, KnownRanges};
use crate::graph::{Graph, TensorId};
use crate::tensor::{Array, Grid, Scalar, by_type};

/// A wider type has so many steps that no tensor is expected to fill them.
const MAX_STEPS: i64 = 1 << 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Measure {
    pub count: usize,
    pub nans: usize,
    pub infinities: usize,
    /// The least and greatest finite value, dequantized. Absent if there is none.
    pub range: Option<(f64, f64)>,
    /// Absent unless the tensor is quantized, in 16 bits or fewer.
    pub steps: Option<Steps>,
}

/// How a quantized tensor uses the numbers that its type can store.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Steps {
    /// How many the type has.
    pub all: usize,
    /// How many occur.
    pub used: usize,
    /// How many lie from the least that occurs to the greatest.
    pub spanned: usize,
    /// How many values are the type's least number, and how many its greatest.
    pub at_ends: (usize, usize),
    /// The same, where nothing but clipping explains them. A RELU or a zero point at an end explains that end.
    pub clipped: (usize, usize),
}

impl Measure {
    /// `array` is the value of tensor `id`.
    #[cfg(any(test, not(target_arch = "wasm32")))]
    pub(crate) fn of(graph: &Graph, id: TensorId, array: &Array) -> Measure {
        Measure::after(graph, id, array, &|_| None)
    }

    /// Measures the value of tensor `id`. An end that the operands' own values do not pass is not clipped.
    pub(super) fn after(graph: &Graph, id: TensorId, array: &Array, known: KnownRanges) -> Measure {
        let tensor = graph.tensor(id);
        let steps = Some(array).filter(|_| tensor.is_quantized()).and_then(count_steps);
        let Some(((least, greatest), steps)) = steps else { return of_numbers(array, graph, id) };
        let Some(grid) = Grid::of(tensor, array.dtype()) else {
            // With a scale for each channel, an end has no one value that could explain it.
            return Measure { steps: Some(steps), ..of_numbers(array, graph, id) };
        };
        // Counted from the zero point, since adding steps to the rounded low end would miss zero.
        let zero = tensor.effective_quantization().and_then(|own| own.uniform()).map_or(0, |(_, zero)| zero);
        let lowest = array.dtype().integer_range().map_or(0, |(low, _)| low) as f32 - zero as f32;
        let real = |step: usize| f64::from((lowest + step as f32) * grid.step);
        let (is_low_explained, is_high_explained) = bounds::explained_ends(graph, id, &grid, known);
        let unless = |is_explained, count| if is_explained { 0 } else { count };
        let clipped = (unless(is_low_explained, steps.at_ends.0), unless(is_high_explained, steps.at_ends.1));
        Measure {
            count: array.len(),
            range: Some((real(least), real(greatest))),
            steps: Some(Steps { clipped, ..steps }),
            ..Measure::default()
        }
    }

    /// The share of the values that are clipped at either end, from 0 to 1.
    pub fn saturation(&self) -> f64 {
        self.clipped() as f64 / self.count.max(1) as f64
    }

    /// Calibration leaves a tensor's extreme at an end, so one value there is never saturation.
    pub fn is_saturated(&self) -> bool {
        self.clipped() > 1 && self.saturation() >= 0.01
    }

    /// Whether it has values enough for more, and yet says no more than 4 bits could.
    pub fn uses_few_steps(&self) -> bool {
        self.steps.as_ref().is_some_and(|steps| {
            steps.all >= 256
                && (steps.used <= 16 && self.count >= 256 || steps.spanned <= 16 && self.count >= 8)
        })
    }

    fn clipped(&self) -> usize {
        self.steps.as_ref().map_or(0, |steps| steps.clipped.0 + steps.clipped.1)
    }
}

/// Also gives the least and greatest step that occurs, counted from the type's least number.
fn count_steps(array: &Array) -> Option<((usize, usize), Steps)> {
    let (low, high) = array.dtype().integer_range().filter(|&(low, high)| high < MAX_STEPS + low)?;
    let all = (high - low + 1) as usize;
    let mut counts = vec![0u32; all];
    // The number of steps is a power of two, so the mask wraps signed and unsigned codes alike.
    let mut add = |code: usize| counts[code.wrapping_sub(low as usize) & (all - 1)] += 1;
    match all {
        ..=256 => array.bytes().iter().for_each(|&code| add(code.into())),
        _ => array.bytes().as_chunks().0.iter().for_each(|&code| add(u16::from_le_bytes(code).into())),
    }
    let (least, greatest) = (counts.iter().position(|&n| n > 0)?, counts.iter().rposition(|&n| n > 0)?);
    let steps = Steps {
        all,
        used: counts[least..=greatest].iter().filter(|&&count| count > 0).count(),
        spanned: greatest - least + 1,
        at_ends: (counts[0] as usize, counts[all - 1] as usize),
        clipped: (0, 0),
    };
    Some(((least, greatest), steps))
}

fn of_numbers(array: &Array, graph: &Graph, id: TensorId) -> Measure {
    let tensor = graph.tensor(id);
    let measured = match tensor.is_quantized() {
        true => array.reals(tensor).map(|reals| scan(&reals)),
        false => by_type!(array.dtype(), T in [f32, f64] => array.values::<T>().map(scan))
            .or_else(|_| array.numbers().map(|numbers| scan(&numbers))),
    };
    Measure { count: array.len(), ..measured.unwrap_or_default() }
}

fn scan<T: Scalar>(values: &[T]) -> Measure {
    let (mut least, mut greatest, mut measure) = (f64::INFINITY, f64::NEG_INFINITY, Measure::default());
    for value in values.iter().map(|value| value.to_f64()) {
        if value.is_finite() {
            least = if value < least { value } else { least };
            greatest = if value > greatest { value } else { greatest };
        } else {
            *(if value.is_nan() { &mut measure.nans } else { &mut measure.infinities }) += 1;
        }
    }
    Measure { range: (least <= greatest).then_some((least, greatest)), ..measure }
}
