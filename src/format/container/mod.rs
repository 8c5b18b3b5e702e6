//! Files that hold models, or that a model holds. Content decides what a file is.

pub mod c_array;
mod catalog;
mod gzip;
mod inflate;
mod joined;
mod litertlm;
mod member;
mod stream;
mod tar;
#[cfg(test)]
pub mod tests;
pub mod zip;
pub mod zip_directory;

pub use catalog::{Catalog, ChoiceError};
