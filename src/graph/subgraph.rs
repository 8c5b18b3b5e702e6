use std::rc::Rc;

use super::readers::Readers;
use super::{Encoding, Node, NodeId, Tensor, TensorId};
use crate::schema::Text;

/// One subgraph. Clones share their nodes and tensors.
#[derive(Clone)]
pub struct Graph {
    pub name: Text,
    inputs: Vec<TensorId>,
    outputs: Vec<TensorId>,
    /// Nodes and tensors are indexed by id. A removed node or tensor leaves a hole, so that the others keep their ids.
    nodes: Vec<Option<Placed>>,
    tensors: Vec<Option<Rc<Tensor>>>,
    links: Vec<Links>,
    node_count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Placed {
    pub node: Rc<Node>,
    pub place: Place,
}

/// A position in the order of execution. There is always room for more between two.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Negative for the nodes that an edit put ahead of all of the file's.
    pub(super) lead: i32,
    /// The index of the file's operator at or after which the node runs.
    pub file_index: u32,
    /// The order among the nodes that rewrites put after that operator. Empty for the operator itself.
    pub(super) inserted: Vec<u32>,
}

impl Place {
    pub(super) fn in_file(file_index: u32) -> Place {
        Place { lead: 0, file_index, inserted: Vec::new() }
    }

    pub fn is_from_file(&self) -> bool {
        self.inserted.is_empty()
    }
}

#[derive(Clone, Default)]
struct Links {
    producer: Option<NodeId>,
    readers: Readers,
    is_input: bool,
    is_exposed: bool,
    /// The tensor holds another's scales or is an operator's intermediate, so it stays without a reader.
    is_pinned: bool,
    is_written_twice: bool,
    is_read_early: bool,
}

impl Graph {
    /// Every tensor id in `nodes`, `inputs` and `outputs` must index `tensors`.
    pub fn new(
        name: Text,
        tensors: Vec<Tensor>,
        nodes: Vec<Node>,
        inputs: Vec<TensorId>,
        outputs: Vec<TensorId>,
    ) -> Graph {
        let mut links = vec![Links::default(); tensors.len()];
        let side_tensors =
            tensors.iter().flat_map(|tensor| &tensor.quantization).flat_map(|q| q.side_tensors());
        for id in side_tensors.chain(nodes.iter().flat_map(|node| node.intermediates.iter().copied())) {
            links.get_mut(id.index()).into_iter().for_each(|link| link.is_pinned = true);
        }
        inputs.iter().for_each(|id| links[id.index()].is_input = true);
        outputs.iter().for_each(|id| links[id.index()].is_exposed = true);
        let tensors = tensors.into_iter().map(|tensor| Some(Rc::new(tensor))).collect();
        let mut graph = Graph {
            name,
            inputs,
            outputs,
            nodes: Vec::with_capacity(nodes.len()),
            tensors,
            links,
            node_count: 0,
        };
        for (file_index, node) in (0..).zip(nodes) {
            for output in &node.outputs {
                let link = &mut graph.links[output.index()];
                link.is_written_twice |= link.producer.is_some() || link.is_input;
            }
            let place = Place::in_file(file_index);
            let node = Rc::new(node);
            graph.put_node(NodeId(file_index), Some(Placed { node: node.clone(), place }));
            for output in &node.outputs {
                let link = &mut graph.links[output.index()];
                link.is_read_early |= !link.readers.as_slice().is_empty();
            }
        }
        graph
    }

    pub fn inputs(&self) -> &[TensorId] {
        &self.inputs
    }

    pub fn outputs(&self) -> &[TensorId] {
        &self.outputs
    }

    pub fn node_count(&self) -> usize {
        self.node_count
    }

    /// One more than the highest node id ever used.
    pub fn node_id_limit(&self) -> usize {
        self.nodes.len()
    }

    /// One more than the highest tensor id ever used.
    pub fn tensor_id_limit(&self) -> usize {
        self.tensors.len()
    }

    /// For each tensor id, whether it is among `ids`.
    pub fn flags(&self, ids: &[TensorId]) -> Vec<bool> {
        let mut flags = vec![false; self.tensor_id_limit()];
        ids.iter().for_each(|id| flags[id.index()] = true);
        flags
    }

    pub fn get_node(&self, id: NodeId) -> Option<&Node> {
        self.placed(id).map(|placed| &*placed.node)
    }

    pub fn get_tensor(&self, id: TensorId) -> Option<&Tensor> {
        self.tensors.get(id.index())?.as_deref()
    }

    /// The node must exist. For an id from another step, use `get_node`.
    pub fn node(&self, id: NodeId) -> &Node {
        self.get_node(id).expect("a live node")
    }

    /// The tensor must exist. For an id from another step, use `get_tensor`.
    pub fn tensor(&self, id: TensorId) -> &Tensor {
        self.get_tensor(id).expect("a live tensor")
    }

    /// The nodes in the order of execution.
    pub fn order(&self) -> Vec<NodeId> {
        let mut ids: Vec<_> =
            (0..).zip(&self.nodes).filter(|(_, slot)| slot.is_some()).map(|(id, _)| NodeId(id)).collect();
        ids.sort_by_key(|&id| self.place(id));
        ids
    }

    /// The node's position, by which nodes sort into the order of execution.
    pub fn place(&self, id: NodeId) -> &Place {
        &self.placed(id).expect("a live node").place
    }

