//! Arithmetic between a value and a constant, however it is spelled.

use crate::graph::TensorId;
use crate::passes::pattern::Found;
use crate::passes::{Attempt, Site, ensure};
use crate::schema::Op;

/// Float32 keeps about four decimals of a value that is shifted this far. Past it, the order of additions shows.
pub const LARGE_SHIFT: f32 = 1024.0;

pub const NOT_FINITE: &str = "would give values that are not finite";
pub const CANCELS: &str = "cancels a large constant, and the rounding in between may be meant";

/// Adding a large number and taking it off again is a way to round, which must stay.
pub fn merged_shift(first: f32, second: f32) -> Option<f32> {
    Some(first + second).filter(|sum| first.abs() <= LARGE_SHIFT * sum.abs().max(1.0))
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
    pub node: Found<'a>,
    pub kind: Kind,
    pub x: TensorId,
    pub constant: TensorId,
}

impl<'a> Arithmetic<'a> {
    /// Plain integers are left out: they round and wrap.
    pub fn of(site: &Site, node: Found<'a>) -> Option<Arithmetic<'a>> {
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
        Ok(values)
    }

    pub fn per_channel(self, site: &Site) -> Attempt<PerChannel> {
        let mut values = self.values(site)?;
        if values.iter().all(|&value| value == values[0]) {
            values.truncate(1);
        } else {
            let is_per_channel = site.shape(self.constant)?.iter().rev().skip(1).all(|dim| *dim == 1);
            ensure(is_per_channel, self.constant, "varies along an axis other than the channels")?;
        }
        site.ensure_no_broadcast(self.constant, self.x)?;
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
    ensure(crate::lanes::all_finite(values), culprit, NOT_FINITE)
}
