//! What inference needs to know of an operator. The definitions in `ops` supply it.

use super::values::Values;
use super::{Call, Dim, Fact};
use crate::graph::Node;
use crate::schema::{DType, Key, Text};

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
pub enum Shapes {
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
    Option(Key<DType>),
    /// The kernel takes it from the output tensor, as QUANTIZE and CAST do.
    Stored,
    By(fn(&Call) -> DType),
}

/// An operator's part in the life of resource variables.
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
    /// The types of the first operand that LiteRT has a kernel for. Empty if any will do.
    pub accepted: &'static [DType],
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
    /// `filter`, or `values 3` past the end of the list.
    pub fn operand_name(&self, position: usize) -> String {
        match (self.operands.get(position), self.operands.last()) {
            (Some(name), _) => (*name).into(),
            (None, Some(last)) => format!("{last} {}", position + 2 - self.operands.len()),
            (None, None) => format!("input {}", position + 1),
        }
    }
}
