//! The kernels of SVDF. Each filter makes one feature of the input, and weighs its last few features over time.

use super::steps::*;
use super::weights::{IntegerMatrix, Matrix, dequantized, integer_bias};
use crate::ops::prelude::*;

const FEATURE_WEIGHTS: usize = 1;
const TIME_WEIGHTS: usize = 2;
const BIAS: usize = 3;
const STATE: usize = 4;

pub fn run(ctx: &KernelContext) -> Evaluated {
    if ctx.dtype(0)?.is_float() { float(ctx) } else { integer(ctx) }
}

/// Each filter forgets its oldest feature, and gains a new one.
fn remember<T: Copy>(state: &mut [T], memory: usize, features: impl Iterator<Item = T>) {
    state.copy_within(1.., 0);
    state.chunks_exact_mut(memory).zip(features).for_each(|(own, feature)| own[memory - 1] = feature);
}

fn float(ctx: &KernelContext) -> Evaluated {
    let ([filters, memory], [batch, units]) = (ctx.sizes(TIME_WEIGHTS)?, ctx.output_sizes()?);
    let (matrix, time_weights, bias) = &*prepare(ctx, &[0, STATE], || {
        let bias = if ctx.has(BIAS) { reals(ctx, BIAS, units)?.into_owned() } else { vec![0.0; units] };
        let time_weights = dequantized(ctx, TIME_WEIGHTS, filters * memory)?;
        Ok((Matrix::read(ctx, FEATURE_WEIGHTS, filters)?, time_weights, bias))
    })?;
    let mut state = reals(ctx, STATE, batch * filters * memory)?.into_owned();
    let mut features = vec![0.0; batch * filters];
    matrix.add_products_of(ctx, 0, &mut features)?;
    remember(&mut state, memory, features.into_iter());

    let length = filters / units * memory;
    let per_unit = time_weights.chunks_exact(length).zip(bias).cycle();
    let weigh = |(own, (weights, bias)): (&[f32], (&[f32], &f32))| {
        own.iter().zip(weights).map(|(feature, weight)| feature * weight).sum::<f32>() + bias
    };
    let mut output = state.chunks_exact(length).zip(per_unit).map(weigh).collect_vec();
    activate(ctx.node.activation(), &mut output);
    keep_reals(ctx, STATE, state)?;
    ctx.float_result(output)
}

/// LiteRT takes an INT16 state, and TFLite Micro an INT8 one too. Neither applies the activation: the output's range
/// is meant to do that.
fn integer(ctx: &KernelContext) -> Evaluated {
    let ([filters, memory], [batch, units]) = (ctx.sizes(TIME_WEIGHTS)?, ctx.output_sizes()?);
    if ctx.dtype(0)? != DType::I8 {
        return Err(unsupported(format_args!("kernel for {}", ctx.dtype(0)?)));
    }
    let (state_scale, state_zero) = ctx.scale_and_zero(STATE)?;
    let (matrix, time_weights, bias) = &*prepare(ctx, &[0, STATE], || {
        let matrix = IntegerMatrix::read(ctx, FEATURE_WEIGHTS, filters, ctx.scale_and_zero(0)?, state_scale)?;
        Ok((matrix, shorts(ctx, TIME_WEIGHTS, filters * memory)?, integer_bias(ctx, BIAS, units)?))
    })?;
    let is_narrow = ctx.dtype(STATE)? == DType::I8;
    let (mut state, zero) =
        (shorts(ctx, STATE, batch * filters * memory)?, state_zero * i32::from(is_narrow));
    let stored = |feature: i32| match is_narrow {
        true => (feature.clamp(-128, 127).wrapping_add(zero) as i8).into(),
        false => feature.clamp(-32768, 32767) as i16,
    };
    remember(&mut state, memory, matrix.input_products(ctx, batch)?.into_iter().map(stored));

    let (scale, output_zero) = ctx.output_scale_and_zero()?;
    let multiplier = Multiplier::of((state_scale * ctx.scale_and_zero(TIME_WEIGHTS)?.0 / scale).into());
    let length = filters / units * memory;
    let weigh = |(own, (weights, &bias)): (&[i16], (&[i16], &i64))| {
        let product = |(&feature, &weight): (&i16, &i16)| {
            i32::from(feature).wrapping_sub(zero).wrapping_mul(weight.into())
        };
        let sum = own.iter().zip(weights).map(product).fold(bias as i32, i32::wrapping_add);
        multiplier.apply(sum).saturating_add(output_zero).clamp(-128, 127) as i8
    };
    let output =
        state.chunks_exact(length).zip(time_weights.chunks_exact(length).zip(bias).cycle()).map(weigh);
    let output = ctx.result(output.collect())?;
    keep_shorts(ctx, STATE, state).map(|()| output)
}
