//! Operators whose output is empty. They still run, so without this check a later operator would take the blame.

use super::Scope;
use crate::graph::{NodeId, TensorId};
use crate::infer::{Dim, Fact};
use crate::ops::definition_for;
use crate::schema::Pool2D;

fn is_empty(fact: &Fact) -> bool {
    fact.shape.as_ref().is_some_and(|shape| shape.contains(&Dim::Int(0)))
}

/// The output that an operator leaves empty, though none of its computed operands is.
pub fn emptied_by(scope: Scope, id: NodeId) -> Option<TensorId> {
    let node = scope.graph.node(id);
    let output = node.outputs.iter().copied().find(|&output| is_empty(scope.fact(output)))?;
    (!node.reads().any(|input| is_empty(scope.fact(input)))).then_some(output)
}

/// The operator that first emptied an operand of `failing`, and the tensor that it emptied.
pub fn upstream_of(scope: Scope, failing: NodeId) -> Option<(NodeId, TensorId)> {
    let graph = scope.graph;
    let mut id = failing;
    loop {
        let operand = graph.node(id).reads().find(|&input| is_empty(scope.fact(input)))?;
        id = graph.producer(operand).filter(|&producer| graph.place(producer) < graph.place(id))?;
        if emptied_by(scope, id).is_some() {
            return Some((id, operand));
        }
    }
}

/// A clause that says how the operator came to leave `output` empty.
pub fn cause(scope: Scope, id: NodeId, output: TensorId) -> String {
    let node = scope.graph.node(id);
    let shape = |id: TensorId| scope.fact(id).shape_text();
    let Some(input) = node.input(0).filter(|_| definition_for(node.op).inference.has_window) else {
        return format!("its output is empty, {}", shape(output));
    };
    let window = match node.input(1) {
        Some(filter) => format!("its filter, {},", shape(filter)),
        None => format!("its {}×{} window", node.get(Pool2D::FILTER_HEIGHT), node.get(Pool2D::FILTER_WIDTH)),
    };
    format!("{window} does not fit its input, {}, which leaves the empty {}", shape(input), shape(output))
}
