//! The full LSTM in float and hybrid.

use itertools::izip;

use super::super::recurrent::steps::*;
use super::super::recurrent::weights::{Matrix, dequantized};
use super::{BACKWARD, CELL, Cell, FORGET, FORWARD, INPUT, ONLY, OUTPUT, VARYING};
use crate::ops::prelude::*;
use crate::tensor::float_functions::{clamp, logistic};

const AUXILIARY_INPUT: usize = 39;

struct Gate {
    input: Matrix,
    auxiliary: Option<Matrix>,
    recurrent: Matrix,
    peephole: Option<Vec<f32>>,
    norm: Option<Vec<f32>>,
    bias: Vec<f32>,
}

impl Gate {
    fn read(ctx: &KernelContext, cell: &Cell, gate: usize, units: usize) -> Evaluated<Gate> {
        let vector =
            |operand: Option<usize>| operand.map(|operand| dequantized(ctx, operand, units)).transpose();
        Ok(Gate {
            input: Matrix::read(ctx, cell.input_weights(gate), units)?,
            auxiliary: Matrix::read_if_given(
                ctx,
                cell.auxiliary.map_or(usize::MAX, |first| first + gate),
                units,
            )?,
            recurrent: Matrix::read(ctx, cell.recurrent_weights(gate), units)?,
            peephole: vector(cell.peephole(ctx, gate))?,
            norm: vector(cell.norm(ctx, gate))?,
            bias: dequantized(ctx, cell.bias(gate), units)?,
        })
    }

    /// All that does not depend on the states, for every row.
    fn start(&self, ctx: &KernelContext, input: usize, rows: usize) -> Evaluated<Vec<f32>> {
        let mut sums = self.bias.repeat(rows);
        if self.norm.is_some() {
            sums.fill(0.0);
        }
        self.input.add_products_of(ctx, input, &mut sums)?;
        if let Some(auxiliary) = &self.auxiliary {
            auxiliary.add_products_of(ctx, AUXILIARY_INPUT, &mut sums)?;
        }
        Ok(sums)
    }

    /// Takes one row of `start` to the point where the activation comes.
    fn finish(&self, sums: &mut [f32], output: &[f32], cell: &[f32]) -> Evaluated<()> {
        self.recurrent.add_products(output, sums)?;
        if let Some(peephole) = &self.peephole {
            izip!(&mut *sums, peephole, cell).for_each(|(sum, weight, cell)| *sum += weight * cell);
        }
        if let Some(norm) = &self.norm {
            let mean = sums.iter().sum::<f32>() / sums.len() as f32;
            let variance =
                sums.iter().map(|sum| (sum - mean) * (sum - mean)).sum::<f32>() / sums.len() as f32;
            let factor = 1.0 / (variance + 1e-8).sqrt();
            izip!(sums, norm, &self.bias)
                .for_each(|(sum, weight, bias)| *sum = (*sum - mean) * factor * weight + bias);
        }
        Ok(())
    }
}

struct Layer {
    operands: &'static Cell,
    units: usize,
    width: usize,
    /// Without an input gate, the forget gate does its work too.
    input: Option<Gate>,
    forget: Gate,
    cell: Gate,
    output: Gate,
    projection: Option<(Matrix, Vec<f32>)>,
}

impl Layer {
    fn read(ctx: &KernelContext, operands: &'static Cell) -> Evaluated<Layer> {
        // Without an activation, LiteRT skips a copy, and goes on with whatever its scratch memory held.
        ctx.ensure_defined(|| !ctx.node.activation().is_none(), "an LSTM needs an activation")?;
        let [units, width] = operands.sizes(ctx)?;
        let gate = |gate| Gate::read(ctx, operands, gate, units);
        let projection = |matrix| match operands.projection() + 1 {
            bias if ctx.has(bias) => dequantized(ctx, bias, width).map(|bias| (matrix, bias)),
            _ => Ok((matrix, vec![0.0; width])),
        };
        Ok(Layer {
            operands,
            units,
            width,
            input: ctx.has(operands.input_weights(INPUT)).then(|| gate(INPUT)).transpose()?,
            forget: gate(FORGET)?,
            cell: gate(CELL)?,
            output: gate(OUTPUT)?,
            projection: Matrix::read_if_given(ctx, operands.projection(), width)?
                .map(projection)
                .transpose()?,
        })
    }

