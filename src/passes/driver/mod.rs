//! Chooses where to try which pass next, until nothing applies.

mod apply;
mod state;

use std::collections::BTreeSet;

pub use state::{State, Step};

use super::pattern::Found;
use super::{Attempt, Miss, Pass, Reason, Site};
use crate::graph::{Graph, NodeId};
use crate::infer::Effects;
use crate::schema::Format;

/// A rewrite whose pattern is in the final graph, but which is not safe there.
pub struct Blocked {
    pub pass: &'static Pass,
    pub subgraph: usize,
    pub anchor: NodeId,
    pub reason: Reason,
}

/// A subgraph, a position in the file, and a node: sorted, these give the order of execution.
type Task = (usize, u32, NodeId);

/// One pass runs until it has nothing left, and then the first one that has. A step queues only its
/// neighbours, so it costs its neighbourhood. A last sweep over everything catches what is further off.
pub struct Driver {
    state: State,
    target: Format,
    effects: Effects,
    passes: Vec<&'static Pass>,
    worklists: Vec<(&'static Pass, BTreeSet<Task>)>,
    current: usize,
    needs_sweep: bool,
    /// Guards against passes that feed each other forever.
    steps_left: usize,
    blocked: Vec<Blocked>,
}

impl Driver {
    pub fn new(state: State, passes: Vec<&'static Pass>, target: Format) -> Driver {
        Driver {
            target,
            effects: Effects::of(&state.model),
            worklists: passes.iter().map(|&pass| (pass, BTreeSet::new())).collect(),
            passes,
            current: 0,
            needs_sweep: true,
            steps_left: 1000 + 50 * state.model.operator_count(),
            blocked: Vec::new(),
            state,
        }
    }

    /// The model after the steps found so far.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Complete once the steps have run out.
    pub fn blocked(&self) -> &[Blocked] {
        &self.blocked
    }

    fn next_task(&mut self) -> Option<(&'static Pass, Task)> {
        loop {
            let count = self.worklists.len();
            for index in (self.current..count).take(1).chain(0..count) {
                let (pass, tasks) = &mut self.worklists[index];
                if let Some(task) = tasks.pop_first() {
                    self.current = index;
                    return Some((pass, task));
                }
            }
            if !std::mem::take(&mut self.needs_sweep) {
                return None;
            }
            self.blocked.clear();
            self.current = 0;
            for subgraph in 0..self.state.model.subgraphs.len() {
                self.enqueue(subgraph, self.state.model.subgraphs[subgraph].order());
            }
        }
    }

    fn enqueue(&mut self, subgraph: usize, nodes: Vec<NodeId>) {
        let graph = &self.state.model.subgraphs[subgraph];
        for id in nodes {
            let (op, task) = (graph.node(id).op, (subgraph, graph.place(id).file_index, id));
            for (pass, tasks) in &mut self.worklists {
                if pass.anchors.is_empty() || pass.anchors.contains(&op) {
                    tasks.insert(task);
                }
            }
        }
    }

    fn attempt(&mut self, pass: &'static Pass, subgraph: usize, id: NodeId) -> Attempt<Step> {
        let State { model, facts } = &self.state;
        let graph = &model.subgraphs[subgraph];
        let node =
            graph.get_node(id).filter(|node| pass.anchors.is_empty() || pass.anchors.contains(&node.op));
        let anchor = node.and_then(|node| Found::new(id, node)).ok_or(Miss::NoMatch)?;
        let site = Site {
            graph,
            facts: facts.of(subgraph),
            anchor,
            effects: &self.effects,
            is_entry: model.is_entry(subgraph),
            target: self.target,
            passes: &self.passes,
        };
        let rewrite = (pass.rewrite)(&site)?;
        ensure_settling(self.steps_left, id)?;
        Ok(self.apply(pass, subgraph, id, rewrite)?)
    }
}

impl Iterator for Driver {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            let (pass, (subgraph, _, anchor)) = self.next_task()?;
            match self.attempt(pass, subgraph, anchor) {
                Ok(step) => {
                    self.steps_left -= 1;
                    self.needs_sweep = true;
                    self.enqueue(subgraph, neighbours(&self.state.model.subgraphs[subgraph], &step));
                    return Some(step);
                }
                Err(Miss::Blocked(reason)) if !self.needs_sweep => {
                    self.blocked.push(Blocked { pass, subgraph, anchor, reason })
                }
                Err(_) => {}
            }
        }
    }
}

fn ensure_settling(steps_left: usize, anchor: NodeId) -> Attempt<()> {
    super::ensure(
        steps_left > 0,
        anchor,
        "was left, since the passes do not settle. This is a bug in Fuselens",
    )
}

/// The nodes that a step changed, and those that write their operands or read their results.
fn neighbours(graph: &Graph, step: &Step) -> Vec<NodeId> {
    let mut found = Vec::new();
    for (id, before, after) in step.change.nodes() {
        found.extend(after.map(|_| id));
        for node in before.into_iter().chain(after) {
            found.extend(node.reads().filter_map(|input| graph.producer(input)));
            found.extend(node.outputs.iter().flat_map(|&output| graph.readers(output)));
        }
    }
    found
}
