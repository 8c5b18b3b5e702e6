//! What an operator does along each axis of its operands.

use std::ops::Range;

use super::{Category, OpDef, definition};
use crate::graph::Node;
use crate::infer::{Dim, ShapeContext, from_start};
use AxisRole::{Becomes, Combined, Spans};

#[derive(Clone, Copy, PartialEq)]
pub enum AxisRole {
    /// The operator treats each position by itself, and the axis becomes this one of the output.
    Becomes(usize),
    /// A result depends on several positions, but means the same at any length, as a sliding window's does. The
    /// axis becomes this one of the output.
    Spans(usize),
    /// A result depends on several positions along the axis, or on which position it is.
    Combined,
    /// The time axis of a recurrent layer, whose length a user may well change.
    Time,
}

/// An integer operand that refers to the axes of the data, with its position.
#[derive(Clone, Copy)]
pub enum AxisOperand {
    /// Its values are axes.
    Lists(usize),
    /// It has one value for each axis.
    OnePerAxis(usize),
    /// It has a pair of values for each axis.
    PairPerAxis(usize),
}

/// `None` if the role is not known.
type AxisRule = fn(&OperandAxis) -> Option<AxisRole>;

/// The start and end of a range of operands, and the rule for them.
pub(super) type AxisRoles = (usize, usize, AxisRule);

pub const ALL_OPERANDS: Range<usize> = 0..usize::MAX;

impl OpDef {
    /// The roles of the first operand's axes. Other operands keep the default of the category.
    pub(super) const fn axes(self, rule: AxisRule) -> OpDef {
        self.axes_of(0..1, rule)
    }

    pub(super) const fn axes_of(self, operands: Range<usize>, rule: AxisRule) -> OpDef {
        OpDef { axes: Some((operands.start, operands.end, rule)), ..self }
    }

    pub(super) const fn axis_operands(self, axis_operands: &'static [AxisOperand]) -> OpDef {
        OpDef { axis_operands, ..self }
    }
}

/// Whether an operand is data whose axes have roles, rather than a filter or a list of sizes or axes.
pub fn has_axis_roles(node: &Node, operand: usize) -> bool {
    let operator = definition(node);
    match operator.axes {
        Some((start, end, _)) => (start..end).contains(&operand),
        None => matches!(operator.category, Category::Activation | Category::Math | Category::Quantization),
    }
}

/// The role of one axis of an operand, for an output of shape `output`. `None` if it is not known.
pub fn axis_role(ctx: &ShapeContext, operand: usize, index: usize, output: &[Dim]) -> Option<AxisRole> {
    let axis = OperandAxis { ctx, operand, index, input: ctx.shape(operand).ok()?, output };
    let operator = definition(ctx.node);
    match (operator.axes, operator.category) {
        (Some((start, end, rule)), _) if (start..end).contains(&operand) => rule(&axis),
        (_, Category::Activation | Category::Math | Category::Quantization) => axis.aligned_right(),
        _ => None,
    }
}

/// One axis of one operand of a node.
pub struct OperandAxis<'a> {
    pub ctx: &'a ShapeContext<'a>,
    pub operand: usize,
    pub index: usize,
    /// The operand's shape.
    pub input: &'a [Dim],
    pub output: &'a [Dim],
}

impl OperandAxis<'_> {
    pub fn is_last(&self) -> bool {
        self.index + 1 == self.input.len()
    }

    pub fn keeps_size(&self) -> bool {
        self.output.get(self.index) == Some(&self.input[self.index])
    }

    /// The axes that the node's second operand lists.
    pub fn listed(&self) -> Option<Vec<usize>> {
        self.ctx.ints(1).ok()?.into_iter().map(|axis| from_start(axis, self.input.len())).collect()
    }

    pub fn kept(&self) -> Option<AxisRole> {
        Some(Becomes(self.index))
    }

    pub fn kept_unless(&self, is_combined: bool) -> Option<AxisRole> {
        if is_combined { Some(Combined) } else { self.kept() }
    }

    pub fn spanned_if(&self, is_spanned: bool) -> Option<AxisRole> {
        if is_spanned { Some(Spans(self.index)) } else { self.kept() }
    }

    /// The axis's role if shapes are aligned at their last axes, as in broadcasting.
    pub fn aligned_right(&self) -> Option<AxisRole> {
        (self.index + self.output.len()).checked_sub(self.input.len()).map(Becomes)
    }

    /// The axis's role if the output gains the axis `new`.
    pub fn beside_new(&self, new: i64) -> Option<AxisRole> {
        Some(Becomes(self.index + usize::from(self.index >= from_start(new, self.output.len())?)))
    }

    /// The axis's role if the output lacks the axes `gone`.
    pub fn without(&self, gone: &[usize]) -> Option<AxisRole> {
        let place = (0..self.index).filter(|other| !gone.contains(other)).count();
        Some(if gone.contains(&self.index) { Combined } else { Becomes(place) })
    }
}

/// The rule of an operator that keeps only the items of a batch apart.
pub fn only_batch_apart(axis: &OperandAxis) -> Option<AxisRole> {
    axis.kept_unless(axis.index > 0)
}

/// The rule of an operator on a batch of images or volumes of any size, whose channels come last.
pub fn any_image_size(axis: &OperandAxis) -> Option<AxisRole> {
    if axis.is_last() { Some(Combined) } else { axis.spanned_if(axis.index > 0) }
}

/// The rule of an operator that treats each row along the last axis by itself.
pub fn rows_apart(axis: &OperandAxis) -> Option<AxisRole> {
    axis.kept_unless(axis.is_last())
}
