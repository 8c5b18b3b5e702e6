//! A graph made of some of another's nodes and tensors, which keep their ids.

use std::rc::Rc;

use super::subgraph::{Place, Placed};
use super::{Graph, Node, NodeId, Tensor, TensorId};
use crate::schema::{DType, Text};

impl Graph {
    /// `tensors` is indexed by id, and holds every tensor that is referred to. `nodes` are in the order of execution.
    pub fn with_gaps(
        name: Text,
        tensors: Vec<Option<Tensor>>,
        nodes: Vec<(NodeId, Node)>,
        inputs: Vec<TensorId>,
        outputs: Vec<TensorId>,
    ) -> Graph {
        let blanks = vec![Tensor::new("", DType::F32); tensors.len()];
        let mut graph = Graph::new(name, blanks, Vec::new(), inputs, outputs);
        for (id, tensor) in (0..).zip(tensors) {
            graph.put_tensor(TensorId(id), tensor.map(Rc::new));
        }
        for (file_index, (id, node)) in (0..).zip(nodes) {
            let place = Place::in_file(file_index);
            graph.put_node(id, Some(Placed { node: Rc::new(node), place }));
        }
        graph
    }
}