    /// The file's tensors in the file's order, then those that rewrites made.
    pub fn tensors(&self) -> impl Iterator<Item = (TensorId, &Tensor)> {
        (0..).zip(&self.tensors).filter_map(|(id, slot)| Some((TensorId(id), slot.as_deref()?)))
    }

    pub fn producer(&self, id: TensorId) -> Option<NodeId> {
        self.links[id.index()].producer
    }

    /// The nodes that read the tensor, sorted by id, each once.
    pub fn readers(&self, id: TensorId) -> &[NodeId] {
        self.links[id.index()].readers.as_slice()
    }

    pub fn is_input(&self, id: TensorId) -> bool {
        self.links[id.index()].is_input
    }

    /// Whether a caller can read the tensor: it is an output, or a signature names it.
    pub fn is_exposed(&self, id: TensorId) -> bool {
        self.links[id.index()].is_exposed
    }

    /// Whether the tensor has several writers, so that its value depends on when it is read.
    pub fn is_written_twice(&self, id: TensorId) -> bool {
        self.links[id.index()].is_written_twice
    }

    /// Whether the tensor is read before it is written, as in a cycle.
    pub fn is_read_early(&self, id: TensorId) -> bool {
        self.links[id.index()].is_read_early
    }

    /// Whether anything needs the tensor's value.
    pub fn is_used(&self, id: TensorId) -> bool {
        let link = &self.links[id.index()];
        link.is_exposed || link.is_pinned || !link.readers.as_slice().is_empty()
    }

    /// Whether the file fixes the tensor's value. A tensor with no elements needs no data for that.
    pub fn is_constant(&self, id: TensorId) -> bool {
        // `links` is asked first: it settles most tensors, and is more compact in memory than `tensors`.
        if self.producer(id).is_some() || self.is_input(id) {
            return false;
        }
        let tensor = self.tensor(id);
        let has_value =
            tensor.data.is_some() || tensor.encoding == Encoding::External || tensor.shape.contains(&0);
        has_value && !tensor.is_variable
    }

    /// `"conv1/out"`, or `t12` for a tensor with no name.
    pub fn describe_tensor(&self, id: TensorId) -> String {
        match super::naming::display_name(&self.tensor(id).name.to_str()) {
            name if name.is_empty() => id.to_string(),
            name => format!("\"{name}\""),
        }
    }

    /// `CONV_2D "conv1/out"`. An operator has no name of its own, so it goes by its first output's.
    pub fn describe_node(&self, id: NodeId) -> String {
        let node = self.node(id);
        match node.outputs.first() {
            Some(&output) if !self.tensor(output).name.is_empty() => {
                format!("{} {}", node.title(), self.describe_tensor(output))
            }
            _ => format!("{} {id}", node.title()),
        }
    }

    /// Replaces a tensor under its id. Unlike a patch, this cannot be undone.
    pub fn replace_tensor(&mut self, id: TensorId, tensor: Tensor) {
        self.put_tensor(id, Some(Rc::new(tensor)));
    }

    pub(super) fn expose(&mut self, id: TensorId) {
        self.links[id.index()].is_exposed = true;
    }

    /// Nothing but the outputs is exposed afterwards.
    pub(super) fn put_ports(&mut self, inputs: Vec<TensorId>, outputs: Vec<TensorId>) {
        self.links.iter_mut().for_each(|link| (link.is_input, link.is_exposed) = (false, false));
        inputs.iter().for_each(|id| self.links[id.index()].is_input = true);
        outputs.iter().for_each(|&id| self.expose(id));
        (self.inputs, self.outputs) = (inputs, outputs);
    }

    pub(super) fn shared_tensor(&self, id: TensorId) -> Option<&Rc<Tensor>> {
        self.tensors.get(id.index())?.as_ref()
    }

    pub(super) fn placed(&self, id: NodeId) -> Option<&Placed> {
        self.nodes.get(id.index())?.as_ref()
    }

    /// Sets or clears a node, and returns what was there.
    pub(super) fn put_node(&mut self, id: NodeId, new: Option<Placed>) -> Option<Placed> {
        if id.index() >= self.nodes.len() {
            self.nodes.resize(id.index() + 1, None);
        }
        let old = self.nodes[id.index()].take();
        if let Some(Placed { node, .. }) = &old {
            self.node_count -= 1;
            for (position, &input) in node.inputs.iter().enumerate() {
                // A list of thousands of readers is not shifted for an operand that stays.
                let stays = new.as_ref().is_some_and(|new| new.node.input(position) == input);
                if let Some(input) = input.filter(|_| !stays) {
                    self.links[input.index()].readers.remove(id);
                }
            }
            for output in &node.outputs {
                self.links[output.index()].producer.take_if(|producer| *producer == id);
            }
        }
        if let Some(Placed { node, .. }) = &new {
            self.node_count += 1;
            node.reads().for_each(|input| self.links[input.index()].readers.insert(id));
            node.outputs.iter().for_each(|output| self.links[output.index()].producer = Some(id));
        }
        self.nodes[id.index()] = new;
        old
    }

    /// Sets or clears a tensor, and returns what was there.
    pub(super) fn put_tensor(&mut self, id: TensorId, new: Option<Rc<Tensor>>) -> Option<Rc<Tensor>> {
        let limit = self.tensors.len().max(id.index() + 1);
        self.tensors.resize(limit, None);
        self.links.resize_with(limit, Links::default);
        std::mem::replace(&mut self.tensors[id.index()], new)
    }
}
