//! The tensors that flags name.

use super::{Failure, tell};
use crate::Inspector;
use crate::edit::lookup::labelled;
use crate::graph::Reference;

/// The subgraph of `--subgraph`, or else the one that a name such as `1:t23` gives, or else the main one.
pub fn subgraph<'a>(flag: Option<usize>, names: impl IntoIterator<Item = &'a String>) -> usize {
    flag.or_else(|| {
        names
            .into_iter()
            .find_map(|name| Reference::parse(name).or_else(|| Reference::parse(labelled(name)?))?.subgraph)
    })
    .unwrap_or(0)
}

pub fn tensor(inspector: &Inspector, subgraph: usize, name: &str) -> Result<u32, Failure> {
    let id = inspector.find_tensor(subgraph, name)?;
    inspector.other_reading(subgraph, name, id).inspect(|note| tell("note", note));
    Ok(id.0)
}

/// Like `tensor`, but an operator may have several results.
pub fn tensors(inspector: &Inspector, subgraph: usize, name: &str) -> Result<Vec<u32>, Failure> {
    match inspector.find_results(subgraph, name) {
        Some(results) => Ok(results.iter().map(|id| id.0).collect()),
        None => Ok(vec![tensor(inspector, subgraph, name)?]),
    }
}
