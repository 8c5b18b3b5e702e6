//! What the values of a run say: each tensor's range and use of its quantization, what is amiss, and the top classes.

mod bounds;
mod classes;
mod findings;
mod measure;
mod preview;
#[cfg(test)]
mod tests;

pub use bounds::{has_fixed_scale, inherits_scale};
pub use classes::{Class, Labels};
pub use findings::{Finding, Survey};
pub use measure::Measure;
pub use preview::Preview;
