//! Keeps the default passes from growing the file by more than 5% or 4 KB, whichever is larger.

use std::collections::HashMap;

use crate::data::Identity;
use crate::graph::{Change, Model, Node, Tensor};

pub struct Growth {
    /// Bytes. Steps that shrink the file add to it.
    room: i64,
    /// How many tensors share each buffer.
    holders: HashMap<Identity, i64>,
}

/// What one step does to the file's size.
pub struct Delta {
    bytes: i64,
    holders: HashMap<Identity, i64>,
}

impl Growth {
    pub fn new(model: &Model, file_size: u64) -> Growth {
        let mut holders = HashMap::new();
        for data in
            model.subgraphs.iter().flat_map(|graph| graph.tensors()).flat_map(|(_, tensor)| &tensor.data)
        {
            *holders.entry(data.identity()).or_default() += 1;
        }
        // Sizes here are estimates, and saving realigns buffers, so a quarter is held in reserve.
        Growth { room: ((file_size / 20).max(4096) / 4 * 3) as i64, holders }
    }

    pub fn of(&self, change: &Change) -> Delta {
        let (mut bytes, mut holders) = (0, HashMap::new());
        for (_, before, after) in change.nodes() {
            bytes += after.map_or(0, node_bytes) - before.map_or(0, node_bytes);
        }
        for (_, before, after) in change.tensors() {
            for (tensor, sign) in [(before, -1), (after, 1)] {
                bytes += sign * tensor.map_or(0, tensor_bytes);
                tensor
                    .iter()
                    .flat_map(|tensor| &tensor.data)
                    .for_each(|data| *holders.entry(data.identity()).or_default() += sign);
            }
        }
        for (identity @ (.., len), more) in &holders {
            let held = self.holders.get(identity).copied().unwrap_or(0);
            bytes += (i64::from(held + more > 0) - i64::from(held > 0)) * (*len as i64 + BUFFER_BYTES);
        }
        Delta { bytes, holders }
    }

    pub fn allows(&self, delta: &Delta) -> bool {
        delta.bytes <= self.room
    }

    /// A pass that the user chose may grow the file freely, so it neither uses room nor makes any.
    pub fn record(&mut self, delta: Delta, counts: bool) {
        self.room -= if counts { delta.bytes } else { 0 };
        delta
            .holders
            .into_iter()
            .for_each(|(identity, more)| *self.holders.entry(identity).or_default() += more);
    }
}

/// A buffer's table, its length and its padding.
const BUFFER_BYTES: i64 = 24;

fn node_bytes(node: &Node) -> i64 {
    40 + 4 * (node.inputs.len() + node.outputs.len()) as i64
}

fn tensor_bytes(tensor: &Tensor) -> i64 {
    let scales = tensor.quantization.as_ref().map_or(0, |quantization| 32 + 12 * quantization.scale.len());
    (36 + tensor.name.as_bytes().len() + 4 * (tensor.shape.len() + tensor.shape_signature.len()) + scales)
        as i64
}
