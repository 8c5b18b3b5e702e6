//! What the elements of a tensor can be: their sign and bounds, and whether they may be zero, infinite or NaN.
//!
//! A model's inputs and weights are taken to be finite, and sums and products of such values not to overflow.
//! Infinity and NaN start at constants, at poles such as LOG's, and at operators that are not understood.

mod solver;
#[cfg(test)]
mod tests;

pub use solver::{Computed, RangeRules, Ranges, sole_producer};

/// How far from zero some elements may lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Ordinary,
    /// A constant beyond `Range::LARGE` went into them, as into an attention mask.
    Large,
    /// They may be near the largest float, which LiteRT's arithmetic gives in place of infinity.
    Saturated,
    Infinite,
}

impl Extent {
    pub fn of(value: f32) -> Extent {
        match value.abs() {
            f32::INFINITY => Extent::Infinite,
            1e30.. => Extent::Saturated,
            size if size > Range::LARGE => Extent::Large,
            _ => Extent::Ordinary,
        }
    }
}

/// What a tensor's elements can be. For a quantized tensor, these are the real values before rounding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// An infinite bound only says that none is known. `extent` says whether infinity occurs.
    pub low: f32,
    pub high: f32,
    /// If this is false and a bound is 0, only an underflow reaches that bound.
    pub may_be_zero: bool,
    pub may_be_nan: bool,
    pub extent: Extent,
}

impl Range {
    /// Beside a term of this size, float32 keeps about four decimals of another.
    pub const LARGE: f32 = 1024.0;
    pub const ORDINARY: Range = Range::between(f32::NEG_INFINITY, f32::INFINITY);
    pub const ANY: Range = Range { may_be_nan: true, extent: Extent::Infinite, ..Range::ORDINARY };

    pub const fn between(low: f32, high: f32) -> Range {
        let may_be_zero = low <= 0.0 && 0.0 <= high;
        Range { low, high, may_be_zero, may_be_nan: false, extent: Extent::Ordinary }
    }

    pub fn of_values(values: &[f32]) -> Range {
        let (low, high) = values.iter().fold((f32::INFINITY, f32::NEG_INFINITY), |(low, high), &value| {
            (low.min(value), high.max(value))
        });
        let may_be_nan = values.iter().any(|value| value.is_nan());
        if low > high {
            return Range { may_be_nan, ..Range::ORDINARY };
        }
        let extent = Extent::of(low).max(Extent::of(high));
        Range { low, high, may_be_zero: values.contains(&0.0), may_be_nan, extent }
    }

    /// Whether zero is within the bounds, so that at least an underflow may reach it.
    pub fn touches_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    pub fn is_within(self, (low, high): (f32, f32)) -> bool {
        low <= self.low && self.high <= high
    }

