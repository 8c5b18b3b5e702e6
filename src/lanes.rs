//! The loops over weights, in explicit SIMD lanes, since a build for size vectorises nothing by itself.
//!
//! Every operation is a plain IEEE one in a fixed order, so results have the same bits on every target.

use bytemuck::cast;
use wide::{f32x4, f64x2, u32x4};

/// A float with all of these bits is infinite, or no number.
const EXPONENT: u32 = 0x7f80_0000;

/// Multiplies each value by `factor`.
pub fn scale(values: &mut [f32], factor: f32) {
    let ((fours, rest), factors) = (values.as_chunks_mut::<4>(), f32x4::splat(factor));
    for four in fours {
        *four = (f32x4::new(*four) * factors).to_array();
    }
    rest.iter_mut().for_each(|value| *value *= factor);
}

/// Multiplies each value by the factor at its position. Both have one length.
pub fn multiply(values: &mut [f32], factors: &[f32]) {
    let ((fours, rest), (by_fours, by_rest)) = (values.as_chunks_mut::<4>(), factors.as_chunks::<4>());
    for (four, by) in fours.iter_mut().zip(by_fours) {
        *four = (f32x4::new(*four) * f32x4::new(*by)).to_array();
    }
    rest.iter_mut().zip(by_rest).for_each(|(value, by)| *value *= by);
}

pub fn all_finite(values: &[f32]) -> bool {
    let ((fours, rest), exponent) = (values.as_chunks::<4>(), u32x4::splat(EXPONENT));
    let mut faults = u32x4::ZERO;
    for four in fours {
        faults |= (cast::<_, u32x4>(*four) & exponent).cmp_eq(exponent);
    }
    faults == u32x4::ZERO && rest.iter().all(|value| value.is_finite())
}

/// Both have one length.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_pairs, a_rest), (b_pairs, b_rest)) = (a.as_chunks::<2>(), b.as_chunks::<2>());
    // Only -0 leaves every number as it is, -0 included.
    let mut sums = f64x2::splat(-0.0);
    for (a, b) in a_pairs.iter().zip(b_pairs) {
        sums += f64x2::new(*a) * f64x2::new(*b);
    }
    let [even, odd] = sums.to_array();
    a_rest.iter().zip(b_rest).fold(even + odd, |sum, (a, b)| sum + a * b)
}

/// In wasm, `==` goes byte by byte.
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut differences = u32x4::ZERO;
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        differences |= cast::<_, u32x4>(*a) ^ cast::<_, u32x4>(*b);
    }
    a.len() == b.len() && differences == u32x4::ZERO && a_rest == b_rest
}

/// Tells most different bytes apart. An equal digest proves nothing.
pub fn digest(bytes: &[u8]) -> [u32; 4] {
    let ((blocks, rest), odd) = (bytes.as_chunks::<16>(), u32x4::splat(0x9e37_79b1));
    let mut last = [0; 16];
    last[..rest.len()].copy_from_slice(rest);
    let mut state = odd;
    for block in blocks {
        let mixed = (state ^ cast::<_, u32x4>(*block)) * odd;
        state = mixed ^ (mixed >> 15);
    }
    (state ^ cast::<_, u32x4>(last)).to_array()
}

#[cfg(test)]
mod tests {
    #[cfg(target_arch = "wasm32")]
    use wasm_bindgen_test::wasm_bindgen_test as test;

    use super::*;

    #[test]
    fn products_are_those_of_single_numbers() {
        for len in 0..11 {
            let values: Vec<_> = (0..len).map(|at| 0.1 * at as f32 - 0.35).collect();
            let (mut scaled, mut squared) = (values.clone(), values.clone());
            scale(&mut scaled, 1e-39);
            multiply(&mut squared, &values);
            assert_eq!(scaled, values.iter().map(|value| value * 1e-39).collect::<Vec<_>>());
            assert_eq!(squared, values.iter().map(|value| value * value).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_dot_product_adds_even_terms_then_odd_ones_then_the_last() {
        // From left to right, 1e17 would swallow the first 1.
        assert_eq!(dot(&[1e17, 1.0, -1e17, 1.0, 3.0], &[1.0, 1.0, 1.0, 1.0, 2.0]), 8.0);
        assert!(dot(&[-1.0; 3], &[0.0; 3]).is_sign_negative());
    }

    #[test]
    fn one_odd_element_is_seen_wherever_it_is() {
        let (floats, bytes) = ([f32::MAX; 37], [7; 37]);
        assert!(all_finite(&floats) && equal(&bytes, &bytes) && !equal(&bytes[..16], &bytes[..32]));
        for at in 0..37 {
            let (mut floats, mut other) = (floats, bytes);
            (floats[at], other[at]) = ([f32::NAN, f32::INFINITY, f32::NEG_INFINITY][at % 3], 0x87);
            assert!(!all_finite(&floats) && !equal(&bytes, &other), "{at}");
            assert_ne!(digest(&bytes), digest(&other), "{at}");
        }
    }
}
