//! Changes that a user asks for.

pub mod cut;
pub mod lookup;
mod resize;
pub mod shape_syntax;
