//! What inference needs to know of an operator. The definitions in `ops` supply it.

use super::values::Values;
use super::{Dim, Fact, ShapeContext};
use crate::graph::Node;
use crate::schema::{DType, Key, Text};

/// Why a rule gives no shape.
#[derive(Clone, Debug, PartialEq)]
pub enum InferError {
    /// Even the rank is unknown. The context has noted what was missing.
    Unknown,
    /// These operands do not fit the operator. The text says why, as in "axis 5 is outside rank 4".
    Invalid(String),
    /// No rule can tell the shape, so the one that the file stores is used.
    OnlyStored,
}

pub type Inferred<T = Vec<Dim>> = Result<T, InferError>;

pub type ShapeRule<T> = fn(&ShapeContext) -> Inferred<T>;

#[derive(Clone, Copy)]
pub enum Shapes {
    One(ShapeRule<Vec<Dim>>),
    Each(ShapeRule<Vec<Vec<Dim>>>),
    /// Types as well, for operators that pass along what a subgraph returns.
    Facts(ShapeRule<Vec<Fact>>),
}

/// The rule for an output's type. It is separate, so that the type is known even where the shape is not.
#[derive(Clone, Copy)]
pub enum Type {
    Like(usize),
    Is(DType),
    /// The type that this option names.
    Option(Key<DType>),
    /// The kernel takes it from the output tensor, as QUANTIZE and CAST do.
    Stored,
    /// The first operand's type. If that is in the first list, the file may ask for one in the second instead.
    Requantized(&'static [DType], &'static [DType]),
    /// Whichever of the two the file asks for, or else the first.
    Either(DType, DType),
    By(fn(&ShapeContext) -> DType),
}

/// What an operator does with resource variables.
#[derive(Clone, Copy)]
pub enum VariableUse {
    /// It makes a handle to the variable with this container and name.
    Handle(fn(&Node) -> [Text; 2]),
    /// The subgraph that it calls gives variables their first values.
    Initializer,
}

#[derive(Clone, Copy)]
pub struct InferenceRule {
    /// The operands' names. The last name serves any further operands.
    pub operands: &'static [&'static str],
    pub shapes: Shapes,
    /// The outputs' types. The last one serves any further outputs.
    pub types: &'static [Type],
    pub values: Option<Values>,
    /// The operator slides a window over its first operand, and its output is empty if the window does not fit.
    pub has_window: bool,
    pub variable_use: Option<VariableUse>,
}

/// Finds the rule for a node. This is how the engine is handed the operators.
pub type RuleLookup = fn(&Node) -> &'static InferenceRule;

impl InferenceRule {
    /// An operand's name, such as `filter`. Past the list's end, the last name is numbered: `values 3`.
    pub fn operand_name(&self, position: usize) -> String {
        match (self.operands.get(position), self.operands.last()) {
            (Some(name), _) => (*name).into(),
            (None, Some(last)) => format!("{last} {}", position + 2 - self.operands.len()),
            (None, None) => format!("input {}", position + 1),
        }
    }
}
