//! Resource variables and hash tables, which link operators that share no edge.

use crate::graph::{Graph, Model, Node};
use crate::schema::{DType, Op, Text};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Resource {
    Variable([Text; 2]),
    Table(i64),
    /// Its handle comes from elsewhere, so it may be any of the others.
    Any,
}

/// What running a node may do to resources.
#[derive(Default)]
pub struct Access {
    pub resources: Vec<Resource>,
    pub reads: bool,
    pub writes: bool,
}

impl Access {
    pub fn may_write(&self, wanted: &[Resource]) -> bool {
        let is_wanted = |own: &Resource| {
            wanted.iter().any(|other| own == other || *own == Resource::Any || *other == Resource::Any)
        };
        self.writes && self.resources.iter().any(is_wanted)
    }

    fn add(&mut self, graph: &Graph, node: &Node) {
        for id in node.reads() {
            let named = graph.producer(id).and_then(|producer| named_by(graph.node(producer)));
            let Some(resource) =
                named.or((graph.tensor(id).dtype == DType::Resource).then_some(Resource::Any))
            else {
                continue;
            };
            self.resources.push(resource);
            match node.op {
                Op::READ_VARIABLE | Op::HASHTABLE_FIND | Op::HASHTABLE_SIZE => self.reads = true,
                Op::ASSIGN_VARIABLE | Op::HASHTABLE_IMPORT => self.writes = true,
                _ if node.callees().is_empty() => (self.reads, self.writes) = (true, true),
                _ => {}
            }
        }
    }

    /// Of a node, with all that it calls.
    pub fn of(model: &Model, graph: &Graph, node: &Node) -> Access {
        let mut access = Access::default();
        access.add(graph, node);
        for callee in called(model, &[node]) {
            let graph = &model.subgraphs[callee];
            graph.order().into_iter().for_each(|id| access.add(graph, graph.node(id)));
        }
        access
    }
}

fn named_by(node: &Node) -> Option<Resource> {
    let text = |field| node.own_options().map(|options| options.text(field)).unwrap_or_default();
    match node.op {
        Op::VAR_HANDLE => Some(Resource::Variable([text("container"), text("shared_name")])),
        Op::HASHTABLE => Some(Resource::Table(node.int("table_id"))),
        _ => None,
    }
}

/// The subgraphs that `nodes` run, directly or not, in the model's order.
pub fn called(model: &Model, nodes: &[&Node]) -> Vec<usize> {
    let mut pending: Vec<_> = nodes.iter().flat_map(|node| node.callees()).collect();
    if pending.is_empty() {
        return Vec::new();
    }
    let mut is_called = vec![false; model.subgraphs.len()];
    while let Some((_, index)) = pending.pop() {
        if let Some(index) = usize::try_from(index).ok().filter(|&index| is_called.get(index) == Some(&false))
        {
            is_called[index] = true;
            let graph = &model.subgraphs[index];
            graph.order().into_iter().for_each(|id| pending.extend(graph.node(id).callees()));
        }
    }
    (0..is_called.len()).filter(|&index| is_called[index]).collect()
}
