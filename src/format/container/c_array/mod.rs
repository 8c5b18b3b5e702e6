//! A model as an array in C source, the way that microcontroller projects keep it.

mod read;
mod tokens;
mod write;

pub use read::models;
pub use tokens::may_begin;
pub use write::source;
