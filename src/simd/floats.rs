//! Element-wise loops over float32, which the compiler vectorizes. Those of one operand work in place.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use fearless_simd::{Level, dispatch};

use crate::float_functions::{self as scalar, clamp, round_small};

/// Each line makes a function that rewrites a slice.
macro_rules! in_place {
    ($($(#[$doc:meta])* $name:ident($x:ident $(, $option:ident)*) = $result:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(values: &mut [f32] $(, $option: f32)*) {
            dispatch!(Level::new(), _ => for value in values {
                let $x = *value;
                *value = $result;
            });
        }
    )*};
}

in_place! {
    absolute(x) = x.abs();
    negate(x) = -x;
    square(x) = x * x;
    cube(x) = x * x * x;
    square_root(x) = x.sqrt();
    inverse_root(x) = 1.0 / x.sqrt();
    exp(x) = scalar::exp(x);
    erf(x) = scalar::erf(x);
    logistic(x) = scalar::logistic(x);
    tanh(x) = scalar::tanh(x);
    gelu(x) = 0.5 * x * scalar::erfc(x * -FRAC_1_SQRT_2);
    /// It uses that (1 + tanh(y)) / 2 is logistic(2y).
    approximate_gelu(x) = x * scalar::logistic(2.0 * gelu_argument(x));
    hard_swish(x) = x * clamp(x + 3.0, 0.0, 6.0) / 6.0;
    leak(x, slope) = if x > 0.0 { x } else { x * slope };
    dequantize(x, scale, zero) = scale * (x - zero);
}

/// What the approximate GELU takes the tanh of.
#[inline(always)]
pub fn gelu_argument(x: f32) -> f32 {
    FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * (x + 0.044715 * x * x * x)
}

/// It takes two operands, the range to which results are clamped, and room for them.
pub type Paired = fn(&[f32], &[f32], (f32, f32), &mut [f32]);

/// Each line makes a [`Paired`]. Memory bounds their speed, so wider vectors would gain nothing.
macro_rules! paired {
    ($($name:ident($a:ident, $b:ident) = $result:expr;)*) => {$(
        pub fn $name(left: &[f32], right: &[f32], (low, high): (f32, f32), out: &mut [f32]) {
            for ((out, &$a), &$b) in out.iter_mut().zip(left).zip(right) {
                *out = clamp($result, low, high);
            }
        }
    )*};
}

paired! {
    add(a, b) = a + b;
    subtract(a, b) = a - b;
    multiply(a, b) = a * b;
    divide(a, b) = a / b;
    maximum(a, b) = if a > b { a } else { b };
    minimum(a, b) = if a < b { a } else { b };
    squared_difference(a, b) = (a - b) * (a - b);
    leak_by(x, slope) = x * if x < 0.0 { slope } else { 1.0 };
}

/// Divides by the scale, rounds, adds the zero point and clamps. A NaN becomes the least value.
pub fn quantize(reals: &[f32], scale: f32, zero: f32, (least, greatest): (f32, f32), out: &mut [i32]) {
    let (low, high, zero) = (least - zero, greatest - zero, zero as i32);
    dispatch!(Level::new(), _ => for (out, real) in out.iter_mut().zip(reals) {
        let steps = real / scale;
        let raised = if low < steps { steps } else { low };
        *out = round_small(if high < raised { high } else { raised }).wrapping_add(zero);
    });
}
