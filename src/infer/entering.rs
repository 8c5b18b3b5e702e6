//! Infers a subgraph with the arguments of one particular call.
//!
//! A subgraph's facts say what holds for all its callers and all rounds of a loop. An operator that fails only
//! with the shapes of the first round, or of one caller, does not show in them.

use super::context::Notes;
use super::engine::Engine;
use super::{DEEPEST_CALL, Fact, Facts};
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

/// Sees the calls that lead into a subgraph, outermost first, with its facts and what each of its rules noted.
type Visit<'a> = dyn FnMut(&[Entry], Vec<Fact>, Vec<(NodeId, Notes)>) + 'a;

/// What a subgraph's operators find when it is entered through `path`.
pub struct Entered {
    pub path: Vec<Entry>,
    pub facts: Vec<Fact>,
    /// The first operator that cannot run, and why.
    pub failure: Option<(NodeId, String)>,
}

impl Facts {
    /// Visits each call whose arguments are better known than those that hold for all the callee's callers.
    pub fn each_call(&self, model: &Model, visit: &mut dyn FnMut(Entered)) {
        self.enter_all(model, &mut |path, facts, notes| {
            let failure = notes.into_iter().find_map(|(id, notes)| Some((id, notes.failure?.to_string())));
            visit(Entered { path: path.to_vec(), facts, failure });
        });
    }

    pub(super) fn enter_all(&self, model: &Model, visit: &mut Visit) {
        if model.subgraphs.len() < 2 {
            return;
        }
        let engine = self.engine(model);
        for (caller, graph) in model.subgraphs.iter().enumerate() {
            for id in graph.order().into_iter().filter(|&id| !graph.node(id).callees().is_empty()) {
                let notes = engine.node(caller, self.of(caller), id).notes;
                self.enter(&engine, &mut Vec::new(), (caller, id), notes.entered, visit);
            }
        }
    }

    fn enter(
        &self,
        engine: &Engine,
        path: &mut Vec<Entry>,
        (caller, node): (usize, NodeId),
        entered: Vec<(usize, Option<usize>, Vec<Fact>)>,
        visit: &mut Visit,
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
            let (mut noted, mut inner) = (Vec::new(), Vec::new());
            let facts = engine.subgraph(callee, &arguments, &mut |id, mut notes| {
                inner.push((id, std::mem::take(&mut notes.entered)));
                noted.push((id, notes));
            });
            path.push(Entry { caller, node, callee, round });
            visit(path, facts, noted);
            for (id, entered) in inner {
                self.enter(engine, path, (callee, id), entered, visit);
            }
            path.pop();
        }
    }
}
