//! Chooses among the lowerings by running them on a copy of the model. One step seldom tells: a runtime gains only
//! once its last refusal is gone, and a delegate may leave stranded what a step made fit.
//!
//! There is one rehearsal for each pass that takes part and five more at most, whatever the size of the model.

use std::collections::HashSet;

use super::super::device_guard::Standing;
use super::{Driver, Lowerings, Place};
use crate::devices::{Blocker, Effect, Placement, Spot};
use crate::passes::Plan;
use crate::passes::prelude::*;

/// How often the steps that were in vain are left out, so that other passes may try in their place.
const RETRIES: usize = 4;

/// How a model ends up with some lowerings.
struct Rehearsal {
    lowerings: Lowerings,
    score: Score,
    /// The passes that made steps, in the order of their first.
    passes: Vec<&'static str>,
    /// The keys of the steps that brought nothing onto the device, and of those that brought only a part.
    in_vain: [Vec<String>; 2],
    /// Set if an operator that no step touched keeps the model from running, as it did before.
    is_hopeless: bool,
}

/// The lower the better, field by field.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Score {
    failing: usize,
    /// By how much anything is worse than without lowerings.
    declines: usize,
    wrong: usize,
    unregistered: usize,
    left_to_cpu: usize,
    defects: usize,
    steps: usize,
}

impl Score {
    fn of(now: Standing, without: Standing, steps: usize) -> Score {
        let rise = |effect| now.count(effect).saturating_sub(without.count(effect));
        let declines = match without.count(Effect::Fails) {
            0 => {
                let effects = [Effect::Wrong, Effect::Unregistered, Effect::Unknown, Effect::Defect];
                effects.into_iter().map(rise).sum::<usize>()
                    + now.left_to_cpu.saturating_sub(without.left_to_cpu)
            }
            // A model that does not load is better than one that gives wrong results.
            _ => now.count(Effect::Wrong),
        };
        Score {
            failing: now.count(Effect::Fails),
            declines,
            wrong: now.count(Effect::Wrong),
            unregistered: now.count(Effect::Unregistered),
            left_to_cpu: now.left_to_cpu,
            defects: now.count(Effect::Defect),
            steps,
        }
    }
}

impl Driver {
    /// Starts from `all`, and leaves out whatever the model is no worse without. `start` is its placement now.
    pub(super) fn choose(&self, all: Lowerings, start: &Placement) -> Lowerings {
        let without = Standing::of(start);
        let failing = start.blockers.iter().filter(|blocker| blocker.refusal.effect == Effect::Fails);
        let failing = failing.map(|blocker| (blocker.subgraph, blocker.node)).collect();
        let mut best = self.rehearse(all, without, &failing);
        let try_without = |best: &mut Rehearsal, names: Vec<String>, takes_tie: bool| {
            if !names.is_empty() && !best.is_hopeless {
                let mut fewer = best.lowerings.clone();
                fewer.left_out.extend(names);
                let rehearsal = self.rehearse(fewer, without, &failing);
                if rehearsal.score < best.score || (takes_tie && rehearsal.score == best.score) {
                    *best = rehearsal;
                }
            }
        };
        let is_gain = |score: Score| {
            (score.failing, score.declines) == (0, 0) && score < Score::of(without, without, 0)
        };

        // A fault that only the whole model shows seems cured by any pass that replaces the operator. So the next
        // pass may be in vain too, and the one after it the cure.
        for _ in 0..RETRIES {
            let keys = best.in_vain.iter_mut().find(|keys| !keys.is_empty()).map(std::mem::take);
            try_without(&mut best, keys.unwrap_or_default(), true);
        }
        let mut tried = HashSet::new();
        while let Some(name) = best.passes.iter().copied().rfind(|&name| tried.insert(name)) {
            // Without the only pass, the model would be as it is now.
            if best.passes.len() > 1 || !is_gain(best.score) {
                try_without(&mut best, vec![name.into()], false);
            }
        }
        if !is_gain(best.score) {
            best.lowerings.left_out.extend(self.plan.lowerings.iter().map(|pass| pass.name.into()));
        }
        best.lowerings
    }

