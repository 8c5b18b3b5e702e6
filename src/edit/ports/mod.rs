//! Edits of the inputs and outputs.
//!
//! Those that change what a port holds work on its `Adapter`: the operators between it and the model proper.

mod adapter;
mod channels;
mod choice;
mod conversion;
mod filter;
mod form;
mod lists;
mod names;
mod normalization;
mod retype;
#[cfg(test)]
mod tests;
mod view;

pub(super) use channels::move_channels;
pub(super) use lists::{add_output, order, remove_input, remove_output};
pub(super) use names::{ensure_distinct_names, rename};
pub(super) use normalization::fold_normalization;
pub use retype::Retyping;
pub(super) use retype::retype;
pub use view::{EntryPorts, entry_ports};

use super::target::Located;
use super::{Editor, Outcome, Side};
use crate::graph::{Model, Node};

/// `Input "x"`, to begin a sentence with.
fn titled(model: &Model, side: Side, (subgraph, id): Located) -> String {
    let noun = if side == Side::Input { "Input" } else { "Output" };
    format!("{noun} {}", model.subgraphs[subgraph].describe_tensor(id))
}

fn find_node(model: &Model, fits: &dyn Fn(&Node) -> bool) -> Option<String> {
    model.subgraphs.iter().find_map(|graph| {
        graph.order().into_iter().find(|&id| fits(graph.node(id))).map(|id| graph.describe_node(id))
    })
}

/// Operators pass their operands to a subgraph by position, in the forms that it has now.
fn ensure_not_called(model: &Model, subgraph: usize) -> Outcome {
    let caller = find_node(model, &|node| model.callees(node).any(|(_, callee)| callee == subgraph));
    caller.map_or(Ok(()), |caller| {
        Err(format!("{caller} runs subgraph {subgraph} too, and needs its inputs and outputs as they are."))
    })
}

/// Demands that the subgraph can get other ports and operators.
fn ensure_open(model: &Model, subgraph: usize) -> Outcome {
    ensure_not_called(model, subgraph)?;
    super::ensure_unplanned(model)
}
