//! The facts of a whole model, and how they follow a change to it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::dim::{Birthplace, Symbol};
use super::engine::{Engine, declared};
use super::inputs::{Aliases, InputShapes, InputSymbols};
use super::requirements::summarise;
use super::round::{Round, callers_first};
use super::variables::Variables;
use super::{Condition, Fact};
use crate::graph::{Change, Model, NodeId, TensorId};
use crate::ordering::CollectTree;

/// What the user adds to the file.
#[derive(Clone, Default)]
pub struct Assumptions {
    pub input_shapes: InputShapes,
    pub rules: super::custom::UserRules,
}

impl Assumptions {
    pub fn is_resized(&self) -> bool {
        !self.input_shapes.is_empty()
    }
}

/// How one node's rule went.
pub struct Trace {
    pub failure: Option<Rc<str>>,
    /// The constants whose values it read.
    pub consulted: Vec<TensorId>,
}

#[derive(Clone)]
pub struct Facts {
    pub assumptions: Rc<Assumptions>,
    variables: Rc<Variables>,
    conditions: Rc<[Condition]>,
    /// By subgraph, then by tensor id.
    subgraphs: Vec<Vec<Fact>>,
}

/// Before and after, for each fact that a change altered. A new tensor has no before.
#[derive(Default)]
pub struct FactChange(BTreeMap<TensorId, (Option<Fact>, Fact)>);

impl Facts {
    /// Some of what inference learns bears on what it has already done, so it may take a few rounds.
    pub fn infer(model: &Model, assumptions: Assumptions) -> Facts {
        const MOST_ROUNDS: usize = 8;
        let order = callers_first(model);
        let (mut aliases, mut variables) = (Aliases::default(), Variables::of(model));
        for rounds_left in (0..MOST_ROUNDS).rev() {
            let engine = Engine::new(model, &assumptions, &variables);
            let round =
                Round::run(&engine, model, &order, InputSymbols::new(&assumptions.input_shapes, &aliases));
            let binding = round.conditions.iter().filter(|(subgraph, _)| model.is_entry(*subgraph));
            let merged = binding.filter(|(_, condition)| aliases.learn(condition)).count();
            if !variables.learn(round.assignments) && merged == 0 || rounds_left == 0 {
                let conditions = round.conditions.into_iter().map(|(_, condition)| condition).collect();
                return Facts {
                    assumptions: assumptions.into(),
                    variables: variables.into(),
                    conditions,
                    subgraphs: round.subgraphs,
                };
            }
            if rounds_left == 1 {
                variables.give_up();
            }
        }
        unreachable!("the last round returns")
    }

    /// What must hold of a subgraph's dynamic input dimensions for the model to run.
    pub fn conditions(&self, subgraph: usize) -> Vec<String> {
        let is_own = |symbol: &Symbol| matches!(symbol.birthplace(), Birthplace::Input { subgraph: own, .. } if own == subgraph);
        summarise(self.conditions.iter().filter(|condition| condition.symbols().into_iter().all(is_own)))
    }

    pub fn all_conditions(&self) -> &[Condition] {
        &self.conditions
    }

    /// Whether a fact rests on a stored shape that was meant for another input size.
    pub fn may_be_stale(&self, fact: &Fact) -> bool {
        fact.rests_on_stored && self.assumptions.is_resized()
    }

    /// Runs a node's rule again, to see how it went.
    pub fn trace(&self, model: &Model, subgraph: usize, node: NodeId) -> Trace {
        let notes = Engine::new(model, &self.assumptions, &self.variables)
            .node(subgraph, self.of(subgraph), node)
            .notes;
        Trace { failure: notes.failure, consulted: notes.consulted }
    }

    /// By tensor id.
    pub fn of(&self, subgraph: usize) -> &[Fact] {
        &self.subgraphs[subgraph]
    }

    /// Infers again what `change` touched, and downstream of that as far as facts differ.
    pub fn follow(&mut self, model: &Model, subgraph: usize, change: &Change) -> FactChange {
        let (graph, facts) = (&model.subgraphs[subgraph], &mut self.subgraphs[subgraph]);
        let (engine, mut altered) =
            (Engine::new(model, &self.assumptions, &self.variables), FactChange::default());
        let known = facts.len();
        facts.extend(
            (known..graph.tensor_id_limit()).map(|id| declared(graph, subgraph, TensorId(id as u32))),
        );

        let placed = |id| (graph.place(id), id);
        let mut pending: BTreeSet<_> =
            change.nodes().filter(|(_, _, after)| after.is_some()).map(|(id, ..)| placed(id)).collect_tree();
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
    /// What a tensor's fact was, if the change altered it.
    pub fn before(&self, id: TensorId) -> Option<&Fact> {
        self.0.get(&id)?.0.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (TensorId, Option<&Fact>, &Fact)> {
        self.0.iter().map(|(&id, (before, after))| (id, before.as_ref(), after))
    }
}
