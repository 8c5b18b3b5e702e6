//! What the formulas that reduce their input share: the norms and softmax.

use super::formula::Formula;
use super::polynomial::{Base, Factor, Polynomial, Power, Term};
use crate::passes::prelude::*;

/// A factor that equals `gain / sqrt(mean(squares) + epsilon)`.
pub struct Normalizer {
    pub factor: Factor,
    pub gain: f64,
    pub squares: Polynomial,
    /// The tensor under the root.
    pub radicand: TensorId,
    /// The epsilon, or why no operator's option can stand for it.
    pub epsilon: Attempt<f32>,
}

/// Without an epsilon, whether the result there is finite depends on how the formula is spelled.
pub const NO_EPSILON: &str = "has no epsilon, so the operator could give NaN where all values are equal";

pub fn is_root(node: MatchedNode) -> bool {
    matches!(node.op, Op::RSQRT | Op::SQRT | Op::POW)
}

impl<'a> Formula<'a> {
    pub fn normalizer(&mut self, result: &Polynomial) -> Option<Normalizer> {
        let (factor, divisor) = result.find(|factor| match factor {
            (Base::Tensor(id), Power::InverseRoot) => Some((factor, id)),
            (Base::Tensor(id), Power::Inverse) if !self.site.is_constant(id) => Some((factor, id)),
            _ => None,
        })?;
        let radicand = match factor.1 {
            Power::InverseRoot => divisor,
            _ => self.expand(divisor)?.find(|factor| match factor {
                (Base::Tensor(id), Power::Root) => Some(id),
                _ => None,
            })?,
        };
        let padded = self.expand(radicand).and_then(|sum| self.averaged(&sum))?;
        let is_mean = |(base, _): &Factor| matches!(base, Base::Mean(_));
        let (means, rest): (Vec<_>, Vec<_>) =
            padded.terms().iter().cloned().partition(|term| term.factors.iter().any(is_mean));
        let (means, mean) = (Polynomial::collect(means)?, (Base::Mean(self.x), Power::One));
        let squares = means.find(|(base, _)| match base {
            Base::Mean(id) if id != self.x => Some(id),
            _ => None,
        })?;
        let [weight, of_mean] = means.coefficients([&[(Base::Mean(squares), Power::One)], &[mean, mean]])?;
        let mut squares = self.expand(squares).and_then(|sum| self.averaged(&sum))?;
        if of_mean != 0.0 {
            let term = Term { coefficient: of_mean / weight, factors: vec![mean, mean] };
            squares = squares.plus(Polynomial::collect([term])?)?;
        }
        // With `1/n` rounded, the gain is 1 but for its last bits.
        let gain = Some(weight.sqrt().recip()).filter(|gain| (gain - 1.0).abs() >= 1e-7).unwrap_or(1.0);
        let epsilon = ensure(
            radicand == divisor,
            divisor,
            "adds epsilon after the root, where the operator adds it before",
        )
        .and_then(|()| self.epsilon(&rest, weight, radicand));
        (weight > 0.0).then_some(Normalizer { factor, gain, squares, radicand, epsilon })
    }

    /// The one number that `terms` add to `weight` times the mean, as if that weight were 1.
    fn epsilon(&self, terms: &[Term], weight: f64, radicand: TensorId) -> Attempt<f32> {
        let mut sum = 0.0;
        for term in terms {
            let constants = term
                .tensors()
                .ok_or_else(|| Reason::new(radicand, "has an epsilon that is not a constant"))?;
            let mut product = term.coefficient;
            for id in constants {
                let values = self.site.floats(id)?;
                let only = values.first().filter(|&first| values.iter().all(|value| value == first));
                let only = only
                    .ok_or_else(|| Reason::new(id, "holds several epsilons, and the operator takes one"))?;
                self.site.ensure_no_broadcast(id, self.x)?;
                product *= f64::from(*only);
            }
            sum += product;
        }
        let epsilon = (sum / weight) as f32;
        ensure(
            epsilon >= 0.0 && epsilon.is_finite(),
            radicand,
            "has an epsilon that is negative or not finite",
        )?;
        Ok(epsilon)
    }

