//! How a whole model fares on a device, and in what way that got worse.

use crate::devices::{Candidate, Device, Effect, Placement, Refusal, Verdicts};

/// One operator's records may take a few words more than another's.
const ARENA_SLACK: u64 = 64;
/// Ordered as `Effect` is.
pub(super) const EFFECTS: [Effect; 6] =
    [Effect::Fails, Effect::Wrong, Effect::Unregistered, Effect::Left, Effect::Unknown, Effect::Defect];

/// A number for each effect.
pub(super) type Tally = [usize; EFFECTS.len()];

#[derive(Clone, Copy, PartialEq)]
pub struct Standing {
    blockers: Tally,
    pub left_to_cpu: usize,
    /// Whether it fails however it is called, and whatever kernels the application registers.
    pub(super) is_ruled_out: bool,
}

/// What a walk over the whole model finds on one device.
pub(super) struct Survey<'a> {
    device: &'static Device,
    candidate: Candidate<'a>,
    placement: Placement,
    pub standing: Standing,
    pub arena_bytes: Option<u64>,
}

impl Standing {
    pub fn of(placement: &Placement) -> Standing {
        let refusals = || placement.blockers.iter().map(|blocker| &blocker.refusal);
        Standing {
            blockers: tally(refusals()),
            left_to_cpu: (0..placement.spots.len()).map(|subgraph| placement.left_to_cpu(subgraph)).sum(),
            is_ruled_out: refusals()
                .any(|refusal| refusal.effect == Effect::Fails && refusal.only_in.is_none()),
        }
    }

    pub fn count(&self, effect: Effect) -> usize {
        self.blockers[effect as usize]
    }
}

impl<'a> Survey<'a> {
    pub fn of(verdicts: &Verdicts, candidate: Candidate<'a>) -> Survey<'a> {
        let (device, placement) = (verdicts.device, verdicts.place(candidate));
        let standing = Standing::of(&placement);
        let arena = device.arena.filter(|_| !standing.is_ruled_out).and_then(|plan| plan(candidate));
        let arena_bytes = arena.map(|arena| arena.head_bytes.saturating_add(arena.persistent_bytes));
        Survey { device, candidate, placement, standing, arena_bytes }
    }

    /// What is worse than it `was`, as a clause that names the device.
    pub fn decline(&self, was: Standing, arena_limit: Option<u64>) -> Option<(Effect, String)> {
        let (now, title) = (self.standing, self.device.title);
        let has_risen = |&effect: &Effect| effect != Effect::Left && now.count(effect) > was.count(effect);
        if let Some(effect) = EFFECTS.into_iter().find(has_risen) {
            let blocker = self.placement.blockers.iter().rfind(|blocker| blocker.refusal.effect == effect)?;
            let subject = blocker.node.map(|id| self.candidate.operator(blocker.subgraph, id).node.title());
            return Some((
                effect,
                describe(self.device, subject.as_deref().unwrap_or("model"), &blocker.refusal),
            ));
        }
        if now.left_to_cpu > was.left_to_cpu {
            return Some((Effect::Left, format!("{title} would leave more operators to the CPU")));
        }
        let growth = self.arena_bytes?.saturating_sub(arena_limit?);
        (growth > ARENA_SLACK).then(|| (Effect::Defect, format!("{title} would need a larger arena")))
    }
}

pub(super) fn tally<'a>(refusals: impl Iterator<Item = &'a Refusal>) -> Tally {
    let mut counts = Tally::default();
    refusals.for_each(|refusal| counts[refusal.effect as usize] += 1);
    counts
}

/// It names no value, so that the steps which are blocked alike can be grouped.
pub(super) fn describe(
    device: &Device,
    subject: &str,
    Refusal { rule, effect, only_in, .. }: &Refusal,
) -> String {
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
