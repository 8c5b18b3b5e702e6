//! The integer arithmetic with which LiteRT's kernels scale quantized values.

/// `a × b / 2^31`, rounded to the nearest, with a half going up.
#[inline]
pub fn doubling_high_mul(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b) + (1 << 30)) >> 31).min(i32::MAX.into()) as i32
}

/// `x / 2^places`, rounded to the nearest, with a half going away from zero.
#[inline]
pub fn rounding_shift(x: i32, places: u32) -> i32 {
    let places = places.min(31);
    let mask = ((1u32 << places) - 1) as i32;
    (x >> places) + i32::from(x & mask > (mask >> 1) + i32::from(x < 0))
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
        let product = doubling_high_mul(x.wrapping_shl(self.shift.max(0) as u32), self.mantissa);
        rounding_shift(product, self.shift.min(0).unsigned_abs())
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