    /// The same value, with each sum as a multiple of a mean.
    pub fn averaged(&self, polynomial: &Polynomial) -> Option<Polynomial> {
        let mut terms = polynomial.terms().to_vec();
        for Term { coefficient, factors } in &mut terms {
            for factor in factors {
                if let (Base::Sum(id), Power::One) = *factor {
                    let dims = self.site.shape(self.x).ok()?;
                    let count: Dim = self.reduced_axes().ok()?.iter().map(|&axis| &dims[axis]).product();
                    *coefficient *= count.as_int()? as f64;
                    factor.0 = Base::Mean(id);
                }
            }
        }
        Polynomial::collect(terms)
    }

    pub fn reductions(&self) -> impl Iterator<Item = MatchedNode<'a>> {
        self.nodes.iter().copied().filter(|node| node.is(Trait::Sums))
    }

    /// The axes of the first reduction. `ensure_statistics` demands the same of the others.
    pub fn reduced_axes(&self) -> Attempt<Vec<usize>> {
        self.axes_of(self.reductions().next().ok_or(NoMatch)?)
    }

    fn axes_of(&self, reduction: MatchedNode) -> Attempt<Vec<usize>> {
        self.site.axes(reduction.input(1).ok_or(NoMatch)?, self.site.shape(self.x)?.len())
    }

    pub fn ensure_reductions(&self, axes: &[usize], axes_in_words: &str) -> Attempt<()> {
        let (site, dims) = (self.site, self.site.shape(self.x)?);
        // LiteRT's SOFTMAX divides by the length of its axis.
        ensure(axes.iter().all(|&axis| dims[axis] != 0), self.x, "has no elements to reduce")?;
        self.reductions().try_for_each(|node| {
            let is_over_axes =
                site.shape(node.input(0).ok_or(NoMatch)?)? == dims && self.axes_of(node)? == axes;
            ensure(is_over_axes, node.id, format_args!("does not reduce exactly {axes_in_words}"))
        })
    }

    /// Demands what reading the formula took on trust: that every reduction is over `axes`, that each
    /// result meets the elements that it came from, and that no operator on the way clamps.
    pub fn ensure_statistics(&self, axes: &[usize], axes_in_words: &str) -> Attempt<()> {
        let (site, dims) = (self.site, self.site.shape(self.x)?);
        self.ensure_plain()?;
        self.ensure_reductions(axes, axes_in_words)?;
        self.ensure_unclamped()?;
        let is_inner = |id: &TensorId| self.nodes.iter().any(|node| node.output() == *id);
        for &node in &self.nodes {
            let is_single = |id| site.is_constant(id) && site.fact(id).element_count() == 1;
            let broadcasts = !node.is(Trait::Sums) && !node.is(Trait::OnlyReshapes);
            if broadcasts && node.reads().filter(|&id| !is_single(id)).count() > 1 {
                for id in node.reads().filter(is_inner) {
                    let fits = lines_up(site.shape(id)?, dims, axes) || lines_up(site.shape(id)?, dims, &[]);
                    ensure(fits, id, "lacks the reduced axes, so it is spread along other ones")?;
                }
            }
        }
        Ok(())
    }
}

/// The product of constants that vary along one axis of `x` at most. It has one value if none does.
pub fn along_axis(site: &Site, product: &Term, x: TensorId, axis: usize) -> Attempt<Vec<f32>> {
    let from_end = site.shape(x)?.len() - 1 - axis;
    let mut values = vec![product.coefficient as f32];
    for constant in product.tensors().ok_or(NoMatch)? {
        let factors = site.floats(constant)?;
        let mut dims = site.shape(constant)?.iter().rev().enumerate();
        let is_per_channel = dims.all(|(position, dim)| position == from_end || *dim == 1);
        ensure(is_per_channel, constant, "varies along an axis other than the channels")?;
        site.ensure_no_broadcast(constant, x)?;
        ensure(!factors.is_empty(), constant, "is empty")?;
        let count = values.len().max(factors.len());
        values = values.iter().cycle().zip(factors.iter().cycle()).take(count).map(|(a, b)| a * b).collect();
    }
    Ok(values)
}

/// The tensor that a product consists of, if it is already the vector that a norm takes.
pub fn as_vector(site: &Site, product: &Term, length: usize) -> Option<TensorId> {
    let [only] = product.tensors()?[..] else { return None };
    (product.coefficient == 1.0 && site.graph.is_constant(only) && site.tensor(only).shape == [length as i32])
        .then_some(only)
}
