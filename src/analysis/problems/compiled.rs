//! Operators that stand for code which a compiler made for one size.

use super::{Problem, Scope, Severity};
use crate::devices::accelerator;
use crate::graph::TensorId;
use crate::infer::{Dim, Facts, Symbol};

/// The first compiled operator with an operand of another size than in `original`, the facts at the stored sizes.
pub fn check(scope: Scope, original: &Facts) -> Option<Problem> {
    let Scope { facts, subgraph, graph, .. } = scope;
    graph.order().into_iter().find_map(|id| {
        let node = graph.node(id);
        let both = |operand: TensorId| [original, facts].map(|facts| &facts.of(subgraph)[operand.index()]);
        let device = accelerator(node)?;
        let operand =
            node.reads().find(|&operand| match both(operand).map(|fact| fact.shape.as_deref()) {
                [Some(old), Some(new)] => old.len() != new.len() || old.iter().zip(new).any(differs),
                _ => false,
            })?;
        let [old, new] = both(operand);
        let at_stored_size = |dim: &Dim| dim.evaluate(&Symbol::placeholder).map_or(Dim::Unknown, Dim::Int);
        let old = crate::infer::shape_text(&Vec::from_iter(old.shape.as_deref()?.iter().map(at_stored_size)));
        let predicate = format!(
            "cannot run at this size: its code was compiled for {device} with {} as {old}, not {}. \
             Resize the model that it was compiled from, and compile that again",
            graph.describe_tensor(operand),
            new.shape_text()
        );
        Some(Problem { tensor: Some(operand), ..scope.at_node(Severity::Error, id, predicate) })
    })
}

/// Compilers leave a dynamic dimension in the file, though they compile for the number stored in its place.
fn differs((old, new): (&Dim, &Dim)) -> bool {
    match new.as_int() {
        Some(size) => old.evaluate(&Symbol::placeholder) != Some(size),
        None => old.as_int().is_some(),
    }
}
