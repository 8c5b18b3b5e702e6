//! Files that hold models, or that a model holds. Content decides what a file is, never its name.

pub mod c_array;
mod catalog;
mod gzip;
mod inflate;
mod joined;
mod litertlm;
#[cfg(test)]
pub mod tests;
pub mod zip;

pub use catalog::{Catalog, ChoiceError};
