//! Putting an operator into the flow of data, and taking one out.

use std::rc::Rc;

use super::subgraph::{Place, Placed};
use super::{Graph, Node, NodeId, TensorId};

impl Graph {
    /// Adds a node that runs right after the producer of its first operand, or else ahead of all the others.
    pub fn add_after_producer(&mut self, node: Node) {
        let Some(producer) = node.input(0).and_then(|operand| self.producer(operand)) else {
            self.prepend(node);
            return;
        };
        let (id, before) = (NodeId(self.node_id_limit() as u32), self.place(producer).clone());
        // Places that were made after the producer earlier go on with a higher number than 0.
        let place = Place { inserted: [&before.inserted[..], &[0, u32::MAX - id.0]].concat(), ..before };
        self.put_node(id, Some(Placed { node: Rc::new(node), place }));
    }

    /// Makes the readers of `old` read `new`. With `is_written`, its producer writes `new` too.
    pub fn hand_over(&mut self, old: TensorId, new: TensorId, is_written: bool) {
        let swap = |id: &mut TensorId| *id = if *id == old { new } else { *id };
        for id in self.readers(old).to_vec() {
            let mut node = self.node(id).clone();
            node.inputs.iter_mut().flatten().for_each(swap);
            self.replace_node(id, node);
        }
        if let Some(id) = self.producer(old).filter(|_| is_written) {
            let mut node = self.node(id).clone();
            node.outputs.iter_mut().for_each(swap);
            self.replace_node(id, node);
        }
    }

    /// Removes a node, and leaves its tensors.
    pub fn take_node(&mut self, id: NodeId) -> Node {
        Rc::unwrap_or_clone(self.put_node(id, None).expect("a live node").node)
    }

    /// Removes a tensor if nothing refers to it.
    pub fn drop_if_unused(&mut self, id: TensorId) {
        if !self.is_used(id) && !self.is_input(id) && self.producer(id).is_none() {
            self.put_tensor(id, None);
        }
    }
}
