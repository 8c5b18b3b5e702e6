//! What one step does to the verdicts on the operators that it touched.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::DeviceGuard;
use super::standing::{EFFECTS, Standing, Tally, describe, tally};
use crate::devices::{CPU, Device, Effect, Refusal};
use crate::graph::Graph;
use crate::passes::prelude::*;
use crate::passes::{State, Step};

/// What a step does on each device. It must be handed to `keep` or `take_back`.
pub struct Review {
    pub(super) subgraph: usize,
    pub(super) nodes: Vec<NodeId>,
    /// In the order of `DeviceGuard::watched`.
    pub(super) outcomes: Vec<Outcome>,
    /// See `harm_to_all`.
    harm_to_all: Option<String>,
    pub(super) skips_walk: bool,
}

pub(super) struct Outcome {
    pub(super) device: &'static Device,
    /// The verdicts of `Review::nodes` before the step.
    pub(super) before: Vec<Option<Rc<Refusal>>>,
    /// The numbers of those verdicts by effect, before and after.
    pub(super) tallies: [Tally; 2],
    /// Whether the user may be relying on the device.
    pub(super) counts: bool,
    pub(super) harm: Option<(Effect, String)>,
    pub(super) standing: Option<Standing>,
}

impl DeviceGuard {
    /// Like `review`, but by the touched operators alone. It is for steps that are judged as a whole, by a rehearsal or an audit.
    pub fn review_operators(&mut self, state: &State, step: &Step) -> Review {
        let (subgraph, graph) = (step.subgraph, &state.model.subgraphs[step.subgraph]);
        let (original, nodes) = (self.original.clone(), touched(graph, step));
        let candidate = state.candidate(&original, self.format);
        let mut outcomes = Vec::new();
        for watched in &mut self.watched {
            let device = watched.verdicts.device;
            let before: Vec<_> =
                nodes.iter().map(|&id| watched.verdicts.update(candidate, subgraph, id)).collect();
            let after = || nodes.iter().map(|&id| watched.verdicts.get(subgraph, id));
            let tallies =
                [tally(before.iter().flatten().map(Rc::as_ref)), tally(after().flatten().map(Rc::as_ref))];
            let worsened =
                EFFECTS.into_iter().find(|&effect| tallies[1][effect as usize] > tallies[0][effect as usize]);
            let harm = worsened.and_then(|effect| {
                let has_it = |refusal: Option<&Rc<Refusal>>| refusal.is_some_and(|own| own.effect == effect);
                let mut both = nodes.iter().zip(after()).zip(&before);
                let ((&id, refusal), _) =
                    both.find(|((_, now), was)| has_it(*now) && !has_it(was.as_ref()))?;
                Some((effect, describe(device, &graph.node(id).title(), refusal?)))
            });
            let counts = watched.counts(self.chosen);
            outcomes.push(Outcome { device, before, tallies, counts, harm, standing: None });
        }
        let harm_to_all = (0..nodes.len()).find_map(|at| {
            let runtimes =
                || self.watched.iter().zip(&outcomes).filter(|(_, outcome)| !outcome.device.is_delegate());
            let mut now = runtimes().map(|(watched, _)| watched.verdicts.get(subgraph, nodes[at]));
            let (first, outcome) = runtimes().next()?;
            let is_new =
                matches!(outcome.harm, Some((Effect::Fails, _))) && !fails(outcome.before[at].as_ref());
            let refusal = first.verdicts.get(subgraph, nodes[at]).filter(|_| is_new && now.all(fails))?;
            Some(describe(outcome.device, &graph.node(nodes[at]).title(), refusal))
        });
        Review { subgraph, nodes, outcomes, harm_to_all, skips_walk: true }
    }
}

impl Review {
    /// What gets worse on each device that counts, as a clause that names the device.
    pub fn harms(&self) -> impl Iterator<Item = &str> {
        let counted = self.outcomes.iter().filter(|outcome| outcome.counts);
        counted.filter_map(|outcome| Some(outcome.harm.as_ref()?.1.as_str()))
    }

