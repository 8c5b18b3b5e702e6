//! Operators that run other subgraphs.

use crate::infer::{Call, Category, Fact, Gap, Inferred, Rule, require};
use crate::schema::Op;

pub const RULES: &[Rule] = &[
    Rule::new(Op::IF, Category::Control, &["condition", "input"])
        .facts(branch, "What both branches agree on."),
    Rule::new(Op::WHILE, Category::Control, &["input"]).facts(repeat, "What no round of the body changes."),
];

fn branch(call: &Call) -> Inferred<Vec<Fact>> {
    call.equal(&call.fact(0)?.element_count(), &1.into(), "the condition's elements and 1")?;
    let run = |option| call.run_subgraph(call.node.int(option), call.arguments(1)?);
    let (then, otherwise) = (run("then_subgraph_index"), run("else_subgraph_index"));
    let (then, otherwise) = (then?, otherwise?);
    require(then.len() == otherwise.len(), || {
        format!("its branches have {} and {} outputs", then.len(), otherwise.len())
    })?;
    call.note_gap(Gap::Varies);
    Ok(then.iter().zip(&otherwise).map(|(a, b)| a.join(b)).collect())
}

/// Each round can only forget something, so this reaches a fixed point.
fn repeat(call: &Call) -> Inferred<Vec<Fact>> {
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
