//! Functions of float32 that are good to a few units in the last place.
//!
//! They use only exactly rounded operations, so every target gives the same bits. They have no calls and no real
//! branches, so a loop around them vectorizes. The polynomials are minimax fits of the relative error.

use std::f32::consts::LOG2_E;

/// Adding this to a float of less than 2^22 in size leaves the nearest integer in the low bits.
pub(crate) const ROUNDER: f32 = (3 << 22) as f32;

/// Horner's rule, written out so that no loop is left to unroll.
macro_rules! polynomial {
    ($x:ident; $last:literal) => { $last };
    ($x:ident; $first:literal, $($rest:literal),+) => { $first + $x * polynomial!($x; $($rest),+) };
}

/// Unlike `f32::clamp`, it takes any bounds. A NaN stays, and so does −0 where the lower bound is 0.
#[inline(always)]
pub fn clamp(x: f32, low: f32, high: f32) -> f32 {
    let raised = if x < low { low } else { x };
    if high < raised { high } else { raised }
}

/// The nearest integer, with a half going away from zero. The size of `x` must be below 2^22.
#[inline(always)]
pub fn round_small(x: f32) -> i32 {
    let size = x.abs();
    let biased = size + ROUNDER;
    let even = biased.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    let rounded = even.wrapping_add((size - (biased - ROUNDER) == 0.5).into());
    if x < 0.0 { rounded.wrapping_neg() } else { rounded }
}

#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Processors are slow to underflow, and attention masks are full of such inputs.
    let vanishes = x < -104.0;
    let x = if vanishes { 0.0 } else { x };
    let x = if x > 89.0 { 89.0 } else { x };
    let biased = x * LOG2_E + ROUNDER;
    let twos = biased - ROUNDER;
    // ln 2 is split into a part whose multiples are exact, and the remainder.
    let rest = x - twos * (355.0 / 512.0) + twos * 2.1219444e-4;
    let higher = polynomial!(rest; 0.5, 0.16666578, 0.041666854, 0.008363162, 0.001390129);
    // The power of two comes as two factors, since it may be beyond a normal float.
    let twos = biased.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    let power = |exponent: i32| f32::from_bits((exponent.wrapping_add(127) << 23) as u32);
    let result = (rest * rest * higher + rest + 1.0) * power(twos >> 1) * power(twos.wrapping_sub(twos >> 1));
    if vanishes { 0.0 } else { result }
}

#[inline(always)]
pub fn logistic(x: f32) -> f32 {
    let decay = exp(-x.abs());
    (if x < 0.0 { decay } else { 1.0 }) / (1.0 + decay)
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let (size, square) = (x.abs(), x * x);
    let higher = polynomial!(square; -0.33333328, 0.13332771, -0.05385095, 0.020997342, -0.0060969233);
    let (near, far) = (size + size * square * higher, 1.0 - 2.0 / (exp(2.0 * size) + 1.0));
    (if size < 0.625 { near } else { far }).copysign(x)
}

/// 1 − erf(x). Far out, where it is tiny, the rounding of x² costs it some relative precision.
#[inline(always)]
pub fn erfc(x: f32) -> f32 {
    let t = 3.0 / (3.0 + x.abs());
    let scaled = polynomial!(
        t; 0.18815647, 0.18616374, 0.19384736, 0.0807686, 0.33924058, -0.2661408, 0.40305406, -0.12509017
    );
    let tail = t * scaled * exp(-x * x);
    if x < 0.0 { 2.0 - tail } else { tail }
}

#[inline(always)]
pub fn erf(x: f32) -> f32 {
    let (size, square) = (x.abs(), x * x);
    let higher = polynomial!(
        square; 0.12837917, -0.37612626, 0.112835854, -0.026853811, 0.0051883277, -0.00080101925, 7.853858e-5
    );
    let (near, far) = (size + size * higher, 1.0 - erfc(size));
    (if size < 1.0 { near } else { far }).copysign(x)
}
