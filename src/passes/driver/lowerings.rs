//! Chooses the lowerings for a device. Each is tried where the device refuses an operator, and is kept only if the
//! model ends up better there, which a rehearsal on a copy tells.

use std::collections::HashSet;

use super::device_guard::{Review, Standing};
use super::{Driver, PassAt, Plan, Step};
use crate::devices::{Device, Effect, Placement, Spot};
use crate::passes::prelude::*;

/// Which of the plan's lowerings may make steps.
#[derive(Clone, Default)]
pub enum Lowerings {
    /// None, until the other passes have nothing left to do.
    #[default]
    Undecided,
    Decided(Choice),
}

#[derive(Clone, Default)]
pub struct Choice {
    /// The names of the passes that are left out, and the keys of single steps that are.
    left_out: HashSet<String>,
    /// What would keep the model off the device even with them.
    obstacle: Option<String>,
}

/// How a model ends up with some lowerings.
struct Rehearsal {
    standing: Standing,
    passes: Vec<&'static str>,
    /// The keys of the lowerings whose operators do not end up on the device.
    in_vain: Vec<String>,
    obstacle: Option<String>,
}

impl Driver {
    /// Once the other passes have settled. Says whether the lowerings are now to be tried.
    pub(super) fn decide_lowerings(&mut self) -> bool {
        let Some(device) = self.plan.device.filter(|_| !self.plan.lowerings.is_empty()) else { return false };
        if !matches!(self.lowerings, Lowerings::Undecided) {
            return false;
        }
        let placement = device.place(self.guard.candidate(&self.state));
        let is_wanting = placement.blockers.iter().any(|blocker| blocker.refusal.effect < Effect::Unknown);
        let choice =
            if is_wanting { self.choose(device, Standing::of(&placement)) } else { Choice::default() };
        self.lowerings = Lowerings::Decided(choice);
        is_wanting
    }

    fn choose(&self, device: &'static Device, without: Standing) -> Choice {
        let mut choice = Choice::default();
        let mut best = self.rehearse(device, &choice);
        let trials = std::iter::once(best.in_vain.clone()).filter(|keys| !keys.is_empty());
        // Whatever the model is no worse without is left out: first the steps in vain, then each pass in turn.
        for names in trials.chain(best.passes.clone().into_iter().rev().map(|name| vec![name.to_owned()])) {
            let fewer =
                Choice { left_out: choice.left_out.iter().cloned().chain(names).collect(), obstacle: None };
            let rehearsal = self.rehearse(device, &fewer);
            if !is_better(best.standing, rehearsal.standing) {
                (choice, best) = (fewer, rehearsal);
            }
        }
        if best.standing.count(Effect::Fails) > 0
            || !is_better(best.standing, without)
            || is_better(without, best.standing)
        {
            let left_out = self.plan.lowerings.iter().map(|pass| pass.name.to_owned()).collect();
            return Choice { left_out, obstacle: best.obstacle };
        }
        choice
    }

    fn rehearse(&self, device: &'static Device, choice: &Choice) -> Rehearsal {
        let plan = Plan { checks: false, ..self.plan.clone() };
        let mut copy = Driver {
            growth: self.growth.clone(),
            file_tensors: self.file_tensors.clone(),
            lowerings: Lowerings::Decided(choice.clone()),
            ..Driver::with_guard(self.state.clone(), plan, self.guard.clone())
        };
        let steps: Vec<_> = copy.by_ref().filter(|step| self.plan.is_lowering(step.pass)).collect();
        let placement = device.place(copy.guard.candidate(&copy.state));
        let spots = placement
            .spots
            .iter()
            .enumerate()
            .flat_map(|(at, spots)| spots.iter().map(move |spot| (at, spot)));
        let off: HashSet<_> = spots
            .filter(|(_, (_, spot))| !matches!(spot, Spot::Device(_)))
            .map(|(at, (id, _))| (at, *id))
            .collect();
        let is_in_vain = |step: &&Step| step.rewritten().any(|(id, ..)| off.contains(&(step.subgraph, id)));
        Rehearsal {
            standing: Standing::of(&placement),
            passes: steps.iter().map(|step| step.pass.name).unique().collect(),
            in_vain: steps.iter().filter(is_in_vain).map(|step| step.key.clone()).collect(),
            obstacle: copy.obstacle(&placement),
        }
    }

    /// The first thing that keeps the model from loading.
    fn obstacle(&self, placement: &Placement) -> Option<String> {
        let blocker = placement.blockers.iter().find(|blocker| blocker.refusal.effect == Effect::Fails)?;
        let node = blocker.node.map(|id| self.state.model.subgraphs[blocker.subgraph].node(id));
        Some(format!("{} ({})", node.map_or("the model".into(), Node::title), blocker.refusal.rule))
    }

    /// Whether to try a lowering: the device refuses the anchor, or an operator beside it.
    pub(super) fn calls_for_lowering(&self, PassAt { subgraph, anchor, .. }: PassAt) -> bool {
        let graph = &self.state.model.subgraphs[subgraph];
        let Some(node) = graph.get_node(anchor).filter(|_| matches!(self.lowerings, Lowerings::Decided(_)))
        else {
            return false;
        };
        let readers = node.outputs.iter().flat_map(|&id| graph.readers(id)).copied();
        let producers = node.reads().filter_map(|id| graph.producer(id));
        [anchor].into_iter().chain(readers).chain(producers).any(|id| self.guard.is_refused(subgraph, id))
    }

    /// Demands that a lowering takes a refused operator away, and that the rehearsal found it worth that.
    pub(super) fn admit_lowering(&self, step: &Step, anchor: NodeId, review: &Review) -> Attempt<()> {
        let (Some(device), Lowerings::Decided(choice)) = (self.plan.device, &self.lowerings) else {
            return Err(NoMatch);
        };
        let [before, after] = review.refused_on(device);
        // Another lowering may take over what this one makes. Only the file's operators get that chance, so it ends.
        let is_replaced = step.change.nodes().any(|(id, _, now)| id == anchor && now.is_none());
        let may_go_on = is_replaced
            && review.was_refused(device, anchor)
            && self.guard.is_from_file(step.subgraph, anchor);
        if (after >= before && !may_go_on) || review.adds_lasting_harm() {
            return Err(NoMatch);
        }
        if !choice.left_out.contains(step.pass.name) && !choice.left_out.contains(&step.key) {
            return Ok(());
        }
        let predicate = match &choice.obstacle {
            Some(obstacle) => format!("stays as it is, since {} would still refuse {obstacle}", device.title),
            None => format!("stays as it is, since no more of the model would run on {}", device.title),
        };
        Err(Reason::new(anchor, predicate).cured_by(Remedy::Insist(step.pass.name)).into())
    }
}

/// Whether `a` is ahead of `b` in some way. Both may be ahead of each other.
fn is_better(a: Standing, b: Standing) -> bool {
    let effects = [Effect::Fails, Effect::Wrong, Effect::Unregistered];
    let runs_only_in_a = a.count(Effect::Fails) == 0 && b.count(Effect::Fails) > 0;
    let runs_only_in_b = b.count(Effect::Fails) == 0 && a.count(Effect::Fails) > 0;
    let is_ahead =
        effects.iter().any(|&effect| a.count(effect) < b.count(effect)) || a.left_to_cpu < b.left_to_cpu;
    runs_only_in_a || (is_ahead && !runs_only_in_b)
}
