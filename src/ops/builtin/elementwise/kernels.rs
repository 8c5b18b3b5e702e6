//! The arithmetic on floats and plain integers that takes more than a line.

use fuselens_simd::{clamp_all, floats};
use num_integer::Integer;

use crate::ops::prelude::*;

pub fn divide_integers(ctx: &KernelContext, function: fn(i128, i128) -> i128) -> Evaluated {
    ensure_valid(!ctx.integers(1)?.contains(&0), "an integer is divided by zero")?;
    ctx.zip_integers(function)
}

/// The kernel divides floats in double precision, so 1 over the float32 nearest to 0.1 gives 9.
pub fn floor_divide(ctx: &KernelContext) -> Evaluated {
    ensure_valid(!ctx.array(1)?.numbers()?.contains(&0.0), "FLOOR_DIV refuses to divide by zero")?;
    match ctx.dtype(0)?.is_integer() {
        true => ctx.zip_integers(|a, b| Integer::div_floor(&a, &b)),
        false => ctx.zip_reals(&|a, b| (a / b).floor()),
    }
}

/// The remainder that has the sign of the divisor.
pub fn floor_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }
}

/// Squares and cubes, as in a normalization or a GELU that is spelt out, are products in LiteRT too.
pub fn float_power(ctx: &KernelContext) -> Evaluated {
    match ctx.values::<f32>(1)? {
        [2.0] => ctx.map_floats(&floats::square),
        [3.0] => ctx.map_floats(&floats::cube),
        _ => ctx.zip_reals(&libm::pow),
    }
}

pub fn integer_power(ctx: &KernelContext) -> Evaluated {
    let has_no_root = ctx.integers(1)?.iter().all(|&exponent| exponent >= 0);
    ensure_valid(has_no_root, "an integer has a negative exponent")?;
    // Only 0, 1 and -1 survive a large exponent, and for those its parity is enough.
    ctx.zip_integers(|base, exponent| base.saturating_pow(exponent.min(128 + exponent % 2) as u32))
}

pub fn shift_right(ctx: &KernelContext) -> Evaluated {
    let longest = i128::from(ctx.dtype(0)?.bits().unwrap_or(1).min(64) - 1);
    ctx.combine_integers([0, 1], &|value, places| value >> places.clamp(0, longest))
}

pub fn multiply_others(ctx: &KernelContext) -> Evaluated {
    match ctx.dtype(0)? {
        DType::Complex64 => ctx.zip(|[a, b]: [f32; 2], [c, d]: [f32; 2]| [a * c - b * d, a * d + b * c]),
        _ => ctx.zip_reals(&|a, b| a * b),
    }
}

pub fn add_all(ctx: &KernelContext) -> Evaluated {
    let (operands, count) = (0..ctx.operands.len(), ctx.count()?);
    match ctx.kind()? {
        Kind::Float32 => {
            let mut sums = vec![0f32; count];
            for operand in operands {
                sums.iter_mut().zip(ctx.values::<f32>(operand)?).for_each(|(sum, term)| *sum += term);
            }
            // LiteRT's kernel turns an infinity into the largest float, and delegates do not.
            ctx.ensure_result_fits(!sums.iter().any(|sum| sum.is_infinite()))?;
            clamp_all(&mut sums, (f32::MIN, f32::MAX));
            ctx.result(sums)
        }
        Kind::Integer => {
            let (mut sums, mut overflows) = (vec![0i64; count], false);
            for operand in operands {
                for (sum, term) in sums.iter_mut().zip(ctx.integers(operand)?) {
                    overflows |= sum.checked_add(term).is_none();
                    *sum = sum.wrapping_add(term);
                }
            }
            let result = ctx.integer_result(sums.clone())?;
            ctx.ensure_result_fits(!overflows && result.integers()? == sums).map(|()| result)
        }
        _ => {
            let mut sums = vec![0.0; count];
            for operand in operands {
                sums.iter_mut().zip(ctx.reals(operand)?).for_each(|(sum, term)| *sum += term);
            }
            ctx.real_result(sums)
        }
    }
}

/// An integer is compared as the float32 nearest to it.
pub fn buckets(ctx: &KernelContext) -> Evaluated {
    let (boundaries, input) = (ctx.node.get(Bucketize::BOUNDARIES), ctx.array(0)?);
    let bucket = |x: f64| {
        let x = if input.dtype() == DType::F64 { x } else { (x as f32).into() };
        boundaries.partition_point(|&boundary| x.is_nan() || f64::from(boundary) <= x) as i32
    };
    ctx.result(input.numbers()?.into_iter().map(bucket).collect())
}
