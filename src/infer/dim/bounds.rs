//! What can be proved about an expression's size. Every answer errs towards "cannot tell".

use super::{Atom, Dim};

/// Floats, for their infinities. They are exact up to 2^53, far above any size that is compared.
type Interval = (f64, f64);

const ANYTHING: Interval = (f64::NEG_INFINITY, f64::INFINITY);
/// How many quotients and extremes are opened up, one inside the other, in search of a better bound.
const DEPTH: u32 = 4;

impl Dim {
    pub fn surely_at_least(&self, other: impl Into<Dim>) -> bool {
        (self - other).lowest(DEPTH) >= 0.0
    }

    pub fn surely_at_most(&self, other: impl Into<Dim>) -> bool {
        other.into().surely_at_least(self)
    }

    pub fn surely_above(&self, other: impl Into<Dim>) -> bool {
        self.surely_at_least(other.into() + 1)
    }

    pub fn surely_below(&self, other: impl Into<Dim>) -> bool {
        other.into().surely_above(self)
    }

    pub fn surely_differs(&self, other: impl Into<Dim>) -> bool {
        let other = other.into();
        self.surely_above(&other) || self.surely_below(other)
    }

    /// Intervals alone forget that `H` and `H // 2` move together, so this bounds such a quotient by its numerator.
    fn lowest(&self, depth: u32) -> f64 {
        let plain = self.interval().0;
        let (Dim::Sum(terms), 1..) = (self, depth) else { return plain };
        let opened = terms.iter().find_map(|term| {
            let [atom] = &term.factors[..] else { return None };
            let (weight, is_positive) = (term.coefficient, term.coefficient > 0);
            let rest = || self - Dim::from_terms(vec![term.clone()]);
            match atom {
                Atom::Quotient(numerator, Dim::Int(divisor)) => {
                    let least = if is_positive { numerator - (divisor - 1) } else { numerator.clone() };
                    Some(((rest() * *divisor + least * weight).lowest(depth - 1) / *divisor as f64).ceil())
                }
                Atom::Min(a, b) | Atom::Max(a, b) => {
                    let [a, b] = [a, b].map(|choice| (rest() + choice * weight).lowest(depth - 1));
                    Some(if matches!(atom, Atom::Max(..)) == is_positive { a.max(b) } else { a.min(b) })
                }
                _ => None,
            }
        });
        opened.map_or(plain, |opened| opened.max(plain))
    }

    fn interval(&self) -> Interval {
        match self {
            Dim::Int(value) => (*value as f64, *value as f64),
            Dim::Unknown => ANYTHING,
            Dim::Sum(terms) => terms.iter().fold((0.0, 0.0), |sum, term| {
                let weight = term.coefficient as f64;
                let (low, high) = term.factors.iter().map(Atom::interval).fold((weight, weight), multiply);
                (sum.0 + low, sum.1 + high)
            }),
        }
    }
}

impl Atom {
    pub(super) fn least(&self) -> f64 {
        self.interval().0
    }

    fn interval(&self) -> Interval {
        let (a, b) = match self {
            Atom::Symbol(symbol) => return (symbol.range().0 as f64, symbol.range().1 as f64),
            Atom::Quotient(a, b) | Atom::Min(a, b) | Atom::Max(a, b) => (a.interval(), b.interval()),
        };
        match self {
            Atom::Min(..) => (a.0.min(b.0), a.1.min(b.1)),
            Atom::Max(..) => (a.0.max(b.0), a.1.max(b.1)),
            // In a model that runs, a divisor is at least 1.
            _ if b.0 >= 0.0 => {
                let (low, high) = hull([a.0 / b.0.max(1.0), a.0 / b.1, a.1 / b.0.max(1.0), a.1 / b.1]);
                (low.floor(), high.floor())
            }
            _ => ANYTHING,
        }
    }
}

fn multiply(a: Interval, b: Interval) -> Interval {
    hull([a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1])
}

fn hull(corners: [f64; 4]) -> Interval {
    if corners.iter().any(|corner| corner.is_nan()) {
        return ANYTHING;
    }
    corners.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}
