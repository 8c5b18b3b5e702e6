//! The kernels of plain recurrent layers, in float and hybrid.

use super::steps::*;
use super::weights::Matrix;
use crate::ops::prelude::*;

const AUXILIARY_INPUT: usize = 9;

struct Layer {
    input: Matrix,
    auxiliary: Option<Matrix>,
    recurrent: Matrix,
    bias: Vec<f32>,
    state: usize,
}

impl Layer {
    /// The weights, recurrent weights, bias and state start at `first`.
    fn read(ctx: &KernelContext, first: usize, auxiliary: usize) -> Evaluated<Layer> {
        let [units, _] = ctx.sizes(first)?;
        Ok(Layer {
            input: Matrix::read(ctx, first, units)?,
            auxiliary: Matrix::read_if_given(ctx, auxiliary, units)?,
            recurrent: Matrix::read(ctx, first + 1, units)?,
            bias: reals(ctx, first + 2, units)?.into_owned(),
            state: first + 3,
        })
    }

    fn run(&self, ctx: &KernelContext, input: usize, is_backward: bool) -> Evaluated<Vec<f32>> {
        let (steps, units) = (Steps::of(ctx)?, self.bias.len());
        let mut states = reals(ctx, self.state, steps.batch * units)?.into_owned();
        let mut outputs = self.bias.repeat(steps.rows());
        self.input.add_products_of(ctx, input, &mut outputs)?;
        if let Some(auxiliary) = &self.auxiliary {
            auxiliary.add_products_of(ctx, AUXILIARY_INPUT, &mut outputs)?;
        }
        for (item, at) in steps.in_order(is_backward) {
            let (state, output) = (row_mut(&mut states, item, units), row_mut(&mut outputs, at, units));
            self.recurrent.add_products(state, output)?;
            activate(ctx.node.activation(), output);
            state.copy_from_slice(output);
        }
        keep_reals(ctx, self.state, states).map(|()| outputs)
    }
}

pub fn one_way(ctx: &KernelContext) -> Evaluated {
    let layer = prepare(ctx, &[0, 4], || Layer::read(ctx, 1, usize::MAX))?;
    ctx.float_result(layer.run(ctx, 0, false)?)
}

pub fn both_ways(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let read = || Ok([Layer::read(ctx, 1, 10)?, Layer::read(ctx, 5, 11)?]);
    let [forward, backward] = &*prepare(ctx, &[0, 4, 8, AUXILIARY_INPUT], read)?;
    // An auxiliary input without weights is what the backward layer reads, but LiteRT ignores it if time is not major.
    let is_linked = ctx.has(AUXILIARY_INPUT) && forward.auxiliary.is_none() && Steps::of(ctx)?.is_time_major;
    let backward_input = if is_linked { AUXILIARY_INPUT } else { 0 };
    two_way_outputs(ctx, forward.run(ctx, 0, false)?, backward.run(ctx, backward_input, true)?)
}
