//! Names for operators and tensors that a link can hold.
//!
//! The ids of what a step made depend on the steps before it, which another release may order differently. So such a
//! tensor goes by its name, and such an operator by its first result.

use crate::api::Inspector;
use crate::graph::{Graph, NodeId, Reference, Referent, TensorId};

impl Inspector {
    /// `op:12`, `tensor:7`, `tensor:"name"`, `maker:7` or `maker:"name"`. `None` if no name singles it out.
    pub(crate) fn place_name(
        &self,
        subgraph: usize,
        is_node: bool,
        id: u32,
        is_before: bool,
    ) -> Option<String> {
        let (file, graph) = self.file_and_step(subgraph, is_before)?;
        let (kind, tensor) = match is_node {
            true if (id as usize) < file.node_id_limit() => return Some(format!("op:{id}")),
            true => ("maker", *graph.get_node(NodeId(id))?.outputs.first()?),
            false => ("tensor", TensorId(id)),
        };
        let name = match tensor.index() < file.tensor_id_limit() {
            true => format!("{kind}:{}", tensor.0),
            false => format!("{kind}:\"{}\"", graph.get_tensor(tensor)?.name),
        };
        self.named_place(subgraph, &name, is_before).filter(|&found| found == id).map(|_| name)
    }

    /// The id of what `place_name` called so, or of `t7` or `op12`, if that exists at this step.
    pub(crate) fn named_place(&self, subgraph: usize, name: &str, is_before: bool) -> Option<u32> {
        let (file, graph) = self.file_and_step(subgraph, is_before)?;
        let spelled = Reference::parse(name).filter(|found| found.subgraph.is_none_or(|own| own == subgraph));
        let spelled = spelled.map(|found| match found.to {
            Referent::Tensor(id) => format!("tensor:{}", id.0),
            Referent::Node(id) => format!("op:{}", id.0),
        });
        let (kind, rest) = spelled.as_deref().unwrap_or(name).split_once(':')?;
        let tensor = || match rest.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(name) => {
                let made = graph.tensors().filter(|(id, _)| id.index() >= file.tensor_id_limit());
                let mut named = made.filter(|(_, tensor)| tensor.name == name).map(|(id, _)| id);
                named.next().filter(|_| named.next().is_none())
            }
            None => rest
                .parse()
                .ok()
                .map(TensorId)
                .filter(|&id| file.get_tensor(id).and(graph.get_tensor(id)).is_some()),
        };
        match kind {
            "op" => rest
                .parse()
                .ok()
                .filter(|&id| file.get_node(NodeId(id)).and(graph.get_node(NodeId(id))).is_some()),
            "tensor" => Some(tensor()?.0),
            "maker" => Some(graph.producer(tensor()?)?.0),
            _ => None,
        }
    }

    fn file_and_step(&self, subgraph: usize, is_before: bool) -> Option<(&Graph, &Graph)> {
        let state = if is_before { self.previous() } else { self.shown() };
        self.timeline.start().model.subgraphs.get(subgraph).zip(state.model.subgraphs.get(subgraph))
    }
}
