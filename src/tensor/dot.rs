//! The inner loop of convolutions and matrix products.

/// The dot product of two slices of one length. Even and odd terms are summed apart, which a processor does at
/// once. The order is fixed, so the result has the same bits on every target.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_pairs, a_rest), (b_pairs, b_rest)) = (a.as_chunks::<2>(), b.as_chunks::<2>());
    // Adding -0 changes no number, whereas adding 0 would turn -0 into 0.
    let (mut even, mut odd) = (-0.0, -0.0);
    for (a, b) in a_pairs.iter().zip(b_pairs) {
        even += a[0] * b[0];
        odd += a[1] * b[1];
    }
    a_rest.iter().zip(b_rest).fold(even + odd, |sum, (a, b)| sum + a * b)
}

#[cfg(test)]
mod tests {
    #[cfg(target_arch = "wasm32")]
    use wasm_bindgen_test::wasm_bindgen_test as test;

    use super::*;

    #[test]
    fn a_dot_product_adds_even_terms_then_odd_ones_then_the_last() {
        // From left to right, 1e17 would swallow the first 1.
        assert_eq!(dot(&[1e17, 1.0, -1e17, 1.0, 3.0], &[1.0, 1.0, 1.0, 1.0, 2.0]), 8.0);
        assert!(dot(&[-1.0; 3], &[0.0; 3]).is_sign_negative());
    }
}
