//! Passes that drop what has no effect.

pub mod dead_nodes;
