//! The basic LSTM: one step, with all weights in one matrix. Its gates come in the order input, cell, forget, output.

use super::super::recurrent::steps::*;
use super::super::recurrent::weights::{IntegerMatrix, Matrix};
use super::integer::{power_of_two, saturated};
use crate::ops::prelude::*;
use crate::tensor::fixed_functions::Fixed16;
use crate::tensor::fixed_point::{doubling_high_mul, rounding_shift};
use crate::tensor::float_functions::{logistic, tanh};

const LAST_OUTPUT: usize = 1;
const WEIGHTS: usize = 2;
const BIAS: usize = 3;
const LAST_STATE: usize = 4;
const VARYING: &[usize] = &[0, LAST_OUTPUT, LAST_STATE];

/// The outputs are the new output and state, the input joined to the last output, and the gates before activation.
pub fn run(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let outputs = if ctx.dtype(0)?.is_float() { float(ctx) } else { integer(ctx) }?;
    for (operand, value) in [LAST_OUTPUT, LAST_STATE].into_iter().zip(&outputs) {
        ensure_valid(ctx.dtype(operand)? == value.dtype(), "its states do not have its outputs' types")?;
        ctx.runtime.assign(ctx.id(operand)?, value.clone());
    }
    Ok(outputs)
}

fn side_by_side<T: Copy>(left: &[T], right: &[T], rows: usize) -> Vec<T> {
    (0..rows).flat_map(|at| [left, right].map(|side| row(side, at, side.len() / rows))).collect_vec().concat()
}

/// Updates each unit's state from its four gates, and gives its output.
fn update<T: Copy>(gates: &[T], states: &mut [T], units: usize, unit: fn([T; 4], &mut T) -> T) -> Vec<T> {
    let mut outputs = Vec::with_capacity(states.len());
    for (gates, states) in gates.chunks_exact(4 * units).zip(states.chunks_exact_mut(units)) {
        outputs.extend(
            (0..units).map(|at| unit([0, 1, 2, 3].map(|gate| gates[gate * units + at]), &mut states[at])),
        );
    }
    outputs
}

fn float(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let ([_, depth], [batch, units]) = (ctx.sizes(0)?, ctx.output_sizes()?);
    let joined =
        side_by_side(&reals(ctx, 0, batch * depth)?, &reals(ctx, LAST_OUTPUT, batch * units)?, batch);
    let mut gates = reals(ctx, BIAS, 4 * units)?.repeat(batch);
    prepare(ctx, VARYING, || Matrix::read(ctx, WEIGHTS, 4 * units))?.add_products(&joined, &mut gates)?;
    let mut states = reals(ctx, LAST_STATE, batch * units)?.into_owned();
    let outputs = update(&gates, &mut states, units, |[admit, new, keep, emit], state| {
        *state = logistic(admit) * tanh(new) + logistic(keep) * *state;
        logistic(emit) * tanh(*state)
    });
    (0..).zip([outputs, states, joined, gates]).map(|(at, values)| ctx.float_output(at, values)).collect()
}

/// The scales are fixed: inputs and outputs run from -1 to 1, gates from -8 to 8, and the state from -16 to 16.
fn integer(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let ([_, depth], [batch, units]) = (ctx.sizes(0)?, ctx.output_sizes()?);
    let state_scale =
        ctx.output_tensor(1)?.quantization.as_ref().and_then(|quantization| quantization.uniform());
    let is_usual =
        ctx.dtype(0)? == DType::U8 && state_scale.is_some_and(|(scale, _)| power_of_two(scale) == Ok(-11));
    ensure_valid(
        is_usual,
        "a quantized basic LSTM must have a UINT8 input, and a state with the scale 2^-11",
    )?;
    let matrix = prepare(ctx, VARYING, || {
        IntegerMatrix::read(ctx, WEIGHTS, 4 * units, (1.0, 128), 1.0)?.with_bias(ctx, BIAS)
    })?;
    // This product is the ruy library's, where a half goes up in both roundings.
    let Multiplier { mantissa, shift } = Multiplier::of((4096.0 * ctx.scale_and_zero(BIAS)?.0).into());
    let places = shift.min(0).unsigned_abs();
    let scaled = |sum: i32| {
        let product = doubling_high_mul(sum.wrapping_shl(shift.max(0) as u32), mantissa);
        saturated(((i64::from(product) + (1 << places >> 1)) >> places) as i32)
    };
    let joined =
        side_by_side(&shorts(ctx, 0, batch * depth)?, &shorts(ctx, LAST_OUTPUT, batch * units)?, batch);
    let gates = matrix.sums(&joined, batch)?.into_iter().map(scaled).collect_vec();
    let mut states = shorts(ctx, LAST_STATE, batch * units)?;
    let outputs = update(&gates, &mut states, units, |gates, state| {
        let [admit, keep, emit] = [0, 2, 3].map(|gate| Fixed16::logistic(gates[gate].into(), 3));
        let new = rounding_shift(Fixed16::mul(admit, Fixed16::tanh(gates[1].into(), 3)), 4);
        *state = saturated(new + Fixed16::mul(keep, (*state).into()));
        let output = Fixed16::mul(emit, Fixed16::tanh(Fixed16::shift_left((*state).into(), 1), 3));
        (rounding_shift(output, 8).clamp(-128, 127) + 128) as i16
    });
    let output = |(at, values)| of_shorts(ctx.output_dtype(at)?, ctx.output_shape(at)?, values);
    (0..).zip([outputs, states, joined, gates]).map(output).collect()
}
