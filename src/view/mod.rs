//! How a model is shown: the picture of its graph, and the descriptions beside it.

pub mod details;
pub mod groups;
mod layout;
pub mod problems;
pub mod scene;
pub mod summary;
pub mod svg;
