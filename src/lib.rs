//! Look inside a `.tflite` or `.circle` model: inferred shapes, and a compiler's fusions one step at a time.
//!
//! Start at [`Inspector`].

#[allow(dead_code)]
mod analysis;
#[allow(dead_code)]
mod api;
mod assemble;
#[cfg(not(target_arch = "wasm32"))]
mod cli;
mod data;
#[allow(dead_code)]
mod edit;
mod exec;
mod format;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod graph;
mod infer;
mod ops;
mod passes;
mod schema;
mod tensor;
#[allow(dead_code)]
mod view;
#[cfg(target_arch = "wasm32")]
mod web;

pub use analysis::problems::Severity;
pub use api::{
    Blocked, Check, Cost, Diagnostic, Dimension, Error, ErrorKind, Inspector, OperatorReport, Optimization,
    PassInfo, Report, Savings, Settings, Step, SubgraphReport, TensorReport,
};
#[doc(hidden)]
pub use assemble::{assemble, pass_examples};
#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub use cli::run as run_command;
pub use data::Source;
pub use schema::Format;
