//! Infers a subgraph with the arguments of one particular call.
//!
//! A subgraph's facts say what holds for all its callers and all rounds of a loop. An operator that fails only
//! with the shapes of the first round, or of one caller, does not show in them.

use super::engine::Engine;
use super::{Condition, DEEPEST_CALL, Fact, Facts};
use crate::graph::{Model, NodeId};

/// One operator running one subgraph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub caller: usize,
    pub node: NodeId,
    pub callee: usize,
    /// For a loop, counted from 1.
    pub round: Option<usize>,
}

/// What a subgraph's operators find when it is entered through `path`.
pub struct Entered {
    /// The calls that lead into the subgraph, outermost first.
    pub path: Vec<Entry>,
    pub facts: Vec<Fact>,
    /// The first operator that cannot run, and why.
    pub failure: Option<(NodeId, String)>,
    pub conditions: Vec<Condition>,
}

impl Facts {
    /// Visits each call whose arguments are better known than those that hold for all the callee's callers.
    pub fn each_call(&self, model: &Model, mut visit: impl FnMut(Entered)) {
        if model.subgraphs.len() < 2 {
            return;
        }
        let engine = self.engine(model);
        for (caller, graph) in model.subgraphs.iter().enumerate() {
            for id in graph.order().into_iter().filter(|&id| !graph.node(id).callees().is_empty()) {
                let notes = engine.node(caller, self.of(caller), id).notes;
                self.enter(&engine, &[], (caller, id), notes.entered, &mut visit);
            }
        }
    }

    fn enter(
        &self,
        engine: &Engine,
        path: &[Entry],
        (caller, node): (usize, NodeId),
        entered: Vec<(usize, Option<usize>, Vec<Fact>)>,
        visit: &mut impl FnMut(Entered),
    ) {
        for (callee, round, arguments) in entered {
            let Some(graph) = engine.model.subgraphs.get(callee) else { continue };
            let adds_nothing = graph.inputs().iter().zip(&arguments).all(|(id, argument)| {
                let known = &self.of(callee)[id.index()];
                known.shape == argument.shape && known.values == argument.values
            });
            let is_callable = graph.inputs().len() == arguments.len() && path.len() < DEEPEST_CALL;
            if adds_nothing || !is_callable || engine.charge_for(graph).is_err() {
                continue;
            }
            let (mut failure, mut conditions, mut inner) = (None, Vec::new(), Vec::new());
            let facts = engine.subgraph(callee, &arguments, |id, notes| {
                failure = failure.take().or(notes.failure.map(|message| (id, message.to_string())));
                conditions.extend(notes.conditions);
                inner.push((id, notes.entered));
            });
            let path = [path, &[Entry { caller, node, callee, round }]].concat();
            visit(Entered { path: path.clone(), facts, failure, conditions });
            for (id, entered) in inner {
                self.enter(engine, &path, (callee, id), entered, visit);
            }
        }
    }
}
