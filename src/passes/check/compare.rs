//! How far apart two results may be.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::inputs::Trial;
use super::region::Excerpt;
use super::{Fault, Verdict};
use crate::passes::prelude::*;
use crate::tensor::Array;

/// The relative error that each element may have. Reordered float32 sums stay far below it, and constants stored as float16 just below.
const TOLERANCE: f64 = 1e-3;
const HALF_TOLERANCE: f64 = 1e-2;
/// A result that cancels to nearly nothing is measured against this share of the sums before it.
const CANCELLATION: f64 = 1e-3;

pub fn tolerance(dtype: DType) -> f64 {
    if matches!(dtype, DType::F16 | DType::Bf16) { HALF_TOLERANCE } else { TOLERANCE }
}

/// The results of one trial on the graph before the step.
pub struct Baseline<'a> {
    pub excerpt: &'a Excerpt,
    pub arrays: &'a HashMap<TensorId, Array>,
    pub trial: Trial,
    /// Whether there are long sums, and the largest value that counts. All results share these.
    pub survey: OnceCell<(bool, f64)>,
}

impl Baseline<'_> {
    /// The size that smaller elements of `result` are measured against, since rounding does not shrink with a value
    /// that cancels. It follows the inputs rather than the largest result, which may be a mask's -1e9.
    pub fn floor(&self, result: &Array) -> f64 {
        let (has_long_sums, sums) = *self.survey.get_or_init(|| {
            let is_counted = |node: &Node| match self.trial {
                Trial::Filled(_) => !node.reads().all(|id| self.excerpt.graph.is_constant(id)),
                _ => definition_for(node.op).is(Trait::Additive) || sums_many(node),
            };
            let counted = self.computed().filter(|(_, node)| is_counted(node));
            let largest = counted.flat_map(|(id, _)| sizes(&self.arrays[&id])).fold(0.0, f64::max);
            (self.computed().any(|(_, node)| sums_many(node)), largest)
        });
        let magnitude = match self.trial {
            // Where all inputs are alike, a term that cancels does so everywhere, and what is left must be right.
            Trial::Filled(_) => return sums.max(has_long_sums.into()),
            Trial::Random(magnitude) => magnitude,
            Trial::Extremes => 1.0,
        };
        let mut results: Vec<_> = sizes(result).filter(|&size| size > 0.0).collect();
        let largest = results.iter().copied().fold(0.0, f64::max);
        let typical = match results.len() {
            count @ 1.. if has_long_sums => *results.select_nth_unstable_by(count / 2, f64::total_cmp).1,
            _ => 0.0,
        };
        // A model may add a large number to round on purpose, so sums raise the floor only up to `LARGE`.
        largest.min(magnitude.max(typical)).max(CANCELLATION * magnitude.max(sums.min(Range::LARGE.into())))
    }

    fn computed(&self) -> impl Iterator<Item = (TensorId, &Node)> {
        let graph = &self.excerpt.graph;
        self.arrays.keys().filter_map(move |&id| Some((id, graph.node(graph.producer(id)?))))
    }
}

fn sums_many(node: &Node) -> bool {
    use Category::{Layer, Normalization, Other, Pool};
    let operator = definition_for(node.op);
    matches!(operator.category, Layer | Normalization | Pool | Other) || operator.is(Trait::Sums)
}

/// Neither NaN, nor infinite, nor clamped to the largest float.
pub fn is_ordinary(value: f64) -> bool {
    !value.is_nan() && Extent::of(value as f32) < Extent::Saturated
}

fn sizes(array: &Array) -> impl Iterator<Item = f64> {
    array.numbers().unwrap_or_default().into_iter().filter(|&value| is_ordinary(value)).map(f64::abs)
}

/// What the trials of one step have shown so far.
#[derive(Default)]
pub struct Comparison {
    has_compared: bool,
    error: f64,
    moved_a_step: bool,
    obstacle: Option<String>,
}

impl Comparison {
    pub fn skip(&mut self, reason: String) {
        self.obstacle.get_or_insert(reason);
    }

    pub fn compare(
        &mut self,
        [before, after]: [&Array; 2],
        [old, new]: [&Tensor; 2],
        baseline: &Baseline,
    ) -> Result<(), Fault> {
        if (before.dtype(), before.shape()) != (after.dtype(), after.shape()) {
            return Err(format!(
                "a result of {} {:?} became {} {:?}",
                before.dtype(),
                before.shape(),
                after.dtype(),
                after.shape()
            ));
        }
        if !old.quantized_like(new) {
            return Err("a result's quantization changed".into());
        }
        if !before.dtype().is_float() && before.dtype() != DType::Complex64 {
            self.has_compared = true;
            return self.compare_exact([before, after], old.is_quantized());
        }
        self.has_compared |= sizes(before).next().is_some() || before.is_empty();
        let mut floor = None;
        let [old_numbers, new_numbers] = [before, after].map(|array| array.numbers().unwrap_or_default());
        for (a, b) in old_numbers.into_iter().zip(new_numbers).filter(|(a, b)| a != b) {
            let is_near = if !is_ordinary(a) || !is_ordinary(b) {
                let kind = |value: f64| (!value.is_nan()).then(|| (Extent::of(value as f32), value > 0.0));
                kind(a) == kind(b)
            } else {
                let share = (a - b).abs() / a.abs().max(*floor.get_or_insert_with(|| baseline.floor(before)));
                self.error = self.error.max(share);
                share <= tolerance(before.dtype())
            };
            if !is_near {
                return Err(format!("a result of {:?} became {:?}", a as f32, b as f32));
            }
        }
        Ok(())
    }

    /// Only a quantized integer may differ, and by one step at most.
    fn compare_exact(&mut self, [before, after]: [&Array; 2], is_quantized: bool) -> Result<(), Fault> {
        if before == after {
            return Ok(());
        }
        self.moved_a_step = true;
        let (Ok(old), Ok(new)) = (before.integers(), after.integers()) else {
            return Err("a result changed".into());
        };
        let apart = old.into_iter().zip(new).find(|(a, b)| a.abs_diff(*b) > is_quantized.into());
        apart.map_or(Ok(()), |(a, b)| Err(format!("a result of {a} became {b}")))
    }

    pub fn verdict(self) -> Verdict {
        match self {
            Comparison { has_compared: false, obstacle, .. } => Verdict::Unchecked(
                obstacle.unwrap_or_else(|| "the seeded inputs gave no finite result".into()),
            ),
            Comparison { moved_a_step: true, .. } => Verdict::OneStep,
            Comparison { error, .. } if error > 0.0 => Verdict::Close(error),
            _ => Verdict::Exact,
        }
    }
}
