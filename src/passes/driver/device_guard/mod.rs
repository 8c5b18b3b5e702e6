//! Follows what each device makes of the model from step to step, and finds the steps that make it worse there.

mod review;
mod standing;

use std::rc::Rc;

use review::Outcome;
pub use review::Review;
pub use standing::Standing;
use standing::{Survey, tally};

use super::{State, Step};
use crate::devices::{CPU, Candidate, DEVICES, Device, Effect, Kind, Refusal, Verdicts};
use crate::graph::Model;
use crate::passes::prelude::*;

/// Partitions, the arena and some rules take a walk over the whole model. This many operators may be walked for single
/// steps. Later steps are audited many at a time, which keeps the cost of a large model's steps linear.
const WALK_BUDGET: usize = 1 << 18;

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

impl DeviceGuard {
    pub fn new(state: &State, format: Format, chosen: Option<&'static Device>) -> DeviceGuard {
        let original = Rc::new(state.model.clone());
        let candidate = state.candidate(&original, format);
        let watch = |device| {
            let verdicts = Verdicts::of(device, candidate);
            let failing = tally(verdicts.all())[Effect::Fails as usize];
            let mut watched = Watched { verdicts, failing, standing: None, arena_limit: None };
            watched.survey(candidate).inspect(|survey| watched.settle_for(survey));
            watched
        };
        let watched = DEVICES.into_iter().filter(|device| device.reads(format)).map(watch).collect();
        DeviceGuard { original, format, chosen, watched, budget: WALK_BUDGET, is_behind: false }
    }

    pub fn candidate<'a>(&'a self, state: &'a State) -> Candidate<'a> {
        state.candidate(&self.original, self.format)
    }

    /// What the chosen device has against an operator.
    pub fn verdict(&self, subgraph: usize, id: NodeId) -> Option<&Refusal> {
        let chosen = self.watched.iter().find(|watched| Some(watched.verdicts.device) == self.chosen)?;
        chosen.verdicts.get(subgraph, id).map(Rc::as_ref)
    }

    /// Whether there is budget left to walk the model after each step.
    pub fn walks(&self) -> bool {
        self.budget > 0
    }

    #[cfg(test)]
    pub fn use_up_budget(&mut self) {
        self.budget = 0;
    }

    /// `state` is the model just after `step`. Unless `is_thorough`, the first harm that is found will do.
    pub fn review(&mut self, state: &State, step: &Step, is_thorough: bool) -> Review {
        let mut review = self.review_operators(state, step);
        if !self.walks() || (!is_thorough && review.harms().next().is_some()) {
            return review;
        }
        review.skips_walk = false;
        let candidate = state.candidate(&self.original, self.format);
        for (watched, outcome) in self.watched.iter_mut().zip(&mut review.outcomes) {
            if watched.failing_after(outcome) > 0 || !(outcome.counts || self.chosen.is_none()) {
                continue;
            }
            self.budget = self.budget.saturating_sub(step.operators);
            let survey = Survey::of(&watched.verdicts, candidate);
            outcome.harm = outcome.harm.take().or_else(|| watched.decline(&survey));
            outcome.standing = Some(survey.standing);
            watched.arena_limit =
                watched.arena_limit.or(survey.arena_bytes.filter(|_| outcome.harm.is_none()));
        }
        review
    }

    /// Makes up for the walks that `review_operators` skipped. `state` is the model before the next step.
    pub fn catch_up(&mut self, state: &State) {
        if self.walks() && self.is_behind {
            self.budget = self.budget.saturating_sub(state.model.operator_count() * self.watched.len());
            self.audit(state);
        }
    }

    /// Walks the model, and takes what it finds as the new standing. Gives the devices that count and are worse off
    /// than at the last walk.
    pub fn audit(&mut self, state: &State) -> Vec<&'static Device> {
        let candidate = state.candidate(&self.original, self.format);
        let mut harmed = Vec::new();
        for watched in &mut self.watched {
            let counts = watched.counts(self.chosen);
            match (counts || self.chosen.is_none()).then(|| watched.survey(candidate)).flatten() {
                Some(survey) => {
                    harmed
                        .extend(watched.decline(&survey).filter(|_| counts).map(|_| watched.verdicts.device));
                    watched.settle_for(&survey);
                }
                None => watched.standing = None,
            }
        }
        self.is_behind = false;
        harmed
    }

    /// What is worse on `device` in any later `state` than at this guard's last walk.
    pub fn decline_in(&self, state: &State, device: &'static Device) -> Option<String> {
        let (watched, candidate) =
            (self.watched.iter().find(|own| own.verdicts.device == device)?, self.candidate(state));
        Some(watched.decline(&Survey::of(&Verdicts::of(device, candidate), candidate))?.1)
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
    /// Whether the user may be relying on the device.
    fn counts(&self, chosen: Option<&Device>) -> bool {
        let device = self.verdicts.device;
        match chosen {
            Some(chosen) => device == chosen || (chosen.is_delegate() && device == CPU),
            // The CPU counts even if it does not run the model, since a delegate may make up for that.
            None if device == CPU => true,
            None => {
                !matches!(device.kind, Kind::Compiler) && self.standing.is_some_and(|own| !own.is_ruled_out)
            }
        }
    }

    fn survey<'a>(&self, candidate: Candidate<'a>) -> Option<Survey<'a>> {
        (self.failing == 0).then(|| Survey::of(&self.verdicts, candidate))
    }

    fn settle_for(&mut self, survey: &Survey) {
        (self.standing, self.arena_limit) = (Some(survey.standing), self.arena_limit.or(survey.arena_bytes));
    }

    fn decline(&self, survey: &Survey) -> Option<(Effect, String)> {
        survey.decline(self.standing?, self.arena_limit)
    }

    fn failing_after(&self, outcome: &Outcome) -> usize {
        let [before, after] = outcome.tallies.map(|tally| tally[Effect::Fails as usize]);
        self.failing + after - before
    }
}
