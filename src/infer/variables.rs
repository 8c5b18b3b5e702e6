//! Resource variables, whose shapes flow from wherever they are assigned to wherever they are read.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Dim, Fact, RuleLookup, VariableUse};
use crate::graph::Model;
use crate::schema::Text;

#[derive(Default)]
pub struct Variables {
    /// A handle's one element is its variable's number, so handles can be passed to subgraphs.
    pub(super) numbers: HashMap<[Text; 2], i64>,
    /// The subgraphs that CALL_ONCE runs.
    initializers: BTreeSet<i64>,
    /// What holds of each initialized variable at any time. Each round can only make it less precise.
    pub(super) values: BTreeMap<i64, Fact>,
    has_given_up: bool,
}

impl Variables {
    pub fn of(model: &Model, rules: RuleLookup) -> Variables {
        let mut variables = Variables::default();
        for node in
            model.subgraphs.iter().flat_map(|graph| graph.order().into_iter().map(|id| graph.node(id)))
        {
            let next = variables.numbers.len() as i64;
            match rules(node).variable_use {
                Some(VariableUse::Handle(name)) => drop(variables.numbers.entry(name(node)).or_insert(next)),
                Some(VariableUse::Initializer) => {
                    variables.initializers.extend(node.callees().into_iter().map(|(_, index)| index))
                }
                None => {}
            }
        }
        variables
    }

    /// Takes in one round's assignments, and says whether that changed anything.
    pub fn learn(&mut self, assignments: Vec<(usize, Option<i64>, Fact)>) -> bool {
        let before = self.values.clone();
        if self.has_given_up || assignments.iter().any(|(_, number, _)| number.is_none()) {
            self.give_up();
            return !before.is_empty();
        }
        for (subgraph, number, value) in assignments {
            let Some(number) = number else { continue };
            // A variable outlives the run that gave the symbols their values, so only fixed sizes are kept.
            let fixed = |dim: &Dim| Dim::from(dim.as_int().map(Dim::Int));
            let shape = value.shape.as_ref().map(|dims| dims.iter().map(fixed).collect());
            let value = Fact { shape, values: None, unknown_cause: None, ..value };
            // Other assignments wait a round, since they were inferred without the initial value.
            if self.initializers.contains(&(subgraph as i64)) || before.contains_key(&number) {
                self.values.entry(number).and_modify(|known| *known = known.join(&value)).or_insert(value);
            }
        }
        self.values != before
    }

    pub fn give_up(&mut self) {
        self.has_given_up = true;
        self.values.clear();
    }
}
