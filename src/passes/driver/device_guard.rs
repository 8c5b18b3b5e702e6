//! Follows what each device makes of the model from step to step, and finds the steps that make it worse there.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{State, Step};
use crate::devices::{CPU, Candidate, DEVICES, Device, Effect, Kind, Placement, Refusal, Verdicts};
use crate::graph::{Graph, Model};
use crate::passes::prelude::*;

/// Partitions and the arena take a walk over the whole model. This many operators may be walked in all, which keeps
/// the cost of a large model's steps linear. Later steps are judged by the operators that they touch.
const WALK_BUDGET: usize = 1 << 20;
/// One operator's records may take a few words more than another's.
const ARENA_SLACK: u64 = 64;
/// Ordered as `Effect` is.
const EFFECTS: [Effect; 6] =
    [Effect::Fails, Effect::Wrong, Effect::Unregistered, Effect::Left, Effect::Unknown, Effect::Defect];

#[derive(Clone)]
pub struct DeviceGuard {
    original: Rc<Model>,
    format: Format,
    chosen: Option<&'static Device>,
    /// Every device that reads the format, whether it counts or not.
    watched: Vec<Watched>,
    budget: usize,
    /// Whether a step has been kept without a walk since the last one.
    is_behind: bool,
}

#[derive(Clone)]
struct Watched {
    verdicts: Verdicts,
    /// How many operators keep the model from running there.
    failing: usize,
    /// From the last walk. It is not kept up while an operator fails.
    standing: Option<Standing>,
    /// The arena that the model took when it first loaded. An application may have set aside no more.
    arena_limit: Option<u64>,
}

/// How a whole model fares on a device.
#[derive(Clone, Copy, PartialEq)]
pub struct Standing {
    /// The number of blockers of each effect.
    blockers: [usize; EFFECTS.len()],
    pub left_to_cpu: usize,
}

/// What a step does on each device. It must be handed to `keep` or `take_back`.
pub struct Review {
    subgraph: usize,
    nodes: Vec<NodeId>,
    /// In the order of `DeviceGuard::watched`.
    outcomes: Vec<Outcome>,
    /// See `harm_to_all`.
    harm_to_all: Option<String>,
    skips_walk: bool,
}

struct Outcome {
    device: &'static Device,
    /// The verdicts of `Review::nodes` before the step.
    before: Vec<Option<Rc<Refusal>>>,
    /// The numbers of those verdicts by effect, before and after.
    tallies: [[usize; EFFECTS.len()]; 2],
    /// Whether the user may be relying on the device.
    counts: bool,
    harm: Option<(Effect, String)>,
    standing: Option<Standing>,
}

impl Standing {
    pub fn of(placement: &Placement) -> Standing {
        Standing {
            blockers: tally(placement.blockers.iter().map(|blocker| &blocker.refusal)),
            left_to_cpu: (0..placement.spots.len()).map(|subgraph| placement.left_to_cpu(subgraph)).sum(),
        }
    }

    pub fn count(&self, effect: Effect) -> usize {
        self.blockers[effect as usize]
    }
}

fn tally<'a>(refusals: impl Iterator<Item = &'a Refusal>) -> [usize; EFFECTS.len()] {
    let mut counts = [0; EFFECTS.len()];
    refusals.for_each(|refusal| counts[refusal.effect as usize] += 1);
    counts
}

impl DeviceGuard {
    pub fn new(state: &State, format: Format, chosen: Option<&'static Device>) -> DeviceGuard {
        let original = Rc::new(state.model.clone());
        let candidate = Candidate { model: &state.model, facts: &state.facts, original: &original, format };
        let watch = |device| {
            let verdicts = Verdicts::of(device, candidate);
            let failing = tally(verdicts.all())[Effect::Fails as usize];
            let standing = (failing == 0).then(|| Standing::of(&verdicts.place(candidate)));
            let arena_limit = standing.and_then(|standing| arena_bytes(device, standing, candidate));
            Watched { verdicts, failing, standing, arena_limit }
        };
        let watched = DEVICES.into_iter().filter(|device| device.reads(format)).map(watch).collect();
        DeviceGuard { original, format, chosen, watched, budget: WALK_BUDGET, is_behind: false }
    }

