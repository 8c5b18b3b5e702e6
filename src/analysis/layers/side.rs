//! One of the two subgraphs whose layers are compared.

use std::rc::Rc;

use crate::graph::{Coding, Graph, Node, NodeId, Tensor, TensorId};
use crate::infer::Fact;
use crate::ops::{Effects, Trait, definition};
use crate::passes::State;
use crate::schema::{DType, Op};

pub struct Side {
    pub state: Rc<State>,
    pub subgraph: usize,
    pub order: Vec<NodeId>,
    /// By node id, how many nodes have run once this one has.
    ends: Vec<usize>,
    /// By tensor id, whether the values of the inputs decide its own. Weights and computed shapes do not vary.
    varies: Vec<bool>,
    /// Whether a run can leave something behind, such as a variable's value.
    pub has_state: bool,
}

impl Side {
    pub fn new(state: Rc<State>, subgraph: usize) -> Side {
        let (graph, effects) = (&state.model.subgraphs[subgraph], Effects::of(&state.model));
        let (order, mut varies) = (graph.order(), graph.flags(graph.inputs()));
        let (mut ends, mut has_state) = (vec![0; graph.node_id_limit()], false);
        for (position, &id) in order.iter().enumerate() {
            let node = graph.node(id);
            let has_effects = effects.has(graph, node);
            let reads_values = !definition(node).is(Trait::ReadsOnlyShape);
            let is_varying = has_effects || reads_values && node.reads().any(|id| varies[id.index()]);
            node.outputs.iter().for_each(|id| varies[id.index()] = is_varying);
            ends[id.index()] = position + 1;
            has_state |= has_effects;
        }
        Side { state, subgraph, order, ends, varies, has_state }
    }

    pub fn graph(&self) -> &Graph {
        &self.state.model.subgraphs[self.subgraph]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        self.graph().node(id)
    }

    pub fn tensor(&self, id: TensorId) -> &Tensor {
        self.graph().tensor(id)
    }

    pub fn fact(&self, id: TensorId) -> &Fact {
        &self.state.facts.of(self.subgraph)[id.index()]
    }

    pub fn dtype(&self, id: TensorId) -> DType {
        self.fact(id).dtype
    }

    pub fn varies(&self, id: TensorId) -> bool {
        self.varies.get(id.index()) == Some(&true)
    }

    pub fn varying_operands(&self, node: &Node) -> Vec<TensorId> {
        node.reads().filter(|&id| self.varies(id)).collect()
    }

    /// Whether the tensor holds real numbers that vary, and has one value in each run.
    pub fn is_measurable(&self, id: TensorId) -> bool {
        self.varies(id) && Coding::of(self.dtype(id)).is_some() && !self.graph().is_written_twice(id)
    }

    /// How many nodes must have run before the tensor has its value.
    pub fn ready_after(&self, id: TensorId) -> usize {
        self.graph().producer(id).map_or(0, |node| self.ends[node.index()])
    }

    /// How many nodes must have run before the tensor has no further reader.
    pub fn unread_after(&self, id: TensorId) -> usize {
        let readers = self.graph().readers(id).iter().map(|node| self.ends[node.index()]);
        readers.max().unwrap_or(0).max(self.ready_after(id))
    }

    /// Whether the operator only stores the same numbers another way.
    pub fn is_conversion(&self, id: NodeId) -> bool {
        matches!(self.node(id).op, Op::QUANTIZE | Op::DEQUANTIZE)
    }
}
