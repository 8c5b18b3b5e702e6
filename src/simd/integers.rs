//! Element-wise loops over quantized numbers, widened to 32 bits.

use bytemuck::cast_slice_mut;
use fearless_simd::{Level, dispatch};

/// `a × b / 2^31`, rounded to the nearest, with a half going up.
#[inline(always)]
pub fn doubling_high_mul(a: i32, b: i32) -> i32 {
    let high = ((i64::from(a) * i64::from(b) + (1 << 30)) >> 31) as i32;
    // Only the square of the least value overflows.
    if high == i32::MIN { i32::MAX } else { high }
}

/// `x / 2^places`, rounded to the nearest, with a half going away from zero.
#[inline(always)]
pub fn rounding_shift(x: i32, places: u32) -> i32 {
    let places = places.min(31);
    let mask = ((1u32 << places) - 1) as i32;
    (x >> places) + i32::from(x & mask > (mask >> 1) + i32::from(x < 0))
}

/// `x × mantissa × 2^(shift − 31)`. It rounds twice: after the product, and after the shift.
#[inline(always)]
pub fn rescaled(x: i32, mantissa: i32, shift: i32) -> i32 {
    let product = doubling_high_mul(x.wrapping_shl(shift.max(0) as u32), mantissa);
    rounding_shift(product, shift.min(0).unsigned_abs())
}

/// Shifts each value left by `places`, and then applies [`rescaled`].
pub fn rescale(values: &mut [i32], places: u32, mantissa: i32, shift: i32) {
    dispatch!(Level::new(), _ => for value in values {
        *value = rescaled(value.wrapping_shl(places), mantissa, shift);
    });
}

pub fn add(a: &mut [i32], b: &[i32]) {
    a.iter_mut().zip(b).for_each(|(a, &b)| *a = a.wrapping_add(b));
}

pub fn subtract(a: &mut [i32], b: &[i32]) {
    a.iter_mut().zip(b).for_each(|(a, &b)| *a = a.wrapping_sub(b));
}

pub fn multiply(a: &mut [i32], b: &[i32]) {
    dispatch!(Level::new(), _ => for (a, &b) in a.iter_mut().zip(b) {
        *a = a.wrapping_mul(b);
    });
}

pub fn translate(bytes: &[u8], table: &[u8; 256], out: &mut [u8]) {
    out.iter_mut().zip(bytes).for_each(|(out, &byte)| *out = table[usize::from(byte)]);
}

pub fn look_up(bytes: &[u8], table: &[i32; 256], out: &mut [i32]) {
    out.iter_mut().zip(bytes).for_each(|(out, &byte)| *out = table[usize::from(byte)]);
}

/// Widens int16 values, and subtracts their zero point.
pub fn widen(words: &[i16], zero: i32, out: &mut [i32]) {
    out.iter_mut().zip(words).for_each(|(out, &word)| *out = i32::from(word).wrapping_sub(zero));
}

/// Adds the zero point, clamps, and stores `width` bytes of each result: 1, 2 or else 4.
pub fn narrow(values: &[i32], zero: i32, (least, greatest): (i32, i32), width: usize, out: &mut [u8]) {
    let stored = values.iter().map(|value| value.wrapping_add(zero).max(least).min(greatest));
    dispatch!(Level::new(), _ => match width {
        1 => for (out, x) in out.iter_mut().zip(stored) { *out = x as u8 },
        2 => for (out, x) in cast_slice_mut(out).iter_mut().zip(stored) { *out = x as i16 },
        _ => for (out, x) in cast_slice_mut(out).iter_mut().zip(stored) { *out = x },
    });
}
