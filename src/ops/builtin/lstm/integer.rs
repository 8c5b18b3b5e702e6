//! The full LSTM with 8-bit inputs and weights and 16-bit gates, and what the other integer forms share with it.
//!
//! A gate goes into its activation in units of 2^-12, and comes out in units of 2^-15.

use itertools::izip;

use super::super::recurrent::steps::*;
use super::super::recurrent::weights::{IntegerMatrix, integer_bias};
use super::{CELL, FORGET, INPUT, ONLY, OUTPUT, VARYING};
use crate::ops::prelude::*;
use crate::tensor::fixed_functions::{Fixed16, inverse_square_root};
use crate::tensor::fixed_point::rounding_shift;

pub const OUTPUT_STATE: usize = ONLY.states;
pub const CELL_STATE: usize = ONLY.states + 1;
pub const GATE_SCALE: f32 = 1.0 / 4096.0;
pub const FRACTION_SCALE: f64 = 1.0 / 32768.0;

pub fn saturated(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// `value` plus a zero point, as an INT8.
pub fn narrowed(value: i32, zero: i32) -> i16 {
    value.saturating_add(zero).clamp(-128, 127) as i16
}

pub fn power_of_two(scale: f32) -> Evaluated<i32> {
    let power = libm::log2f(scale);
    ensure_valid((power - power.round()).abs() < 1e-3, "the scale of its cell state must be a power of two")?;
    Ok(power.round() as i32)
}

/// The scale and zero point of one of the operator's inner values.
pub fn intermediate(ctx: &KernelContext, position: usize) -> Evaluated<(f32, i32)> {
    let tensor = ctx.node.intermediates.get(position).and_then(|&id| ctx.graph.get_tensor(id));
    let uniform = tensor.and_then(|tensor| tensor.quantization.as_ref()?.uniform());
    let (scale, zero) =
        uniform.ok_or_else(|| EvalError::Invalid(format!("its intermediate {position} has no scale")))?;
    Ok((scale, zero as i32))
}

/// The stored bounds of the cell state and of the projection, or 0 for none.
pub fn clips(ctx: &KernelContext) -> Evaluated<[i16; 2]> {
    let cell = ctx.node.get(AnyLSTM::CELL_CLIP) / ctx.scale_and_zero(CELL_STATE)?.0;
    Ok([cell as i16, ((ctx.node.get(AnyLSTM::PROJ_CLIP) / ctx.output_scale_and_zero()?.0) as i8).into()])
}

pub fn clip(value: i16, bound: i16) -> i16 {
    if bound > 0 { value.clamp(-bound, bound) } else { value }
}

/// The next cell state, whose scale is `2^power`.
pub fn next_cell(cell: i16, [keep, admit, new]: [i16; 3], power: i32) -> i16 {
    let product =
        |a: i16, b: i16, places| i32::from(rounding_shift(i32::from(a) * i32::from(b), places) as i16);
    saturated(product(keep, cell, 15) + product(admit, new, (30 + power) as u32))
}

/// One row of the input, and the states of its item of the batch, which the step updates.
pub struct Step<'a> {
    pub item: usize,
    pub at: usize,
    pub last: &'a mut [i16],
    pub cell: &'a mut [i16],
}

pub fn run_steps(ctx: &KernelContext, step: &dyn Fn(Step) -> Evaluated<()>) -> Evaluated {
    let (steps, [units, width]) = (Steps::of(ctx)?, ONLY.sizes(ctx)?);
    let fits = (ctx.dtype(OUTPUT_STATE)?, ctx.dtype(CELL_STATE)?) == (ctx.dtype(0)?, DType::I16);
    ensure_valid(fits, "its output state must have its input's type, and its cell state INT16")?;
    let mut last_outputs = shorts(ctx, OUTPUT_STATE, steps.batch * width)?;
    let mut cells = shorts(ctx, CELL_STATE, steps.batch * units)?;
    let mut outputs = vec![0; steps.rows() * width];
    for (item, at) in steps.in_order(false) {
        let last = row_mut(&mut last_outputs, item, width);
        step(Step { item, at, last, cell: row_mut(&mut cells, item, units) })?;
        row_mut(&mut outputs, at, width).copy_from_slice(last);
    }
    keep_shorts(ctx, OUTPUT_STATE, last_outputs)?;
    keep_shorts(ctx, CELL_STATE, cells)?;
    of_shorts(ctx.output_dtype(0)?, ctx.output_shape(0)?, outputs)
}

