//! Arithmetic between a value and a constant, however it is spelled.

use crate::passes::prelude::*;

pub const NOT_FINITE: &str = "would give values that are not finite";

/// The share of a constant that adding it to another one may round away.
const MAX_LOST: f64 = 1e-4;

/// The one constant for `(x + first) + second`. Where `x` cancels `first`, as a mask does, only `second` is left,
/// so the sum must not round it away. Trained constants are exempt, since no `x` cancels them exactly.
pub fn merged_shift(first: f32, second: f32, is_trained: bool) -> Result<f32, &'static str> {
    let sum = first + second;
    let lost = (f64::from(sum) - f64::from(first) - f64::from(second)).abs();
    let is_kept = lost <= MAX_LOST * f64::from(second.abs());
    // Adding a large number and taking it off again is a way to round, which must stay.
    if first.abs() > Range::LARGE * sum.abs().max(1.0) {
        Err("cancels a large constant, and the rounding in between may be meant")
    } else if is_kept || (is_trained && first.abs() <= Range::LARGE) {
        Ok(sum)
    } else {
        Err("would be rounded away beside a larger term")
    }
}

/// Whether the values look like a layer's statistics, rather than like numbers that someone chose.
pub fn are_trained(values: &[f32]) -> bool {
    let is_round = |value: &&f32| value.to_bits().trailing_zeros() >= 16;
    values.iter().any(|value| *value != values[0])
        && values.iter().filter(is_round).count() * 2 < values.len()
}

/// Demands terms that are small enough to be added before or after others.
pub fn ensure_small_terms(terms: impl IntoIterator<Item = f32>, culprit: TensorId) -> Attempt<()> {
    let is_modest = terms.into_iter().all(|term| term.abs() <= Range::LARGE);
    ensure(is_modest, culprit, "gives terms so large that regrouping them would round smaller ones away")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `x + c` or `x - c`
    Shift,
    /// `c - x`
    Mirror,
    /// `x * c` or `x / c`
    Scale,
    /// `c / x`
    Reciprocal,
}

#[derive(Clone, Copy)]
pub struct Arithmetic<'a> {
    pub node: MatchedNode<'a>,
    pub kind: Kind,
    pub x: TensorId,
    pub constant: TensorId,
}

impl<'a> Arithmetic<'a> {
    /// Plain integers are left out: they round and wrap.
    pub fn of(site: &Site, node: MatchedNode<'a>) -> Option<Arithmetic<'a>> {
        let [left, right] = node.operands()?;
        let is_real = site.fact(node.output()).dtype.is_float() || site.tensor(node.output()).is_quantized();
        let is_second = site.is_constant(right);
        let kind = match node.op {
            Op::SUB if !is_second => Kind::Mirror,
            Op::DIV if !is_second => Kind::Reciprocal,
            Op::ADD | Op::SUB => Kind::Shift,
            Op::MUL | Op::DIV => Kind::Scale,
            _ => return None,
        };
        let (x, constant) = if is_second { (left, right) } else { (right, left) };
        (is_real && site.is_constant(left) != is_second).then_some(Arithmetic { node, kind, x, constant })
    }

    /// The arithmetic that computes `x`.
    pub fn previous(self, site: &Site<'a>) -> Option<Arithmetic<'a>> {
        Arithmetic::of(site, site.producer(self.x)?)
    }

    /// The constant, as an amount to add or a factor to multiply by.
    pub fn values(self, site: &Site) -> Attempt<Vec<f32>> {
        site.ensure_float32(self.node.output())?;
        let normalise = |value: f32| match (self.kind, self.node.op) {
            (Kind::Shift, Op::SUB) => -value,
            (Kind::Scale, Op::DIV) => value.recip(),
            _ => value,
        };
        let values: Vec<_> = site.floats(self.constant)?.into_iter().map(normalise).collect();
        ensure(!values.is_empty(), self.constant, "is empty")?;
        ensure_finite(&values, self.constant)?;
        site.ensure_far_from_overflow(self.x)?;
        Ok(values)
    }

    /// Like `values`, as one value for each channel, for a layer to take over.
    pub fn per_channel(self, site: &Site) -> Attempt<PerChannel> {
        let mut values = self.values(site)?;
        if values.iter().all(|&value| value == values[0]) {
            values.truncate(1);
        } else {
            let is_per_channel = site.shape(self.constant)?.iter().rev().skip(1).all(|dim| *dim == 1);
            ensure(is_per_channel, self.constant, "varies along an axis other than the channels")?;
        }
        site.ensure_no_broadcast(self.constant, self.x)?;
        ensure_small_terms(values.iter().copied(), self.constant)?;
        Ok(PerChannel(values))
    }
}

/// One value for each channel, or one for all. Never empty.
pub struct PerChannel(Vec<f32>);

impl PerChannel {
    pub fn at(&self, channel: usize) -> f32 {
        self.0[channel % self.0.len()]
    }

    pub fn period(&self) -> usize {
        self.0.len()
    }

    pub fn is_uniform(&self) -> bool {
        self.period() == 1
    }

    pub fn all(&self, holds: impl Fn(f32) -> bool) -> bool {
        self.0.iter().copied().all(holds)
    }
}

pub fn ensure_finite(values: &[f32], culprit: TensorId) -> Attempt<()> {
    ensure(values.iter().all(|value| value.is_finite()), culprit, NOT_FINITE)
}
