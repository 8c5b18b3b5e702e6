//! Lets optional passes join in, at and beside the operators that the chosen device does not run well.
//!
//! They start once the other passes have settled, and `rehearsal` chooses which of them take part. The steps end,
//! since no other pass may add a fault on the device, and each lowering either leaves fewer faults or replaces an
//! operator that was there before the first of them.

mod rehearsal;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use super::device_guard::Review;
use super::{Driver, PassAt, Step};
use crate::devices::{CPU, Device, Effect, Placement, Refusal, Spot};
use crate::passes::prelude::*;

/// An operator, with its subgraph.
type Place = (usize, NodeId);

/// Where lowerings are called for, and which may answer.
#[derive(Clone)]
pub struct Lowerings {
    device: &'static Device,
    /// For each subgraph, the first node id that was given out after the lowerings began.
    first_new: Vec<usize>,
    /// The faults of the operators that the whole model's placement judges otherwise than their own verdicts do.
    overruled: HashMap<Place, Option<Fault>>,
    /// The keys of the steps that are made if none is left out. Only of these is it told why they are not made.
    rehearsed: HashSet<String>,
    /// The names of the passes that are left out, and the keys of single steps that are.
    left_out: HashSet<String>,
    /// Why the device would not run the model even with them, to follow "would still".
    obstacle: Option<String>,
}

/// What a lowering may be asked to remove.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Refusal,
    Defect,
}

impl Fault {
    /// For a defect that a later release has fixed, the remedy is that release.
    fn of(refusal: &Refusal) -> Option<Fault> {
        match refusal.effect {
            Effect::Unknown => None,
            Effect::Defect => refusal.fixed_in.is_none().then_some(Fault::Defect),
            _ => Some(Fault::Refusal),
        }
    }
}

impl Lowerings {
    fn fault(&self, place: Place, verdict: Option<&Refusal>) -> Option<Fault> {
        self.overruled.get(&place).copied().unwrap_or_else(|| Fault::of(verdict?))
    }
}

impl Driver {
    /// Says whether lowerings are now to be tried, which it does once at most.
    pub(super) fn start_lowerings(&mut self) -> bool {
        let is_due = self.lowerings.is_none() && !self.plan.lowerings.is_empty();
        let Some(device) = self.plan.device.filter(|device| is_due && device.reads(self.plan.target)) else {
            return false;
        };
        let placement = device.place(self.guard.candidate(&self.state));
        let faults = faults(&placement);
        if faults.is_empty() {
            return false;
        }
        let overrule = |(place @ (subgraph, id), spot): (Place, Spot)| {
            let (found, own) =
                (faults.get(&place).copied(), self.guard.verdict(subgraph, id).and_then(Fault::of));
            // A stranded operator's fault does not show, but would once a step brought it onto the device.
            (found != own && spot != Spot::Stranded).then_some((place, found))
        };
        let all = Lowerings {
            device,
            first_new: self.state.model.subgraphs.iter().map(|graph| graph.node_id_limit()).collect(),
            overruled: spots(&placement).filter_map(overrule).collect(),
            rehearsed: HashSet::new(),
            left_out: HashSet::new(),
            obstacle: None,
        };
        self.lowerings = Some(self.choose(all, &placement));
        true
    }

    fn fault_at(&self, subgraph: usize, id: NodeId) -> Option<Fault> {
        self.state.model.subgraphs[subgraph].get_node(id)?;
        self.lowerings.as_ref()?.fault((subgraph, id), self.guard.verdict(subgraph, id))
    }

    /// Tries a lowering if the anchor has a fault, or an operator beside it. Only in the first case is it of interest
    /// why the pass is blocked.
    pub(super) fn try_lowering(&self, at: PassAt, rewrite: impl FnOnce() -> Attempt) -> Attempt {
        let PassAt { subgraph, anchor, .. } = at;
        self.lowerings.as_ref().ok_or(NoMatch)?;
        if self.fault_at(subgraph, anchor).is_some() {
            return rewrite();
        }
        let graph = &self.state.model.subgraphs[subgraph];
        let node = graph.node(anchor);
        let readers = node.outputs.iter().flat_map(|&id| graph.readers(id)).copied();
        let mut beside = readers.chain(node.reads().filter_map(|id| graph.producer(id)));
        beside.find_map(|id| self.fault_at(subgraph, id)).ok_or(NoMatch)?;
        rewrite().map_err(|_| NoMatch)
    }

