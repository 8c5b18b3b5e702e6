//! A dimension is an integer expression, kept in one normal form so that `==` proves equality.
//!
//! The form is a sum of products of atoms. A remainder is spelled `a - k * (a // k)`, which lets
//! padding to a multiple cancel by ordinary algebra.

mod bounds;
mod display;
mod division;
mod symbol;
#[cfg(test)]
mod tests;
mod totals;

use std::ops::{Add, Mul, Neg, Sub};
use std::rc::Rc;

pub use symbol::{Symbol, SymbolOrigin};

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dim {
    Int(i64),
    /// Terms in falling order, none zero, and at least one with factors.
    Sum(Rc<[Term]>),
    /// Any arithmetic on it is unknown too. It also stands for an overflow. Two of these need not be
    /// equal, so inference replaces each one in a shape by a symbol of its own.
    Unknown,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    /// In sorted order.
    factors: Vec<Atom>,
    coefficient: i64,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Atom {
    Symbol(Symbol),
    /// A quotient, rounded down.
    Quotient(Dim, Dim),
    Min(Dim, Dim),
    Max(Dim, Dim),
}

/// Past this many atoms an expression helps no reader, and a crafted model could make it explode.
const MAX_ATOMS: usize = 64;

impl Dim {
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Dim::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_symbol(&self) -> Option<&Symbol> {
        match self.as_atom()? {
            Atom::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        *self == Dim::Unknown
    }

    /// Whether both are the same number for every input.
    pub fn equals(&self, other: &Dim) -> bool {
        self == other && !self.is_unknown()
    }

    /// Every symbol in the expression, with repeats.
    pub fn symbols(&self) -> Vec<&Symbol> {
        fn of_atom(atom: &Atom) -> Vec<&Symbol> {
            match atom {
                Atom::Symbol(symbol) => vec![symbol],
                Atom::Quotient(a, b) | Atom::Min(a, b) | Atom::Max(a, b) => {
                    [a.symbols(), b.symbols()].concat()
                }
            }
        }
        self.atoms().flat_map(of_atom).collect()
    }

    /// Whether the inputs' sizes alone decide it.
    pub fn follows_from_inputs(&self) -> bool {
        self.symbols().into_iter().all(Symbol::is_input)
    }

    /// The number that it is when each symbol has a value.
    pub fn evaluate(&self, value: &impl Fn(&Symbol) -> i64) -> Option<i64> {
        let Dim::Sum(terms) = self else { return self.as_int() };
        let of_atom = |atom: &Atom| match atom {
            Atom::Symbol(symbol) => Some(value(symbol)),
            Atom::Quotient(a, b) => Dim::Int(a.evaluate(value)?).floor_div(b.evaluate(value)?).as_int(),
            Atom::Min(a, b) => Some(a.evaluate(value)?.min(b.evaluate(value)?)),
            Atom::Max(a, b) => Some(a.evaluate(value)?.max(b.evaluate(value)?)),
        };
        let of_term = |term: &Term| {
            term.factors
                .iter()
                .try_fold(term.coefficient, |product, atom| product.checked_mul(of_atom(atom)?))
        };
        terms.iter().try_fold(0i64, |sum, term| sum.checked_add(of_term(term)?))
    }

    /// The smaller of the two sizes. `Ord::min` would compare the expressions' structure instead.
    pub fn at_most(&self, other: impl Into<Dim>) -> Dim {
        self.extreme(other.into(), false)
    }

    /// The larger of the two.
    pub fn at_least(&self, other: impl Into<Dim>) -> Dim {
        self.extreme(other.into(), true)
    }

    fn extreme(&self, other: Dim, larger: bool) -> Dim {
        let (a, b) = if *self >= other { (self.clone(), other) } else { (other, self.clone()) };
        let holds = |outer: &Dim, inner: &Dim| match (outer.as_atom(), larger) {
            (Some(Atom::Max(x, y)), true) | (Some(Atom::Min(x, y)), false) => x == inner || y == inner,
            _ => false,
        };
        let (low, high) = match (a.surely_at_least(&b), b.surely_at_least(&a)) {
            _ if a.is_unknown() || b.is_unknown() => return Dim::Unknown,
            (true, _) => (b, a),
            (_, true) => (a, b),
            _ if holds(&a, &b) => return a,
            _ if holds(&b, &a) => return b,
            _ => return Dim::from_atom(if larger { Atom::Max(a, b) } else { Atom::Min(a, b) }),
        };
        if larger { high } else { low }
    }

    fn from_atom(atom: Atom) -> Dim {
        Dim::from_terms(vec![Term { factors: vec![atom], coefficient: 1 }])
    }

    fn as_atom(&self) -> Option<&Atom> {
        let Dim::Sum(terms) = self else { return None };
        let [Term { factors, coefficient: 1 }] = &terms[..] else { return None };
        factors.first().filter(|_| factors.len() == 1)
    }

    fn atoms(&self) -> impl Iterator<Item = &Atom> {
        let terms: &[Term] = if let Dim::Sum(terms) = self { terms } else { &[] };
        terms.iter().flat_map(|term| &term.factors)
    }

    fn size(&self) -> usize {
        let of_atom = |atom: &Atom| match atom {
            Atom::Symbol(_) => 1,
            Atom::Quotient(a, b) | Atom::Min(a, b) | Atom::Max(a, b) => 1 + a.size() + b.size(),
        };
        self.atoms().map(of_atom).sum()
    }

    fn terms(&self) -> Option<Vec<Term>> {
        match self {
            Dim::Int(0) => Some(Vec::new()),
            Dim::Int(value) => Some(vec![Term { factors: Vec::new(), coefficient: *value }]),
            Dim::Sum(terms) => Some(terms.to_vec()),
            Dim::Unknown => None,
        }
    }

    fn from_terms(terms: Vec<Term>) -> Dim {
        Dim::from_terms_within(terms, MAX_ATOMS)
    }

    fn from_terms_within(mut terms: Vec<Term>, most_atoms: usize) -> Dim {
        // By degree, then by factors: an order that multiplication preserves, as long division needs.
        terms.sort_by(|a, b| b.factors.len().cmp(&a.factors.len()).then_with(|| a.factors.cmp(&b.factors)));
        let mut merged: Vec<Term> = Vec::with_capacity(terms.len());
        for term in terms {
            match merged.last_mut().filter(|last| last.factors == term.factors) {
                Some(last) => match last.coefficient.checked_add(term.coefficient) {
                    Some(sum) => last.coefficient = sum,
                    None => return Dim::Unknown,
                },
                None => merged.push(term),
            }
        }
        merged.retain(|term| term.coefficient != 0);
        match &merged[..] {
            [] => Dim::Int(0),
            [only] if only.factors.is_empty() => Dim::Int(only.coefficient),
            _ => Some(Dim::Sum(merged.into())).filter(|sum| sum.size() <= most_atoms).into(),
        }
    }

    fn plus(&self, other: &Dim) -> Option<Dim> {
        if let (Dim::Int(a), Dim::Int(b)) = (self, other) {
            return a.checked_add(*b).map(Dim::Int);
        }
        Some(Dim::from_terms([self.terms()?, other.terms()?].concat()))
    }

    fn minus(&self, other: &Dim) -> Option<Dim> {
        self.plus(&other.times(&Dim::Int(-1))?)
    }

    fn times(&self, other: &Dim) -> Option<Dim> {
        match (self, other) {
            (Dim::Int(a), Dim::Int(b)) => return a.checked_mul(*b).map(Dim::Int),
            (Dim::Int(0), _) | (_, Dim::Int(0)) => return Some(Dim::Int(0)),
            (Dim::Int(1), same) | (same, Dim::Int(1)) => return Some(same.clone()),
            _ => {}
        }
        let (left, right) = (self.terms()?, other.terms()?);
        let products = left.iter().flat_map(|a| right.iter().map(move |b| a.times(b)));
        Some(Dim::from_terms(products.collect::<Option<_>>()?))
    }
}

impl Term {
    fn times(&self, other: &Term) -> Option<Term> {
        let mut factors = [&self.factors[..], &other.factors[..]].concat();
        factors.sort();
        Some(Term { factors, coefficient: self.coefficient.checked_mul(other.coefficient)? })
    }
}

impl From<i64> for Dim {
    fn from(value: i64) -> Dim {
        Dim::Int(value)
    }
}

impl From<&Dim> for Dim {
    fn from(dim: &Dim) -> Dim {
        dim.clone()
    }
}

impl From<Option<Dim>> for Dim {
    fn from(dim: Option<Dim>) -> Dim {
        dim.unwrap_or(Dim::Unknown)
    }
}

impl From<Symbol> for Dim {
    fn from(symbol: Symbol) -> Dim {
        Dim::from_atom(Atom::Symbol(symbol))
    }
}

impl PartialEq<i64> for Dim {
    fn eq(&self, other: &i64) -> bool {
        self.as_int() == Some(*other)
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $checked:ident),*) => {$(
        impl<T: Into<Dim>> $operator<T> for &Dim {
            type Output = Dim;
            fn $method(self, other: T) -> Dim {
                self.$checked(&other.into()).into()
            }
        }

        impl<T: Into<Dim>> $operator<T> for Dim {
            type Output = Dim;
            fn $method(self, other: T) -> Dim {
                self.$checked(&other.into()).into()
            }
        }
    )*};
}
arithmetic!(Add add plus, Sub sub minus, Mul mul times);

impl Neg for &Dim {
    type Output = Dim;
    fn neg(self) -> Dim {
        self * -1
    }
}

impl<T: Into<Dim>> std::iter::Sum<T> for Dim {
    fn sum<I: Iterator<Item = T>>(dims: I) -> Dim {
        dims.fold(Dim::Int(0), Add::add)
    }
}

impl<T: Into<Dim>> std::iter::Product<T> for Dim {
    fn product<I: Iterator<Item = T>>(dims: I) -> Dim {
        dims.fold(Dim::Int(1), Mul::mul)
    }
}