pub struct LayerNorm {
    pub weights: Vec<i16>,
    pub bias: Vec<i64>,
    pub scale: f32,
}

impl LayerNorm {
    pub fn read(ctx: &KernelContext, gate: usize, units: usize) -> Evaluated<Option<LayerNorm>> {
        let Some(operand) = ONLY.norm(ctx, gate) else { return Ok(None) };
        let (weights, bias) = (shorts(ctx, operand, units)?, integer_bias(ctx, ONLY.bias(gate), units)?);
        Ok(Some(LayerNorm { weights, bias, scale: ctx.scale_and_zero(operand)?.0 }))
    }

    /// The mean has ten more bits than the gate.
    fn apply(&self, gate: &mut [i16]) {
        let (count, values) = (gate.len() as i64, gate.iter().map(|&value| i64::from(value)));
        let (mean, squares) =
            (values.clone().sum::<i64>() * 1024 / count, values.map(|value| value * value).sum::<i64>());
        let variance = ((squares * ((1 << 20) / count) - mean * mean) / (1 << 20)) as i32;
        let inverse =
            inverse_square_root(if variance < 1 { (10_000.0 * self.scale) as i32 } else { variance });
        let multiplier = Multiplier::of(self.scale.into());
        let multiplier = Multiplier { shift: multiplier.shift + 12, ..multiplier };
        for (value, &weight, &bias) in izip!(gate, &self.weights, &self.bias) {
            let normal = inverse.apply(1024 * i32::from(*value) - mean as i32);
            let weighted = normal.wrapping_mul(weight.into()).wrapping_add(bias as i32);
            *value = saturated(multiplier.apply(rounding_shift(weighted, 10)));
        }
    }
}

struct Gate {
    input: IntegerMatrix,
    recurrent: IntegerMatrix,
    peephole: Option<(Vec<i16>, Multiplier)>,
    norm: Option<LayerNorm>,
}

impl Gate {
    fn read(ctx: &KernelContext, gate: usize, units: usize, cell_power: i32) -> Evaluated<Gate> {
        let norm = LayerNorm::read(ctx, gate, units)?;
        let scale = if norm.is_some() { intermediate(ctx, gate)?.0 } else { GATE_SCALE };
        let matrix = |weights, of| IntegerMatrix::read(ctx, weights, units, ctx.scale_and_zero(of)?, scale);
        let input = matrix(ONLY.input_weights(gate), 0)?;
        let peephole = |operand| -> Evaluated<_> {
            let factor = libm::ldexpf(ctx.scale_and_zero(operand)?.0, cell_power) / scale;
            Ok((shorts(ctx, operand, units)?, Multiplier::of(factor.into())))
        };
        Ok(Gate {
            input: if norm.is_some() { input } else { input.with_bias(ctx, ONLY.bias(gate))? },
            recurrent: matrix(ONLY.recurrent_weights(gate), OUTPUT_STATE)?,
            peephole: ONLY.peephole(ctx, gate).map(peephole).transpose()?,
            norm,
        })
    }

    /// The gate before its activation. `peeked` has the index of the peephole weight for each of the first units.
    fn sums(
        &self,
        from_input: &[i32],
        output: &[i16],
        cell: &[i16],
        peeked: &[usize],
    ) -> Evaluated<Vec<i16>> {
        let add = |sum: i16, term: i32| saturated(term.saturating_add(sum.into()));
        let terms = from_input.iter().zip(self.recurrent.products(output, 1)?);
        let mut sums = terms.map(|(&input, recurrent)| add(saturated(input), recurrent)).collect_vec();
        if let Some((weights, multiplier)) = &self.peephole {
            for (sum, &cell, &at) in izip!(&mut sums, cell, peeked) {
                *sum = add(*sum, multiplier.apply(i32::from(weights[at]) * i32::from(cell)));
            }
        }
        self.norm.iter().for_each(|norm| norm.apply(&mut sums));
        Ok(sums)
    }
}

