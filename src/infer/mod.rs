//! Every tensor's shape and type, computed from the inputs and constants alone.
//!
//! To add an operator, add its `Rule` to a family in `builtin/`, to `circle.rs` or to `custom/`.

mod batch;
mod builtin;
mod call;
mod circle;
mod concrete;
mod condition;
mod costing;
mod custom;
mod dialect;
mod dim;
mod engine;
mod entering;
mod fact;
mod facts;
mod inputs;
mod range;
#[cfg(test)]
mod reference;
mod requirements;
mod restate;
mod round;
mod rule;
#[cfg(test)]
mod testing;
mod values;
mod variables;
mod wording;

pub use batch::{Harm, Mixing};
pub use builtin::has_window;
use call::Call;
pub use concrete::Concrete;
pub use condition::{Condition, from_start};
use condition::{axis_in, if_known, require};
pub use costing::{Costing, Sizes};
pub use dialect::{Effects, rule_for, rule_of};
pub use dim::{Birthplace, Dim, Symbol};
pub use engine::DEEPEST_CALL;
pub use entering::{Entered, Entry};
pub use fact::{Basis, Fact, Gap, shape_text};
pub use facts::{Assumptions, FactChange, Facts};
pub use inputs::Size;
pub use range::{Extent, Range, Ranges};
pub use rule::{Category, Fusing, Rule};
use rule::{Halt, Inferred, Type};
pub use values::{Element, Pick};
use values::{arithmetic, movement};
