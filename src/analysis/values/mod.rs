//! What the values of a run say: each tensor's range and use of its quantization, what is amiss, and the top classes.

mod bounds;
mod classes;
mod findings;
mod measure;
mod preview;
#[cfg(test)]
mod tests;

pub use bounds::{has_fixed_scale, passes_on};
pub use classes::{Class, Classes, Labels};
pub use findings::{Finding, FindingKind, Survey};
pub use measure::{Measure, Steps};
pub use preview::Preview;
