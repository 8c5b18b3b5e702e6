//! The integer LSTM with 16-bit inputs and 8-bit weights, as TFLite Micro computes it. LiteRT has no such kernel.

use super::super::recurrent::steps::*;
use super::super::recurrent::weights::IntegerMatrix;
use super::integer::*;
use super::{CELL, FORGET, INPUT, ONLY, OUTPUT, VARYING};
use crate::ops::prelude::*;
use crate::tensor::tables::{logistic16, tanh16};

pub fn run(ctx: &KernelContext) -> Evaluated {
    let (steps, [units, _]) = (Steps::of(ctx)?, ONLY.sizes(ctx)?);
    if ctx.has(ONLY.projection()) || ONLY.peephole(ctx, OUTPUT).or(ONLY.norm(ctx, OUTPUT)).is_some() {
        return Err(unsupported("INT16 kernel with a projection, peepholes or layer norms"));
    }
    let gates = prepare(ctx, VARYING, || {
        let matrix =
            |weights, of| IntegerMatrix::read(ctx, weights, units, ctx.scale_and_zero(of)?, GATE_SCALE);
        let gate = |gate| {
            let input = matrix(ONLY.input_weights(gate), 0)?.with_bias(ctx, ONLY.bias(gate))?;
            Ok([input.wide(), matrix(ONLY.recurrent_weights(gate), OUTPUT_STATE)?.wide()])
        };
        [INPUT, FORGET, CELL, OUTPUT].into_iter().map(gate).collect::<Evaluated<Vec<_>>>()
    })?;
    let from_input: Vec<_> =
        gates.iter().map(|[input, _]| input.input_products(ctx, steps.rows())).try_collect()?;
    let ((cell_scale, _), (output_scale, output_zero)) =
        (ctx.scale_and_zero(CELL_STATE)?, ctx.scale_and_zero(OUTPUT_STATE)?);
    let power = power_of_two(cell_scale)?;
    ensure_valid((-24..=0).contains(&power), "the scale of its cell state must be from 2^-24 to 1")?;
    let to_kept = Multiplier::of(FRACTION_SCALE);
    let [to_cell, to_output] = [cell_scale, output_scale]
        .map(|scale| Multiplier::of(FRACTION_SCALE * FRACTION_SCALE / f64::from(scale)));
    let [cell_clip, _] = clips(ctx)?;
    // The tables take three times a number of units of 2^-12.
    let squashed = |cell: i16| match 12 + power {
        places @ 0.. => tanh16((3 * i32::from(cell)) << places),
        places => tanh16((3 * i32::from(cell) + (1 << (-places - 1))) >> -places),
    };

    run_steps(ctx, &|Step { at, last, cell, .. }| {
        let open = |gate: usize| -> Evaluated<Vec<i32>> {
            let activation = if gate == CELL { tanh16 } else { logistic16 };
            let sum = |(&a, b)| saturated(a + b);
            let terms = row(&from_input[gate], at, units).iter().zip(gates[gate][1].products(last, 1)?);
            Ok(terms.map(|terms| i32::from(activation(3 * i32::from(sum(terms))))).collect())
        };
        let [admit, keep, new, emit] = [open(INPUT)?, open(FORGET)?, open(CELL)?, open(OUTPUT)?];
        for (unit, (last, cell)) in last.iter_mut().zip(cell).enumerate() {
            let terms =
                [to_kept.apply(keep[unit] * i32::from(*cell)), to_cell.apply(admit[unit] * new[unit])];
            *cell = clip(saturated(terms.map(saturated).map(i32::from).iter().sum()), cell_clip);
            *last = saturated(
                to_output.apply(emit[unit] * i32::from(squashed(*cell))).saturating_add(output_zero),
            );
        }
        Ok(())
    })
}
