//! Answers about whole models.

pub mod cost;
pub mod diff;
pub mod weights;
