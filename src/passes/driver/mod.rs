//! Chooses where to try which pass next, until nothing applies.

mod apply;
mod audit;
mod batch;
mod device_guard;
#[cfg(test)]
mod device_tests;
mod growth;
mod in_place;
mod lowerings;
mod packed_weights;
mod plan;
mod state;
#[cfg(test)]
mod tests;
mod worklists;

use std::collections::HashSet;

use itertools::Itertools;

use audit::Audit;
use device_guard::DeviceGuard;
pub(super) use growth::Growth;
use lowerings::Lowerings;
pub use plan::Plan;
pub use state::{State, Step};
use worklists::Worklists;

use super::pattern::MatchedNode;
use super::{Attempt, Miss, Pass, Reason, Site};
use crate::graph::{Graph, NodeId};
use crate::infer::Ranges;
use crate::ops::Effects;

/// A rewrite whose pattern is in the final graph, but which is not safe there.
pub struct Blocked {
    pub pass: &'static Pass,
    pub subgraph: usize,
    pub anchor: NodeId,
    pub reason: Reason,
}

/// One pass, at the node that its pattern would end at.
#[derive(Clone, Copy)]
struct PassAt {
    pass: &'static Pass,
    subgraph: usize,
    anchor: NodeId,
}

/// Runs one pass until it has no candidates, then the first pass in the catalog that has some. To stay cheap,
/// a step queues only its neighbours. A last sweep over all nodes finds the matches further off.
pub struct Driver {
    state: State,
    plan: Plan,
    effects: Effects,
    /// For each subgraph, its constants by content.
    constants: Vec<super::remove::ConstantIndex>,
    expressions: Vec<super::remove::ExpressionIndex>,
    /// The wide nodes beside which a pass goes one place at a time, since its batch was refused.
    unbatched: HashSet<batch::Place>,
    /// The nodes, each with its subgraph, whose step has waited once for those of its siblings.
    waited: HashSet<(usize, NodeId)>,
    /// For each subgraph, the value ranges found so far.
    ranges: Vec<Ranges>,
    /// For each subgraph, the memory that no operator overwrites.
    unwritten: Vec<in_place::Unwritten>,
    growth: Growth,
    /// See `Model::needing_memory_plan`.
    needing_plan: Option<String>,
    guard: DeviceGuard,
    audit: Audit,
    /// `None` until the other passes have settled.
    lowerings: Option<Lowerings>,
    /// The number of operators in all subgraphs.
    operators: usize,
    /// For each subgraph, how many tensors came from the file.
    file_tensors: Vec<usize>,
    worklists: Worklists,
    needs_sweep: bool,
    /// Guards against passes that feed each other forever.
    steps_left: usize,
    blocked: Vec<Blocked>,
}

impl Driver {
    pub fn new(state: State, plan: Plan) -> Driver {
        let guard = DeviceGuard::new(&state, plan.target, plan.device);
        Driver::with_guard(state, plan, guard)
    }

