//! All that is known of one operator.

use super::costing::Costing;
use super::values::{Mover, Values};
use super::{Call, Dim, Element, Fact};
use crate::schema::{DType, Op};

/// Why a rule gives no shape.
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    /// Not even the rank follows. The call has noted what was missing.
    Unknown,
    /// LiteRT refuses these operands. A clause with the numbers, such as "axis 5 is outside rank 4".
    Invalid(String),
    /// Only the file can know, so its stored shapes stand.
    OnlyStored,
}

pub type Inferred<T = Vec<Dim>> = Result<T, Halt>;

#[derive(Clone, Copy)]
pub(super) enum Shapes {
    One(fn(&Call) -> Inferred),
    Each(fn(&Call) -> Inferred<Vec<Vec<Dim>>>),
    /// Types as well, for operators that pass along what a subgraph returns.
    Facts(fn(&Call) -> Inferred<Vec<Fact>>),
}

/// How an output's type follows. It is apart from the shape, so that it is known when the shape is not.
#[derive(Clone, Copy)]
pub enum Type {
    Like(usize),
    Is(DType),
    /// Named by this option.
    Option(&'static str),
    /// The kernel takes it from the output tensor, as QUANTIZE and CAST do.
    Stored,
    By(fn(&Call) -> DType),
}

/// What the kernel does with a `fused_activation_function`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fusing {
    /// It has no such option, or one that means something else, as an LSTM's does.
    Nothing,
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
pub struct Rule {
    pub op: Op,
    pub category: Category,
    /// The last name serves any further operands.
    pub operands: &'static [&'static str],
    /// How the shape follows, in a sentence for users.
    pub explanation: &'static str,
    pub fusing: Fusing,
    /// It matters although nothing reads its outputs, or gives other results each time that it runs.
    pub has_effects: bool,
    pub costing: Costing,
    /// The types of the first operand that LiteRT has a kernel for. Empty if any will do.
    pub(super) accepted: &'static [DType],
    pub(super) shapes: Shapes,
    /// The last one serves any further outputs.
    pub(super) types: &'static [Type],
    pub(super) values: Option<Values>,
}

impl Rule {
    /// An operator that is known by name only. Its outputs have the first operand's type.
    pub const fn new(op: Op, category: Category, operands: &'static [&'static str]) -> Rule {
        Rule {
            op,
            category,
            operands,
            explanation: "Only the file can know.",
            fusing: Fusing::Nothing,
            has_effects: false,
            costing: Costing::usual(op, category),
            accepted: &[],
            shapes: Shapes::One(|_| Err(Halt::OnlyStored)),
            types: &[Type::Like(0)],
            values: None,
        }
    }

    /// The same rule for another operator.
    pub const fn for_op(self, op: Op) -> Rule {
        Rule { op, ..self }
    }

    /// The shape of the one output.
    pub const fn shape(self, rule: fn(&Call) -> Inferred, explanation: &'static str) -> Rule {
        Rule { shapes: Shapes::One(rule), explanation, ..self }
    }

    /// The shape of each output.
    pub const fn shapes(self, rule: fn(&Call) -> Inferred<Vec<Vec<Dim>>>, explanation: &'static str) -> Rule {
        Rule { shapes: Shapes::Each(rule), explanation, ..self }
    }

    /// The shape, type and values of each output.
    pub const fn facts(self, rule: fn(&Call) -> Inferred<Vec<Fact>>, explanation: &'static str) -> Rule {
        Rule { shapes: Shapes::Facts(rule), explanation, types: &[Type::Stored], ..self }
    }

    pub const fn accepts(self, accepted: &'static [DType]) -> Rule {
        Rule { accepted, ..self }
    }

    pub const fn types(self, types: &'static [Type]) -> Rule {
        Rule { types, ..self }
    }

    /// The first output's elements, given its shape.
    pub const fn values(self, rule: fn(&Call, &[i64]) -> Option<Vec<Element>>) -> Rule {
        Rule { values: Some(Values::Whole(rule)), ..self }
    }

    /// Each element, from the operands' at the same place.
    pub const fn pointwise(self, rule: fn(&[Element]) -> Element) -> Rule {
        Rule { values: Some(Values::Pointwise(rule)), ..self }
    }

    /// Where each element is copied from.
    pub const fn moves(self, rule: Mover) -> Rule {
        Rule { values: Some(Values::Moved(rule)), ..self }
    }

    pub const fn fusing(self, fusing: Fusing) -> Rule {
        Rule { fusing, ..self }
    }

    pub const fn with_effects(self) -> Rule {
        Rule { has_effects: true, ..self }
    }
}
