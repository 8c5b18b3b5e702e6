//! The facts of a whole model, and how they follow a change to it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::context::Notes;
use super::dim::{Symbol, SymbolOrigin};
use super::engine::{Engine, declared};
use super::inputs::{Aliases, InputShapes};
use super::requirements::summarise;
use super::round::{Round, callers_first};
use super::variables::Variables;
use super::wording::sentences;
use super::{Condition, Dim, Fact, RuleLookup};
use crate::graph::{Change, Model, NodeId, TensorId};

/// What the user tells inference beside the file: input sizes, and rules for custom operators.
#[derive(Clone, Default)]
pub struct Assumptions {
    pub input_shapes: InputShapes,
    pub rules: super::user_rules::UserRules,
}

impl Assumptions {
    pub fn is_resized(&self) -> bool {
        !self.input_shapes.is_empty()
    }
}

#[derive(Clone)]
pub struct Facts {
    pub assumptions: Rc<Assumptions>,
    rules: RuleLookup,
    variables: Rc<Variables>,
    /// All that the model demands of its symbols.
    pub conditions: Rc<[Condition]>,
    /// By subgraph, then by tensor id.
    subgraphs: Vec<Vec<Fact>>,
}

/// Before and after, for each fact that a change altered. A new tensor has no before.
#[derive(Default)]
pub struct FactChange(BTreeMap<TensorId, (Option<Fact>, Fact)>);

impl Facts {
    /// Takes a few rounds if inference finds that two input sizes are equal, or learns a variable's shape.
    pub fn infer(model: &Model, rules: RuleLookup, assumptions: Assumptions) -> Facts {
        const MAX_ROUNDS: usize = 8;
        let order = callers_first(model);
        let (mut aliases, mut variables) = (Aliases::default(), Variables::of(model, rules));
        for rounds_left in (0..MAX_ROUNDS).rev() {
            let engine = Engine::new(model, rules, &assumptions, &variables);
            let round = Round::run(&engine, &order, &aliases);
            let binding = round.conditions.iter().filter(|(subgraph, _)| model.is_entry(*subgraph));
            let merged = binding.filter(|(_, condition)| aliases.learn(condition)).count();
            if !variables.learn(round.assignments) && merged == 0 || rounds_left == 0 {
                let conditions = round.conditions.into_iter().map(|(_, condition)| condition).collect();
                let facts = Facts {
                    assumptions: assumptions.into(),
                    rules,
                    variables: variables.into(),
                    conditions,
                    subgraphs: round.subgraphs,
                };
                return facts.with_conditions_of_calls(model);
            }
            if rounds_left == 1 {
                variables.give_up();
            }
        }
        unreachable!("the last round returns")
    }

    /// Adds what subgraphs demand of the inputs' sizes as each caller enters them.
    fn with_conditions_of_calls(self, model: &Model) -> Facts {
        let inputs = model.subgraphs.iter().zip(&self.subgraphs).enumerate();
        let is_dynamic = inputs
            .filter(|(index, _)| model.is_entry(*index))
            .any(|(_, (graph, facts))| graph.inputs().iter().any(|id| facts[id.index()].sizes().is_none()));
        if !is_dynamic {
            return self;
        }
        let mut conditions = self.conditions.to_vec();
        let is_on_inputs =
            |condition: &Condition| condition.sides().into_iter().all(Dim::follows_from_inputs);
        self.each_call(model, |entered| {
            conditions.extend(entered.conditions.into_iter().filter(is_on_inputs))
        });
        Facts { conditions: conditions.into(), ..self }
    }

    pub fn engine<'a>(&'a self, model: &'a Model) -> Engine<'a> {
        Engine::new(model, self.rules, &self.assumptions, &self.variables)
    }

    /// The facts at the sizes that the file stores.
    pub fn at_stored_size(&self, model: &Model) -> Facts {
        let rules = self.assumptions.rules.clone();
        Facts::infer(model, self.rules, Assumptions { rules, ..Assumptions::default() })
    }

    /// What must hold of a subgraph's dynamic input dimensions for the model to run, in Python's syntax.
    pub fn conditions(&self, subgraph: usize) -> Vec<String> {
        summarise(self.conditions.iter().filter(|condition| is_on_inputs_of(subgraph, condition)))
    }

    /// Like `conditions`, in sentences. They also rule out the sizes at which a window leaves nothing.
    pub fn conditions_in_words(&self, model: &Model, subgraph: usize) -> Vec<String> {
        let graph = &model.subgraphs[subgraph];
        let windows =
            graph.order().into_iter().map(|id| graph.node(id)).filter(|node| (self.rules)(node).has_window);
        let shapes =
            windows.filter_map(|node| self.of(subgraph)[node.outputs.first()?.index()].shape.as_deref());
        let sizes = shapes.flatten().filter(|size| size.as_int().is_none() && !size.surely_at_least(1));
        let not_empty: Vec<_> = sizes.map(|size| Condition::AtLeast(size.clone(), 1.into())).collect();
        let all = self.conditions.iter().chain(&not_empty);
        sentences(&all.filter(|condition| is_on_inputs_of(subgraph, condition)).collect())
    }

    /// Whether a fact rests on a stored shape that was meant for another input size.
    pub fn may_be_stale(&self, fact: &Fact) -> bool {
        fact.depends_on_stored && self.assumptions.is_resized()
    }

    /// Runs a node's rule again, to see why it fails and what it reads.
    pub fn trace(&self, model: &Model, subgraph: usize, node: NodeId) -> Notes {
        self.engine(model).node(subgraph, self.of(subgraph), node).notes
    }

    /// The facts of a subgraph, by tensor id.
    pub fn of(&self, subgraph: usize) -> &[Fact] {
        &self.subgraphs[subgraph]
    }

    /// Infers again what `change` touched, and downstream of that as far as facts differ.
    pub fn follow(&mut self, model: &Model, subgraph: usize, change: &Change) -> FactChange {
        let (graph, facts) = (&model.subgraphs[subgraph], &mut self.subgraphs[subgraph]);
        let (engine, mut altered) =
            (Engine::new(model, self.rules, &self.assumptions, &self.variables), FactChange::default());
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

fn is_on_inputs_of(subgraph: usize, condition: &Condition) -> bool {
    let is_own = |symbol: &Symbol| matches!(symbol.origin(), SymbolOrigin::Input { subgraph: own, .. } if own == subgraph);
    condition.symbols().into_iter().all(is_own)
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
