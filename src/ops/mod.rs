//! One definition for each operator, by dialect and family.
//!
//! To add an operator, add its [`OpDef`] to a family in `builtin/`, `stablehlo/` or `custom/`, or to `circle/`.
//! Its shape rule, kernel, value range and axis roles go in the same file. `unary` and `binary` in
//! `builtin/elementwise/mod.rs` define an element-wise operator in one line.

mod axes;
mod builtin;
mod circle;
mod cost;
mod custom;
mod definition;
mod effects;
mod kernel;
mod layer;
mod range;
#[cfg(test)]
mod reference_tests;
mod registry;
mod resources;
mod shapes;
mod stablehlo;
#[cfg(test)]
pub mod testing;
mod traits;
mod weights;

pub use axes::{AxisOperand, AxisRole, axis_role, has_axis_roles};
pub use builtin::slice::{Cut, cuts};
pub use cost::{CostContext, CostModel, work};
pub use custom::{flex_definition, synonym};
pub use definition::{OpDef, PORTABLE_RANK};
pub use effects::Effects;
pub use kernel::{
    Kernel, KernelContext, Operand, Output, Prepared, Runtime, SharedWeights, may_decide_shapes, single_node,
};
pub use range::ranges;
pub use registry::{clamp_with, definition, definition_for, explanation, infer, inference_rule};
pub use resources::Resources;
pub use traits::{ActivationSupport, Category, Trait};
pub use weights::{LayerOperands, WEIGHTS, is_hybrid};

/// The imports that every operator family needs. `schema` brings the typed options.
mod prelude {
    pub use itertools::{Itertools, iproduct};

    pub use super::Trait::*;
    pub use super::axes::AxisOperand::*;
    pub use super::axes::AxisRole::{self, Becomes, Combined};
    pub use super::axes::{ALL_OPERANDS, OperandAxis, any_image_size, only_batch_apart, rows_apart};
    pub use super::kernel::Kernel::*;
    pub use super::kernel::{Kernel, KernelContext, Kind};
    pub use super::range::{RangeContext, usual_range, with_zeros};
    pub use super::shapes::*;
    pub use super::{ActivationSupport, Category, CostContext, OpDef};
    pub use crate::graph::Node;
    pub use crate::infer::movement::*;
    pub use crate::infer::{
        Basis, Dim, Element, Extent, Fact, InferError, Inferred, Range, ShapeContext, Symbol, SymbolOrigin,
        Type, UnknownCause, VariableUse, arithmetic, axis_in, from_start, if_known, shape_text,
    };
    pub(crate) use crate::infer::{invalid, require};
    pub use crate::schema::*;
    pub(crate) use crate::tensor::by_type;
    pub use crate::tensor::{
        Array, EvalError, Evaluated, Multiplier, StridedView, ensure_fit, ensure_valid, misfit, out_of_range,
        unsupported,
    };
}
