//! The facts of a whole model, and how they follow a change to it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::engine::{Engine, declared};
use super::inputs::{InputShapes, InputSymbols};
use super::{Basis, Fact};
use crate::graph::{Change, Model, TensorId};

/// What the user adds to the file.
#[derive(Clone, Default)]
pub struct Assumptions {
    pub input_shapes: InputShapes,
}

#[derive(Clone)]
pub struct Facts {
    pub assumptions: Rc<Assumptions>,
    /// By subgraph, then by tensor id.
    subgraphs: Vec<Vec<Fact>>,
}

/// Before and after, for each fact that a change altered. A new tensor has no before.
#[derive(Default)]
pub struct FactChange(BTreeMap<TensorId, (Option<Fact>, Fact)>);

impl Facts {
    /// A subgraph that is called gets what holds for all its callers; any other, its declared inputs.
    pub fn infer(model: &Model, assumptions: Assumptions) -> Facts {
        let engine = Engine::new(model, &assumptions);
        let mut symbols = InputSymbols::new(&assumptions.input_shapes);
        let mut subgraphs = vec![Vec::new(); model.subgraphs.len()];
        let mut passed: BTreeMap<usize, Vec<Fact>> = BTreeMap::new();
        for index in callers_first(model) {
            let graph = &model.subgraphs[index];
            let arguments = match passed.remove(&index).filter(|facts| facts.len() == graph.inputs().len()) {
                Some(facts) if model.is_entry(index) => join_each(&symbols.facts(index, graph), &facts),
                Some(facts) => facts.into_iter().map(|fact| Fact { basis: Basis::Passed, ..fact }).collect(),
                None => symbols.facts(index, graph),
            };
            subgraphs[index] = engine.subgraph(index, &arguments, &mut |_, notes| {
                for (callee, facts) in notes.calls {
                    let joined = passed
                        .get(&callee)
                        .map_or_else(|| facts.clone(), |earlier| join_each(earlier, &facts));
                    passed.insert(callee, joined);
                }
            });
        }
        Facts { assumptions: assumptions.into(), subgraphs }
    }

    /// By tensor id.
    pub fn of(&self, subgraph: usize) -> &[Fact] {
        &self.subgraphs[subgraph]
    }

    /// Infers again what `change` touched, and downstream of that as far as facts differ.
    pub fn follow(&mut self, model: &Model, subgraph: usize, change: &Change) -> FactChange {
        let (graph, facts) = (&model.subgraphs[subgraph], &mut self.subgraphs[subgraph]);
        let (engine, mut altered) = (Engine::new(model, &self.assumptions), FactChange::default());
        let known = facts.len();
        facts.extend(
            (known..graph.tensor_id_limit()).map(|id| declared(graph, subgraph, TensorId(id as u32))),
        );

        let placed = |id| (graph.place(id), id);
        let mut pending: BTreeSet<_> =
            change.nodes().filter(|(_, _, after)| after.is_some()).map(|(id, ..)| placed(id)).collect();
        for (id, before, _) in change.tensors().filter(|(_, _, after)| after.is_some()) {
            let old = before.map(|_| facts[id.index()].clone());
            if graph.producer(id).is_none() && !graph.is_input(id) {
                facts[id.index()] = declared(graph, subgraph, id);
            }
            altered.0.insert(id, (old, facts[id.index()].clone()));
            pending.extend(graph.readers(id).iter().copied().chain(graph.producer(id)).map(placed));
        }
        while let Some((place, id)) = pending.pop_first() {
            for (&output, fact) in graph.node(id).outputs.iter().zip(engine.node(subgraph, facts, id).outputs)
            {
                let old = std::mem::replace(&mut facts[output.index()], fact.clone());
                if old != fact {
                    pending.extend(
                        graph.readers(output).iter().copied().map(placed).filter(|(later, _)| *later > place),
                    );
                    altered.0.entry(output).or_insert((Some(old), fact.clone())).1 = fact.clone();
                }
            }
        }
        altered
    }

    pub fn undo(&mut self, subgraph: usize, change: &FactChange) {
        for (id, before, _) in change.iter() {
            before.into_iter().for_each(|fact| self.subgraphs[subgraph][id.index()] = fact.clone());
        }
    }

    pub fn redo(&mut self, subgraph: usize, change: &FactChange) {
        let facts = &mut self.subgraphs[subgraph];
        for (id, _, after) in change.iter() {
            facts.resize(facts.len().max(id.index() + 1), after.clone());
            facts[id.index()] = after.clone();
        }
    }
}

impl FactChange {
    pub fn iter(&self) -> impl Iterator<Item = (TensorId, Option<&Fact>, &Fact)> {
        self.0.iter().map(|(&id, (before, after))| (id, before.as_ref(), after))
    }
}

fn join_each(a: &[Fact], b: &[Fact]) -> Vec<Fact> {
    a.iter().zip(b).map(|(a, b)| a.join(b)).collect()
}

/// Every subgraph after its callers. Those in a cycle of calls come last.
fn callers_first(model: &Model) -> Vec<usize> {
    let count = model.subgraphs.len();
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
