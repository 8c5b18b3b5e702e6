//! Files that hold models, or that a model holds. A file's kind is told by its content, not its name.

pub mod c_array;
mod catalog;
mod gzip;
mod inflate;
pub mod litertlm;
pub mod member;
pub mod tar;
#[cfg(test)]
pub mod tests;
pub mod zip;
pub mod zip_directory;

pub use catalog::{Catalog, ChoiceError};
pub use inflate::MAX_UNPACKED;
