//! The integer arithmetic with which LiteRT's kernels scale quantized values.

pub use fuselens_simd::integers::{doubling_high_mul, rounding_shift};
use fuselens_simd::integers::{rescale, rescaled};

/// Like `rounding_shift`, for the kernels that do not keep `places` from 0 to 31. Beyond that, this gives what
/// LiteRT does, since processors use only the low bits of a shift.
#[inline]
pub fn unchecked_shift(x: i32, places: i32) -> i32 {
    let mask = 1i64.wrapping_shl(places as u32).wrapping_sub(1) as i32;
    x.wrapping_shr(places as u32).wrapping_add((x & mask > (mask >> 1) + i32::from(x < 0)).into())
}

/// The n for which `scale` is 2^n, within LiteRT's tolerance.
pub fn exponent_of_two(scale: f64) -> Option<i32> {
    let exponent = libm::log(scale) * std::f64::consts::LOG2_E;
    ((exponent - exponent.round()).abs() < 1e-3).then(|| exponent.round() as i32)
}

/// A real factor as `mantissa × 2^(shift − 31)`, where the mantissa's size is 0 or at least 2^30.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Multiplier {
    pub mantissa: i32,
    pub shift: i32,
}

impl Multiplier {
    pub fn of(factor: f64) -> Multiplier {
        let (fraction, shift) = libm::frexp(factor);
        let (mantissa, shift) = match (fraction * f64::from(1u32 << 31)).round() as i64 {
            0x8000_0000 => (1 << 30, shift + 1),
            mantissa => (mantissa as i32, shift),
        };
        if shift < -31 { Multiplier::default() } else { Multiplier { mantissa, shift } }
    }

    /// It rounds twice: after the product, and after the shift.
    #[inline]
    pub fn apply(self, x: i32) -> i32 {
        rescaled(x, self.mantissa, self.shift)
    }

    /// Like `apply`, for each value shifted left by `places`.
    pub fn apply_to_all(self, values: &mut [i32], places: u32) {
        rescale(values, places, self.mantissa, self.shift);
    }

    /// For the 64-bit sums of 16-bit kernels. It cuts the mantissa to 16 bits, and rounds once.
    #[inline]
    pub fn apply_wide(self, x: i64) -> i32 {
        let mantissa = ((i64::from(self.mantissa) + (1 << 15)) >> 16).min(i16::MAX.into());
        let places = (15 - self.shift).clamp(1, 62);
        (x.wrapping_mul(mantissa).wrapping_add(1 << (places - 1)) >> places) as i32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_factor_is_split_into_mantissa_and_shift() {
        assert_eq!(Multiplier::of(0.75), Multiplier { mantissa: 3 << 29, shift: 0 });
        assert_eq!(Multiplier::of(1.0 - 1e-12), Multiplier { mantissa: 1 << 30, shift: 1 });
        assert_eq!(Multiplier::of(1e-12), Multiplier::default());
    }

    #[test]
    fn rounding_twice_differs_from_rounding_once() {
        // 5 / 4 is 1.25, but 5 / 2 rounds to 3, and 3 / 2 to 2.
        assert_eq!(Multiplier::of(0.25).apply(5), 2);
        assert_eq!(Multiplier::of(0.25).apply_wide(5), 1);
        assert_eq!([rounding_shift(-3, 1), doubling_high_mul(-3, 1 << 30)], [-2, -1]);
    }
}
