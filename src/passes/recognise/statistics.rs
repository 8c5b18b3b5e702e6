//! What the formulas that reduce their input share: the norms and softmax.

use super::formula::{Formula, RESHAPES};
use super::polynomial::{Base, Factor, Polynomial, Power, Term};
use crate::graph::TensorId;
use crate::infer::Dim;
use crate::passes::pattern::Found;
use crate::passes::{Attempt, NoMatch, Reason, Site, ensure};
use crate::schema::Op;

/// A factor that equals `gain / sqrt(mean(squares) + epsilon)`.
pub struct Normalizer {
    pub factor: Factor,
    pub gain: f64,
    pub squares: Polynomial,
    pub epsilon: f32,
}

pub fn is_root(node: Found) -> bool {
    matches!(node.op, Op::RSQRT | Op::SQRT | Op::POW)
}

impl<'a> Formula<'a> {
    pub fn normalizer(&mut self, result: &Polynomial) -> Option<Normalizer> {
        let (factor, padded) = result.find(|factor| match factor {
            (Base::Tensor(id), Power::InverseRoot) => Some((factor, id)),
            _ => None,
        })?;
        let padded = self.expand(padded).and_then(|sum| self.averaged(&sum))?;
        let squares = padded.find(|(base, _)| if let Base::Mean(id) = base { Some(id) } else { None })?;
        let [weight, epsilon] = padded.coefficients([&[(Base::Mean(squares), Power::One)], &[]])?;
        let squares = self.expand(squares).and_then(|sum| self.averaged(&sum))?;
        let (gain, epsilon) = (weight.sqrt().recip(), (epsilon / weight) as f32);
        // With `1/n` rounded, the gain is 1 but for its last bits.
        let gain = if (gain - 1.0).abs() < 1e-7 { 1.0 } else { gain };
        (weight > 0.0 && epsilon >= 0.0).then_some(Normalizer { factor, gain, squares, epsilon })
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

    pub fn reductions(&self) -> impl Iterator<Item = Found<'a>> {
        self.nodes.iter().copied().filter(|node| matches!(node.op, Op::MEAN | Op::SUM))
    }

    /// Those of the first reduction. `ensure_statistics` holds the others to them.
    pub fn reduced_axes(&self) -> Attempt<Vec<usize>> {
        self.axes_of(self.reductions().next().ok_or(NoMatch)?)
    }

    fn axes_of(&self, reduction: Found) -> Attempt<Vec<usize>> {
        self.site.axes(reduction.input(1).ok_or(NoMatch)?, self.site.shape(self.x)?.len())
    }

    /// Demands what reading the formula took on trust: that every reduction is over `axes`, that each
    /// result meets the elements that it came from, and that no operator on the way clamps.
    pub fn ensure_statistics(&self, axes: &[usize], axes_in_words: &str) -> Attempt<()> {
        let (site, dims) = (self.site, self.site.shape(self.x)?);
        self.ensure_plain()?;
        // LiteRT's SOFTMAX divides by the length of its axis.
        ensure(axes.iter().all(|&axis| dims[axis] != 0), self.x, "has no elements to reduce")?;
        for node in self.reductions() {
            let is_over_axes =
                site.shape(node.input(0).ok_or(NoMatch)?)? == dims && self.axes_of(node)? == axes;
            ensure(is_over_axes, node.id, format_args!("does not reduce exactly {axes_in_words}"))?;
        }
        let is_inner = |id: &TensorId| self.nodes.iter().any(|node| node.output() == *id);
        for &node in &self.nodes {
            if node.id != site.anchor.id {
                site.ensure_no_activation(node)?;
            }
            let is_single = |id| site.is_constant(id) && site.fact(id).element_count() == 1;
            let broadcasts = !matches!(node.op, Op::MEAN | Op::SUM) && !RESHAPES.contains(&node.op);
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

/// Whether `shape` broadcasts as `dims` would with 1 at each of `axes`.
pub fn lines_up(shape: &[Dim], dims: &[Dim], axes: &[usize]) -> bool {
    let Some(missing) = dims.len().checked_sub(shape.len()) else { return false };
    let one = Dim::from(1);
    let padded = std::iter::repeat_n(&one, missing).chain(shape);
    padded
        .zip(dims)
        .enumerate()
        .all(|(axis, (own, full))| own == if axes.contains(&axis) { &one } else { full })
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
        if factors.is_empty() {
            return Err(Reason::new(constant, "is empty").into());
        }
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
