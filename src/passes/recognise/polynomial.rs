//! Sums of products, in which the order and grouping of a formula's operators no longer show.

use crate::passes::prelude::*;

/// No formula that we know has more terms, or more factors in a term.
const MAX_PARTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Tensor(TensorId),
    /// A reduction is known by its operand, so two operators that repeat one are the same factor.
    Mean(TensorId),
    Sum(TensorId),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Power {
    One,
    Inverse,
    Root,
    InverseRoot,
}

pub type Factor = (Base, Power);

pub fn plain(id: TensorId) -> Factor {
    (Base::Tensor(id), Power::One)
}

/// Factors are sorted, and never cancel: `x / x` is not 1 at zero.
#[derive(Clone)]
pub struct Term {
    pub coefficient: f64,
    pub factors: Vec<Factor>,
}

impl Term {
    /// What is left when each of `factors` is taken out once.
    pub fn without(&self, factors: &[Factor]) -> Option<Term> {
        let mut rest = self.clone();
        for factor in factors {
            rest.factors.remove(rest.factors.iter().position(|own| own == factor)?);
        }
        Some(rest)
    }

    /// The factors, if each is just a tensor.
    pub fn tensors(&self) -> Option<Vec<TensorId>> {
        let tensor = |factor: &Factor| match *factor {
            (Base::Tensor(id), Power::One) => Some(id),
            _ => None,
        };
        self.factors.iter().map(tensor).collect()
    }

    pub fn inverse(&self) -> Term {
        let invert = |&(base, power): &Factor| match power {
            Power::One => (base, Power::Inverse),
            Power::Inverse => (base, Power::One),
            Power::Root => (base, Power::InverseRoot),
            Power::InverseRoot => (base, Power::Root),
        };
        Term { coefficient: self.coefficient.recip(), factors: self.factors.iter().map(invert).collect() }
    }
}

/// No two terms have the same factors.
#[derive(Clone)]
pub struct Polynomial(Vec<Term>);

impl Polynomial {
    pub fn number(coefficient: f64) -> Polynomial {
        Polynomial(vec![Term { coefficient, factors: Vec::new() }])
    }

    pub fn of(factor: Factor) -> Polynomial {
        Polynomial(vec![Term { coefficient: 1.0, factors: vec![factor] }])
    }

    /// Joins like terms. Fails if the result is too long, or a coefficient is not finite.
    pub fn collect(terms: impl IntoIterator<Item = Term>) -> Option<Polynomial> {
        let mut sum: Vec<Term> = Vec::new();
        for mut term in terms {
            term.factors.sort();
            match sum.iter_mut().find(|like| like.factors == term.factors) {
                Some(like) => like.coefficient += term.coefficient,
                None => sum.push(term),
            }
        }
        let is_plain = |term: &Term| term.factors.len() <= MAX_PARTS && term.coefficient.is_finite();
        (sum.len() <= MAX_PARTS && sum.iter().all(is_plain)).then_some(Polynomial(sum))
    }

    pub fn terms(&self) -> &[Term] {
        &self.0
    }

    pub fn plus(self, other: Polynomial) -> Option<Polynomial> {
        Polynomial::collect(self.0.into_iter().chain(other.0))
    }

    pub fn minus(self, other: Polynomial) -> Option<Polynomial> {
        self.plus(other.times(&Polynomial::number(-1.0))?)
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let product = |a: &Term, b: &Term| Term {
            coefficient: a.coefficient * b.coefficient,
            factors: [&a.factors[..], &b.factors].concat(),
        };
        Polynomial::collect(self.0.iter().flat_map(|a| other.0.iter().map(move |b| product(a, b))))
    }

    /// The coefficient of each of `products`, 0 for one that is absent, if there is no other term.
    pub fn coefficients<const COUNT: usize>(&self, products: [&[Factor]; COUNT]) -> Option<[f64; COUNT]> {
        let mut found = [0.0; COUNT];
        for term in &self.0 {
            let is_it =
                |product: &&[Factor]| term.without(product).is_some_and(|rest| rest.factors.is_empty());
            found[products.iter().position(is_it)?] = term.coefficient;
        }
        Some(found)
    }

    /// The first answer that `pick` gives for a factor.
    pub fn find<T>(&self, pick: impl FnMut(Factor) -> Option<T>) -> Option<T> {
        self.0.iter().flat_map(|term| &term.factors).copied().find_map(pick)
    }
}
