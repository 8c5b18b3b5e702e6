//! LiteRT's fixed-point arithmetic on int8, uint8 and int16 operands.

use fuselens_simd::integers;

use crate::ops::prelude::*;
use crate::tensor::fixed_functions::{Fixed16, inverse_square_root, reciprocal};
use crate::tensor::fixed_point::{doubling_high_mul, exponent_of_two, rounding_shift, unchecked_shift};

/// Those of both operands, and of the output.
pub fn scales(ctx: &KernelContext) -> Evaluated<[f64; 3]> {
    Ok([ctx.scale_and_zero(0)?.0, ctx.scale_and_zero(1)?.0, ctx.output_scale_and_zero()?.0].map(f64::from))
}

/// Gives both operands one scale: twice their larger one, over `2^places`. That scale comes second.
fn common_scale([a, b, _]: [f64; 3], places: u32) -> (impl Fn(usize, &mut [i32]), f64) {
    let twice_larger = 2.0 * a.max(b);
    let multipliers = [a, b].map(|scale| Multiplier::of(scale / twice_larger));
    let rescale = move |operand: usize, steps: &mut [i32]| multipliers[operand].apply_to_all(steps, places);
    (rescale, twice_larger / f64::from(1 << places))
}

/// ADD and SUB, which differ only in `combine`.
pub fn sum(ctx: &KernelContext, combine: fn(&mut [i32], &[i32])) -> Evaluated {
    let (scales, is_int16) = (scales(ctx)?, ctx.dtype(0)? == DType::I16);
    if is_int16
        && ctx.node.get(AddOrSub::POT_SCALE_INT16)
        && let [Some(a), Some(b), Some(output)] = scales.map(exponent_of_two)
        && a.max(b) == output
    {
        let places = [output.abs_diff(a), output.abs_diff(b)];
        let shift = |operand: usize, steps: &mut [i32]| {
            steps.iter_mut().for_each(|x| *x = rounding_shift(*x, places[operand]))
        };
        return ctx.zip_step_blocks(&shift, &combine);
    }
    let (rescale, scale) = common_scale(scales, if is_int16 { 15 } else { 20 });
    let multiplier = Multiplier::of(scale / scales[2]);
    ctx.zip_step_blocks(&rescale, &|a, b| {
        combine(a, b);
        multiplier.apply_to_all(a, 0);
    })
}

pub fn squared_difference(ctx: &KernelContext) -> Evaluated {
    // LiteRT has no kernel for int16, whose square would overflow.
    if ctx.dtype(0)? == DType::I16 {
        return ctx.zip_reals(&|a, b| (a - b) * (a - b));
    }
    let scales = scales(ctx)?;
    let (rescale, scale) = common_scale(scales, 7);
    let multiplier = Multiplier::of(scale * scale / scales[2]);
    ctx.zip_step_blocks(&rescale, &|a, b| {
        integers::subtract(a, b);
        a.iter_mut().for_each(|difference| *difference = difference.wrapping_mul(*difference));
        multiplier.apply_to_all(a, 0);
    })
}

pub fn multiply(ctx: &KernelContext) -> Evaluated {
    // From 16 bits to 8, the kernel takes all three as fractions, whatever their scales.
    if ctx.dtype(0)? != ctx.output_dtype(0)? {
        return ctx.zip_steps(|a, b| rounding_shift(Fixed16::mul(a, b), 8));
    }
    let [a, b, output] = scales(ctx)?;
    let multiplier = Multiplier::of(a * b / output);
    ctx.zip_step_blocks(&|_, _| {}, &|a, b| {
        integers::multiply(a, b);
        multiplier.apply_to_all(a, 0);
    })
}

pub fn divide(ctx: &KernelContext) -> Evaluated {
    let zero = ctx.scale_and_zero(1)?.1;
    ensure_valid(!ctx.integers(1)?.contains(&zero.into()), "an integer is divided by zero")?;
    let [a, b, output] = scales(ctx)?;
    let Multiplier { mantissa, shift } = Multiplier::of(a / (b * output));
    let quotient = |a: i32, b: i32| {
        let (a, (inverse, places)) = (a.wrapping_mul(b.signum()), reciprocal(b.wrapping_abs(), 31));
        let headroom = (a ^ a >> 31).leading_zeros() - 1;
        let scaled = doubling_high_mul(doubling_high_mul(a << headroom, inverse), mantissa);
        unchecked_shift(scaled, places + headroom as i32 - shift)
    };
    ctx.zip_steps(quotient)
}

/// MAXIMUM and MINIMUM take the stored numbers, whatever their scales.
pub fn choose(ctx: &KernelContext, function: impl Fn(i32, i32) -> i32) -> Evaluated {
    let zero = ctx.output_scale_and_zero()?.1;
    let offsets = [ctx.scale_and_zero(0)?.1, ctx.scale_and_zero(1)?.1].map(|own| own.wrapping_sub(zero));
    ctx.zip_steps(|a, b| function(a.wrapping_add(offsets[0]), b.wrapping_add(offsets[1])))
}

pub fn absolute(ctx: &KernelContext) -> Evaluated {
    let multiplier = Multiplier::of(ctx.scale_ratio()?);
    ctx.map_steps(|steps| multiplier.apply(steps.wrapping_abs()))
}

pub fn logarithm(ctx: &KernelContext) -> Evaluated {
    let ((scale, zero), range) = (ctx.output_scale_and_zero()?, ctx.dtype(0)?.integer_range());
    let lowest = (range.unwrap_or_default().0 - i64::from(zero)) as f32 * scale;
    ctx.map_by_table(&|x| if x > 0.0 { libm::log(x.into()) as f32 } else { lowest })
}

/// It rounds down, not to the nearest.
pub fn square_root(ctx: &KernelContext) -> Evaluated {
    ensure_has_root(ctx)?;
    let (input, output) = (ctx.scale_and_zero(0)?.0, ctx.output_scale_and_zero()?.0);
    ctx.map_steps(|steps| ((input * steps as f32).sqrt() / output) as i32)
}

pub fn inverse_root(ctx: &KernelContext) -> Evaluated {
    ensure_has_root(ctx)?;
    let (input, output) = (ctx.scale_and_zero(0)?.0, ctx.output_scale_and_zero()?.0);
    if ctx.dtype(0)? == DType::I16 {
        return ctx.map_by_table(&|x| if x > 0.0 { 1.0 / x.sqrt() } else { 32767.0 * output });
    }
    // The root of the steps is kept with 20 more bits. That of 0 saturates.
    let mut multiplier = Multiplier::of(1.0 / (f64::from(input).sqrt() * f64::from(output)));
    multiplier.shift -= 20;
    ctx.map_steps(|steps| {
        let root = inverse_square_root(steps);
        if steps > 0 { multiplier.apply(Multiplier { shift: root.shift + 20, ..root }.apply(1)) } else { 255 }
    })
}

/// LiteRT stops at a negative operand. A step check goes on, since it feeds an operator any stored number.
fn ensure_has_root(ctx: &KernelContext) -> Evaluated<()> {
    let zero = ctx.scale_and_zero(0)?.1.into();
    let goes_on = ctx.runtime.is_strict() || ctx.integers(0)?.iter().all(|&stored| stored >= zero);
    ensure_valid(goes_on, "a quantized root refuses a negative operand")
}
