//! Names for operators and tensors that a link can hold.
//!
//! The ids of what a step made depend on the steps before it, which another release may order differently. So such a
//! tensor goes by its name, and such an operator by its first result.

use crate::analysis::history::History;
use crate::graph::{Graph, NodeId, Reference, Referent, TensorId};

/// `op:12`, `tensor:7`, `tensor:"name"`, `maker:7` or `maker:"name"`. `None` if no name singles it out.
pub fn name(history: History, subgraph: usize, is_node: bool, id: u32) -> Option<String> {
    let (file, graph) = graphs(history, subgraph)?;
    let (kind, tensor) = match is_node {
        true if (id as usize) < file.node_id_limit() => return Some(format!("op:{id}")),
        true => ("maker", *graph.get_node(NodeId(id))?.outputs.first()?),
        false => ("tensor", TensorId(id)),
    };
    let name = match tensor.index() < file.tensor_id_limit() {
        true => format!("{kind}:{}", tensor.0),
        false => format!("{kind}:\"{}\"", graph.get_tensor(tensor)?.name),
    };
    find(history, subgraph, &name).filter(|&found| found == id).map(|_| name)
}

/// The id of what `name` calls so, or of `t7` or `op12`, if that exists at this step.
pub fn find(history: History, subgraph: usize, name: &str) -> Option<u32> {
    let (file, graph) = graphs(history, subgraph)?;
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

/// A subgraph as it was opened, and as it is now.
fn graphs(History { start, state, .. }: History<'_>, subgraph: usize) -> Option<(&Graph, &Graph)> {
    start.model.subgraphs.get(subgraph).zip(state.model.subgraphs.get(subgraph))
}
