//! The float32 functions that give the same bits on every target. `fuselens_simd::floats` has loops around them.

pub use fuselens_simd::float_functions::*;

#[cfg(test)]
mod tests {
    #[cfg(target_arch = "wasm32")]
    use wasm_bindgen_test::wasm_bindgen_test as test;

    use super::*;

    fn assert_within_4_ulp(ours: fn(f32) -> f32, exact: fn(f64) -> f64) {
        let sizes = (0..=f32::MAX.to_bits()).step_by(500_009).map(f32::from_bits);
        for x in sizes.chain([88.7, 88.8, 103.0, f32::INFINITY]).flat_map(|size| [size, -size]) {
            let (found, wanted) = (ours(x), exact(x.into()) as f32);
            assert!(found.to_bits().abs_diff(wanted.to_bits()) <= 4, "{x} gives {found}, not {wanted}");
        }
        assert!(ours(f32::NAN).is_nan());
    }

    #[test]
    fn each_function_is_within_a_few_units_of_the_last_place() {
        assert_within_4_ulp(exp, libm::exp);
        assert_within_4_ulp(logistic, |x| 1.0 / (1.0 + libm::exp(-x)));
        assert_within_4_ulp(tanh, libm::tanh);
        assert_within_4_ulp(erf, libm::erf);
    }

    #[test]
    fn a_half_is_rounded_away_from_zero() {
        assert_eq!([0.49999997, 0.5, 1.5, 2.5, -2.5, -2.4].map(round_small), [0, 1, 2, 3, -3, -2]);
    }
}
