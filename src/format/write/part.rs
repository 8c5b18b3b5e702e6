//! The original's records, cut down to the subgraphs of a part.

use super::edit::{put_records, take_records};
use super::original::Original;
use super::{Result, npu};
use crate::schema::Record;

/// Keeps these subgraphs, in this order. Returns whether any has gone or moved.
pub fn keep_subgraphs(root: &mut Record, original: &mut Original, subgraphs: &[usize]) -> Result<bool> {
    // The bytecode of an operator that is left out would otherwise pass for unexplained bytes, and be kept.
    npu::relocate(&mut root.clone(), |range| {
        original.explain(range.clone());
        Ok(range.start)
    })?;
    let mut records: Vec<_> = take_records(root, "subgraphs").into_iter().map(Some).collect();
    let has_lost_any = !subgraphs.iter().copied().eq(0..records.len());
    put_records(
        root,
        "subgraphs",
        subgraphs.iter().filter_map(|&index| records.get_mut(index)?.take()).collect(),
    );
    Ok(has_lost_any)
}
