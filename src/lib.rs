//! Look inside a `.tflite` or `.circle` model: inferred shapes, and a compiler's fusions one step at a time.
#![allow(dead_code, unused_imports)]

mod data;
mod format;
mod graph;
mod infer;
mod layout;
mod schema;

pub use data::Source;
pub use schema::Format;
