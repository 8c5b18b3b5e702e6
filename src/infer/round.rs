//! One round of inference over every subgraph, callers before those that they call.

use std::collections::{BTreeMap, BTreeSet};

use super::engine::Engine;
use super::inputs::{Aliases, input_facts};
use super::{Basis, Condition, Fact};
use crate::graph::{Graph, Model};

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
    pub fn run(engine: &Engine, order: &[usize], aliases: &Aliases) -> Round {
        let model = engine.model;
        let mut round = Round { subgraphs: vec![Vec::new(); model.subgraphs.len()], ..Round::default() };
        let mut passed: BTreeMap<usize, Vec<Fact>> = BTreeMap::new();
        for &index in order {
            let graph = &model.subgraphs[index];
            let arguments = match passed.remove(&index).filter(|facts| facts.len() == graph.inputs().len()) {
                Some(facts) if model.is_entry(index) => {
                    join_each(&input_facts(engine, aliases, index), &facts)
                }
                Some(facts) => facts.into_iter().map(|fact| Fact { basis: Basis::Passed, ..fact }).collect(),
                None => input_facts(engine, aliases, index),
            };
            round.subgraphs[index] = engine.subgraph(index, &arguments, |_, notes| {
                round.conditions.extend(notes.conditions.into_iter().map(|condition| (index, condition)));
                round.assignments.extend(notes.assigned.map(|(variable, value)| (index, variable, value)));
                for (callee, facts) in notes.calls {
                    passed
                        .entry(callee)
                        .and_modify(|known| *known = join_each(known, &facts))
                        .or_insert(facts);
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
    let existing = |(_, index): (_, i64)| usize::try_from(index).ok().filter(|&index| index < count);
    let called_by = |graph: &Graph| {
        graph.order().into_iter().flat_map(|id| graph.node(id).callees()).filter_map(existing).collect()
    };
    let callees: Vec<BTreeSet<usize>> = model.subgraphs.iter().map(called_by).collect();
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
