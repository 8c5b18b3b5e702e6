//! Exponentials and reciprocals of fixed-point numbers, which round at each step as LiteRT's do.
//!
//! A number with `integer_bits` has that many bits between its sign and its binary point. A *fraction* has none.

use super::Multiplier;
use super::fixed_point::{doubling_high_mul, rounding_shift};

/// The functions of numbers that are `WIDTH` bits wide, and held in an `i32`.
pub struct Fixed<const WIDTH: u32>;
pub type Fixed16 = Fixed<16>;
pub type Fixed32 = Fixed<32>;

/// e^−¼, e^−½, e^−1 and so on up to e^−16, as fractions.
const EXP_FACTORS: [i32; 7] = [1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242];

impl<const WIDTH: u32> Fixed<WIDTH> {
    /// The greatest fraction, which stands for 1.
    const ONE: i32 = i32::MAX >> (32 - WIDTH);

    /// A constant that is written in 32 bits.
    fn narrowed(constant: i32) -> i32 {
        rounding_shift(constant, 32 - WIDTH)
    }

    /// The product has the integer bits of both factors.
    #[inline]
    pub fn mul(a: i32, b: i32) -> i32 {
        ((i64::from(a) * i64::from(b) + (1 << (WIDTH - 2))) >> (WIDTH - 1)).min(Self::ONE.into()) as i32
    }

    /// `x × 2^places`, saturated.
    #[inline]
    pub fn shift_left(x: i32, places: u32) -> i32 {
        (i64::from(x) << places.min(32)).clamp((!Self::ONE).into(), Self::ONE.into()) as i32
    }

    /// e^x as a fraction, for x ≤ 0.
    pub fn exp_of_negative(x: i32, integer_bits: u32) -> i32 {
        if x == 0 {
            return Self::ONE;
        }
        let quarter_bit = (WIDTH - 3).saturating_sub(integer_bits);
        if i64::from(x) < -128 << quarter_bit {
            return 0;
        }
        // x is `rest`, which is from −¼ to 0, less some whole quarters. Each bit of those gives a factor.
        let rest = x | -1 << quarter_bit;
        let quarters = rest.wrapping_sub(x) >> quarter_bit;
        let mut result = Self::exp_near_zero(Self::shift_left(rest, integer_bits));
        for (bit, factor) in (0..integer_bits + 2).zip(EXP_FACTORS) {
            if quarters >> bit & 1 == 1 {
                result = Self::mul(result, Self::narrowed(factor));
            }
        }
        result
    }

    /// Taylor's series around −⅛, for a fraction from −¼ to 0.
    fn exp_near_zero(x: i32) -> i32 {
        let [at_centre, third] = [1895147668, 715827883].map(Self::narrowed);
        let offset = x + (1 << (WIDTH - 4));
        let square = Self::mul(offset, offset);
        let higher = rounding_shift(Self::mul(square, square), 2) + Self::mul(square, offset);
        let series = offset + rounding_shift(Self::mul(higher, third) + square, 1);
        let sum = at_centre.wrapping_add(Self::mul(at_centre, series));
        sum.min(Self::ONE)
    }

    /// 2 / (1 + x) with two integer bits, for a fraction x ≥ 0, by Newton's method.
    fn two_over_one_plus(x: i32) -> i32 {
        let divisor = ((i64::from(x) + i64::from(Self::ONE) + 1) / 2) as i32;
        let [intercept, slope] = [1515870810, -1010580540].map(Self::narrowed);
        (0..3).fold(intercept.wrapping_add(Self::mul(divisor, slope)), |guess, _| {
            let error = (1i32 << (WIDTH - 3)).wrapping_sub(Self::mul(divisor, guess));
            guess.wrapping_add(Self::shift_left(Self::mul(guess, error), 2))
        })
    }

    /// 1 / (1 + x) as a fraction, for a fraction x ≥ 0.
    pub fn one_over_one_plus(x: i32) -> i32 {
        Self::shift_left(Self::two_over_one_plus(x), 1)
    }

    /// The result is a fraction.
    pub fn logistic(x: i32, integer_bits: u32) -> i32 {
        let upper = Self::one_over_one_plus(Self::exp_of_negative(x.min(x.wrapping_neg()), integer_bits));
        match x {
            0 => 1 << (WIDTH - 2),
            1.. => upper,
            _ => Self::ONE.wrapping_sub(upper),
        }
    }

    /// The result is a fraction.
    pub fn tanh(x: i32, integer_bits: u32) -> i32 {
        let decay = Self::exp_of_negative(x.min(x.wrapping_neg()), integer_bits + 1);
        let size = Self::shift_left(Self::two_over_one_plus(decay).wrapping_sub(1 << (WIDTH - 3)), 2);
        size.wrapping_mul(x.signum())
    }
}

