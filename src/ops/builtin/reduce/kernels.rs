//! The kernels that collapse axes.

use super::fold::{Fold, Integer, Wide, is_real};
use crate::ops::prelude::*;
use crate::tensor::reduction::{self, Reduction, greater};

fn reduction(ctx: &KernelContext) -> Evaluated<Reduction> {
    let shape = ctx.shape(0)?;
    let axes = if shape.is_empty() { Vec::new() } else { ctx.axes(1, shape.len())? };
    let reduction = Reduction::of(shape, &axes);
    ctx.ensure_defined(|| reduction.terms > 0, "an axis to reduce is empty")?;
    Ok(reduction)
}

fn folded<T: Wide>(ctx: &KernelContext, reduction: &Reduction, fold: Fold) -> Evaluated<Vec<T>> {
    Ok(reduction.fold(&T::operand(ctx, 0)?, T::start(fold, ctx.dtype(0)?), |a, b| a.fold(b, fold)))
}

fn fold_wide(ctx: &KernelContext, reduction: &Reduction, fold: Fold) -> Evaluated {
    match is_real(ctx)? {
        true => f64::output(ctx, ctx.output_shape(0)?, folded(ctx, reduction, fold)?),
        false => Integer::output(ctx, ctx.output_shape(0)?, folded(ctx, reduction, fold)?),
    }
}

pub fn sum(ctx: &KernelContext) -> Evaluated {
    total(ctx, false)
}

pub fn mean(ctx: &KernelContext) -> Evaluated {
    total(ctx, true)
}

fn total(ctx: &KernelContext, is_mean: bool) -> Evaluated {
    let (reduction, shape) = (reduction(ctx)?, ctx.output_shape(0)?);
    let divisor = if is_mean { reduction.terms } else { 1 };
    match ctx.dtype(0)? {
        DType::F32 => {
            let add_run = |sum, run: &[f32]| sum + reduction::sum(run);
            let sums = reduction.fold_runs(ctx.values(0)?, 0.0, |sum, x: f32| sum + f64::from(x), add_run);
            ctx.result(sums.iter().map(|sum| (sum / divisor as f64) as f32).collect())
        }
        DType::I8 | DType::U8 | DType::I16 => quantized_total(ctx, &reduction, divisor),
        _ if is_real(ctx)? => {
            let sums = folded::<f64>(ctx, &reduction, Fold::Sum)?;
            f64::output(ctx, shape, sums.iter().map(|sum| sum / divisor as f64).collect())
        }
        _ => {
            let mut sums = folded::<Integer>(ctx, &reduction, Fold::Sum)?;
            sums.iter_mut().for_each(|sum| sum.value /= divisor.max(1) as i64);
            Integer::output(ctx, shape, sums)
        }
    }
}

/// The input's scale and zero point, and the output's. LiteRT takes a missing scale as 0, and goes on.
fn scales(ctx: &KernelContext) -> Evaluated<[(f64, i32); 2]> {
    let pairs = [ctx.scale_and_zero(0)?, ctx.output_scale_and_zero()?];
    ctx.ensure_defined(|| pairs.iter().all(|pair| pair.0 > 0.0), "a quantized tensor must have one scale")?;
    Ok(pairs.map(|(scale, zero)| (scale.into(), zero)))
}

fn quantized_total(ctx: &KernelContext, reduction: &Reduction, divisor: usize) -> Evaluated {
    let [(scale, zero), (output_scale, output_zero)] = scales(ctx)?;
    if reduction.terms == 0 {
        return ctx.zeroed(0);
    }
    let mut sums = by_type!(ctx.dtype(0)?, T in [i8, u8, i16] => {
        Ok(reduction.fold(ctx.values(0)?, 0i32, |sum, x: T| sum.wrapping_add(x.into())))
    })?;
    // The division goes into the mantissa, which is first shifted up as far as it then fits.
    let Multiplier { mantissa, shift } = Multiplier::of(scale / output_scale);
    let room = (divisor.ilog2() as i32).min(31 + shift);
    let mantissa = ((i64::from(mantissa) << room) / divisor as i64) as i32;
    let multiplier = Multiplier { mantissa, shift: shift - room };
    let zeros = zero.wrapping_mul(reduction.terms as i32);
    sums.iter_mut()
        .for_each(|sum| *sum = multiplier.apply(sum.wrapping_sub(zeros)).wrapping_add(output_zero));
    Array::from_numbers(ctx.output_dtype(0)?, ctx.output_shape(0)?, sums.into_iter().map(f64::from))
}

