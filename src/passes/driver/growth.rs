//! Keeps the default passes from growing the file by more than 5% or 4 KB, whichever is larger.

use std::collections::HashMap;

use itertools::Itertools;

use crate::data::Identity;
use crate::graph::{Change, Graph, Model, Node, Tensor, TensorId};

#[derive(Clone)]
pub struct Growth {
    /// How many more bytes the file may grow. Steps that shrink the file add to it.
    room: i64,
    /// How many more bytes of constants may be computed for steps that are then refused.
    waste_allowed: i64,
    /// How many tensors share each buffer.
    holders: HashMap<Identity, i64>,
}

/// What one step does to the file's size.
pub struct Delta {
    pub bytes: i64,
    holders: HashMap<Identity, i64>,
}

impl Growth {
    pub fn new(model: &Model, file_size: u64) -> Growth {
        let tensors = model.subgraphs.iter().flat_map(Graph::tensors);
        let buffers = tensors.flat_map(|(_, tensor)| &tensor.data).map(|data| (data.identity(), 1));
        let holders = buffers.into_grouping_map().sum();
        let waste_allowed = LEAST_WASTE_ALLOWED.max((file_size as i64).saturating_mul(4));
        // Sizes here are estimates, and saving realigns buffers, so a quarter is held in reserve.
        Growth { room: ((file_size / 20).max(4096) / 4 * 3) as i64, waste_allowed, holders }
    }

    pub fn of(&self, change: &Change) -> Delta {
        let (mut bytes, mut holders) = (0, HashMap::new());
        for (_, before, after) in change.nodes() {
            bytes += after.map_or(0, node_bytes) - before.map_or(0, node_bytes);
        }
        for (_, before, after) in change.tensors() {
            for (tensor, sign) in [(before, -1), (after, 1)] {
                bytes += sign * tensor.map_or(0, tensor_bytes);
                if let Some(data) = tensor.and_then(|tensor| tensor.data.as_ref()) {
                    *holders.entry(data.identity()).or_default() += sign;
                }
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

    pub fn refuse(&mut self, delta: Delta) {
        self.waste_allowed = self.waste_allowed.saturating_sub(delta.bytes);
    }

    /// Whether reading a constant would most likely be in vain. Thousands of operators may share one.
    pub fn has_given_up_on(&self, graph: &Graph, id: TensorId) -> bool {
        let Some(data) = graph.tensor(id).data.as_ref().filter(|_| self.waste_allowed < 0) else {
            return false;
        };
        let is_shared = graph.readers(id).len() > 1 || self.holders.get(&data.identity()) > Some(&1);
        is_shared && data.len() as i64 > self.room.max(0)
    }

    /// A pass that the user chose may grow the file freely, so it neither uses room nor makes any.
    pub fn record(&mut self, delta: Delta, counts: bool) {
        self.room -= if counts { delta.bytes } else { 0 };
        for (identity, more) in delta.holders {
            *self.holders.entry(identity).or_default() += more;
        }
    }
}

/// A buffer's table, its length and its padding.
const BUFFER_BYTES: i64 = 24;
const LEAST_WASTE_ALLOWED: i64 = 64 << 20;

fn node_bytes(node: &Node) -> i64 {
    40 + 4 * (node.inputs.len() + node.outputs.len()) as i64
}

fn tensor_bytes(tensor: &Tensor) -> i64 {
    let scales = tensor.quantization.as_ref().map_or(0, |quantization| 32 + 12 * quantization.scale.len());
    (36 + tensor.name.as_bytes().len() + 4 * (tensor.shape.len() + tensor.shape_signature.len()) + scales)
        as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_enough_refusals_only_large_shared_constants_are_given_up_on() {
        let model = crate::passes::testing::fixture(
            "in x: f32[2000]; const shared: f32[2000] = 1; const own: f32[2000] = 2; const small: f32[1] = 3
             a = ADD(x, shared); b = ADD(a, shared); c = ADD(b, own); d = ADD(c, small); y = ADD(d, small); out y",
        );
        let mut growth = Growth::new(&model, 17_000);
        let given_up =
            |growth: &Growth| [1, 2, 3].map(|id| growth.has_given_up_on(&model.subgraphs[0], TensorId(id)));
        for (bytes, expected) in [(LEAST_WASTE_ALLOWED, [false; 3]), (1, [true, false, false])] {
            growth.refuse(Delta { bytes, holders: HashMap::new() });
            assert_eq!(given_up(&growth), expected);
        }
    }
}