/// 1 / x for x > 0, as a fraction and the number of places by which that is still to be shifted right.
pub fn reciprocal(x: i32, integer_bits: i32) -> (i32, i32) {
    let zeros = x.leading_zeros();
    let beyond_one = (x as u32).wrapping_shl(zeros).wrapping_sub(1 << 31) as i32;
    (Fixed32::one_over_one_plus(beyond_one), integer_bits - zeros as i32)
}

/// ln x with five integer bits, for x ≥ 1.
pub fn logarithm(x: i32, integer_bits: u32) -> i32 {
    let (mul, shift_left) = (Fixed32::mul, Fixed32::shift_left);
    let (root_half, fourth_root_half, ln_2) = (1518500250, 1805811301, 1488522236);
    // x is split into 2^(quarters / 4) and a ratio near 1. `part` is that ratio times the fourth root of ½.
    let [zeros, scaled_zeros] = [x, mul(x, root_half)].map(|x| x.max(1).leading_zeros());
    let part = shift_left(mul(shift_left(x, zeros - 1), root_half), 1).min(shift_left(x, scaled_zeros - 1));
    let [whole, scaled_whole] = [zeros, scaled_zeros].map(|zeros| integer_bits as i32 - zeros as i32);
    let quarters = (4 * whole + 1).max(4 * scaled_whole + 3);
    // A rational function gives the logarithm of the ratio.
    let middle = ((i64::from(part) + i64::from(fourth_root_half) + 1) / 2) as i32;
    let offset = (part - fourth_root_half).wrapping_mul(2);
    let square = mul(offset, offset);
    let numerator = mul(offset, part).wrapping_add(mul(mul(offset, square), 117049297));
    let series = offset.wrapping_add(1057819769).wrapping_add(mul(127690142, square));
    let inverse = Fixed32::one_over_one_plus(mul(middle, series).wrapping_add(mul(638450708, offset)));
    shift_left(mul(quarters << 23, ln_2).wrapping_add(mul(rounding_shift(numerator, 6), inverse)), 1)
}

/// 1 / √x for an integer, where anything below 1 counts as 1. The shift is never positive.
pub fn inverse_square_root(x: i32) -> Multiplier {
    if x <= 1 {
        return Multiplier { mantissa: i32::MAX, shift: 0 };
    }
    // A power of 4 brings x between 2^27 and 2^29. Newton's method then works with three integer bits.
    let pairs = (x.leading_zeros() as i32 - 1) / 2 - 1;
    let half = rounding_shift(if pairs < 0 { x >> 2 } else { x << (2 * pairs) } >> 1, 1);
    let root = (0..5).fold(1 << 28, |guess, _| {
        let cube = Fixed32::shift_left(doubling_high_mul(doubling_high_mul(guess, guess), guess), 6);
        Fixed32::shift_left(doubling_high_mul(3 << 27, guess) - doubling_high_mul(half, cube), 3)
    });
    // The factor is √½.
    let (mantissa, shift) = (doubling_high_mul(root, 1518500250), pairs - 11);
    Multiplier { mantissa: mantissa << shift.max(0), shift: shift.min(0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: i32, one: f64, wanted: f64, tolerance: f64) {
        assert!((f64::from(found) / one - wanted).abs() < tolerance, "{found} is not {wanted}");
    }

    #[test]
    fn each_function_is_near_the_real_one() {
        let (one16, one32) = (2f64.powi(15), 2f64.powi(31));
        for raw in (-32768..32768).step_by(128) {
            let (x, wide) = (f64::from(raw) / 4096.0, raw << 16);
            assert_near(Fixed16::tanh(raw, 3), one16, x.tanh(), 4e-4);
            assert_near(Fixed32::tanh(wide, 3), one32, x.tanh(), 1e-6);
            assert_near(Fixed16::logistic(raw, 3), one16, 1.0 / (1.0 + (-x).exp()), 4e-4);
            assert_near(Fixed32::logistic(wide, 3), one32, 1.0 / (1.0 + (-x).exp()), 1e-6);
            assert_near(Fixed32::exp_of_negative(wide.min(0), 6), one32, (8.0 * x.min(0.0)).exp(), 1e-6);
        }
        for x in [2, 3, 1000, 123_456_789, i32::MAX] {
            let Multiplier { mantissa, shift } = inverse_square_root(x);
            assert_near(mantissa, one32 / 2f64.powi(shift) / f64::from(x).sqrt(), 1.0, 1e-5);
            assert_near(logarithm(x, 31), 2f64.powi(26), f64::from(x).ln(), 1e-6);
            let (fraction, places) = reciprocal(x, 31);
            assert_near(fraction, one32 * 2f64.powi(places) / f64::from(x), 1.0, 1e-6);
        }
    }
}
