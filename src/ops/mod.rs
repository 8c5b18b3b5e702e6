//! One definition for each operator, by dialect and family.
//!
//! To add an operator, add its [`OpDef`] to a family in `builtin/`, `stablehlo/` or `custom/`, or to `circle.rs`.

mod builtin;
mod circle;
mod cost;
mod custom;
mod definition;
mod effects;
mod range;
#[cfg(test)]
mod reference_tests;
mod registry;
mod shapes;
mod stablehlo;
#[cfg(test)]
pub mod testing;

pub use builtin::strided_axis;
pub use cost::{CostContext, CostModel};
pub use definition::{ActivationSupport, Category, OpDef};
pub use effects::Effects;
pub use range::ranges;
pub use registry::{definition, definition_for, explanation, has_window, infer, inference_rule};

/// What the families write their definitions with.
mod prelude {
    pub use super::shapes::*;
    pub use super::{ActivationSupport, Category, CostContext, OpDef};
    pub use crate::infer::{
        Basis, Call, Dim, Element, Fact, Halt, Inferred, Pick, Symbol, SymbolOrigin, Type, UnknownCause,
        VariableUse, arithmetic, axis_in, if_known, movement, require, shape_text,
    };
}
