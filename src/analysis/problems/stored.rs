//! Stored shapes and types that contradict inference.

use super::Severity::{Error, Warning};
use super::{Problem, Scope};
use crate::graph::TensorId;
use crate::infer::{Basis, Dim, Fact, shape_text};

pub fn check(scope: Scope) -> impl Iterator<Item = Problem> {
    let outputs =
        scope.graph.order().into_iter().flat_map(move |id| scope.graph.node(id).outputs.iter().copied());
    outputs.flat_map(move |id| [dtype(scope, id), shape(scope, id)]).flatten()
}

fn inferred(scope: Scope<'_>, id: TensorId) -> Option<&Fact> {
    Some(scope.fact(id)).filter(|fact| fact.basis == Basis::Rule && fact.failure().is_none())
}

fn dtype(scope: Scope, id: TensorId) -> Option<Problem> {
    let (stored, inferred) = (scope.graph.tensor(id).dtype, inferred(scope, id)?.dtype);
    (stored != inferred)
        .then(|| scope.at_tensor(Error, id, format_args!("is stored as {stored}, but is {inferred}")))
}

/// After a resize, every stored shape is expected to differ.
fn shape(scope: Scope, id: TensorId) -> Option<Problem> {
    let inferred = inferred(scope, id).filter(|_| !scope.facts.assumptions.is_resized())?.shape.as_deref()?;
    let stored = Fact::stored_output_dims(scope.graph.tensor(id))?;
    if may_match(&stored, inferred) {
        return None;
    }
    let without_units = |dims: &[Dim]| dims.iter().filter(|dim| **dim != 1).cloned().collect::<Vec<_>>();
    let severity = if may_match(&without_units(&stored), &without_units(inferred)) { Warning } else { Error };
    Some(scope.at_tensor(
        severity,
        id,
        format_args!("is stored as {}, but is {}", shape_text(&stored), shape_text(inferred)),
    ))
}

/// Where a size is dynamic, the stored number is a placeholder, or holds at one input size.
fn may_match(stored: &[Dim], inferred: &[Dim]) -> bool {
    let agree = |(stored, inferred): (&Dim, &Dim)| match (
        stored.as_int(),
        inferred.evaluate(&|symbol| symbol.placeholder()),
    ) {
        (Some(size), Some(at_placeholders)) if size != at_placeholders => {
            inferred.as_int().is_none() && (size == 1 || !inferred.surely_differs(size))
        }
        _ => true,
    };
    stored.len() == inferred.len() && stored.iter().zip(inferred).all(agree)
}
