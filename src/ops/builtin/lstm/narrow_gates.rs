//! The integer LSTM whose products are rounded to 8 bits. Twelve intermediates give their scales: for each gate its
//! own, then those of its two products. It always has layer norms and a projection, and no input gate or peepholes.

use itertools::izip;

use super::super::recurrent::steps::*;
use super::super::recurrent::weights::IntegerMatrix;
use super::integer::*;
use super::{CELL, FORGET, ONLY, OUTPUT, VARYING};
use crate::ops::prelude::*;
use crate::tensor::fixed_point::rounding_shift;

struct Product {
    matrix: IntegerMatrix,
    zero: i32,
    /// From the product's scale to the gate's.
    multiplier: Multiplier,
}

impl Product {
    fn term(&self, product: i32) -> i32 {
        let zero = i32::from(self.zero as i8);
        self.multiplier.apply(i32::from(narrowed(product, zero)) - zero)
    }
}

struct Gate {
    input: Product,
    recurrent: Product,
    norm: LayerNorm,
}

impl Gate {
    fn read(ctx: &KernelContext, gate: usize, units: usize) -> Evaluated<Gate> {
        let product = |weights, of, position| -> Evaluated<Product> {
            let ((scale, zero), (gate_scale, _)) =
                (intermediate(ctx, position)?, intermediate(ctx, 3 * gate)?);
            let matrix = IntegerMatrix::read(ctx, weights, units, ctx.scale_and_zero(of)?, scale)?;
            Ok(Product { matrix, zero, multiplier: Multiplier::of((scale / gate_scale).into()) })
        };
        Ok(Gate {
            input: product(ONLY.input_weights(gate), 0, 3 * gate + 1)?,
            recurrent: product(ONLY.recurrent_weights(gate), OUTPUT_STATE, 3 * gate + 2)?,
            norm: LayerNorm::read(ctx, gate, units)?
                .ok_or_else(|| EvalError::Invalid("it needs layer norms".into()))?,
        })
    }

    /// The norm and the activation are computed in float.
    fn open(&self, input: &[i16], output: &[i16], activation: fn(f32) -> f32) -> Evaluated<Vec<i16>> {
        let sum = |(input, recurrent)| {
            saturated(self.input.term(input).wrapping_add(self.recurrent.term(recurrent)))
        };
        let products =
            izip!(self.input.matrix.products(input, 1)?, self.recurrent.matrix.products(output, 1)?);
        let sums = products.map(sum).map(f32::from).collect_vec();
        let (LayerNorm { weights, bias, scale }, count) = (&self.norm, sums.len() as f32);
        let mean = sums.iter().sum::<f32>() / count;
        let variance = sums.iter().map(|sum| sum * sum).sum::<f32>() / count - mean * mean;
        let factor = 1.0 / (if variance == 0.0 { 1e-8 } else { variance }).sqrt();
        let unit = |(sum, &weight, &bias): (&f32, &i16, &i64)| {
            let normal = (sum - mean) * factor * f32::from(weight) * scale + bias as f32 * (scale / 1024.0);
            fraction(activation(f32::from((normal / GATE_SCALE).round() as i16) * GATE_SCALE))
        };
        Ok(izip!(&sums, weights, bias).map(unit).collect())
    }
}

fn fraction(value: f32) -> i16 {
    (value * 32768.0) as i16
}

fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-x))
}

pub fn run(ctx: &KernelContext) -> Evaluated {
    let (steps, [units, width], depth) = (Steps::of(ctx)?, ONLY.sizes(ctx)?, ctx.shape(0)?[1]);
    let has_fractions = f64::from(ctx.scale_and_zero(CELL_STATE)?.0) == FRACTION_SCALE;
    ensure_valid(has_fractions, "the scale of its cell state must be 2^-15")?;
    let (output_scale, output_zero) = ctx.scale_and_zero(OUTPUT_STATE)?;
    let ([forget, candidate, output], projection) = &*prepare(ctx, VARYING, || {
        let [forget, cell, output] = [FORGET, CELL, OUTPUT].map(|gate| Gate::read(ctx, gate, units));
        let (forget, cell, mut output) = (forget?, cell?, output?);
        // LiteRT reads these two from the wrong places, which all but drops the output gate's recurrent product.
        output.recurrent.multiplier.mantissa = forget.recurrent.multiplier.shift;
        output.recurrent.zero = cell.input.zero;
        let projection =
            IntegerMatrix::read(ctx, ONLY.projection(), width, (FRACTION_SCALE as f32, 0), output_scale)?;
        Ok(([forget, cell, output], projection.with_bias(ctx, ONLY.projection() + 1)?.wide()))
    })?;
    let (inputs, [cell_clip, output_clip]) = (shorts(ctx, 0, steps.rows() * depth)?, clips(ctx)?);
    let cell_clip = if ctx.node.get(AnyLSTM::CELL_CLIP) < 1.0 { cell_clip } else { 0 };

    run_steps(ctx, &|Step { at, last, cell, .. }| {
        let open = |gate: &Gate, activation| gate.open(row(&inputs, at, depth), last, activation);
        let gates =
            izip!(cell, open(forget, logistic)?, open(candidate, libm::tanhf)?, open(output, logistic)?);
        let hidden = gates.map(|(cell, keep, new, emit)| {
            *cell = clip(next_cell(*cell, [keep, i16::MAX - keep, new], -15), cell_clip);
            let squashed = fraction(libm::tanhf(f32::from(*cell) / 32768.0));
            rounding_shift(i32::from(emit) * i32::from(squashed), 15) as i16
        });
        for (last, sum) in last.iter_mut().zip(projection.products(&hidden.collect_vec(), 1)?) {
            *last = clip(narrowed(sum, output_zero), output_clip);
        }
        Ok(())
    })
}
