//! Resource variables and hash tables, which link operators that share no edge.

use std::collections::{HashMap, HashSet};

use crate::graph::{Graph, Model, Node};
use crate::schema::{DType, Hashtable, Op, Text, VarHandle};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Resource {
    Variable([Text; 2]),
    Table(i64),
    /// A resource whose handle is passed in, so that it may be any of the others.
    Any,
}

/// What running a node may do to resources.
#[derive(Clone, Default)]
pub struct Access {
    pub resources: Vec<Resource>,
    pub reads: bool,
    pub writes: bool,
}

impl Access {
    pub fn may_write(&self, wanted: &HashSet<Resource>) -> bool {
        let is_wanted =
            |own: &Resource| *own == Resource::Any || wanted.contains(own) || wanted.contains(&Resource::Any);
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
}

/// Remembers what each list of callees does, since many nodes may call the same.
pub struct Accesses<'a> {
    model: &'a Model,
    by_callees: HashMap<Vec<(&'static str, i64)>, Access>,
}

impl Accesses<'_> {
    pub fn new(model: &Model) -> Accesses<'_> {
        Accesses { model, by_callees: HashMap::new() }
    }

    /// What a node, and everything that it calls, may do to resources.
    pub fn of(&mut self, graph: &Graph, node: &Node) -> Access {
        let of_callees = self.by_callees.entry(node.callees()).or_insert_with(|| {
            let mut access = Access::default();
            for callee in called(self.model, &[node]) {
                let graph = &self.model.subgraphs[callee];
                graph.order().into_iter().for_each(|id| access.add(graph, graph.node(id)));
            }
            let mut seen = HashSet::new();
            access.resources.retain(|resource| seen.insert(resource.clone()));
            access
        });
        let mut access = of_callees.clone();
        access.add(graph, node);
        access
    }
}

fn named_by(node: &Node) -> Option<Resource> {
    match node.op {
        Op::VAR_HANDLE => {
            Some(Resource::Variable([node.get(VarHandle::CONTAINER), node.get(VarHandle::SHARED_NAME)]))
        }
        Op::HASHTABLE => Some(Resource::Table(node.get(Hashtable::TABLE_ID))),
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
