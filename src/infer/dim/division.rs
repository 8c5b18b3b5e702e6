//! Division that rounds down, as Python's `//` does. Dividing by zero gives an unknown.

use num_integer::Integer;

use super::{Atom, Dim, Term};

impl Dim {
    pub fn floor_div(&self, divisor: impl Into<Dim>) -> Dim {
        match (self, divisor.into()) {
            (Dim::Unknown, _) | (_, Dim::Unknown | Dim::Int(0 | i64::MIN)) => Dim::Unknown,
            (_, Dim::Int(divisor)) if divisor < 0 => (-self).floor_div(-divisor),
            (Dim::Int(value), Dim::Int(divisor)) => Dim::Int(value.div_euclid(divisor)),
            (Dim::Sum(terms), Dim::Int(divisor)) => by_number(terms, divisor).into(),
            (_, divisor) => self.by_expression(divisor),
        }
    }

    pub fn ceil_div(&self, divisor: impl Into<Dim>) -> Dim {
        let divisor = divisor.into();
        (self + &divisor - 1).floor_div(divisor)
    }

    /// Takes the divisor's sign, as Python's `%` does.
    pub fn floor_mod(&self, divisor: impl Into<Dim>) -> Dim {
        let divisor = divisor.into();
        self - self.floor_div(&divisor) * divisor
    }

    /// Whether `size` is a multiple of this for every input.
    pub fn divides(&self, size: &Dim) -> bool {
        !self.is_unknown() && *self != 0 && size.floor_mod(self) == 0
    }

    /// Cancels what the two share: `6 * N * S // (4 * N)` is `3 * S // 2`.
    fn by_expression(&self, divisor: Dim) -> Dim {
        let terms = divisor.terms().unwrap_or_default();
        let content =
            terms.iter().try_fold(0, |gcd: i64, term| Some(gcd.gcd(&term.coefficient.checked_abs()?)));
        let cancelled = content
            .and_then(|content| Some(self.divide_exactly(&divisor.floor_div(content))?.floor_div(content)));
        cancelled.unwrap_or_else(|| Dim::from_atom(Atom::Quotient(self.clone(), divisor)))
    }

    /// Long division of polynomials, if it leaves no remainder.
    fn divide_exactly(&self, divisor: &Dim) -> Option<Dim> {
        let leading = divisor.terms()?.into_iter().next()?;
        let (mut quotient, mut rest) = (Dim::Int(0), self.clone());
        while let Some(term) = rest.terms()?.first() {
            let step = Dim::from_terms(vec![term.divide_exactly(&leading)?]);
            rest = rest - &step * divisor;
            quotient = Some(quotient + step).filter(|quotient| !quotient.is_unknown())?;
        }
        Some(quotient)
    }
}

impl Term {
    fn divide_exactly(&self, divisor: &Term) -> Option<Term> {
        let mut factors = self.factors.clone();
        for factor in &divisor.factors {
            factors.remove(factors.iter().position(|own| own == factor)?);
        }
        let divides = self.coefficient.checked_rem(divisor.coefficient)? == 0;
        divides.then(|| Term { factors, coefficient: self.coefficient / divisor.coefficient })
    }

    /// The numerator and the divisor, if the term is a multiple of one quotient by a number.
    pub(super) fn as_quotient(&self) -> Option<(&Dim, i64)> {
        match &self.factors[..] {
            [Atom::Quotient(numerator, Dim::Int(divisor))] => Some((numerator, *divisor)),
            _ => None,
        }
    }
}

/// `divisor` is positive.
fn by_number(terms: &[Term], divisor: i64) -> Option<Dim> {
    // Whole multiples move out, and the constant that stays is below the divisor.
    let (mut whole, mut kept, mut constant) = (Vec::new(), Vec::new(), 0);
    for term in terms {
        let (quotient, remainder) = term.coefficient.div_mod_floor(&divisor);
        if term.factors.is_empty() || remainder == 0 {
            whole.push(Term { coefficient: quotient, ..term.clone() });
            constant += remainder;
        } else {
            kept.push(term.clone());
        }
    }
    let whole = Dim::from_terms(whole);
    if kept.is_empty() {
        return Some(whole);
    }
    let common = kept.iter().fold(divisor, |gcd, term| gcd.gcd(&(term.coefficient % divisor)));
    kept.iter_mut().for_each(|term| term.coefficient /= common);
    let (constant, divisor) = (constant / common, divisor / common);
    let with_constant = |terms| Dim::from_terms(terms) + constant;

    // (a // j + b) // k is (a + j * b) // (j * k).
    if let Some(at) = kept.iter().position(|term| term.coefficient == 1 && term.as_quotient().is_some()) {
        let nested = kept.remove(at);
        let (numerator, inner) = nested.as_quotient()?;
        return Some(
            whole + (numerator + with_constant(kept) * inner).floor_div(inner.checked_mul(divisor)?),
        );
    }
    // -a // k is -((a + k - 1) // k).
    if kept[0].coefficient < 0 {
        return Some(whole - (-&with_constant(kept)).ceil_div(divisor));
    }
    Some(whole + Dim::from_atom(Atom::Quotient(with_constant(kept), Dim::Int(divisor))))
}
