//! Layers with a float input and integer weights, which quantize that input as they run.

use std::borrow::Cow;

use crate::exec::{Outcome, Task};
use crate::schema::{Hybrid, Op};

const WEIGHTS: usize = 1;

/// The input as the layer sees it. A hybrid layer picks a scale for each `run` values: a row, or an image.
pub fn rounded<'a>(task: &Task, mut input: Cow<'a, [f64]>, run: usize) -> Outcome<Cow<'a, [f64]>> {
    let quantization = task.tensor(WEIGHTS)?.effective_quantization();
    let Some(quantization) = quantization.filter(|_| task.dtype.is_float()) else { return Ok(input) };
    let is_asymmetric = match task.node.op {
        Op::FULLY_CONNECTED | Op::BATCH_MATMUL => task.node.get(Hybrid::ASYMMETRIC_QUANTIZE_INPUTS),
        Op::CONV_2D => quantization.scale.windows(2).any(|pair| pair[0] != pair[1]),
        _ => true,
    };
    for values in input.to_mut().chunks_mut(run.max(1)) {
        let (low, high) = values.iter().fold((0f64, 0f64), |(low, high), &x| (low.min(x), high.max(x)));
        let step = if is_asymmetric { (high - low) / 255.0 } else { high.max(-low) / 127.0 };
        if step > 0.0 {
            values.iter_mut().for_each(|value| *value = (*value / step).round() * step);
        }
    }
    Ok(input)
}
