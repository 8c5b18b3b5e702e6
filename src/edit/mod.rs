//! Changes that a user asks for, and the names by which the user says what to change.
//!
//! To add an edit, give it a variant in `request.rs`, and a function in `apply` below. For the command, add it to
//! `flags.rs` and `arguments.rs`.

mod arguments;
pub mod constants;
pub mod cut;
mod editor;
#[cfg(any(test, not(target_arch = "wasm32")))]
pub mod flags;
pub mod lookup;
pub mod metadata;
pub mod options;
pub mod port_view;
pub mod ports;
pub mod printed;
#[cfg(test)]
mod property;
pub mod refit;
mod request;
pub mod resize;
mod shape_syntax;
pub mod stored_size;
pub mod target;
#[cfg(test)]
pub mod testing;
pub mod wrap;

use editor::Editor;
pub use editor::{EditStep, Refusal, replay};
pub use request::*;
use target::{SIDES, Side};

/// The cause of a refusal is a sentence or more, for the user.
type Outcome<T = ()> = Result<T, String>;

fn apply(editor: &mut Editor, edit: &Edit) -> Outcome {
    if matches!(edit, Edit::Resize { .. } | Edit::Set { .. } | Edit::Replace { .. } | Edit::Option { .. }) {
        ensure_unplanned(&editor.model)?;
    }
    match edit {
        Edit::Rename { port, to } => ports::rename(editor, port, to),
        Edit::OrderInputs { ports } => ports::order(editor, Side::Input, ports),
        Edit::OrderOutputs { ports } => ports::order(editor, Side::Output, ports),
        Edit::RemoveInput { port, values } => ports::remove_input(editor, port, values.as_deref()),
        Edit::RemoveOutput { port } => ports::remove_output(editor, port),
        Edit::AddOutput { tensor } => ports::add_output(editor, tensor),
        Edit::PortType { port, dtype, quantization } => ports::retype(editor, port, *dtype, *quantization),
        Edit::Channels { port, at } => ports::move_channels(editor, port, *at),
        Edit::FoldNormalization { port, scaling } => ports::fold_normalization(editor, port, scaling),
        Edit::Resize { shapes } => refit::resize(editor, shapes),
        Edit::Set { tensor, values } => constants::set(editor, tensor, values),
        Edit::Replace { tensor, file } => constants::replace(editor, tensor, file),
        Edit::Option { operator, option, value } => options::set(editor, operator, option, value),
        Edit::Metadata { field, text } => metadata::describe(editor, *field, text),
        Edit::Normalization { port, scaling } => metadata::set_normalization(editor, port, scaling),
        Edit::Labels { port, file } => metadata::set_labels(editor, port, file),
        Edit::Strip => metadata::strip(editor),
    }
}

/// Refuses a model whose compiled code needs its memory plan, which saving drops after most changes.
fn ensure_unplanned(model: &crate::graph::Model) -> Outcome {
    model.needing_memory_plan().map_or(Ok(()), |node| {
        Err(format!(
            "The code of {node} holds the addresses of the model's memory plan, which this edit would outdate. \
             Edit the model first, and then compile it with Vela."
        ))
    })
}
