//! What a rule says of an operator's cost: its multiply-accumulates, and which operands hold weights.

use std::ops::Range;

use super::{Category, OpDef};
use crate::graph::{Node, TensorId};
use crate::infer::{Dim, Fact};
use crate::schema::Op;

/// `None` if a shape that it needs is unknown, or is not what the operator takes.
type MacRule = fn(&CostContext) -> Option<Dim>;

#[derive(Clone, Copy)]
pub struct CostModel {
    macs: Option<MacRule>,
    /// A bit for each operand. The last serves any further ones.
    weights: u64,
    /// The operand whose values it hands on in another type or arrangement.
    pub carried: Option<u8>,
    /// What it does is not in the model, so its MACs and parameters are left out.
    pub is_opaque: bool,
}

impl CostModel {
    pub(super) const fn usual(op: Op, category: Category) -> CostModel {
        let is_opaque = op.0 == Op::CUSTOM.0 || matches!(category, Category::Other);
        let is_arithmetic =
            matches!(category, Category::Math | Category::Activation | Category::Normalization);
        let weights = if is_arithmetic && !is_opaque { u64::MAX } else { 0 };
        CostModel { macs: None, weights, carried: None, is_opaque }
    }

    /// Whether a constant in this place is a weight or a bias.
    pub fn takes_weights(&self, operand: usize) -> bool {
        (self.weights >> operand.min(63)) & 1 == 1
    }

    pub fn macs(&self, sizes: &CostContext) -> Dim {
        let fails = || sizes.node.outputs.iter().any(|&id| (sizes.fact)(id).failure().is_some());
        self.macs.map_or(Dim::Int(0), |rule| rule(sizes).filter(|_| !fails()).into())
    }
}

impl OpDef {
    pub(super) const fn macs(mut self, rule: MacRule) -> OpDef {
        self.costing.macs = Some(rule);
        self
    }

    /// Adds to the operands that may hold weights. The range ends at 64 at most.
    pub(super) const fn weights(mut self, operands: Range<u32>) -> OpDef {
        self.costing.weights |= (u64::MAX >> (64 - operands.end)) & (u64::MAX << operands.start);
        self
    }

    pub(super) const fn all_weights(self) -> OpDef {
        self.weights(0..64)
    }

    /// Whatever reads its result then counts the weights.
    pub(super) const fn carries(mut self, operand: u8) -> OpDef {
        self.costing.carried = Some(operand);
        self.costing.weights = 0;
        self
    }

    pub(super) const fn opaque(mut self) -> OpDef {
        self.costing.is_opaque = true;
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