    /// Demands that an applied lowering is a step towards the device, and that the rehearsal found it worthwhile.
    pub(super) fn admit_lowering(&self, step: &mut Step, anchor: NodeId, review: &Review) -> Attempt<()> {
        let lowerings = self.lowerings.as_ref().ok_or(NoMatch)?;
        let (subgraph, device) = (step.subgraph, lowerings.device);
        let count = |faults: Vec<Fault>| {
            [Fault::Refusal, Fault::Defect].map(|kind| faults.iter().filter(|&&own| own == kind).count())
        };
        let verdicts = || review.verdicts_before(device);
        let before = count(verdicts().filter_map(|(id, was)| lowerings.fault((subgraph, id), was)).collect());
        let after = count(verdicts().filter_map(|(id, _)| self.fault_at(subgraph, id)).collect());
        let helps = if after[0] < before[0] {
            true
        } else if after < before {
            // Only a defect goes, which is not worth a larger arena.
            device.arena.is_none() || review.harms().next().is_none()
        } else {
            self.may_lead_further(lowerings, step, anchor, review)
        };
        // Whatever the device, the model must stay one that LiteRT's own kernels can run.
        if !helps || review.adds(CPU, Effect::Fails) {
            return Err(NoMatch);
        }
        if lowerings.left_out.contains(step.pass.name) || lowerings.left_out.contains(&step.key) {
            lowerings.rehearsed.get(&step.key).ok_or(NoMatch)?;
            let cause = match &lowerings.obstacle {
                Some(obstacle) => format!("{} would still {obstacle}", device.title),
                None => format!("the model as a whole would fare no better on {}", device.title),
            };
            let reason = Reason::held_back(anchor, cause);
            return Err(reason.cured_by(Remedy::Insist(step.pass.name)).into());
        }
        // A later step takes the wrong result away again, but a user may save the model before that.
        if review.adds(device, Effect::Wrong) {
            review.harms().for_each(|harm| step.note_harm(harm));
        }
        Ok(())
    }

    /// Whether the step trades the anchor's refusal for others, which further steps may remove.
    fn may_lead_further(&self, lowerings: &Lowerings, step: &Step, anchor: NodeId, review: &Review) -> bool {
        let (subgraph, graph) = (step.subgraph, &self.state.model.subgraphs[step.subgraph]);
        let was = review.verdicts_before(lowerings.device).find_map(|(id, was)| was.filter(|_| id == anchor));
        let op = step
            .change
            .nodes()
            .find_map(|(id, before, _)| before.filter(|_| id == anchor))
            .map(|node| node.op);
        let is_refused_alike = |(id, _, now): (NodeId, _, Option<&Node>)| {
            let rules = was.zip(self.guard.verdict(subgraph, id));
            now.map(|node| node.op) == op && rules.is_some_and(|(was, now)| was.rule == now.rule)
        };
        anchor.index() < lowerings.first_new[subgraph]
            && graph.get_node(anchor).is_none()
            && lowerings.fault((subgraph, anchor), was) == Some(Fault::Refusal)
            && !step.rewritten().any(is_refused_alike)
    }
}

fn spots(placement: &Placement) -> impl Iterator<Item = (Place, Spot)> {
    let of_graph = |(subgraph, spots)| <[_]>::iter(spots).map(move |&(id, spot)| ((subgraph, id), spot));
    placement.spots.iter().map(Vec::as_slice).enumerate().flat_map(of_graph)
}

/// The worst fault of each operator that has one.
fn faults(placement: &Placement) -> HashMap<Place, Fault> {
    let blockers = placement.blockers.iter().sorted_by_key(|blocker| blocker.refusal.effect).rev();
    blockers.filter_map(|own| Some(((own.subgraph, own.node?), Fault::of(&own.refusal)?))).collect()
}
