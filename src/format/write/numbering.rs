//! Maps node and tensor ids, which have gaps after rewrites, to the indices of the new file.

use super::Result;
use super::edit::{compact, look_up, record_mut, records_mut};
use crate::format::error::WriteError;
use crate::graph::{Graph, NodeId, Quantization, TensorId};
use crate::schema::{Record, Value};

/// The new indices of one subgraph's tensors and nodes.
pub struct Numbering {
    /// Both lists are indexed by id, and hold `None` for what was removed.
    pub tensors: Vec<Option<u32>>,
    pub nodes: Vec<Option<u32>>,
    /// How many tensors the original had.
    pub old_tensors: usize,
    /// Whether anything was added, changed or moved, rather than only removed or renamed.
    pub is_edited: bool,
    /// Whether the ports are in another order, which has no bearing on a tensor's lifetime.
    pub is_reordered: bool,
}

impl Numbering {
    pub fn new(graph: &Graph, order: &[NodeId], old_tensors: usize, old_nodes: usize) -> Numbering {
        let ids = (0..).map(TensorId).take(graph.tensor_id_limit().max(old_tensors));
        let tensors = compact(ids.map(|id| graph.get_tensor(id).is_some()));
        let mut nodes = vec![None; graph.node_id_limit().max(old_nodes)];
        (0..).zip(order).for_each(|(index, id)| nodes[id.index()] = Some(index));
        // Ids beyond the original's that are holes now were made by steps that have been undone.
        let trimmed = |mut indices: Vec<Option<u32>>, old: usize| {
            indices.truncate(indices.iter().rposition(Option::is_some).map_or(0, |last| last + 1).max(old));
            indices
        };
        let (tensors, nodes) = (trimmed(tensors, old_tensors), trimmed(nodes, old_nodes));
        Numbering { tensors, nodes, old_tensors, is_edited: !order.is_sorted(), is_reordered: false }
    }

    pub fn is_rewritten(&self) -> bool {
        self.is_edited || self.is_reordered || self.tensors.contains(&None) || self.nodes.contains(&None)
    }

    pub fn keeps_node_indices(&self) -> bool {
        (0..).zip(&self.nodes).all(|(old, &new)| new == Some(old))
    }

    fn renumber(&self, record: &mut Record, names: &[&str]) -> Result<()> {
        let table = record.table;
        for name in names.iter().filter(|name| table.field(name).is_some()) {
            let new = |id: i64| match look_up(&self.tensors, id) {
                _ if id < 0 => Ok(id),
                Some(index) => Ok(index),
                None => Err(WriteError::Refused(format!(
                    "{}.{name} needs tensor t{id}, which is gone",
                    table.name
                ))),
            };
            // An absent field means tensor 0, which stays first.
            match record.get_mut(name) {
                Some(Value::Ints(ids)) => {
                    ids.iter_mut().try_for_each(|id| new(*id).map(|index| *id = index))?
                }
                Some(Value::Int(id)) => *id = new(*id)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Replaces every tensor id in the model's tables by its index.
pub fn apply(root: &mut Record, numberings: &[Numbering]) -> Result<()> {
    for (subgraph, numbering) in records_mut(root, "subgraphs").iter_mut().zip(numberings) {
        if !numbering.tensors.contains(&None) {
            continue;
        }
        numbering.renumber(subgraph, &["inputs", "outputs"])?;
        for operator in records_mut(subgraph, "operators") {
            numbering.renumber(operator, &["inputs", "outputs", "intermediates"])?;
        }
        for tensor in records_mut(subgraph, "tensors") {
            if let Some(details) = record_mut(tensor, "quantization").and_then(|q| record_mut(q, "details")) {
                numbering.renumber(details, &Quantization::TENSOR_FIELDS)?;
            }
        }
    }
    for signature in records_mut(root, "signature_defs") {
        let Some(numbering) = numberings.get(signature.int("subgraph_index") as usize) else { continue };
        for side in ["inputs", "outputs"] {
            records_mut(signature, side)
                .iter_mut()
                .try_for_each(|port| numbering.renumber(port, &["tensor_index"]))?;
        }
    }
    Ok(())
}
