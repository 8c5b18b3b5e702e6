//! Look inside a `.tflite` or `.circle` model: inferred shapes, and a compiler's fusions one step at a time.
//!
//! Start at [`Inspector`].

mod analysis;
mod api;
mod assemble;
#[cfg(not(target_arch = "wasm32"))]
mod cli;
mod data;
mod devices;
mod edit;
mod error;
mod exec;
mod feed;
mod format;
#[cfg(any(test, not(target_arch = "wasm32")))]
#[doc(hidden)]
pub mod fuzzing;
mod graph;
mod infer;
mod ops;
mod passes;
mod schema;
mod tensor;
mod view;
#[cfg(target_arch = "wasm32")]
mod web;

pub use api::{
    Action, Advice, Arena, ArenaBuffer, Blocked, Cause, Check, Cost, Deciding, DeviceInfo, Diagnostic,
    Dimension, Effect, Error, ErrorKind, Fit, Format, Inspector, Oldest, OperatorReport, Optimization,
    PassInfo, Refused, Report, Savings, Settings, Severity, Source, Step, SubgraphReport, TensorReport,
};
#[doc(hidden)]
pub use assemble::{assemble, pass_examples};
#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub use cli::run as run_command;
