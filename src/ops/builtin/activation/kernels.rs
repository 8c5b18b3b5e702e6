//! The activations that have options, and LiteRT's fixed-point forms of the rest.

use std::f32::consts::FRAC_1_SQRT_2;

use fuselens_simd::{clamp_all, floats};

use super::bounds;
use crate::ops::builtin::elementwise::quantized::scales;
use crate::ops::prelude::*;
use crate::tensor::fixed_functions::Fixed16;
use crate::tensor::fixed_point::{exponent_of_two, rounding_shift};

use crate::tensor::tables::{logistic16, tanh16};

pub fn clamped(ctx: &KernelContext) -> Evaluated {
    let (low, high) = bounds(ctx.node);
    match ctx.kind()? {
        Kind::Float32 => ctx.map_floats(&|values| clamp_all(values, (low, high))),
        Kind::Integer => ctx.combine_integers([0, 0], &|x, _| x.max(low as i128).min(high as i128)),
        Kind::Quantized => {
            let (multiplier, scale) = (Multiplier::of(ctx.scale_ratio()?), ctx.output_scale_and_zero()?.0);
            let [low, high] = [low, high].map(|bound| (bound / scale).round() as i32);
            ctx.map_steps(move |steps| multiplier.apply(steps).max(low).min(high))
        }
        Kind::Other => ctx.map_reals(&|x| x.clamp(low.into(), high.into())),
    }
}

pub fn gelu(ctx: &KernelContext) -> Evaluated {
    let is_approximate = ctx.node.get(Gelu::APPROXIMATE);
    // A table's last place depends on these functions' last bit, so it needs better ones than the fast loops have.
    let precise = |x: f32| match is_approximate {
        true => 0.5 * x * (1.0 + libm::tanh(floats::gelu_argument(x).into()) as f32),
        false => 0.5 * x * libm::erfc((x * -FRAC_1_SQRT_2).into()) as f32,
    };
    match ctx.kind()? {
        Kind::Float32 if is_approximate => ctx.map_floats(&floats::approximate_gelu),
        Kind::Float32 => ctx.map_floats(&floats::gelu),
        Kind::Quantized => ctx.map_by_table(&precise),
        _ => ctx.map_reals(&|x| precise(x as f32).into()),
    }
}

pub fn leaky_relu(ctx: &KernelContext) -> Evaluated {
    let slope = ctx.node.get(LeakyRelu::ALPHA);
    match ctx.kind()? {
        Kind::Float32 => ctx.map_floats(&|values| floats::leak(values, slope)),
        Kind::Quantized => {
            let [input, output] = [ctx.scale_and_zero(0)?.0, ctx.output_scale_and_zero()?.0].map(f64::from);
            let [above, below] =
                [1.0, slope.abs().into()].map(|slope| Multiplier::of(input * slope / output));
            let sign = if slope < 0.0 { -1 } else { 1 };
            ctx.map_steps(
                |steps| if steps < 0 { below.apply(steps).wrapping_mul(sign) } else { above.apply(steps) },
            )
        }
        _ => ctx.map_reals(&|x| if x > 0.0 { x } else { x * f64::from(slope) }),
    }
}

pub fn quantized_prelu(ctx: &KernelContext) -> Evaluated {
    if !ctx.dtype(1)?.is_integer() {
        return ctx.zip_reals(&super::leak);
    }
    let [input, alpha, output] = scales(ctx)?;
    let [above, below] = [1.0, alpha].map(|slope| Multiplier::of(input * slope / output));
    ctx.zip_steps(|x, slope| if x < 0 { below.apply(x.wrapping_mul(slope)) } else { above.apply(x) })
}

/// The kernel works in 16 bits, on the input with 7 more bits of precision.
pub fn quantized_hard_swish(ctx: &KernelContext) -> Evaluated {
    let fine_scale = ctx.scale_and_zero(0)?.0 / 128.0;
    let [(to_output, output_shift), (to_gate, gate_shift)] = [ctx.output_scale_and_zero()?.0, 3.0 / 32768.0]
        .map(|scale| {
            let Multiplier { mantissa, shift } = Multiplier::of((fine_scale / scale).into());
            (mantissa.saturating_add(1 << 15) >> 16, shift)
        });
    if output_shift > 0 || ctx.dtype(0)? == DType::I16 {
        return ctx.map_reals(&super::hard_swish);
    }
    ctx.map_steps(|steps| {
        let fine = i32::from((steps << 7) as i16);
        // The gate is x / 3, saturated, and then moved from between -1 and 1 to between 0 and 1.
        let gate = match gate_shift.unsigned_abs() {
            places if gate_shift <= 0 => rounding_shift(Fixed16::mul(fine, to_gate), places),
            places => Fixed16::shift_left(Fixed16::mul(Fixed16::shift_left(fine, places - 1), to_gate), 1),
        };
        let product = ((gate + (1 << 15)) >> 1).wrapping_mul(Fixed16::mul(fine, to_output)) / (1 << 15);
        rounding_shift(product, output_shift.unsigned_abs())
    })
}

pub fn quantized_logistic(ctx: &KernelContext) -> Evaluated {
    sigmoid(ctx, |x| (1.0 / (1.0 + libm::exp(-x) as f32)).into(), logistic16, &[-12])
}

pub fn quantized_tanh(ctx: &KernelContext) -> Evaluated {
    sigmoid(ctx, libm::tanh, tanh16, &[-12, -11])
}

/// LOGISTIC and TANH. For int16, an input scale that is near 2 to one of the `exponents` counts as exactly that.
fn sigmoid(
    ctx: &KernelContext,
    real: fn(f64) -> f64,
    of_int16: fn(i32) -> i16,
    exponents: &[i32],
) -> Evaluated {
    let [input, output] = [ctx.scale_and_zero(0)?.0, ctx.output_scale_and_zero()?.0].map(f64::from);
    if ctx.dtype(0)? != DType::I16 || exponent_of_two(output) != Some(-15) {
        return ctx.map_reals(&real);
    }
    let exponent = exponent_of_two(input).filter(|exponent| exponents.contains(exponent));
    let (mut factor, mut places) = (3.0 * 4096.0 * exponent.map_or(input, |n| libm::ldexp(1.0, n)), 0);
    while factor <= 32767.0 / 2.0 && places < 31 {
        (factor, places) = (2.0 * factor, places + 1);
    }
    let (factor, half) = (factor as i32, (1u32 << places >> 1) as i32);
    ctx.map_steps(|steps| of_int16(steps.wrapping_mul(factor).wrapping_add(half) >> places).into())
}
