//! Conversions before and after integer products. The compiler vectorizes these loops.

use fearless_simd::{Level, dispatch};

use crate::float_functions::{ROUNDER, clamp};

/// A stored integer stands for `scale × (integer − zero)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Step {
    pub scale: f32,
    pub zero: i32,
}

/// How far each byte lies from the zero point.
#[inline(always)]
fn distances(bytes: &[u8], is_signed: bool, zero: i32) -> impl Iterator<Item = i16> {
    let flip = if is_signed { 0x80 } else { 0 };
    let zero = (zero + i32::from(flip)) as i16;
    bytes.iter().map(move |byte| i16::from(byte ^ flip).wrapping_sub(zero))
}

/// Subtracts the zero point from int8 or uint8 values.
pub fn bytes_to_words(bytes: &[u8], is_signed: bool, zero: i32, out: &mut [i16]) {
    dispatch!(Level::new(), _ => for (out, x) in out.iter_mut().zip(distances(bytes, is_signed, zero)) {
        *out = x;
    });
}

/// Like `bytes_to_words`.
pub fn bytes_to_floats(bytes: &[u8], is_signed: bool, zero: i32, out: &mut [f32]) {
    dispatch!(Level::new(), _ => for (out, x) in out.iter_mut().zip(distances(bytes, is_signed, zero)) {
        *out = x.into();
    });
}

/// Spreads the values over the range of int8, as a hybrid layer does with its input.
pub fn quantize(values: &[f32], is_asymmetric: bool, out: &mut [i8]) -> Step {
    // Bits compare faster than floats. Those of negative floats are the greatest as unsigned integers.
    let (mut signed, mut unsigned) = (0, (-0f32).to_bits());
    dispatch!(Level::new(), _ => for x in values {
        (signed, unsigned) = (signed.max(x.to_bits() as i32), unsigned.max(x.to_bits()));
    });
    let (low, high) = (f32::from_bits(unsigned), f32::from_bits(signed as u32));
    let (step, inverse, least) = if low == high {
        (Step { scale: 1.0, zero: 0 }, 1.0, 0.0)
    } else if is_asymmetric {
        let step = asymmetric_step(low.into(), high.into());
        (step, 1.0 / step.scale, -128.0)
    } else {
        let reach = high.max(-low);
        (Step { scale: reach / 127.0, zero: 0 }, 127.0 / reach, -127.0)
    };
    let zero = step.zero as f32;
    dispatch!(Level::new(), _ => for (out, x) in out.iter_mut().zip(values) {
        let x = zero + x * inverse;
        let x = if least < x { x } else { least };
        let x = if x < 127.0 { x } else { 127.0 };
        // A half goes away from zero.
        let whole = (x + 0.5f32.next_down().copysign(x)).trunc();
        *out = (whole + ROUNDER).to_bits() as i8;
    });
    step
}

fn asymmetric_step(low: f64, high: f64) -> Step {
    let scale = (high - low) / 255.0;
    let (below, above) = (low / scale, high / scale);
    // The end with the smaller terms gives the more precise zero point.
    let zero = if 128.0 - below < 127.0 + above { -128.0 - below } else { 127.0 - above };
    Step { scale: scale as f32, zero: (zero.round() as i8).into() }
}

/// Adds to each result its sum times its own scale and the input's.
pub fn add_scaled(sums: &[i32], scales: &[f32], input_scale: f32, out: &mut [f32]) {
    dispatch!(Level::new(), _ => for ((out, &sum), scale) in out.iter_mut().zip(sums).zip(scales) {
        *out += sum as f32 * (scale * input_scale);
    });
}

/// A NaN stays.
pub fn clamp_all(values: &mut [f32], (low, high): (f32, f32)) {
    for value in values {
        *value = clamp(*value, low, high);
    }
}
