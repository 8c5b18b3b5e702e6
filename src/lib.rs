//! Look inside a `.tflite` or `.circle` model: inferred shapes, and a compiler's fusions one step at a time.
//!
//! Start at [`Inspector`].

mod analysis;
mod assemble;
#[cfg(not(target_arch = "wasm32"))]
mod cli;
mod data;
mod eval;
mod format;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod graph;
mod infer;
mod inspector;
mod lanes;
mod layout;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
mod outline;
mod passes;
mod problems;
mod schema;
#[cfg(target_arch = "wasm32")]
mod web;

#[doc(hidden)]
pub use assemble::assemble;
#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub use cli::run as run_command;
pub use data::Source;
pub use inspector::{
    Blocked, Check, Cost, Diagnostic, Dimension, Error, ErrorKind, Inspector, OperatorReport, Optimization,
    PassInfo, Report, Savings, Settings, Step, SubgraphReport, TensorReport,
};
pub use problems::Severity;
pub use schema::Format;
