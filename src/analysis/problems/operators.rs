//! What is wrong with a node, apart from its shapes.

use super::Severity::{Error, Warning};
use super::{Problem, Scope};
use crate::graph::NodeId;
use crate::schema::Op;

pub fn check(scope: Scope, id: NodeId) -> impl Iterator<Item = Problem> {
    [existence, early_read].into_iter().filter_map(move |check| check(scope, id))
}

fn existence(scope: Scope, id: NodeId) -> Option<Problem> {
    let (node, format) = (scope.graph.node(id), scope.model.format);
    // A node that a rewrite made is for the target format.
    if node.op.name().is_some() && !node.op.exists_in(format) && scope.graph.place(id).is_from_file() {
        return Some(scope.at_node(Error, id, format_args!("does not exist in {format}")));
    }
    (!node.unknown.is_empty()).then(|| {
        scope.at_node(Warning, id, format_args!("is newer than Fuselens knows: {}", node.unknown.join("; ")))
    })
}

fn early_read(scope: Scope, id: NodeId) -> Option<Problem> {
    let (graph, node) = (scope.graph, scope.graph.node(id));
    // RESHAPE goes by its option unless its second operand is a vector. A custom operator may take scratch space.
    let is_ignored = |input| match node.op {
        Op::RESHAPE => node.input(1) == Some(input) && graph.tensor(input).shape.len() != 1,
        op => op == Op::CUSTOM,
    };
    let has_value =
        |input| graph.is_input(input) || graph.is_constant(input) || graph.tensor(input).is_variable;
    let (input, predicate) = node
        .reads()
        .filter(|&input| !has_value(input) && !graph.is_written_twice(input))
        .find_map(|input| {
            let name = || graph.describe_tensor(input);
            match graph.producer(input) {
                Some(writer) if graph.place(writer) < graph.place(id) => None,
                Some(writer) => Some((
                    input,
                    format!("reads {} before {} writes it", name(), graph.describe_node(writer)),
                )),
                None => (!is_ignored(input)).then(|| {
                    (input, format!("reads {}, which has no data and which nothing writes", name()))
                }),
            }
        })?;
    Some(Problem { tensor: Some(input), ..scope.at_node(Error, id, predicate) })
}
