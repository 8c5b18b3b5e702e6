use crate::graph::notation;
use crate::infer::{Assumptions, Dim, Fact, UnknownCause};

/// Infers a model in the notation, and compares the outputs of its first subgraph's last operator.
/// They read `f32 N×3`, joined by `, `, with `?` for any size that does not follow from the inputs'.
/// If an operator fails, the text is `error: ` and its message.
#[track_caller]
pub fn check(model: &str, expected: &str) {
    let model = notation::parse(model).unwrap().model;
    let facts = crate::ops::infer(&model, Assumptions::default());
    let (graph, facts) = (&model.subgraphs[0], facts.of(0));
    let failure = facts.iter().find_map(|fact| match &fact.unknown_cause {
        Some(UnknownCause::Failed(message)) => Some(format!("error: {message}")),
        _ => None,
    });
    let outputs = graph.node(*graph.order().last().unwrap()).outputs.iter().map(|id| &facts[id.index()]);
    let texts: Vec<_> =
        outputs.map(|fact| format!("{} {}", fact.dtype.short_name(), shape_without_names(fact))).collect();
    assert_eq!(failure.unwrap_or(texts.join(", ")), expected);
}

fn shape_without_names(fact: &Fact) -> String {
    let hidden = |dim: &Dim| Dim::from(dim.follows_from_inputs().then(|| dim.clone()));
    Fact { shape: fact.shape.as_ref().map(|dims| dims.iter().map(hidden).collect()), ..fact.clone() }
        .shape_text()
}