    /// The range of an element that comes from either.
    pub fn or(self, other: Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            may_be_zero: self.may_be_zero || other.may_be_zero,
            may_be_nan: self.may_be_nan || other.may_be_nan,
            extent: self.extent.max(other.extent),
        }
    }

    /// The range with other bounds, and without the zero or infinity that those rule out.
    pub fn bounded(self, low: f32, high: f32) -> Range {
        // A NaN bound comes from adding opposite infinities.
        let (low, high) = (low.max(f32::NEG_INFINITY), high.min(f32::INFINITY));
        let may_be_zero = self.may_be_zero && low <= 0.0 && 0.0 <= high;
        let extent = self.extent.min(Extent::of(low).max(Extent::of(high)));
        Range { low, high, may_be_zero, extent, ..self }
    }

    pub fn unbounded(self) -> Range {
        self.or(Range::ORDINARY)
    }

    pub fn nan_if(self, condition: bool) -> Range {
        Range { may_be_nan: self.may_be_nan || condition, ..self }
    }

    pub fn is_infinite(self) -> bool {
        self.extent == Extent::Infinite
    }

    pub fn negated(self) -> Range {
        Range { low: -self.high, high: -self.low, ..self }
    }

    pub fn abs(self) -> Range {
        self.bounded(self.low.max(-self.high).max(0.0), self.high.max(-self.low))
    }

    pub fn max(self, other: Range) -> Range {
        // Beside a NaN, the kernel may take the other operand as it is.
        let both = self.or(other);
        let floor = |range: Range| if range.may_be_nan { both.low } else { range.low };
        both.bounded(floor(self).max(floor(other)), both.high)
    }

    pub fn min(self, other: Range) -> Range {
        self.negated().max(other.negated()).negated()
    }

    pub fn clamped(self, (low, high): (f32, f32)) -> Range {
        let cuts_at_zero = low == 0.0 && self.low < 0.0;
        Range { may_be_zero: self.may_be_zero || cuts_at_zero, ..self }
            .bounded(self.low.clamp(low, high), self.high.clamp(low, high))
    }

    /// The range after a kernel that replaces infinity by the largest float.
    pub fn saturated(self) -> Range {
        let (low, high) = (self.low.min(f32::MAX), self.high.max(f32::MIN));
        Range { low, high, extent: self.extent.min(Extent::Saturated), ..self }
    }

    pub fn plus(self, other: Range) -> Range {
        let both = self.or(other);
        let may_cancel = both.low < 0.0 && 0.0 < both.high;
        Range { may_be_zero: may_cancel || (self.may_be_zero && other.may_be_zero), ..both }
            .nan_if(self.is_infinite() && other.is_infinite())
            .bounded(self.low + other.low, self.high + other.high)
    }

    pub fn times(self, other: Range) -> Range {
        let corners = [self.low, self.high].map(|a| [other.low, other.high].map(|b| a * b));
        let corners = corners.map(|pair| pair.map(|value| if value.is_nan() { 0.0 } else { value }));
        let Range { low, high, .. } = Range::of_values(corners.as_flattened());
        let meets_zero = |a: Range, b: Range| a.is_infinite() && b.touches_zero();
        self.or(other).nan_if(meets_zero(self, other) || meets_zero(other, self)).bounded(low, high)
    }

    pub fn squared(self) -> Range {
        let size = self.abs();
        size.overflowing().bounded(size.low * size.low, size.high * size.high)
    }

    /// The range after a kernel in which a saturated value may overflow.
    pub fn overflowing(self) -> Range {
        Range {
            extent: if self.extent == Extent::Saturated { Extent::Infinite } else { self.extent },
            ..self
        }
    }

    pub fn inverse(self) -> Range {
        // A bounded divisor may be a tiny constant, with a large inverse. An unbounded one is taken to be ordinary.
        let is_bounded = self.low.is_finite() && self.high.is_finite();
        let extent = match self.touches_zero() {
            true => Extent::Infinite,
            false if is_bounded => Extent::Large,
            false => Extent::Ordinary,
        };
        let inverse = Range { may_be_zero: self.is_infinite(), extent, ..self };
        match self.touches_zero() {
            false => inverse.bounded(self.high.recip(), self.low.recip()),
            true if self.low == 0.0 && !self.may_be_zero => inverse.bounded(self.high.recip(), f32::INFINITY),
            // A zero may have either sign.
            true => inverse.bounded(f32::NEG_INFINITY, f32::INFINITY),
        }
    }

    pub fn root(self) -> Range {
        self.nan_if(self.low < 0.0).bounded(self.low.max(0.0).sqrt(), self.high.max(0.0).sqrt())
    }

    pub fn exp(self) -> Range {
        /// For exponents within this bound, float32 holds the exponential.
        const SAFE: f32 = 80.0;
        // Kernels approximate it, so the bounds leave room.
        let low = if self.low < -SAFE { 0.0 } else { libm::expf(self.low.min(SAFE)) / 2.0 };
        let high = if self.high > SAFE { f32::INFINITY } else { libm::expf(self.high.max(-SAFE)) * 2.0 };
        let extent = if high.is_finite() { Extent::Ordinary } else { Extent::Infinite };
        Range { low, high, may_be_zero: self.extent > Extent::Ordinary, extent, ..self }
    }

    /// The range of a sum or a mean of any number of elements, which keeps their sign.
    pub fn summed(self) -> Range {
        let low = if self.low >= 0.0 { self.low / 2.0 } else { f32::NEG_INFINITY };
        let high = if self.high <= 0.0 { self.high / 2.0 } else { f32::INFINITY };
        let may_cancel = low < 0.0 && 0.0 < high;
        Range { may_be_zero: self.may_be_zero || may_cancel, ..self.overflowing() }
            .nan_if(may_cancel && self.extent >= Extent::Saturated)
            .bounded(low, high)
    }
}