    pub fn candidate<'a>(&'a self, State { model, facts }: &'a State) -> Candidate<'a> {
        Candidate { model, facts, original: &self.original, format: self.format }
    }

    /// What the chosen device has against an operator.
    pub fn verdict(&self, subgraph: usize, id: NodeId) -> Option<&Refusal> {
        let chosen = self.watched.iter().find(|watched| Some(watched.verdicts.device) == self.chosen)?;
        chosen.verdicts.get(subgraph, id).map(Rc::as_ref)
    }

    /// `state` is the model just after `step`. The whole model is walked only if `is_thorough`.
    pub fn review(&mut self, state: &State, step: &Step, is_thorough: bool) -> Review {
        let mut review = Review { skips_walk: false, ..self.review_operators(state, step) };
        if is_thorough || review.harms().next().is_none() {
            let original = self.original.clone();
            let State { model, facts } = state;
            self.walk(
                Candidate { model, facts, original: &original, format: self.format },
                step,
                &mut review,
            );
        }
        review
    }

    /// Makes up for the walks that `review_operators` skipped. `state` is the model before the next step.
    pub fn catch_up(&mut self, state: &State) {
        if !std::mem::take(&mut self.is_behind) {
            return;
        }
        let State { model, facts } = state;
        let candidate = Candidate { model, facts, original: &self.original, format: self.format };
        for watched in self.watched.iter_mut().filter(|watched| watched.failing == 0) {
            let is_followed = [self.chosen, Some(CPU)].contains(&Some(watched.verdicts.device));
            if let Some(budget) = self.budget.checked_sub(model.operator_count()).filter(|_| is_followed) {
                (self.budget, watched.standing) =
                    (budget, Some(Standing::of(&watched.verdicts.place(candidate))));
            }
        }
    }

    /// Like `review`, but by the touched operators alone. It is for steps that a rehearsal has judged as a whole.
    pub fn review_operators(&mut self, state: &State, step: &Step) -> Review {
        let (subgraph, graph) = (step.subgraph, &state.model.subgraphs[step.subgraph]);
        let (original, nodes) = (self.original.clone(), touched(graph, step));
        let candidate =
            Candidate { model: &state.model, facts: &state.facts, original: &original, format: self.format };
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
            let counts = match self.chosen {
                Some(chosen) => device == chosen || (chosen.is_delegate() && device == CPU),
                // The CPU counts even if it does not run the model, since a delegate may make up for that.
                None if device == CPU => true,
                None => !matches!(device.kind, Kind::Compiler) && watched.runs_the_model(),
            };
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

    /// Adds the harm that no single operator shows: more of them stranded, or a larger arena.
    fn walk(&mut self, candidate: Candidate, step: &Step, review: &mut Review) {
        let adds_operators =
            step.change.nodes().map(|(_, was, now)| now.is_some() as i64 - was.is_some() as i64).sum::<i64>()
                > 0;
        for (watched, outcome) in self.watched.iter_mut().zip(&mut review.outcomes) {
            let device = outcome.device;
            if watched.failing_after(outcome) > 0 || !(outcome.counts || self.chosen.is_none()) {
                continue;
            }
            let Some(budget) = self.budget.checked_sub(step.operators) else {
                outcome.standing = watched.standing;
                if adds_operators && watched.standing.is_some_and(|standing| standing.left_to_cpu > 0) {
                    let doubt = format!(
                        "the model is too large to show that {} would take the new operators",
                        device.title
                    );
                    outcome.harm.get_or_insert((Effect::Left, doubt));
                }
                continue;
            };
            self.budget = budget;
            let placement = watched.verdicts.place(candidate);
            let now = *outcome.standing.insert(Standing::of(&placement));
            let arena = arena_bytes(device, now, candidate);
            if let Some(was) = watched.standing.filter(|_| outcome.harm.is_none()) {
                let has_grown =
                    arena.zip(watched.arena_limit).is_some_and(|(bytes, limit)| bytes > limit + ARENA_SLACK);
                let grown = || {
                    has_grown.then(|| (Effect::Defect, format!("{} would need a larger arena", device.title)))
                };
                outcome.harm = find_decline(device, candidate, was, &placement).or_else(grown);
            }
            watched.arena_limit = watched.arena_limit.or(arena.filter(|_| outcome.harm.is_none()));
        }
    }

    pub fn keep(&mut self, review: Review) {
        self.is_behind |= review.skips_walk;
        for (watched, outcome) in self.watched.iter_mut().zip(review.outcomes) {
            let standing = if review.skips_walk { watched.standing } else { outcome.standing };
            (watched.failing, watched.standing) = (watched.failing_after(&outcome), standing);
        }
    }

    pub fn take_back(&mut self, review: Review) {
        for (watched, outcome) in self.watched.iter_mut().zip(review.outcomes) {
            for (&id, refusal) in review.nodes.iter().zip(outcome.before) {
                watched.verdicts.set(review.subgraph, id, refusal);
            }
        }
    }
}

impl Watched {
    /// A kernel that the application may register does not count against that.
    fn runs_the_model(&self) -> bool {
        self.standing.is_some_and(|standing| standing.count(Effect::Fails) == 0)
    }

