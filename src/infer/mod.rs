//! Every tensor's shape and type, computed from the inputs and constants alone.
//!
//! The engine knows no operator: `ops` hands it a [`RuleLookup`].

mod condition;
mod context;
pub mod custom_options;
mod dim;
mod engine;
mod entering;
mod fact;
mod facts;
mod inputs;
mod range;
mod requirements;
mod restate;
mod round;
mod rule;
mod single_node;
mod user_rules;
mod values;
mod variables;
mod wording;

pub use condition::{Condition, axis_in, from_start, if_known};
pub(crate) use condition::{invalid, require};
pub use context::ShapeContext;
pub use dim::{Dim, Symbol, SymbolOrigin};
pub use engine::{DEEPEST_CALL, Engine};
pub use entering::{Entered, Entry};
pub use fact::{Basis, Fact, UnknownCause, shape_text};
pub use facts::{Assumptions, FactChange, Facts};
pub use inputs::Size;
pub use range::{Computed, Extent, Range, RangeRules, Ranges, sole_producer};
pub use rule::{InferError, InferenceRule, Inferred, RuleLookup, ShapeRule, Shapes, Type, VariableUse};
pub use single_node::SingleNode;
pub use values::{Element, MovementRule, Values, arithmetic, movement};