pub fn run(ctx: &KernelContext) -> Evaluated {
    let (steps, [units, width]) = (Steps::of(ctx)?, ONLY.sizes(ctx)?);
    let power = power_of_two(ctx.scale_and_zero(CELL_STATE)?.0)?;
    ensure_valid((-15..=-9).contains(&power), "the scale of its cell state must be from 2^-15 to 2^-9")?;
    let ((hidden_scale, hidden_zero), (output_scale, output_zero)) =
        (intermediate(ctx, 4)?, ctx.scale_and_zero(OUTPUT_STATE)?);
    let (gates, projection) = &*prepare(ctx, VARYING, || {
        let gate =
            |gate| ctx.has(ONLY.input_weights(gate)).then(|| Gate::read(ctx, gate, units, power)).transpose();
        let projection = || {
            // The hidden values that are projected have the opposite zero point.
            let hidden = (hidden_scale, hidden_zero.wrapping_neg());
            IntegerMatrix::read(ctx, ONLY.projection(), width, hidden, output_scale)?
                .with_bias(ctx, ONLY.projection() + 1)
        };
        Ok((
            [gate(INPUT)?, gate(FORGET)?, gate(CELL)?, gate(OUTPUT)?],
            ctx.has(ONLY.projection()).then(projection).transpose()?,
        ))
    })?;
    let start = |gate: &Option<Gate>| {
        gate.as_ref().map_or(Ok(Vec::new()), |gate| gate.input.input_products(ctx, steps.rows()))
    };
    let from_input: Vec<_> = gates.iter().map(start).try_collect()?;
    let to_hidden =
        Multiplier::of(((FRACTION_SCALE * FRACTION_SCALE / f64::from(hidden_scale)) as f32).into());
    let [cell_clip, output_clip] = clips(ctx)?;
    // LiteRT's peepholes take the cell states that it works on at once for rows of the output's width, not of theirs.
    let together = if steps.is_time_major { steps.batch } else { 1 };
    let peeked = (0..together * width.min(units)).map(|at| at % width.min(units)).collect_vec();

    run_steps(ctx, &|Step { item, at, last, cell }| {
        let peeked = peeked.get(item % together * units..).unwrap_or_default();
        let open = |gate: usize, cell: &[i16]| -> Evaluated<Vec<i16>> {
            let Some(own) = &gates[gate] else { return Ok(Vec::new()) };
            let activation = if gate == CELL { Fixed16::tanh } else { Fixed16::logistic };
            let mut sums = own.sums(row(&from_input[gate], at, units), last, cell, peeked)?;
            sums.iter_mut().for_each(|sum| *sum = activation((*sum).into(), 3) as i16);
            Ok(sums)
        };
        let [admit, keep, new] = [open(INPUT, cell)?, open(FORGET, cell)?, open(CELL, cell)?];
        for (unit, (cell, keep, new)) in izip!(&mut *cell, keep, new).enumerate() {
            let admit = admit.get(unit).copied().unwrap_or(i16::MAX - keep);
            *cell = clip(next_cell(*cell, [keep, admit, new], power), cell_clip);
        }
        let hidden = izip!(open(OUTPUT, cell)?, cell).map(|(emit, cell)| {
            to_hidden.apply(i32::from(emit) * Fixed16::tanh((*cell).into(), (15 + power) as u32))
        });
        let Some(projection) = projection else {
            last.iter_mut().zip(hidden).for_each(|(last, hidden)| *last = narrowed(hidden, hidden_zero));
            return Ok(());
        };
        let hidden = hidden.map(|hidden| narrowed(hidden, hidden_zero.wrapping_neg())).collect_vec();
        for (last, sum) in last.iter_mut().zip(projection.products(&hidden, 1)?) {
            *last = clip(narrowed(sum, output_zero), output_clip);
        }
        Ok(())
    })
}
