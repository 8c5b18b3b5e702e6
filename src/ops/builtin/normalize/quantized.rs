//! The kernels that normalize rows in fixed point. Each gives `None` for a form that LiteRT has no such kernel for.

use super::float::row_length;
use crate::ops::prelude::*;
use crate::tensor::fixed_functions::{Fixed32, inverse_square_root, logarithm, reciprocal};
use crate::tensor::fixed_point::{doubling_high_mul, rounding_shift};
use crate::tensor::tables::Table16;

/// The integer bits of a scaled distance from a row's greatest element, and of a sum of exponentials.
const DISTANCE_BITS: u32 = 5;
const SUM_BITS: u32 = 12;

/// Lets `change` rewrite each row of stored numbers. The results are clamped to the output's type.
fn map_rows(ctx: &KernelContext, change: &mut dyn FnMut(&mut [i32])) -> Evaluated<Option<Array>> {
    let mut values: Vec<i32> = by_type!(ctx.dtype(0)?, T in [i8, u8, i16] => {
        Ok(ctx.values::<T>(0)?.iter().map(|&x| x.into()).collect())
    })?;
    values.chunks_exact_mut(row_length(ctx)?).for_each(change);
    by_type!(ctx.output_dtype(0)?, T in [i8, u8, i16] => {
        ctx.result(values.iter().map(|&x| x.clamp(T::MIN.into(), T::MAX.into()) as T).collect()).map(Some)
    })
}

/// Replaces each element with its distance below the greatest.
fn distances(row: &mut [i32]) {
    let greatest = row.iter().copied().fold(i32::MIN, i32::max);
    row.iter_mut().for_each(|x| *x = greatest - *x);
}

/// e^(−beta × scale × distance), for every distance between 8-bit numbers.
struct Exponentials {
    /// From a distance to the exponent.
    multiplier: Multiplier,
    /// Beyond this distance, the exponent would overflow, and the exponential counts as 0.
    radius: i32,
    fractions: [i32; 256],
    /// The same with `SUM_BITS` integer bits.
    terms: [i32; 256],
}

impl Exponentials {
    fn of(beta: f32, scale: f32) -> Option<Exponentials> {
        let factor = f64::from(beta) * f64::from(scale) * f64::from(1 << (31 - DISTANCE_BITS));
        let multiplier = (factor > 1.0).then(|| Multiplier::of(factor.min(i32::MAX.into())))?;
        let radius = (((1 << DISTANCE_BITS) - 1) << (31 - DISTANCE_BITS)) >> multiplier.shift;
        let fractions = std::array::from_fn(|distance| match distance as i32 {
            distance if distance > radius => 0,
            distance => Fixed32::exp_of_negative(multiplier.apply(-distance), DISTANCE_BITS),
        });
        Some(Exponentials {
            multiplier,
            radius,
            fractions,
            terms: fractions.map(|x| rounding_shift(x, SUM_BITS)),
        })
    }

    fn sum(&self, distances: &[i32]) -> i64 {
        distances.iter().map(|&distance| i64::from(self.terms[distance as u8 as usize])).sum()
    }
}

/// The part of a sum that fits 31 bits, and how many low bits that leaves out. Only rows of thousands lose any.
fn narrowed(sum: i64) -> (i32, u32) {
    let dropped = 33u32.saturating_sub(sum.leading_zeros());
    ((sum >> dropped) as i32, dropped)
}

pub fn softmax(ctx: &KernelContext) -> Evaluated<Option<Array>> {
    let (beta, (scale, _)) = (ctx.node.get(Softmax::BETA), ctx.scale_and_zero(0)?);
    let (bits, least) = match (ctx.dtype(0)?, ctx.output_dtype(0)?) {
        (DType::I16, DType::I16) => return softmax16(ctx, beta * scale),
        (DType::I8, DType::I8) => (8, -128),
        (DType::U8, DType::U8) => (8, 0),
        (DType::I8 | DType::U8, DType::I16) => (16, -32768),
        _ => return Ok(None),
    };
    let Some(table) = &*ctx.prepare(|| Ok(Exponentials::of(beta, scale)))? else { return Ok(None) };
    // The reference kernel spreads 0 to 1 over the whole type, whatever the output's scale says.
    let (step, zero) = ctx.output_scale_and_zero()?;
    let is_usual = || zero == least && (step * (1 << bits) as f32 - 1.0).abs() < 1e-3;
    ctx.ensure_defined(is_usual, "runtimes differ on a softmax whose output does not span 0 to 1")?;
    map_rows(ctx, &mut |row| {
        distances(row);
        let (sum, dropped) = narrowed(table.sum(row));
        let (inverse, places) = reciprocal(sum, (SUM_BITS + dropped) as i32);
        let places = (places + 31 - bits).min(62);
        for x in row {
            let share = i64::from(doubling_high_mul(inverse, table.fractions[*x as u8 as usize]));
            *x = ((share + (1 << (places - 1))) >> places) as i32 + least;
        }
    })
}

