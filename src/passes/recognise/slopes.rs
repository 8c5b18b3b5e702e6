//! Functions with one slope for positive inputs and another for negative ones: PRELU and LEAKY_RELU.

use super::formula::Formula;
use super::polynomial::{Polynomial, plain};
use super::substitute::Substitute;
use crate::passes::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Positive,
    Negative,
}

/// `fixed + weight * constant`
#[derive(Clone, Copy, Default)]
pub struct Slope {
    fixed: f64,
    weight: f64,
    constant: Option<TensorId>,
}

impl Slope {
    pub fn is_one(self) -> bool {
        (self.fixed - 1.0).abs() < 1e-7 && self.weight == 0.0
    }

    pub fn values(self, formula: &Formula) -> Attempt<Vec<f32>> {
        let values = self.constant.map_or(Ok(vec![0.0]), |id| formula.site.floats(id))?;
        Ok(values.into_iter().map(|value| (self.fixed + self.weight * f64::from(value)) as f32).collect())
    }
}

impl Formula<'_> {
    /// The multiple of the input that `sum` is on one side of zero.
    pub fn slope(&mut self, sum: &Polynomial, side: Side) -> Option<Slope> {
        let mut slope = Slope::default();
        for term in sum.terms() {
            let (constants, computed): (Vec<_>, Vec<_>) =
                term.tensors()?.into_iter().partition(|&id| self.site.is_constant(id));
            let [hinge] = computed[..] else { return None };
            let part = term.coefficient * self.hinge_slope(hinge, side)?;
            match constants[..] {
                [] => slope.fixed += part,
                [id] if *slope.constant.get_or_insert(id) == id => slope.weight += part,
                _ => return None,
            }
        }
        Some(slope)
    }

    /// The slope of ABS of a multiple of the input, or of one that is cut off at zero.
    fn hinge_slope(&mut self, id: TensorId, side: Side) -> Option<f64> {
        let x = [plain(self.x)];
        let sign = if side == Side::Positive { 1.0 } else { -1.0 };
        if let Some(abs) = self.site.made_by(id, Op::ABS).filter(|_| id != self.x) {
            return Some(sign * self.expand(abs.input(0)?)?.coefficients([&x])?[0].abs());
        }
        let (inner, bounds) = self.clamped(id)?;
        let [slope] = inner.coefficients([&x])?;
        let passes = match bounds {
            (f32::NEG_INFINITY, f32::INFINITY) => true,
            (0.0, f32::INFINITY) => slope * sign > 0.0,
            (f32::NEG_INFINITY, 0.0) => slope * sign < 0.0,
            _ => return None,
        };
        Some(if passes { slope } else { 0.0 })
    }

    /// Replaces the formula by the operator that keeps positive inputs and gives negative ones `alpha`.
    pub fn rectify(&self, alpha: Slope) -> Attempt {
        let (site, x) = (self.site, self.x);
        self.ensure_plain()?;
        if self.nodes.iter().any(|node| matches!(node.op, Op::MINIMUM | Op::MAXIMUM)) {
            site.ensure_never_nan(x)?;
        }
        let values = alpha.values(self)?;
        let mut rectifier = Substitute::new(site, x);
        let Some(constant) = alpha.constant else {
            let value = *values.first().ok_or(NoMatch)?;
            rectifier.then(Op::LEAKY_RELU, &[], |node| node.with(LeakyRelu::ALPHA, value));
            return rectifier.finish(Op::LEAKY_RELU);
        };
        site.ensure_no_broadcast(constant, x)?;
        ensure(site.shape(x)?.len() <= 4, x, "has a rank above 4, for which the result has no kernel")?;
        let alpha = match (alpha.fixed, alpha.weight) {
            (0.0, 1.0) => constant,
            _ => rectifier.draft.floats("alpha", &site.fixed_shape(constant)?, &values),
        };
        rectifier.then(Op::PRELU, &[alpha], |node| node);
        rectifier.finish(Op::PRELU)
    }
}
