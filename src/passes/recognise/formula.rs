//! Reads the arithmetic that ends at a tensor as a polynomial in one input.

use super::clamp::Clamp;
use super::polynomial::{Base, Polynomial, Power, plain};
use crate::passes::prelude::*;

/// The anchors of the passes that read a formula: the operators that it can end at.
pub const ENDINGS: &[Op] = &[Op::ADD, Op::SUB, Op::MUL, Op::DIV];
/// The operators that `unclamped` can write as a polynomial.
const ARITHMETIC: [Op; 10] = [
    Op::ADD,
    Op::SUB,
    Op::MUL,
    Op::DIV,
    Op::NEG,
    Op::SQUARE,
    Op::SQUARED_DIFFERENCE,
    Op::POW,
    Op::SQRT,
    Op::RSQRT,
];

/// Bounds on the neighbourhood that one attempt looks at.
const MAX_OPERATORS: usize = 48;
const MAX_ANCESTORS: usize = 16;
const MAX_REPEATS: i64 = 4096;

/// Admits constants written with five digits, and those rounded to float16.
const TOLERANCE: f64 = 3e-5;
const FLOAT16_TOLERANCE: f64 = 3e-4;

pub struct Formula<'a> {
    pub site: &'a Site<'a>,
    pub x: TensorId,
    /// The operators read so far.
    pub nodes: Vec<MatchedNode<'a>>,
    /// The constants read as numbers.
    numbers: Vec<TensorId>,
    through: Through,
}

/// What a formula is read through. Each takes in those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Through {
    Arithmetic,
    /// So that `ensure_unclamped` can name the activation that is in the way.
    Activations,
    /// Reductions and reshapes, which `statistics` then checks.
    Statistics,
}

