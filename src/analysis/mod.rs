//! Answers about whole models.

mod conditions;
pub mod cost;
pub mod diff;
pub mod overview;
pub mod problems;
pub mod report;
pub mod search;
pub mod weights;