    fn run(&self, ctx: &KernelContext, input: usize, is_backward: bool) -> Evaluated<Vec<f32>> {
        let (&Layer { units, width, .. }, steps, states) = (self, Steps::of(ctx)?, self.operands.states);
        let mut last_outputs = reals(ctx, states, steps.batch * width)?.into_owned();
        let mut cells = reals(ctx, states + 1, steps.batch * units)?.into_owned();
        let start = |gate: Option<&Gate>| match gate {
            Some(gate) => gate.start(ctx, input, steps.rows()),
            None => Ok(vec![0.0; steps.rows() * units]),
        };
        let mut sums = [
            start(self.input.as_ref())?,
            start(Some(&self.forget))?,
            start(Some(&self.cell))?,
            start(Some(&self.output))?,
        ];
        let (activation, mut outputs) = (ctx.node.activation(), vec![0.0; steps.rows() * width]);
        let [cell_clip, output_clip] =
            [AnyLSTM::CELL_CLIP, AnyLSTM::PROJ_CLIP].map(|clip| ctx.node.get(clip));
        for (item, at) in steps.in_order(is_backward) {
            let (last, cell) = (row_mut(&mut last_outputs, item, width), row_mut(&mut cells, item, units));
            let [admit, keep, new, emit] = sums.each_mut().map(|sums| row_mut(sums, at, units));
            let open = |gate: &Gate, sums: &mut [f32], cell: &[f32]| {
                gate.finish(sums, last, cell).map(|()| sums.iter_mut().for_each(|sum| *sum = logistic(*sum)))
            };
            open(&self.forget, keep, cell)?;
            match &self.input {
                Some(gate) => open(gate, admit, cell)?,
                None => admit.iter_mut().zip(&*keep).for_each(|(admit, keep)| *admit = 1.0 - keep),
            }
            self.cell.finish(new, last, cell)?;
            activate(activation, new);
            izip!(&mut *cell, keep, admit, &*new)
                .for_each(|(cell, keep, admit, new)| *cell = *cell * *keep + new * *admit);
            clip(cell, cell_clip);

            open(&self.output, emit, cell)?;
            new.copy_from_slice(cell);
            activate(activation, new);
            emit.iter_mut().zip(new).for_each(|(emit, new)| *emit *= *new);
            last.copy_from_slice(self.projection.as_ref().map_or(&*emit, |(_, bias)| bias));
            if let Some((projection, _)) = &self.projection {
                projection.add_products(emit, last)?;
                clip(last, output_clip);
            }
            row_mut(&mut outputs, at, width).copy_from_slice(last);
        }
        keep_reals(ctx, states, last_outputs)?;
        keep_reals(ctx, states + 1, cells).map(|()| outputs)
    }
}

/// A bound of 0 means that there is none.
fn clip(values: &mut [f32], bound: f32) {
    if bound > 0.0 {
        values.iter_mut().for_each(|value| *value = clamp(*value, -bound, bound));
    }
}

pub fn one_way(ctx: &KernelContext) -> Evaluated {
    let layer = prepare(ctx, VARYING, || Layer::read(ctx, &ONLY))?;
    ctx.float_result(layer.run(ctx, 0, false)?)
}

pub fn both_ways(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let read = || Ok([Layer::read(ctx, &FORWARD)?, Layer::read(ctx, &BACKWARD)?]);
    let [forward, backward] = &*prepare(ctx, &[0, 35, 36, 37, 38, AUXILIARY_INPUT], read)?;
    // An auxiliary input without weights is what the backward layer reads.
    let is_linked = ctx.has(AUXILIARY_INPUT) && forward.forget.auxiliary.is_none();
    let backward_input = if is_linked { AUXILIARY_INPUT } else { 0 };
    two_way_outputs(ctx, forward.run(ctx, 0, false)?, backward.run(ctx, backward_input, true)?)
}