impl<'a> Formula<'a> {
    pub fn new(site: &'a Site<'a>, x: TensorId, through: Through) -> Formula<'a> {
        Formula { site, x, nodes: Vec::new(), numbers: Vec::new(), through }
    }

    /// A formula for each tensor that may be the input, nearest first. There is none unless the
    /// arithmetic before the anchor reads an operator that `is_key`.
    pub fn candidates(
        site: &'a Site,
        through: Through,
        is_key: fn(MatchedNode) -> bool,
    ) -> impl Iterator<Item = Self> {
        let mut ancestors = vec![site.anchor.output()];
        let (mut next, mut has_key) = (0, false);
        while let Some(&id) = ancestors.get(next).filter(|_| next < MAX_ANCESTORS) {
            next += 1;
            let Some(node) = site.producer(id) else { continue };
            has_key |= is_key(node);
            if next == 1 || is_key(node) || ARITHMETIC.contains(&node.op) || node.is(Trait::OnlyReshapes) {
                for operand in node.reads().filter(|&operand| !site.is_constant(operand)) {
                    if !ancestors.contains(&operand) {
                        ancestors.push(operand);
                    }
                }
            }
        }
        // A formula reads its input at least twice, unless a SQUARED_DIFFERENCE or a second layer recomputes it.
        let may_be_input = move |id: &TensorId| {
            let is_repeatable = |node: MatchedNode| matches!(node.op, Op::SUB | Op::FULLY_CONNECTED);
            has_key && (site.graph.readers(*id).len() > 1 || site.producer(*id).is_some_and(is_repeatable))
        };
        ancestors.into_iter().skip(1).filter(may_be_input).map(move |x| Formula::new(site, x, through))
    }

    /// What the anchor computes, before its activation.
    pub fn result(&mut self) -> Option<Polynomial> {
        self.unclamped(self.site.anchor)
    }

    pub fn expand(&mut self, id: TensorId) -> Option<Polynomial> {
        if let Some(value) = self.number(id) {
            return Some(Polynomial::number(value));
        }
        match self.site.producer(id).filter(|&node| id != self.x && self.reads_through(node)) {
            Some(node) => self.unclamped(node),
            None => Some(Polynomial::of(plain(id))),
        }
    }

    /// The value of a constant that repeats one number.
    pub fn number(&mut self, id: TensorId) -> Option<f64> {
        let value = repeated_number(self.site, id)?;
        self.numbers.push(id);
        Some(value.into())
    }

    /// What a tensor clamps, and the bounds, however many operators do so.
    pub fn clamped(&mut self, id: TensorId) -> Option<(Polynomial, (f32, f32))> {
        let (mut id, mut bounds) = (id, Clamp::UNBOUNDED);
        while id != self.x && self.nodes.len() < MAX_OPERATORS {
            let node = self.site.producer(id)?;
            if let Some(clamp) = Clamp::of(self.site, node) {
                self.nodes.push(node);
                self.numbers.extend(clamp.limit);
                (id, bounds) = (clamp.input, Clamp::compose(clamp.bounds, bounds));
            } else if node.is(Trait::Arithmetic) {
                return Some((self.unclamped(node)?, Clamp::compose(node.activation().bounds()?, bounds)));
            } else {
                break;
            }
        }
        Some((self.expand(id)?, bounds))
    }

    /// Whether a coefficient is `expected`, as nearly as the constants behind it could state that.
    pub fn is_near(&self, value: f64, expected: f64) -> bool {
        let is_rounded = self.numbers.iter().any(|&id| self.site.made_by(id, Op::DEQUANTIZE).is_some());
        (value - expected).abs() <= expected.abs() * if is_rounded { FLOAT16_TOLERANCE } else { TOLERANCE }
    }

    /// Demands float32, and that no constant taken for a number gives the result another shape.
    pub fn ensure_plain(&self) -> Attempt<()> {
        self.site.ensure_float32(self.x)?;
        self.site.ensure_float32(self.site.anchor.output())?;
        self.numbers.iter().try_for_each(|&id| self.site.ensure_no_broadcast(id, self.x))
    }

    /// Demands that no operator before the anchor has an activation.
    pub fn ensure_unclamped(&self) -> Attempt<()> {
        let mut inner = self.nodes.iter().filter(|node| node.id != self.site.anchor.id);
        inner.try_for_each(|&node| self.site.ensure_no_activation(node))
    }

    fn reads_through(&self, node: MatchedNode) -> bool {
        match node.op {
            _ if node.is(Trait::Sums) => self.through == Through::Statistics,
            _ if node.is(Trait::OnlyReshapes) => {
                self.through == Through::Statistics && reduction_behind(self.site, node.output()).is_some()
            }
            op => {
                ARITHMETIC.contains(&op)
                    && (self.through >= Through::Activations || node.activation().is_none())
            }
        }
    }

    fn unclamped(&mut self, node: MatchedNode<'a>) -> Option<Polynomial> {
        if self.nodes.len() >= MAX_OPERATORS {
            return None;
        }
        self.nodes.push(node);
        let (a, b) = (node.input(0)?, node.input(1));
        match node.op {
            Op::ADD => self.expand(a)?.plus(self.expand(b?)?),
            Op::SUB => self.expand(a)?.minus(self.expand(b?)?),
            Op::MUL => self.expand(a)?.times(&self.expand(b?)?),
            Op::DIV => self.expand(a)?.times(&self.raise(b?, -1.0)?),
            Op::NEG => self.expand(a)?.times(&Polynomial::number(-1.0)),
            Op::SQUARE => self.raise(a, 2.0),
            Op::SQRT => self.raise(a, 0.5),
            Op::RSQRT => self.raise(a, -0.5),
            Op::POW => self.number(b?).and_then(|exponent| self.raise(a, exponent)),
            Op::SQUARED_DIFFERENCE => {
                let subtracts = |sub: MatchedNode| sub.other_than(a) == b && sub.activation().is_none();
                let is_input = self.site.made_by(self.x, Op::SUB).is_some_and(subtracts);
                let difference =
                    if is_input { self.expand(self.x) } else { self.expand(a)?.minus(self.expand(b?)?) }?;
                difference.times(&difference)
            }
            Op::MEAN => Some(Polynomial::of((Base::Mean(a), Power::One))),
            Op::SUM => Some(Polynomial::of((Base::Sum(a), Power::One))),
            _ if node.is(Trait::OnlyReshapes) => self.expand(a),
            _ => None,
        }
    }

    fn raise(&mut self, id: TensorId, exponent: f64) -> Option<Polynomial> {
        match exponent {
            0.5 => Some(Polynomial::of((Base::Tensor(id), Power::Root))),
            -0.5 => Some(Polynomial::of((Base::Tensor(id), Power::InverseRoot))),
            -1.0 => match self.expand(id)?.terms() {
                [only] => Polynomial::collect([only.inverse()]),
                _ => Some(Polynomial::of((Base::Tensor(id), Power::Inverse))),
            },
            1.0 | 2.0 | 3.0 => {
                let base = self.expand(id)?;
                (1..exponent as u8).try_fold(base.clone(), |power, _| power.times(&base))
            }
            _ => None,
        }
    }
}

/// The MEAN or SUM that a tensor comes from, through arithmetic and reshapes.
pub fn reduction_behind<'a>(site: &Site<'a>, id: TensorId) -> Option<MatchedNode<'a>> {
    let source = |id: &TensorId| {
        let node = site.producer(*id)?;
        let passes_on = ARITHMETIC.contains(&node.op) || node.is(Trait::OnlyReshapes);
        node.reads().find(|&operand| passes_on && !site.is_constant(operand))
    };
    let origin = std::iter::successors(Some(id), source).take(MAX_ANCESTORS).last()?;
    site.producer(origin).filter(|node| node.is(Trait::Sums))
}

/// The value of a constant that repeats one number. A quantized one counts, so that its formula is
/// found and can be reported as blocked.
pub fn repeated_number(site: &Site, id: TensorId) -> Option<f32> {
    if !site.is_constant(id) || site.fact(id).element_count().as_int()? > MAX_REPEATS {
        return None;
    }
    let tensor = site.tensor(id);
    let values = match tensor.effective_quantization() {
        Some(quantization) => {
            let (scale, zero) = quantization.uniform()?;
            tensor.ints().ok()?.into_iter().map(|value| (value as f32 - zero as f32) * scale).collect()
        }
        None if site.fact(id).dtype == DType::F32 => site.floats(id).ok()?,
        None => return None,
    };
    values.first().copied().filter(|first| values.iter().all(|value| value == first))
}
