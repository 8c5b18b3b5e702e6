//! Seeded values for a region's operands.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::region::Region;
use super::sizes::Choice;
use crate::eval::Array;
use crate::graph::TensorId;
use crate::infer::Element;
use crate::ordering::CollectTree;
use crate::schema::DType;

/// One trial for each. Large values reach the clamps, and small ones show a wrong epsilon.
pub fn magnitudes(work: u64) -> &'static [f64] {
    if work > 2_000_000 { &[8.0] } else { &[3.0, 300.0, 0.003] }
}

pub fn generate(region: &Region, choice: &Choice, magnitude: f64, seed: u64) -> BTreeMap<TensorId, Array> {
    let mut rng = Rng::with_seed(seed);
    let array = |(&id, shape): (&TensorId, &Vec<i64>)| {
        let (fact, count) = (region.fact(id), shape.iter().product::<i64>() as usize);
        let quantization = region.tensor(id).effective_quantization();
        let (scale, zero) = quantization
            .and_then(|q| q.uniform())
            .map_or((1.0, 0.0), |(scale, zero)| (f64::from(scale), zero as f64));
        // The operand can only hold what its producer's activation lets through.
        let (low, high) = region
            .supplier(id)
            .and_then(|node| node.activation().bounds())
            .unwrap_or((f32::NEG_INFINITY, f32::INFINITY));
        let [low, high] = [low, high].map(|bound| f64::from(bound) / scale + zero);
        let mut draw = || match fact.dtype.integer_range() {
            _ if rng.u8(..8) == 0 => zero,
            Some((least, greatest)) if quantization.is_some() => rng.i64(least..=greatest) as f64,
            // In the first trial, small enough to be an index.
            Some((least, greatest)) if seed > 0 => rng.i64(least.max(-100)..=greatest.min(100)) as f64,
            Some(_) => rng.u8(..2).into(),
            None if fact.dtype == DType::Bool => rng.u8(..2).into(),
            None => (rng.f64() * 2.0 - 1.0) * magnitude,
        };
        let stored = |value: f64| match fact.dtype {
            DType::F16 => half::f16::from_f64(value).to_f64(),
            dtype if dtype.is_float() => f64::from(value as f32),
            _ => value.round(),
        };
        let known = |index: usize| known_value(fact.values.as_ref()?.get(index)?, choice);
        let values = (0..count)
            .map(|index| known(index).unwrap_or_else(|| stored(draw().max(low).min(high))))
            .collect();
        (id, Array { dtype: fact.dtype, shape: shape.clone(), values })
    };
    choice.shapes.iter().map(array).collect_tree()
}

fn known_value(element: &Element, choice: &Choice) -> Option<f64> {
    let number = || Some(element.dim()?.evaluate(&|symbol| choice.symbols[symbol])? as f64);
    match element {
        Element::Int(_) => number(),
        Element::Float(value) => Some((*value).into()),
        Element::Ratio(_, denominator) => Some(((number()? / *denominator as f64) as f32).into()),
    }
}
