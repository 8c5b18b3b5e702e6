//! What the interpreter works out once for a subgraph, and what it keeps of it between runs.

use std::cell::RefCell;
use std::collections::HashMap;

use super::node::NodeCache;
use crate::graph::{Graph, NodeId, TensorId};
use crate::ops::{Trait, definition};
use crate::tensor::Array;

/// DEQUANTIZE may follow DENSIFY.
const MAX_UNPACKINGS: u8 = 2;

pub struct Subgraph {
    pub graph: Graph,
    pub order: Vec<NodeId>,
    /// For each position in `order` and for its end, the tensors that nothing needs from there on.
    pub freed_before: Vec<Vec<TensorId>>,
    /// For each tensor that is fixed, how many operators unpack it from a constant.
    unpackings: Vec<Option<u8>>,
    /// By node id.
    pub nodes: Vec<NodeCache>,
    /// The fixed tensors that kernels read in every run, by id.
    pub fixed: RefCell<Vec<Option<Array>>>,
    pub variables: RefCell<HashMap<TensorId, Array>>,
}

impl Subgraph {
    pub fn new(graph: Graph) -> Subgraph {
        let order = graph.order();
        let mut unpackings = vec![None; graph.tensor_id_limit()];
        for (id, _) in graph.tensors().filter(|&(id, _)| graph.is_constant(id)) {
            unpackings[id.index()] = Some(0);
        }
        let mut needless_from = vec![None; graph.tensor_id_limit()];
        graph.inputs().iter().for_each(|id| needless_from[id.index()] = Some(0));
        for (position, &id) in order.iter().enumerate() {
            let node = graph.node(id);
            node.reads_and_writes().for_each(|id| needless_from[id.index()] = Some(position + 1));
            if let ([Some(packed)], &[output]) = (&node.inputs[..], &node.outputs[..])
                && definition(node).is(Trait::Unpacks)
                && !graph.is_written_twice(output)
                && !graph.tensor(output).is_variable
            {
                let depth = unpackings[packed.index()].filter(|&depth| depth < MAX_UNPACKINGS);
                unpackings[output.index()] = depth.map(|depth| depth + 1);
            }
        }
        let mut freed_before = vec![Vec::new(); order.len() + 1];
        for (id, position) in (0..).map(TensorId).zip(needless_from) {
            position.filter(|_| !graph.is_exposed(id)).into_iter().for_each(|at| freed_before[at].push(id));
        }
        let nodes = (0..graph.node_id_limit()).map(|_| NodeCache::default()).collect();
        Subgraph {
            fixed: vec![None; graph.tensor_id_limit()].into(),
            graph,
            order,
            freed_before,
            unpackings,
            nodes,
            variables: RefCell::default(),
        }
    }

    /// Whether the tensor is a constant, or is unpacked from one. Such a tensor is computed only when a kernel asks
    /// for it, which one that has packed its weights does not do again.
    pub fn is_fixed(&self, id: TensorId) -> bool {
        self.unpackings[id.index()].is_some()
    }
}