    fn with_guard(state: State, plan: Plan, guard: DeviceGuard) -> Driver {
        Driver {
            guard,
            audit: Audit::default(),
            lowerings: None,
            growth: Growth::new(&state.model, plan.file_size),
            needing_plan: state.model.needing_memory_plan(),
            operators: state.model.operator_count(),
            file_tensors: state.model.subgraphs.iter().map(Graph::tensor_id_limit).collect(),
            effects: Effects::of(&state.model),
            constants: state.model.subgraphs.iter().map(|_| Default::default()).collect(),
            expressions: state.model.subgraphs.iter().map(|_| Default::default()).collect(),
            unwritten: state.model.subgraphs.iter().map(|_| Default::default()).collect(),
            unbatched: HashSet::new(),
            waited: HashSet::new(),
            ranges: (0..state.model.subgraphs.len())
                .map(|at| crate::ops::ranges(state.model.is_entry(at)))
                .collect(),
            worklists: Worklists::new(&[&plan.passes[..], &plan.lowerings].concat()),
            plan,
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

    fn next_candidate(&mut self) -> Option<PassAt> {
        loop {
            let mut worklists = std::mem::take(&mut self.worklists);
            let found = worklists.pop(|at| self.rewrite(at).map(drop));
            self.worklists = worklists;
            if found.is_some() {
                return found;
            }
            if self.worklists.queue_postponed(&self.state.model) {
                continue;
            }
            if !std::mem::take(&mut self.needs_sweep)
                && (self.audit.is_under_way() || !self.start_lowerings())
            {
                return None;
            }
            self.blocked.clear();
            // A fused operator has a narrower range than its formula had, which may allow more downstream.
            self.ranges.iter_mut().for_each(Ranges::forget_all);
            self.worklists.queue_everything(&self.state.model);
        }
    }

    fn rewrite(&self, at @ PassAt { pass, subgraph, anchor }: PassAt) -> Attempt {
        let State { model, facts } = &self.state;
        let graph = &model.subgraphs[subgraph];
        graph.get_node(anchor).filter(|node| pass.may_end_at(node.op)).ok_or(Miss::NoMatch)?;
        let site = Site {
            graph,
            facts: facts.of(subgraph),
            anchor: MatchedNode::at(graph, anchor).ok_or(Miss::NoMatch)?,
            effects: &self.effects,
            constants: &self.constants[subgraph],
            expressions: &self.expressions[subgraph],
            ranges: &self.ranges[subgraph],
            growth: &self.growth,
            is_entry: model.is_entry(subgraph),
            target: self.plan.target,
            passes: &self.plan.passes,
        };
        let rewrite = || (pass.rewrite)(&site);
        if self.plan.is_lowering(pass) { self.try_lowering(at, rewrite) } else { rewrite() }
    }

    fn attempt(&mut self, at: PassAt) -> Attempt<Step> {
        let mut rewrite = self.rewrite(at)?;
        if self.steps_left == 0 {
            return Err(Reason::bug(at.anchor, "was left, since the passes do not settle").into());
        }
        let key = self.key(at);
        self.plan.ensure_allowed(&key, at.anchor)?;
        self.audit.ensure_allowed(at.pass, &key, at.anchor)?;
        if self.waits_for_siblings(at, &rewrite) {
            return Err(Miss::NoMatch);
        }
        if let Some(place) = self.add_siblings(at, &mut rewrite) {
            if let Ok(step) = self.apply(at, key.clone(), rewrite) {
                return Ok(step);
            }
            self.unbatched.insert(place);
            self.plan.failed.remove(&key);
            rewrite = self.rewrite(at)?;
        }
        self.apply(at, key, rewrite)
    }

    /// Names a step. The ids of new tensors depend on the steps before, which skipping changes. Their names do not.
    fn key(&self, PassAt { pass, subgraph, anchor }: PassAt) -> String {
        let graph = &self.state.model.subgraphs[subgraph];
        match graph.node(anchor).outputs[0] {
            output if output.index() < self.file_tensors[subgraph] => {
                format!("{} {subgraph} #{}", pass.name, output.0)
            }
            output => format!("{} {subgraph} {:?}", pass.name, graph.tensor(output).name),
        }
    }

    fn make_step(&mut self) -> Option<Step> {
        loop {
            let at @ PassAt { pass, subgraph, anchor } = self.next_candidate()?;
            match self.attempt(at) {
                Ok(step) => {
                    self.steps_left -= 1;
                    self.operators = step.operators;
                    self.needs_sweep = true;
                    let graph = &self.state.model.subgraphs[subgraph];
                    for id in neighbours(graph, &step) {
                        self.worklists.queue(subgraph, graph, id);
                    }
                    return Some(step);
                }
                Err(Miss::Blocked(reason)) if !self.needs_sweep => {
                    self.blocked.push(Blocked { pass, subgraph, anchor, reason: *reason })
                }
                Err(_) => {}
            }
        }
    }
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
    found.into_iter().sorted().dedup().collect()
}
