//! The kernels of GRU and ATTENTION, which work on one step of a sequence at a time.

use std::borrow::Cow;

use super::normalize::rotate_row;
use crate::ops::builtin::normalize::float::softmax_row;
use crate::ops::prelude::*;
use crate::tensor::float_functions::{logistic, tanh};

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() as f32
}

/// A matrix with a row for each result, and a bias if the layer has one.
struct Projection<'a> {
    weights: Cow<'a, [f32]>,
    bias: Cow<'a, [f32]>,
}

impl<'a> Projection<'a> {
    fn of(
        ctx: &KernelContext<'a>,
        weights: usize,
        bias: Option<usize>,
        shape: [usize; 2],
    ) -> Evaluated<Self> {
        ensure_valid(ctx.sizes(weights)? == shape, "the weights do not fit the other operands")?;
        let bias = bias.filter(|&bias| ctx.has(bias)).map(|bias| ctx.real_floats(bias)).transpose()?;
        let bias = bias.unwrap_or_else(|| vec![0.0; shape[0]].into());
        ensure_valid(bias.len() == shape[0], "the bias does not fit the weights")?;
        Ok(Projection { weights: ctx.real_floats(weights)?, bias })
    }

    fn apply(&self, x: &[f32]) -> Vec<f32> {
        self.weights.chunks_exact(x.len()).zip(&*self.bias).map(|(row, bias)| dot(row, x) + bias).collect()
    }
}

/// The rows of each matrix are for the update gate, the reset gate and the candidate. The state operand is only read.
pub fn gru(ctx: &KernelContext) -> Evaluated {
    let (input, shape, [batch, units]) = (ctx.real_floats(0)?, ctx.shape(0)?, ctx.sizes(5)?);
    let (steps, width) = (shape[0], shape[shape.len() - 1]);
    ensure_valid(
        shape[1..shape.len() - 1].iter().product::<usize>() == batch,
        "the state does not fit the batch",
    )?;
    let of_input = Projection::of(ctx, 1, Some(2), [3 * units, width])?;
    let of_state = Projection::of(ctx, 3, Some(4), [3 * units, units])?;
    let (mut states, mut sequence) = (ctx.real_floats(5)?.into_owned(), Vec::new());
    let keeps_all = ctx.node.get(GRU::RETURN_SEQUENCES);
    for step in input.chunks_exact(batch * width).take(steps) {
        for (row, state) in step.chunks_exact(width).zip(states.chunks_exact_mut(units)) {
            let (x, h) = (of_input.apply(row), of_state.apply(state));
            for (unit, state) in state.iter_mut().enumerate() {
                let [update, reset] = [unit, units + unit].map(|at| logistic(x[at] + h[at]));
                let candidate = tanh(reset * h[2 * units + unit] + x[2 * units + unit]);
                *state = update * *state + (1.0 - update) * candidate;
            }
        }
        if keeps_all {
            sequence.extend(&states);
        }
    }
    ctx.float_result(if keeps_all { sequence } else { states })
}

const KEYS: usize = 8;
const VALUES: usize = 9;
/// onert attends to the positions up to the next one, rounded up to whole blocks, and leaves the rest to the mask.
const BLOCK: usize = 32;

/// One token attends to those in the caches, after its own key and value have gone there.
pub fn attention(ctx: &KernelContext) -> Evaluated {
    let ([1, 1, width], [1, outer, inner, depth]) = (ctx.sizes(0)?, ctx.sizes(KEYS)?) else {
        return Err(unsupported("ATTENTION for more than one token at a time"));
    };
    // onert's caches have the heads inside the positions. One that only fits with the heads outside is read so.
    let (room, position_step, head_step) =
        if inner * depth == width { (outer, width, depth) } else { (inner, depth, inner * depth) };
    let fits = (inner * depth == width || outer * depth == width) && ctx.shape(VALUES)? == ctx.shape(KEYS)?;
    ensure_valid(fits, "the caches do not fit the input")?;
    let position = ctx.scalar(10)?;
    ensure_valid((0.0..room as f64).contains(&position), "the position is outside the caches")?;
    let (position, context) = (position as usize, room.min((position as usize + 2).next_multiple_of(BLOCK)));
    let (input, cos, sin, mask) =
        (ctx.real_floats(0)?, ctx.real_floats(5)?, ctx.real_floats(6)?, ctx.real_floats(7)?);
    ensure_valid(depth % 2 == 0 && sin.len().min(cos.len()) >= depth, "the tables do not fit the heads")?;
    ensure_valid(mask.len() >= context, "the mask is shorter than the caches")?;

    let project =
        |weights, x: &[f32]| Projection::of(ctx, weights, None, [width; 2]).map(|layer| layer.apply(x));
    let (query, key, value) = (project(1, &input)?, project(2, &input)?, project(3, &input)?);
    let (mut keys, mut values) = (ctx.array(KEYS)?.clone(), ctx.array(VALUES)?.clone());
    let (all_keys, all_values) = (keys.values_mut::<f32>()?, values.values_mut::<f32>()?);
    let (mut mixed, mut turned, mut shares) = (vec![0.0; width], vec![0.0; depth], vec![0.0; context]);
    for (head, mixed) in mixed.chunks_exact_mut(depth).enumerate() {
        let own = head * depth..(head + 1) * depth;
        let cached = |position: usize| {
            let start = head * head_step + position * position_step;
            start..start + depth
        };
        rotate_row(&key[own.clone()], &sin, &cos, &mut all_keys[cached(position)]);
        all_values[cached(position)].copy_from_slice(&value[own.clone()]);
        rotate_row(&query[own], &sin, &cos, &mut turned);
        let score = |at| dot(&turned, &all_keys[cached(at)]) / (depth as f32).sqrt() + mask[at];
        softmax_row(&Vec::from_iter((0..context).map(score)), 1.0, &mut shares);
        for (at, share) in shares.iter().enumerate() {
            mixed.iter_mut().zip(&all_values[cached(at)]).for_each(|(sum, value)| *sum += share * value);
        }
    }
    for (operand, cache) in [(KEYS, keys), (VALUES, values)] {
        if ctx.tensor(operand)?.is_variable {
            ctx.runtime.assign(ctx.id(operand)?, cache);
        }
    }
    ctx.float_result(project(4, &mixed)?)
}
