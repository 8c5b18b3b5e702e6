//! Operators that run other subgraphs.

use crate::infer::{Call, Category, Fact, Gap, Halt, Inferred, Rule, require};
use crate::schema::Op;

pub const RULES: &[Rule] = &[
    Rule::new(Op::IF, Category::Control, &["condition", "input"])
        .facts(branch, "What both branches agree on."),
    Rule::new(Op::WHILE, Category::Control, &["input"]).facts(repeat, "What no round of the body changes."),
];

fn branch(call: &Call) -> Inferred<Vec<Fact>> {
    one_of(call, &["then_subgraph_index", "else_subgraph_index"].map(|option| call.node.int(option)))
}

/// The first operand picks one of these subgraphs, which gets the other operands.
pub(super) fn one_of(call: &Call, branches: &[i64]) -> Inferred<Vec<Fact>> {
    call.equal(
        &call.fact(0)?.element_count(),
        &1.into(),
        format_args!("the {}'s elements and 1", call.name(0)),
    )?;
    let results: Vec<_> =
        branches.iter().map(|&index| call.run_subgraph(index, call.arguments(1)?)).collect();
    let mut results = results.into_iter();
    let mut joined = results.next().ok_or_else(|| Halt::Invalid("it has no branch".into()))??;
    for result in results {
        let other = result?;
        require(joined.len() == other.len(), || {
            format!("its branches have {} and {} outputs", joined.len(), other.len())
        })?;
        joined = joined.iter().zip(&other).map(|(a, b)| a.join(b)).collect();
    }
    call.note_gap(Gap::Varies);
    Ok(joined)
}

/// Each round can only forget something, so this reaches a fixed point.
pub(super) fn repeat(call: &Call) -> Inferred<Vec<Fact>> {
    let mut state = call.arguments(0)?;
    loop {
        let next = call.run_subgraph(call.node.int("body_subgraph_index"), state.clone())?;
        require(next.len() == state.len(), || {
            format!("its body takes {} values, but returns {}", state.len(), next.len())
        })?;
        let widened: Vec<_> = state.iter().zip(&next).map(|(before, after)| before.join(after)).collect();
        if widened == state {
            break;
        }
        state = widened;
    }
    call.run_subgraph(call.node.int("cond_subgraph_index"), state.clone())?;
    call.note_gap(Gap::Varies);
    Ok(state)
}
