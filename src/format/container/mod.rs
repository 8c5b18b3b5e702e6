//! Files that hold models, or that a model holds.

mod inflate;
#[cfg(test)]
pub mod tests;
pub mod zip;
