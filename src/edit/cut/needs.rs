//! What each tensor and operator of a subgraph needs in order to have the value that it has.

use std::collections::{HashMap, HashSet};

use super::state::{Accesses, Resource};
use crate::graph::{Graph, Model, NodeId, TensorId};
use crate::ops::definition_for;

/// Tensors, nodes and resources are numbered in one range, in that order.
pub struct Dependencies {
    /// The first of each pair needs the second.
    pairs: Vec<(usize, usize)>,
    first_node: usize,
    first_resource: usize,
    /// The first two resources both are `Any`: one stands for reading it, and one for writing it.
    resources: Vec<Resource>,
}

/// The tensors, nodes and resources that a walk reached.
pub struct Reached<'a> {
    needs: &'a Dependencies,
    flags: Vec<bool>,
}

impl Dependencies {
    pub fn of(model: &Model, graph: &Graph) -> Dependencies {
        let first_node = graph.tensor_id_limit();
        let first_resource = first_node + graph.node_id_limit();
        let mut needs =
            Dependencies { pairs: Vec::new(), first_node, first_resource, resources: vec![Resource::Any; 2] };
        let (any_read, any_written) = (first_resource, first_resource + 1);
        let (mut numbers, mut accesses) = (HashMap::new(), Accesses::new(model));
        for id in graph.order() {
            let (node, own) = (graph.node(id), first_node + id.index());
            for operand in node.reads() {
                needs.pairs.push((own, operand.index()));
                if graph.tensor(operand).is_variable && definition_for(node.op).has_effects {
                    needs.pairs.push((operand.index(), own));
                }
            }
            node.outputs.iter().for_each(|output| needs.pairs.push((output.index(), own)));
            let access = accesses.of(graph, node);
            for resource in access.resources {
                let [read, written] = match resource {
                    Resource::Any => [any_read, any_written],
                    named => [*numbers.entry(named.clone()).or_insert_with(|| needs.add(named)); 2],
                };
                needs.pairs.extend(access.reads.then_some((own, read)));
                needs.pairs.extend(access.writes.then_some((written, own)));
            }
        }
        needs.pairs.push((any_read, any_written));
        for named in any_written + 1..needs.len() {
            needs.pairs.extend([(any_read, named), (named, any_written)]);
        }
        needs
    }

    /// Everything that `outputs` need, if the tensors in `given` are supplied from outside.
    pub fn upstream(&self, outputs: &[TensorId], given: &[TensorId]) -> Reached<'_> {
        let mut next = vec![Vec::new(); self.len()];
        self.pairs.iter().for_each(|&(needy, needed)| next[needy].push(needed));
        given.iter().for_each(|id| next[id.index()].clear());
        self.walk(outputs, next)
    }

    /// Everything that needs any of `inputs`.
    pub fn downstream(&self, inputs: &[TensorId]) -> Reached<'_> {
        let mut next = vec![Vec::new(); self.len()];
        self.pairs.iter().for_each(|&(needy, needed)| next[needed].push(needy));
        self.walk(inputs, next)
    }

    fn walk(&self, starts: &[TensorId], next: Vec<Vec<usize>>) -> Reached<'_> {
        let mut flags = vec![false; self.len()];
        let mut pending: Vec<_> = starts.iter().map(|id| id.index()).collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut flags[at], true) {
                pending.extend_from_slice(&next[at]);
            }
        }
        Reached { needs: self, flags }
    }

    fn add(&mut self, resource: Resource) -> usize {
        self.resources.push(resource);
        self.len() - 1
    }

    fn len(&self) -> usize {
        self.first_resource + self.resources.len()
    }
}

impl Reached<'_> {
    pub fn has_tensor(&self, id: TensorId) -> bool {
        self.flags[id.index()]
    }

    pub fn has_node(&self, id: NodeId) -> bool {
        self.flags[self.needs.first_node + id.index()]
    }

    pub fn resources(&self) -> HashSet<Resource> {
        let flagged = self.needs.resources.iter().zip(&self.flags[self.needs.first_resource..]);
        let read = flagged.enumerate().filter(|&(position, (_, &is_reached))| is_reached && position != 1);
        read.map(|(_, (resource, _))| resource.clone()).collect()
    }
}
