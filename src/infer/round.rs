//! One round of inference over every subgraph, callers before those that they call.

use std::collections::{BTreeMap, BTreeSet};

use super::engine::Engine;
use super::inputs::InputSymbols;
use super::{Basis, Condition, Fact};
use crate::graph::Model;

#[derive(Default)]
pub(super) struct Round {
    pub subgraphs: Vec<Vec<Fact>>,
    /// The conditions on sizes, each with the subgraph that demands it.
    pub conditions: BTreeSet<(usize, Condition)>,
    /// The subgraph, the variable if it is known, and the value.
    pub assignments: Vec<(usize, Option<i64>, Fact)>,
}

impl Round {
    /// A subgraph that is called gets what holds for all its callers; any other, its declared inputs.
    pub fn run(engine: &Engine, model: &Model, order: &[usize], mut symbols: InputSymbols) -> Round {
        let mut round = Round { subgraphs: vec![Vec::new(); model.subgraphs.len()], ..Round::default() };
        let mut passed: BTreeMap<usize, Vec<Fact>> = BTreeMap::new();
        for &index in order {
            let graph = &model.subgraphs[index];
            let arguments = match passed.remove(&index).filter(|facts| facts.len() == graph.inputs().len()) {
                Some(facts) if model.is_entry(index) => join_each(&symbols.facts(index, graph), &facts),
                Some(facts) => facts.into_iter().map(|fact| Fact { basis: Basis::Passed, ..fact }).collect(),
                None => symbols.facts(index, graph),
            };
            round.subgraphs[index] = engine.subgraph(index, &arguments, &mut |_, notes| {
                round.conditions.extend(notes.conditions.into_iter().map(|condition| (index, condition)));
                round.assignments.extend(notes.assigned.map(|(variable, value)| (index, variable, value)));
                for (callee, facts) in notes.calls {
                    let joined = passed
                        .get(&callee)
                        .map_or_else(|| facts.clone(), |earlier| join_each(earlier, &facts));
                    passed.insert(callee, joined);
                }
            });
        }
        round
    }
}

fn join_each(a: &[Fact], b: &[Fact]) -> Vec<Fact> {
    a.iter().zip(b).map(|(a, b)| a.join(b)).collect()
}

/// Every subgraph after its callers. Those in a cycle of calls come last.
pub(super) fn callers_first(model: &Model) -> Vec<usize> {
    let count = model.subgraphs.len();
    if count == 1 {
        return vec![0];
    }
    let callees: Vec<BTreeSet<usize>> = (model.subgraphs.iter())
        .map(|graph| {
            let calls = graph.order().into_iter().flat_map(|id| graph.node(id).callees());
            calls
                .filter_map(|(_, index)| usize::try_from(index).ok().filter(|&index| index < count))
                .collect()
        })
        .collect();
    let mut callers_left = vec![0; count];
    callees.iter().flatten().for_each(|&callee| callers_left[callee] += 1);
    let mut order: Vec<_> = (0..count).filter(|&index| callers_left[index] == 0).collect();
    let mut done = 0;
    while let Some(&index) = order.get(done) {
        done += 1;
        for &callee in &callees[index] {
            callers_left[callee] -= 1;
            order.extend((callers_left[callee] == 0).then_some(callee));
        }
    }
    order.extend((0..count).filter(|&index| callers_left[index] > 0));
    order
}
