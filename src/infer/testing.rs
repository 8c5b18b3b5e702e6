use super::{Assumptions, Facts, Gap};
use crate::graph::notation;

/// Infers a model in the notation, and compares the outputs of its first subgraph's last operator.
/// They read `f32 N×3`, joined by `, `. If an operator fails, the text is `error: ` and its message.
#[track_caller]
pub fn check(model: &str, expected: &str) {
    let model = notation::parse(&model.replace("; ", "\n")).unwrap().model;
    let facts = Facts::infer(&model, Assumptions::default());
    let (graph, facts) = (&model.subgraphs[0], facts.of(0));
    let failure = facts.iter().find_map(|fact| match &fact.gap {
        Some(Gap::Failed(message)) => Some(format!("error: {message}")),
        _ => None,
    });
    let outputs = graph.node(*graph.order().last().unwrap()).outputs.iter().map(|id| &facts[id.index()]);
    let texts: Vec<_> =
        outputs.map(|fact| format!("{} {}", fact.dtype.short_name(), fact.shape_text())).collect();
    assert_eq!(failure.unwrap_or(texts.join(", ")), expected);
}
