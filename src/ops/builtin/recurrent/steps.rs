//! What all recurrent kernels share: the order of their steps, their states and their outputs.

use std::borrow::Cow;
use std::rc::Rc;

use crate::ops::prelude::*;
use crate::tensor::float_functions::{clamp, tanh};

/// The input is a row for each item of the batch and each time.
#[derive(Clone, Copy)]
pub struct Steps {
    pub batch: usize,
    times: usize,
    pub is_time_major: bool,
}

impl Steps {
    pub fn of(ctx: &KernelContext) -> Evaluated<Steps> {
        Ok(match *ctx.output_shape(0)? {
            [batch, _] => Steps { batch, times: 1, is_time_major: true },
            [times, batch, _] if ctx.node.get(Sequence::TIME_MAJOR) => {
                Steps { batch, times, is_time_major: true }
            }
            [batch, times, _] => Steps { batch, times, is_time_major: false },
            _ => return Err(misfit()),
        })
    }

    pub fn rows(self) -> usize {
        self.batch * self.times
    }

    /// Each item, with each of its rows in turn.
    pub fn in_order(self, is_backward: bool) -> impl Iterator<Item = (usize, usize)> {
        iproduct!(0..self.batch, 0..self.times).map(move |(item, step)| {
            let time = if is_backward { self.times - 1 - step } else { step };
            (item, if self.is_time_major { time * self.batch + item } else { item * self.times + time })
        })
    }
}

pub fn row<T>(rows: &[T], index: usize, length: usize) -> &[T] {
    &rows[index * length..][..length]
}

pub fn row_mut<T>(rows: &mut [T], index: usize, length: usize) -> &mut [T] {
    &mut rows[index * length..][..length]
}

/// The real numbers of an operand that must have so many.
pub fn reals<'a>(ctx: &KernelContext<'a>, operand: usize, count: usize) -> Evaluated<Cow<'a, [f32]>> {
    let array = ctx.array(operand)?;
    if array.len() == count { array.reals(ctx.tensor(operand)?) } else { Err(misfit()) }
}

/// The stored numbers of an operand that must have so many, of at most 16 bits.
pub fn shorts(ctx: &KernelContext, operand: usize, count: usize) -> Evaluated<Vec<i16>> {
    let array = ctx.array(operand)?;
    ensure_fit(array.len() == count)?;
    match array.dtype() {
        DType::I16 => Ok(array.values()?.to_vec()),
        DType::U8 => Ok(array.bytes().iter().copied().map_into().collect()),
        _ => Ok(array.values::<i8>()?.iter().copied().map_into().collect()),
    }
}

/// Like `KernelContext::prepare`, if all operands but the `varying` ones are fixed.
pub fn prepare<T: 'static>(
    ctx: &KernelContext,
    varying: &[usize],
    make: impl FnOnce() -> Evaluated<T>,
) -> Evaluated<Rc<T>> {
    let is_fixed = |operand| !ctx.has(operand) || ctx.is_fixed(operand) || varying.contains(&operand);
    if (0..ctx.operands.len()).all(is_fixed) { ctx.prepare(make) } else { make().map(Rc::new) }
}

/// Gives a state its next value, which is in real numbers.
pub fn keep_reals(ctx: &KernelContext, state: usize, values: Vec<f32>) -> Evaluated<()> {
    let value = Array::from_reals(ctx.dtype(state)?, ctx.shape(state)?, &values, ctx.tensor(state)?)?;
    ctx.runtime.assign(ctx.id(state)?, value);
    Ok(())
}

/// Gives a state its next value, which is in stored numbers.
pub fn keep_shorts(ctx: &KernelContext, state: usize, values: Vec<i16>) -> Evaluated<()> {
    ctx.runtime.assign(ctx.id(state)?, of_shorts(ctx.dtype(state)?, ctx.shape(state)?, values)?);
    Ok(())
}

pub fn of_shorts(dtype: DType, shape: &[usize], values: Vec<i16>) -> Evaluated {
    match dtype {
        DType::I16 => Array::new(dtype, shape, values),
        DType::U8 => Array::new(dtype, shape, values.into_iter().map(|value| value as u8).collect()),
        _ => Array::new(dtype, shape, values.into_iter().map(|value| value as i8).collect()),
    }
}

/// The outputs of a layer that runs both ways, from those of each way.
pub fn two_way_outputs(ctx: &KernelContext, forward: Vec<f32>, backward: Vec<f32>) -> Evaluated<Vec<Array>> {
    if !ctx.node.get(Bidirectional::MERGE_OUTPUTS) {
        return Ok(vec![ctx.float_result(forward)?, ctx.float_output(1, backward)?]);
    }
    let rows = Steps::of(ctx)?.rows();
    let parts = (0..rows).flat_map(|at| [&forward, &backward].map(|way| row(way, at, way.len() / rows)));
    Ok(vec![ctx.float_result(parts.collect_vec().concat())?])
}

/// For recurrent layers and a hybrid FULLY_CONNECTED, which apply even the activations that are no clamps.
pub fn activate(activation: ActivationFunctionType, values: &mut [f32]) {
    match (activation.bounds(), activation) {
        (Some((low, high)), _) => values.iter_mut().for_each(|x| *x = clamp(*x, low, high)),
        (None, ActivationFunctionType::TANH) => values.iter_mut().for_each(|x| *x = tanh(*x)),
        (None, _) => values.iter_mut().for_each(|x| *x = f32::from(x.is_sign_negative())),
    }
}