/// `gain` is beta times the input's scale.
fn softmax16(ctx: &KernelContext, gain: f32) -> Evaluated<Option<Array>> {
    let (step, zero) = ctx.output_scale_and_zero()?;
    if zero != 0 || !(0.999..1.001).contains(&(step * 32768.0)) {
        return Ok(None);
    }
    // One table has e^x from −10 to 0, and the other 1 / (1 + x) from 0 to 1.
    let (exponentials, inverses) = &*ctx.prepare(|| {
        let table = |span: f64, zero, function: &dyn Fn(f64) -> f64| {
            Table16::of_f64((span / 65535.0, zero), (2.0 / 65535.0, 0), function)
        };
        Ok((table(10.0, 32767, &libm::exp), table(1.0, -32768, &|x| 1.0 / (1.0 + x))))
    })?;
    let multiplier = Multiplier::of(f64::from(gain) / (10.0 / 65535.0));
    let saturated = |x: i64| x.clamp(-32768, 32767) as i16;
    map_rows(ctx, &mut |row| {
        distances(row);
        row.iter_mut()
            .for_each(|x| *x = exponentials.at(saturated(i64::from(multiplier.apply(-*x)) + 32767)).into());
        let sum = row.iter().map(|&x| i64::from(x)).sum::<i64>().max(2);
        // The sum is 2^places times a number from 1 to 2, which is kept with 16 bits after its point.
        let places = sum.ilog2();
        let leading = (((sum << 17) >> places) + 1) >> 1;
        let inverse = i64::from(inverses.at(saturated(leading - (3 << 15))));
        row.iter_mut()
            .for_each(|x| *x = ((i64::from(*x) * inverse + (1 << (places - 1))) >> places).max(0) as i32);
    })
}

/// The output is in sixteenths, with 0 at the top of its type.
pub fn log_softmax(ctx: &KernelContext) -> Evaluated<Option<Array>> {
    let top = match (ctx.dtype(0)?, ctx.output_scale_and_zero()?) {
        (DType::I8, (0.0625, top @ 127)) | (DType::U8, (0.0625, top @ 255)) => top,
        _ => return Ok(None),
    };
    let (scale, _) = ctx.scale_and_zero(0)?;
    let Some(table) = &*ctx.prepare(|| Ok(Exponentials::of(1.0, scale)))? else { return Ok(None) };
    let Multiplier { mantissa, shift } = table.multiplier;
    let to_distance = Multiplier::of(f64::from(1 << (31 - shift)) / f64::from(mantissa));
    map_rows(ctx, &mut |row| {
        distances(row);
        let (sum, dropped) = narrowed(table.sum(row));
        let log = logarithm(sum, SUM_BITS + dropped);
        // From this distance on, taking the logarithm off would overflow.
        let far = (table.radius + 1).min(to_distance.apply(log.wrapping_add(i32::MIN)).saturating_neg());
        for x in row {
            let exponent = table.multiplier.apply(-*x).wrapping_sub(log);
            *x = if *x < far { top + rounding_shift(exponent, 27 - DISTANCE_BITS) } else { i32::MIN };
        }
    })
}

/// The output is in units of 1/128.
pub fn unit_length(ctx: &KernelContext) -> Evaluated<Option<Array>> {
    let middle = match (ctx.dtype(0)?, ctx.output_scale_and_zero()?) {
        (DType::I8, (0.0078125, middle @ 0)) | (DType::U8, (0.0078125, middle @ 128)) => middle,
        _ => return Ok(None),
    };
    // The signed kernel has the factor of 128 in its shift, and so rounds a little differently.
    let ((_, zero), in_shift) = (ctx.scale_and_zero(0)?, if middle == 0 { 7 } else { 0 });
    map_rows(ctx, &mut |row| {
        row.iter_mut().for_each(|x| *x = x.wrapping_sub(zero));
        let mut inverse =
            inverse_square_root(row.iter().fold(0, |sum, &x| x.wrapping_mul(x).wrapping_add(sum)));
        inverse.shift += in_shift;
        row.iter_mut().for_each(|x| *x = inverse.apply(*x << (7 - in_shift)).wrapping_add(middle));
    })
}
