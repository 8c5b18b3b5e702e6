//! [`OpDef`]: all that is known of one operator, and the builder that writes it.
//!
//! The builder's methods for cost, value range, axes and weights are in the files of those names.

use super::axes::{AxisOperand, AxisRoles};
use super::kernel::move_as_defined;
use super::range::RangeRule;
use super::{ActivationSupport, Category, CostModel, Kernel, LayerOperands, Trait};
use crate::infer::{
    Dim, Element, Fact, InferError, InferenceRule, MovementRule, ShapeContext, ShapeRule, Shapes, Type,
    Values, VariableUse,
};
use crate::schema::{DType, Op};

/// The highest rank that every kernel takes and broadcasts, in old runtimes too.
pub const PORTABLE_RANK: usize = 4;

#[derive(Clone, Copy)]
pub struct OpDef {
    pub op: Op,
    /// The names that a custom operator goes by, with spaces between them.
    pub(super) names: &'static str,
    pub category: Category,
    /// How the shape follows, in a sentence for users.
    pub explanation: &'static str,
    /// Its operands, and its outputs' shapes, types and followed values.
    pub inference: InferenceRule,
    /// `None` if Fuselens cannot compute the operator.
    pub kernel: Option<Kernel>,
    pub cost: CostModel,
    /// `None` leaves the value range to the default of the category.
    pub(super) range: Option<RangeRule>,
    pub(super) axes: Option<AxisRoles>,
    /// The operands that must change when the axes of the data are permuted.
    pub axis_operands: &'static [AxisOperand],
    /// A bit for each [`Trait`].
    pub(super) traits: u32,
    pub activation: ActivationSupport,
    /// The operator matters even if nothing reads its outputs, or gives other results each time that it runs.
    pub has_effects: bool,
    /// Set if the operator is linear in its weights.
    pub layer: Option<LayerOperands>,
    /// Set if all that the operator does is to clamp to these bounds.
    pub clamp_bounds: Option<(f32, f32)>,
    /// The highest rank that a rewrite may give the operator.
    pub portable_rank: usize,
    /// How many of its first operands LiteRT may overwrite with its result.
    pub in_place_operands: usize,
    /// For a Flex operator, the builtin one that means the same, and the types for which it does.
    pub builtin_twin: Option<(Op, &'static [DType])>,
}

impl OpDef {
    /// An operator that is known by name only. Its outputs have the first operand's type.
    pub const fn new(op: Op, category: Category, operands: &'static [&'static str]) -> OpDef {
        OpDef {
            op,
            names: "",
            category,
            explanation: "Only the file can know.",
            activation: ActivationSupport::None,
            has_effects: false,
            cost: CostModel::usual(op, category),
            kernel: None,
            range: None,
            axes: None,
            axis_operands: &[],
            traits: 0,
            layer: None,
            clamp_bounds: None,
            portable_rank: PORTABLE_RANK,
            in_place_operands: 0,
            builtin_twin: None,
            inference: InferenceRule {
                operands,
                shapes: Shapes::One(|_| Err(InferError::OnlyStored)),
                types: &[Type::Like(0)],
                values: None,
                has_window: false,
                variable_use: None,
            },
        }
    }

    /// An operator that hands the values of its first operand on, in another type or arrangement.
    pub const fn forwarding(op: Op, operands: &'static [&'static str]) -> OpDef {
        OpDef::new(op, Category::Transform, operands).forwards(0)
    }

    /// The same definition for another operator.
    pub const fn for_op(self, op: Op) -> OpDef {
        OpDef { op, ..self }
    }

    /// The same definition for a custom operator of other names.
    pub const fn named(self, names: &'static str) -> OpDef {
        OpDef { names, ..self }
    }

    /// The shape of the one output.
    pub const fn shape(mut self, rule: ShapeRule<Vec<Dim>>, explanation: &'static str) -> OpDef {
        self.inference.shapes = Shapes::One(rule);
        OpDef { explanation, ..self }
    }

    /// The shape of each output.
    pub const fn shapes(mut self, rule: ShapeRule<Vec<Vec<Dim>>>, explanation: &'static str) -> OpDef {
        self.inference.shapes = Shapes::Each(rule);
        OpDef { explanation, ..self }
    }

    /// The shape, type and values of each output.
    pub const fn facts(mut self, rule: ShapeRule<Vec<Fact>>, explanation: &'static str) -> OpDef {
        self.inference.shapes = Shapes::Facts(rule);
        OpDef { explanation, ..self }.types(&[Type::Stored])
    }

    pub const fn operands(mut self, operands: &'static [&'static str]) -> OpDef {
        self.inference.operands = operands;
        self
    }

    pub const fn types(mut self, types: &'static [Type]) -> OpDef {
        self.inference.types = types;
        self
    }

    /// Lets inference follow small tensors' values. The rule computes the whole first output, given its shape.
    pub const fn values(mut self, rule: fn(&ShapeContext, &[i64]) -> Option<Vec<Element>>) -> OpDef {
        self.inference.values = Some(Values::Whole(rule));
        self
    }

    /// Like `values`, where each element follows from the operands' elements at the same place.
    pub const fn pointwise(mut self, rule: fn(&[Element]) -> Element) -> OpDef {
        self.inference.values = Some(Values::Pointwise(rule));
        self
    }

    /// Where each element is copied from, for an operator that only moves data. That gives it a kernel too.
    pub const fn moves(mut self, rule: MovementRule) -> OpDef {
        self.inference.values = Some(Values::Moved(rule));
        self.kernel(Kernel::Each(move_as_defined))
    }

    pub const fn takes_activation(self, activation: ActivationSupport) -> OpDef {
        OpDef { activation, ..self }
    }

    pub const fn with_effects(self) -> OpDef {
        OpDef { has_effects: true, ..self }
    }

    pub const fn with_window(mut self) -> OpDef {
        self.inference.has_window = true;
        self
    }

    pub const fn uses_variables(mut self, variable_use: VariableUse) -> OpDef {
        self.inference.variable_use = Some(variable_use);
        self
    }

    pub const fn kernel(self, kernel: Kernel) -> OpDef {
        OpDef { kernel: Some(kernel), ..self }
    }

    /// Adds to the operator's traits.
    pub const fn traits(self, traits: &[Trait]) -> OpDef {
        match traits {
            [] => self,
            [first, rest @ ..] => OpDef { traits: self.traits | 1 << *first as u32, ..self }.traits(rest),
        }
    }

    pub const fn portable_rank(self, portable_rank: usize) -> OpDef {
        OpDef { portable_rank, ..self }
    }

    pub const fn in_place(self, in_place_operands: usize) -> OpDef {
        OpDef { in_place_operands, ..self }
    }

    pub fn is(&self, wanted: Trait) -> bool {
        self.traits >> wanted as u32 & 1 == 1
    }

    pub fn operand_name(&self, position: usize) -> String {
        self.inference.operand_name(position)
    }

    /// Whether each element of its outputs is a copy of an operand's, or zero.
    pub fn only_moves(&self) -> bool {
        matches!(self.inference.values, Some(Values::Moved(_)))
    }
}
