//! Answers about a model, as functions of the model and its inferred facts.

pub mod agreement;
pub mod conditions;
pub mod cost;
pub mod diff;
pub mod dimension;
pub mod fit;
pub mod history;
pub mod layers;
pub mod overview;
pub mod problems;
pub mod report;
pub mod search;
pub mod values;
pub mod weights;
