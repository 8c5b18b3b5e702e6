//! All that is known of one operator.

use super::CostModel;
use crate::infer::{
    Call, Dim, Element, Fact, Halt, InferenceRule, Inferred, MovementRule, Shapes, Type, Values, VariableUse,
};
use crate::schema::{DType, Op};

/// What the kernel does with a `fused_activation_function`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ActivationSupport {
    /// It has no such option, or one that means something else, as an LSTM's does.
    None,
    /// It applies RELU, RELU6 and RELU_N1_TO_1, and silently ignores the others.
    Clamps,
    /// It applies the three clamps, and refuses the others unless it is hybrid.
    ClampsOnly,
    /// It has the option, but refuses anything but NONE.
    Refuses,
}

/// Decides a node's colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// Has weights: convolutions, matrix products, recurrent layers.
    Layer,
    Activation,
    Pool,
    Normalization,
    /// Arithmetic, comparison and reduction.
    Math,
    /// Changes or reads the shape, and leaves the data alone.
    Shape,
    /// Moves, picks or makes data.
    Transform,
    Quantization,
    Control,
    /// Custom and unknown operators.
    Other,
}

#[derive(Clone, Copy)]
pub struct OpDef {
    pub op: Op,
    pub category: Category,
    /// How the shape follows, in a sentence for users.
    pub explanation: &'static str,
    pub inference: InferenceRule,
    pub activation: ActivationSupport,
    /// It matters although nothing reads its outputs, or gives other results each time that it runs.
    pub has_effects: bool,
    pub costing: CostModel,
}

impl OpDef {
    /// An operator that is known by name only. Its outputs have the first operand's type.
    pub const fn new(op: Op, category: Category, operands: &'static [&'static str]) -> OpDef {
        OpDef {
            op,
            category,
            explanation: "Only the file can know.",
            activation: ActivationSupport::None,
            has_effects: false,
            costing: CostModel::usual(op, category),
            inference: InferenceRule {
                operands,
                accepted: &[],
                shapes: Shapes::One(|_| Err(Halt::OnlyStored)),
                types: &[Type::Like(0)],
                values: None,
                has_window: false,
                variable_use: None,
            },
        }
    }

    /// The same rule for another operator.
    pub const fn for_op(self, op: Op) -> OpDef {
        OpDef { op, ..self }
    }

    /// The shape of the one output.
    pub const fn shape(self, rule: fn(&Call) -> Inferred, explanation: &'static str) -> OpDef {
        OpDef {
            inference: InferenceRule { shapes: Shapes::One(rule), ..self.inference },
            explanation,
            ..self
        }
    }

    /// The shape of each output.
    pub const fn shapes(
        self,
        rule: fn(&Call) -> Inferred<Vec<Vec<Dim>>>,
        explanation: &'static str,
    ) -> OpDef {
        OpDef {
            inference: InferenceRule { shapes: Shapes::Each(rule), ..self.inference },
            explanation,
            ..self
        }
    }

    /// The shape, type and values of each output.
    pub const fn facts(self, rule: fn(&Call) -> Inferred<Vec<Fact>>, explanation: &'static str) -> OpDef {
        OpDef {
            inference: InferenceRule {
                shapes: Shapes::Facts(rule),
                types: &[Type::Stored],
                ..self.inference
            },
            explanation,
            ..self
        }
    }

    pub const fn operands(mut self, operands: &'static [&'static str]) -> OpDef {
        self.inference.operands = operands;
        self
    }

    pub const fn accepts(self, accepted: &'static [DType]) -> OpDef {
        OpDef { inference: InferenceRule { accepted, ..self.inference }, ..self }
    }

    pub const fn types(self, types: &'static [Type]) -> OpDef {
        OpDef { inference: InferenceRule { types, ..self.inference }, ..self }
    }

    /// The first output's elements, given its shape.
    pub const fn values(self, rule: fn(&Call, &[i64]) -> Option<Vec<Element>>) -> OpDef {
        OpDef { inference: InferenceRule { values: Some(Values::Whole(rule)), ..self.inference }, ..self }
    }

    /// Each element, from the operands' at the same place.
    pub const fn pointwise(self, rule: fn(&[Element]) -> Element) -> OpDef {
        OpDef { inference: InferenceRule { values: Some(Values::Pointwise(rule)), ..self.inference }, ..self }
    }

    /// Where each element is copied from.
    pub const fn moves(self, rule: MovementRule) -> OpDef {
        OpDef { inference: InferenceRule { values: Some(Values::Moved(rule)), ..self.inference }, ..self }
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

    pub fn operand_name(&self, position: usize) -> String {
        self.inference.operand_name(position)
    }

    /// Whether each element of its outputs is a copy of an operand's, or zero.
    pub fn only_moves(&self) -> bool {
        matches!(self.inference.values, Some(Values::Moved(_)))
    }
}