pub fn product(ctx: &KernelContext) -> Evaluated {
    let reduction = reduction(ctx)?;
    if !matches!(ctx.dtype(0)?, DType::I8 | DType::I16) || !is_real(ctx)? || reduction.terms == 0 {
        return fold_wide(ctx, &reduction, Fold::Product);
    }
    // Each factor brings its share of the output's scale, so that no partial product overflows.
    let [(scale, zero), (output_scale, output_zero)] = scales(ctx)?;
    let share = Multiplier::of(scale / libm::pow(output_scale, 1.0 / reduction.terms as f64));
    let products = reduction.fold(&ctx.integers(0)?, None, |product: Option<i32>, x| {
        let factor = (x as i32).wrapping_sub(zero);
        Some(product.map_or(factor, |product| share.apply_wide(i64::from(product) * i64::from(factor))))
    });
    let stored = |product: i32| share.apply_wide(product.into()).wrapping_add(output_zero).into();
    Array::from_numbers(
        ctx.output_dtype(0)?,
        ctx.output_shape(0)?,
        products.into_iter().flatten().map(stored),
    )
}

/// REDUCE_MAX, REDUCE_MIN, REDUCE_ALL and REDUCE_ANY, which all pick among the stored numbers.
pub fn extreme(ctx: &KernelContext, fold: Fold) -> Evaluated {
    let (reduction, dtype) = (reduction(ctx)?, ctx.dtype(0)?);
    match (dtype, fold) {
        (DType::F32, _) => float_extreme(ctx, &reduction, fold),
        (DType::I8 | DType::U8 | DType::I16, Fold::Greatest) => {
            by_type!(dtype, T in [i8, u8, i16] => ctx.result(reduction.fold(ctx.values(0)?, T::MIN, T::max)))
        }
        _ if dtype.is_float() => fold_wide(ctx, &reduction, fold),
        _ => Integer::output(ctx, ctx.output_shape(0)?, folded(ctx, &reduction, fold)?),
    }
}

fn float_extreme(ctx: &KernelContext, reduction: &Reduction, fold: Fold) -> Evaluated {
    let values = ctx.values::<f32>(0)?;
    // The reference kernel starts from the first element if it reduces every axis, and else from a finite float.
    let rank = ctx.shape(0)?.len();
    let is_whole = rank == 0 || ctx.axes(1, rank)?.into_iter().sorted().dedup().count() == rank;
    let first = values.first().copied().filter(|_| is_whole);
    let results = match fold {
        Fold::Greatest => reduction.fold_runs(values, first.unwrap_or(f32::MIN), greater, reduction::peak),
        _ => reduction.fold(values, first.unwrap_or(f32::MAX), |least, x| if x < least { x } else { least }),
    };
    let is_ordinary = |x: &f32| !x.is_nan() && x.abs() != f32::MAX;
    let is_defined = || results.iter().all(is_ordinary) || values.iter().all(|x| x.is_finite());
    ctx.ensure_defined(is_defined, "runtimes differ on the extreme of values that are not finite")?;
    ctx.result(results)
}

/// The position of the first greatest or least element along an axis.
pub fn first_extreme(ctx: &KernelContext, is_greatest: bool) -> Evaluated {
    let ranks = ctx.array(0)?.ranks(is_greatest)?;
    let best = reduction(ctx)?.fold(&ranks, (i64::MAX, 0u32, 0u32), |(best, position, seen), rank| {
        if rank < best { (rank, seen, seen + 1) } else { (best, position, seen + 1) }
    });
    let positions = best.into_iter().map(|(_, position, _)| position.into());
    ctx.integer_result(positions.collect())
}