    fn rehearse(
        &self,
        mut lowerings: Lowerings,
        without: Standing,
        failing: &HashSet<(usize, Option<NodeId>)>,
    ) -> Rehearsal {
        let plan = Plan { checks: false, ..self.plan.clone() };
        let mut copy = Driver {
            growth: self.growth.clone(),
            file_tensors: self.file_tensors.clone(),
            lowerings: Some(lowerings.clone()),
            ..Driver::with_guard(self.state.clone(), plan, self.guard.clone())
        };
        // Each lowering's pass and key, and the operators that it is for.
        let mut steps: Vec<(&str, String, Vec<Place>)> = Vec::new();
        while let Some(step) = copy.next() {
            if self.plan.is_lowering(step.pass) {
                let graph = &copy.state.model.subgraphs[step.subgraph];
                let mut served = step.rewritten().filter_map(|(id, _, now)| now.and(Some(id))).collect_vec();
                if served.is_empty() {
                    let folded = step.change.tensors().filter(|(_, _, now)| now.is_some());
                    served.extend(folded.flat_map(|(id, ..)| graph.readers(id)));
                }
                steps.push((
                    step.pass.name,
                    step.key,
                    served.into_iter().map(|id| (step.subgraph, id)).collect(),
                ));
            }
        }

        let placement = lowerings.device.place(copy.guard.candidate(&copy.state));
        let off = off_the_device(&placement);
        let is_there = |&(subgraph, id): &Place| copy.state.model.subgraphs[subgraph].get_node(id).is_some();
        let mut in_vain = [Vec::new(), Vec::new()];
        for (_, key, served) in
            steps.iter().filter(|(.., served)| served.iter().any(|place| off.contains(place)))
        {
            let has_gain = served.iter().any(|place| is_there(place) && !off.contains(place));
            in_vain[usize::from(has_gain)].push(key.clone());
        }
        let has_failed_all_along = |blocker: &&Blocker| {
            blocker.refusal.effect == Effect::Fails && failing.contains(&(blocker.subgraph, blocker.node))
        };
        let lasting = placement.blockers.iter().find(has_failed_all_along);
        let is_obstacle = |blocker: &&Blocker| blocker.refusal.effect <= Effect::Wrong && !failing.is_empty();
        let obstacle = lasting.or_else(|| placement.blockers.iter().find(is_obstacle));
        lowerings.obstacle = obstacle.map(|blocker| copy.describe(blocker));
        if lowerings.left_out.is_empty() {
            lowerings.rehearsed = steps.iter().map(|(_, key, _)| key.clone()).collect();
        }
        Rehearsal {
            lowerings,
            score: Score::of(Standing::of(&placement), without, steps.len()),
            passes: steps.iter().map(|&(name, ..)| name).unique().collect(),
            in_vain,
            is_hopeless: lasting.is_some() || steps.is_empty(),
        }
    }

    fn describe(&self, Blocker { subgraph, node, refusal }: &Blocker) -> String {
        let subject =
            node.map_or("model".into(), |id| self.state.model.subgraphs[*subgraph].node(id).title());
        let verb = if refusal.effect == Effect::Wrong { "miscompute" } else { "refuse" };
        format!("{verb} the {subject}: {}", refusal.rule)
    }
}

/// The operators that the device does not run, or runs with a defect.
fn off_the_device(placement: &Placement) -> HashSet<Place> {
    let elsewhere = super::spots(placement).filter(|(_, spot)| !matches!(spot, Spot::Device(_)));
    let elsewhere = elsewhere.map(|(place, _)| place);
    elsewhere.chain(placement.blockers.iter().filter_map(|own| Some((own.subgraph, own.node?)))).collect()
}