    fn failing_after(&self, outcome: &Outcome) -> usize {
        let [before, after] = outcome.tallies.map(|tally| tally[Effect::Fails as usize]);
        self.failing + after - before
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

fn arena_bytes(device: &Device, standing: Standing, candidate: Candidate) -> Option<u64> {
    let arena = device.arena.filter(|_| standing.count(Effect::Fails) == 0)?(candidate)?;
    Some(arena.head_bytes + arena.persistent_bytes)
}

/// Compares a whole model's placement with its standing before the step.
fn find_decline(
    device: &Device,
    candidate: Candidate,
    was: Standing,
    placement: &Placement,
) -> Option<(Effect, String)> {
    let now = Standing::of(placement);
    if let Some(effect) =
        EFFECTS.into_iter().find(|&effect| effect != Effect::Left && now.count(effect) > was.count(effect))
    {
        let blocker = placement.blockers.iter().rfind(|blocker| blocker.refusal.effect == effect)?;
        let subject = blocker.node.map(|id| candidate.operator(blocker.subgraph, id).node.title());
        return Some((effect, describe(device, subject.as_deref().unwrap_or("model"), &blocker.refusal)));
    }
    let text = || format!("{} would leave more operators to the CPU", device.title);
    (now.left_to_cpu > was.left_to_cpu).then(|| (Effect::Left, text()))
}

/// It names no value, so that the steps which are blocked alike can be grouped.
fn describe(device: &Device, subject: &str, Refusal { rule, effect, only_in, .. }: &Refusal) -> String {
    let title = device.title;
    match (effect, only_in) {
        (Effect::Fails | Effect::Unregistered, _) => format!("{title} would refuse the {subject}: {rule}"),
        (Effect::Left, _) => format!("{title} would leave the {subject} to the CPU: {rule}"),
        (Effect::Wrong, _) => format!("{title} would compute the {subject} wrongly: {rule}"),
        (Effect::Unknown, _) => format!("{title} might not take the {subject}: {rule}"),
        (Effect::Defect, Some(releases)) => {
            format!("the {subject} would fare worse on {title} ({releases}): {rule}")
        }
        (Effect::Defect, None) => format!("the {subject} would fare worse on {title}: {rule}"),
    }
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
