//! The tensors that flags name.

use super::{Failure, tell};
use crate::api::Snapshot;
use crate::api::command::stated_subgraph;

/// The subgraph of `--subgraph`, or else the one that a name such as `1:t23` gives, or else the main one.
pub fn subgraph<'a>(flag: Option<usize>, names: impl IntoIterator<Item = &'a String>) -> usize {
    flag.or_else(|| names.into_iter().find_map(|name| stated_subgraph(name))).unwrap_or(0)
}

pub fn tensor(model: &Snapshot, subgraph: usize, name: &str) -> Result<u32, Failure> {
    let (id, note) = model.find_tensor(subgraph, name)?;
    note.inspect(|note| tell("note", note));
    Ok(id)
}

/// Like `tensor`, but an operator may have several results.
pub fn tensors(model: &Snapshot, subgraph: usize, name: &str) -> Result<Vec<u32>, Failure> {
    model.find_results(subgraph, name).map_or_else(|| Ok(vec![tensor(model, subgraph, name)?]), Ok)
}
