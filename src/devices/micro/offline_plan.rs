//! The offsets that a tool such as Vela has chosen ahead, in the metadata `OfflineMemoryAllocation`.

use std::collections::HashSet;

use crate::devices::prelude::*;
use crate::graph::{Graph, Tensor};

/// By subgraph, then by tensor id. A negative offset leaves the tensor to the planner.
pub type Offsets = Vec<Vec<i32>>;

/// The plan that a saved file would hold. The entry is 32-bit words: a version, a subgraph, a count, and an offset
/// for each tensor of the model.
pub fn offsets(candidate: Candidate) -> Check<Option<Offsets>> {
    let Candidate { model, original, facts, .. } = candidate;
    let Some(entry) = model.metadata.iter().rfind(|entry| entry.name == "OfflineMemoryAllocation") else {
        return Ok(None);
    };
    let is_kept = model.subgraphs.len() == original.subgraphs.len()
        && !facts.assumptions.is_resized()
        && model.subgraphs.iter().zip(&original.subgraphs).all(|(now, before)| has_only_lost(now, before));
    if !is_kept {
        return Ok(None);
    }
    let count: usize = original.subgraphs.iter().map(Graph::tensor_id_limit).sum();
    let bytes = entry.data.read_up_to(0, 4 * (3 + count)).unwrap_or_default();
    let mut words = bytes.as_chunks().0.iter().copied().map(i32::from_le_bytes);
    let stated = words.nth(2).unwrap_or(0);
    let found = format_args!("{} for {count}", words.len().min(stated as usize));
    let is_whole = stated as usize == count && words.len() == count;
    require(is_whole, "the offline memory plan must have an offset for each tensor", found)?;
    Ok(Some(
        original
            .subgraphs
            .iter()
            .map(|graph| words.by_ref().take(graph.tensor_id_limit()).collect())
            .collect(),
    ))
}

/// Saving drops the plan after any change but a removal, a new name or calibration range, or a new order of the ports.
fn has_only_lost(now: &Graph, before: &Graph) -> bool {
    let order = now.order();
    let ports = |graph: &Graph| {
        [graph.inputs(), graph.outputs()].map(|ids| ids.iter().copied().collect::<HashSet<_>>())
    };
    let is_kept = |(id, tensor): (TensorId, &Tensor)| {
        before.get_tensor(id).is_some_and(|old| {
            let (name, quantization) = (old.name.clone(), old.quantization.clone());
            old.quantized_like(tensor) && *old == Tensor { name, quantization, ..tensor.clone() }
        })
    };
    ports(now) == ports(before)
        && order.is_sorted()
        && order.iter().all(|&id| before.get_node(id) == Some(now.node(id)))
        && now.tensors().all(is_kept)
}
