//! Operator versions. LiteRT raises an operator's version whenever its kernel learns something, so that an
//! older runtime refuses a model rather than running it wrongly.

mod releases;
mod rules;

pub use releases::{Release, first_release};
pub use rules::{needed_version, unversioned_operands};
