//! Walking a pattern from its last operator towards its inputs.

use std::fmt;
use std::ops::Deref;

use crate::graph::Graph;
use crate::ops::OpDef;
use crate::passes::prelude::*;

/// A node of a pattern. It has at least one output, and prints as a summary names it.
#[derive(Clone, Copy)]
pub struct MatchedNode<'a> {
    pub id: NodeId,
    node: &'a Node,
    graph: &'a Graph,
}

impl<'a> MatchedNode<'a> {
    pub fn at(graph: &'a Graph, id: NodeId) -> Option<MatchedNode<'a>> {
        let node = graph.node(id);
        (!node.outputs.is_empty()).then_some(MatchedNode { id, node, graph })
    }

    /// What holds of any node with this one's code.
    pub fn definition(self) -> &'static OpDef {
        definition_for(self.node.op)
    }

    pub fn is(self, wanted: Trait) -> bool {
        self.definition().is(wanted)
    }

    pub fn output(self) -> TensorId {
        self.node.outputs[0]
    }

    /// The operands, if there are exactly this many and none is omitted.
    pub fn operands<const COUNT: usize>(self) -> Option<[TensorId; COUNT]> {
        self.node.reads().collect_array().filter(|_| self.node.inputs.len() == COUNT)
    }

    /// The two operands of a commutative operator, in one order and then the other.
    pub fn either_way(self) -> impl Iterator<Item = [TensorId; 2]> {
        self.operands().into_iter().flat_map(|[a, b]| [[a, b], [b, a]])
    }

    /// The operand that is not `known`, if that is one of the two.
    pub fn other_than(self, known: TensorId) -> Option<TensorId> {
        self.either_way().find(|[first, _]| *first == known).map(|[_, other]| other)
    }

    pub fn to_node(self) -> Node {
        self.node.clone()
    }
}

impl Deref for MatchedNode<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node
    }
}

impl fmt::Display for MatchedNode<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.graph.describe_node(self.id))
    }
}

impl<'a> Site<'a> {
    /// The node that computes a tensor.
    pub fn producer(&self, tensor: TensorId) -> Option<MatchedNode<'a>> {
        MatchedNode::at(self.graph, self.graph.producer(tensor)?)
    }

    /// The first operand of the `op` that computes `tensor`, or else `tensor` itself.
    pub fn behind(&self, tensor: TensorId, op: Op) -> TensorId {
        self.made_by(tensor, op).and_then(|node| node.input(0)).unwrap_or(tensor)
    }

    pub fn made_by(&self, tensor: TensorId, op: Op) -> Option<MatchedNode<'a>> {
        self.producer(tensor).filter(|found| found.op == op)
    }
}
