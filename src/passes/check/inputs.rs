//! Seeded values for a region's operands.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::region::{BEFORE, Excerpt, Region};
use super::sizes::Choice;
use crate::infer::Element;
use crate::passes::prelude::*;
use crate::tensor::{Array, Evaluated, unsigned_shape};

#[derive(Clone, Copy)]
pub enum Trial {
    /// Values up to this size, among which are exactly 0 and 1.
    Random(f64),
    /// This value everywhere, as in a mask.
    Filled(f64),
    /// The ends of each operand's range, and whatever it may hold that is not finite.
    Extremes,
}

pub fn trials(excerpts: &[Excerpt; 2], ranges: &[(TensorId, Range)], work: u64) -> Vec<Trial> {
    let is_large = work > 5_000_000;
    // Large values reach the clamps, and small ones show a wrong epsilon.
    let magnitudes: &[f64] = if is_large { &[8.0] } else { &[3.0, 300.0, 0.003] };
    let mut trials: Vec<_> = magnitudes.iter().copied().map(Trial::Random).collect();
    let computes = |Excerpt { graph, .. }: &Excerpt| {
        graph.order().into_iter().any(|id| !definition_for(graph.node(id).op).only_moves())
    };
    if excerpts.iter().any(computes) {
        trials.push(Trial::Filled(1.0));
        trials.extend((!is_large).then_some(Trial::Filled(0.0)));
        let is_unusual = |(_, range): &(_, Range)| range.may_be_nan || range.extent > Extent::Ordinary;
        trials.extend(ranges.iter().any(is_unusual).then_some(Trial::Extremes));
    }
    trials
}

/// `ranges` is sorted. An operand that it lacks lies further upstream, and may hold whatever the others may.
pub fn generate(
    region: &Region,
    choice: &Choice,
    ranges: &[(TensorId, Range)],
    trial: Trial,
    seed: u64,
) -> Evaluated<BTreeMap<TensorId, Array>> {
    let mut rng = Rng::with_seed(seed);
    let widest = ranges.iter().fold(Range::ORDINARY, |widest, (_, range)| widest.or(*range));
    let array = |(&id, shape): (&TensorId, &Vec<i64>)| {
        let (fact, count) = (region.fact(id), shape.iter().product::<i64>() as usize);
        let range = ranges.binary_search_by_key(&id, |(id, _)| *id).map_or(widest, |at| ranges[at].1);
        let quantization = region.tensor_on(BEFORE, id).effective_quantization();
        let (scale, zero) = quantization.and_then(|q| q.uniform()).unwrap_or((1.0, 0));
        let (scale, zero) = (f64::from(scale), zero as f64);
        let [low, high] = [range.low, range.high].map(|bound| (f64::from(bound) / scale + zero).round());
        let mut draw = || match fact.dtype.integer_range() {
            None if fact.dtype == DType::F16 => half::f16::from_f32(float(&mut rng, range, trial)).to_f64(),
            None if fact.dtype != DType::Bool => float(&mut rng, range, trial).into(),
            _ if rng.u8(..8) == 0 => zero.max(low).min(high),
            Some((least, greatest)) if quantization.is_some() => {
                (rng.i64(least..=greatest) as f64).max(low).min(high)
            }
            // The first trial falls through to 0 or 1, which are small enough to be indices.
            Some((least, greatest)) if seed > 0 => {
                (rng.i64(least.max(-100)..=greatest.min(100)) as f64).max(low).min(high)
            }
            _ => rng.u8(..2).into(),
        };
        let known = |index: usize| known_value(fact.values.as_ref()?.get(index)?, choice);
        let values = (0..count).map(|index| known(index).unwrap_or_else(&mut draw));
        Ok((id, Array::from_numbers(fact.dtype, &unsigned_shape(shape)?, values)?))
    };
    choice.shapes.iter().map(array).collect()
}

/// A value that `range` allows.
fn float(rng: &mut Rng, range: Range, trial: Trial) -> f32 {
    let end = |bound: f32| match range.extent {
        Extent::Infinite => bound,
        Extent::Saturated => bound.clamp(f32::MIN, f32::MAX),
        _ if bound.is_finite() => bound,
        _ => bound.signum(),
    };
    let value = match (trial, rng.u8(..16)) {
        (Trial::Filled(value), _) => value as f32,
        (Trial::Extremes, 0) if range.may_be_nan => return f32::NAN,
        (Trial::Extremes, 1) => end(range.low),
        (Trial::Extremes, 2) => end(range.high),
        (_, 3 | 4) => 0.0,
        (Trial::Random(magnitude), 5) if magnitude >= 1.0 => 1.0,
        (_, kind) => {
            let magnitude = if let Trial::Random(magnitude) = trial { magnitude as f32 } else { 1.0 };
            match (rng.f32() * 2.0 - 1.0) * magnitude {
                // Half of the values out of range are reflected inside, or clamping would leave mostly the bounds.
                value if value < range.low && kind % 2 == 0 => range.low + value.abs(),
                value if value > range.high && kind % 2 == 0 => range.high - value.abs(),
                value => value,
            }
        }
    };
    match value.max(range.low).min(range.high) {
        0.0 if !range.may_be_zero && range.high > 0.0 => range.high.min(1e-6),
        0.0 if !range.may_be_zero => range.low.max(-1e-6),
        value => value,
    }
}

fn known_value(element: &Element, choice: &Choice) -> Option<f64> {
    let number = || Some(element.dim()?.evaluate(&|symbol| choice.symbols[symbol])? as f64);
    match element {
        Element::Int(_) => number(),
        Element::Float(value) => Some((*value).into()),
        Element::Ratio(_, denominator) => Some(((number()? / *denominator as f64) as f32).into()),
    }
}
