//! Changes that a user asks for, and the names by which the user says what to change.

pub mod cut;
pub mod labels;
#[cfg(not(target_arch = "wasm32"))]
pub mod lookup;
pub mod ports;
pub mod resize;
mod shape_syntax;
pub mod wrap;
