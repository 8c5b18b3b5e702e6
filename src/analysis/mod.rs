//! Answers about whole models.

pub mod diff;
