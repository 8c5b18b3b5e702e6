//! An operator's cost: its multiply-accumulates, and which operands hold weights.

use std::ops::Range;

use super::{Category, OpDef, definition};
use crate::graph::{Node, TensorId};
use crate::infer::{Dim, Fact};
use crate::schema::{Op, POOL_SIZES};

/// Counts multiply-accumulates. `None` if a shape that it needs is unknown, or is not what the operator takes.
type MacRule = fn(&CostContext) -> Option<Dim>;

#[derive(Clone, Copy)]
pub struct CostModel {
    macs: Option<MacRule>,
    /// A bit for each operand that may hold weights. The last bit serves any further operands.
    weights: u64,
    /// The operand whose values the operator hands on in another type or arrangement.
    pub forwarded: Option<u8>,
    /// The model does not say what the operator does, so its MACs and parameters are left out.
    pub is_opaque: bool,
}

impl CostModel {
    pub(super) const fn usual(op: Op, category: Category) -> CostModel {
        let is_opaque = op.0 == Op::CUSTOM.0 || matches!(category, Category::Other);
        let is_arithmetic =
            matches!(category, Category::Math | Category::Activation | Category::Normalization);
        let weights = if is_arithmetic && !is_opaque { u64::MAX } else { 0 };
        CostModel { macs: None, weights, forwarded: None, is_opaque }
    }

    /// Whether a constant in this place is a weight or a bias.
    pub fn takes_weights(&self, operand: usize) -> bool {
        (self.weights >> operand.min(63)) & 1 == 1
    }

    pub fn macs(&self, ctx: &CostContext) -> Dim {
        let fails = || ctx.node.outputs.iter().any(|&id| (ctx.fact)(id).failure().is_some());
        self.macs.map_or(Dim::Int(0), |rule| rule(ctx).filter(|_| !fails()).into())
    }
}

impl OpDef {
    pub(super) const fn macs(mut self, rule: MacRule) -> OpDef {
        self.cost.macs = Some(rule);
        self
    }

    /// Adds to the operands that may hold weights. The range ends at 64 at most.
    pub(super) const fn weights(mut self, operands: Range<u32>) -> OpDef {
        self.cost.weights |= (u64::MAX >> (64 - operands.end)) & (u64::MAX << operands.start);
        self
    }

    pub(super) const fn all_weights(self) -> OpDef {
        self.weights(0..64)
    }

    /// The operator hands this operand on, so whatever reads its result counts the weights.
    pub(super) const fn forwards(mut self, operand: u8) -> OpDef {
        self.cost.forwarded = Some(operand);
        self.cost.weights = 0;
        self
    }

    pub(super) const fn opaque(mut self) -> OpDef {
        self.cost.is_opaque = true;
        self
    }
}

/// A node, with the shapes around it.
pub struct CostContext<'a> {
    pub node: &'a Node,
    pub fact: &'a dyn Fn(TensorId) -> &'a Fact,
}

impl CostContext<'_> {
    pub(super) fn shape(&self, operand: usize) -> Option<&[Dim]> {
        (self.fact)(self.node.input(operand)?).shape.as_deref()
    }

    /// The product of an operand's sizes along some axes.
    pub(super) fn along(&self, operand: usize, axes: Range<usize>) -> Option<Dim> {
        Some(self.shape(operand)?.get(axes)?.iter().product())
    }

    /// The product of an operand's sizes but the last.
    pub(super) fn rows(&self, operand: usize) -> Option<Dim> {
        self.along(operand, 0..self.shape(operand)?.len().checked_sub(1)?)
    }

    /// The elements of those of the operands that are there.
    pub(super) fn elements(&self, operands: &[usize]) -> Dim {
        let present = operands.iter().filter_map(|&operand| self.node.input(operand));
        present.map(|id| (self.fact)(id).element_count()).sum()
    }

    /// For an operator that sums `terms` products into each element of its first output.
    pub(super) fn per_result(&self, terms: Option<Dim>) -> Option<Dim> {
        Some((self.fact)(*self.node.outputs.first()?).element_count() * terms?)
    }

    /// For a recurrent operator, which applies its matrices once for each index of its input's leading axes.
    pub(super) fn per_step(&self, leading_axes: usize, matrices: &[usize]) -> Option<Dim> {
        Some(self.along(0, 0..leading_axes)? * self.elements(matrices))
    }
}

/// Roughly how many steps our kernel takes for a node: its MACs, and one for each element read or written.
/// A tensor of unknown size counts as one element.
pub fn work(node: &Node, facts: &[Fact]) -> u64 {
    let product =
        |sizes: &[i64]| sizes.iter().fold(1u64, |count, &size| count.saturating_mul(size.max(0) as u64));
    let sizes = |id: Option<TensorId>| id.and_then(|id| facts[id.index()].sizes()).unwrap_or_default();
    let rows = |sizes: &[i64]| product(sizes.split_last().map_or(&[], |(_, leading)| leading));
    let read = node.inputs.iter().map(|&id| product(&sizes(id))).fold(0, u64::saturating_add);
    let written = node.outputs.iter().map(|&id| product(&sizes(Some(id)))).fold(0, u64::saturating_add);
    let operator = definition(node);
    let steps = if node.op == Op::CUSTOM && node.inputs.len() > 1 {
        // It may be a matrix product or a convolution, where each result takes a part of the second operand.
        let weights = sizes(node.input(1));
        written.saturating_mul(rows(&weights).max(product(weights.get(1..).unwrap_or_default())))
    } else if operator.category == Category::Pool && operator.inference.has_window {
        written.saturating_mul(product(&POOL_SIZES.map(|key| node.get(key))).min(rows(&sizes(node.input(0)))))
    } else {
        let macs = operator
            .kernel
            .map(|_| operator.cost.macs(&CostContext { node, fact: &|id| &facts[id.index()] }));
        macs.and_then(|macs| macs.as_int()).map_or(0, i64::unsigned_abs)
    };
    steps.saturating_add(read).saturating_add(written)
}