    /// Set if the step makes an operator that no runtime would take.
    pub fn harm_to_all(&self) -> Option<&str> {
        self.harm_to_all.as_deref()
    }

    /// Why an operator could not run before the step, if no device took it. What it means is then in doubt.
    /// That does not hold for Circle, whose devices lack many a sound operator.
    pub fn refused_by_all(&self, id: NodeId) -> Option<&Refusal> {
        let at = self.nodes.binary_search(&id).ok()?;
        let refuses = |outcome: &Outcome| {
            outcome.before[at]
                .as_ref()
                .is_some_and(|refusal| matches!(refusal.effect, Effect::Fails | Effect::Left))
        };
        let on_cpu = self.outcomes.iter().find(|outcome| outcome.device == CPU)?;
        on_cpu.before[at].as_deref().filter(|_| self.outcomes.iter().all(refuses))
    }

    /// A device that the step does no harm, and that had no quarrel with what it replaces.
    pub fn unharmed(&self) -> Option<&'static Device> {
        let is_fine = |device| {
            let own = self.outcomes.iter().find(|outcome| outcome.device == device);
            own.is_some_and(|outcome| {
                outcome.harm.is_none() && outcome.tallies[1][Effect::Fails as usize] == 0
            })
        };
        let devices = self.outcomes.iter().map(|outcome| outcome.device);
        devices.into_iter().find(|&device| is_fine(device) && (!device.is_delegate() || is_fine(CPU)))
    }

    /// Each touched operator, with what `device` had against it before the step.
    pub fn verdicts_before(&self, device: &Device) -> impl Iterator<Item = (NodeId, Option<&Refusal>)> {
        let own = self.outcomes.iter().find(|outcome| outcome.device == device);
        self.nodes
            .iter()
            .copied()
            .zip(own.into_iter().flat_map(|outcome| &outcome.before).map(Option::as_deref))
    }

    /// Whether more operators have this effect on `device` than before the step.
    pub fn adds(&self, device: &Device, effect: Effect) -> bool {
        let own = self.outcomes.iter().find(|outcome| outcome.device == device);
        own.is_some_and(|Outcome { tallies: [before, after], .. }| {
            after[effect as usize] > before[effect as usize]
        })
    }
}

fn fails(refusal: Option<&Rc<Refusal>>) -> bool {
    refusal.is_some_and(|refusal| refusal.effect == Effect::Fails)
}

/// The nodes whose verdicts a step may have changed, those that it removed among them.
fn touched(graph: &Graph, step: &Step) -> Vec<NodeId> {
    let (mut nodes, mut around) = (BTreeSet::new(), BTreeSet::new());
    let live = |id: &TensorId| graph.get_tensor(*id).is_some();
    for (id, before, after) in step.change.nodes() {
        nodes.insert(id);
        for node in before.into_iter().chain(after) {
            around.extend(node.reads().filter(live).filter_map(|input| graph.producer(input)));
            around.extend(node.outputs.iter().copied().filter(live).flat_map(|output| graph.readers(output)));
        }
    }
    for id in
        step.change.tensors().map(|(id, ..)| id).chain(step.facts.iter().map(|(id, ..)| id)).filter(live)
    {
        nodes.extend(graph.readers(id).iter().copied().chain(graph.producer(id)));
    }
    // A rule looks through the operators that unpack weights.
    let unpackers = nodes.iter().chain(&around).filter_map(|&id| graph.get_node(id));
    let unpacked = unpackers
        .filter(|node| matches!(node.op, Op::DEQUANTIZE | Op::DENSIFY))
        .flat_map(|node| &node.outputs);
    let layers = unpacked
        .map(|&id| graph.readers(id))
        .filter(|readers| readers.len() <= MAX_READERS)
        .flatten()
        .copied()
        .collect_vec();
    // Asking about a wide neighbour after each step would cost the square of its width.
    nodes.extend(around.into_iter().chain(layers).filter(|&id| !is_wide(graph.node(id))));
    nodes.into_iter().collect()
}
