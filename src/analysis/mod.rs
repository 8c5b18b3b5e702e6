//! Answers about whole models.

pub mod diff;
pub mod weights;
