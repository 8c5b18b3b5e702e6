//! Whether a device takes a model, what keeps it off, and where each operator runs.

mod advice;
mod causes;
mod middle;
mod oldest;
mod placed;
mod trial;

use serde::Serialize;

pub use advice::{Action, Advice};
pub use causes::{Cause, Refused};
pub use oldest::{Deciding, Oldest};
pub use placed::Placed;
pub use trial::Trial;

use super::cost::CostCounter;
use crate::devices::micro::Arena;
use crate::devices::{Device, Effect, Placement, Spot};
use crate::graph::NodeId;
use crate::infer::Symbol;

/// What one device makes of a model.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Fit {
    pub device: &'static str,
    /// The release that the device's rules describe.
    pub release: &'static str,
    /// The verdict in a few words.
    pub summary: String,
    /// Whether the model loads, and every operator of its first subgraph runs on the device. `None` if the file does
    /// not tell.
    pub whole: Option<bool>,
    /// Whether the model runs at all, with the CPU's help where the device is a delegate.
    pub loads: bool,
    /// The number of operators in the first subgraph, which the figures below are for.
    pub operators: usize,
    /// Those that a delegate refuses, and those that are stranded.
    pub left_to_cpu: usize,
    /// The operators that a delegate would take, but leaves with those around them.
    pub stranded: Vec<u32>,
    /// The operators of each part that a delegate runs in one go.
    pub partitions: Vec<Vec<u32>>,
    /// From 0 to 1. `None` if the model has no MACs, or they cannot be counted.
    pub share_of_macs: Option<f64>,
    /// Every blocker, in any subgraph.
    pub refused: Vec<Refused>,
    /// What the described release runs, but another release or back end does not, or runs slowly.
    pub defects: Vec<Refused>,
    /// `refused` and then `defects`, grouped.
    pub causes: Vec<Cause>,
    pub arena: Option<Arena>,
    /// `None` if the device is no part of LiteRT, or the model does not run there.
    pub oldest: Option<Oldest>,
    /// What would get more of the model onto the device.
    pub advice: Vec<Advice>,
}

impl Trial<'_> {
    /// With a `file_size`, the advice also says what the steps for the device would achieve, which takes running them.
    pub fn fit(&self, device: &'static Device, file_size: Option<u64>) -> Fit {
        let (candidate, model) = (self.candidate(), &self.state.model);
        let placement = device.place(candidate);
        let first = placement.spots.first().map_or(&[][..], Vec::as_slice);
        let mut partitions = Vec::<Vec<u32>>::new();
        for (id, spot) in first.iter().filter(|_| device.is_delegate()) {
            if let Spot::Device(number) = *spot {
                partitions.resize(partitions.len().max(number as usize + 1), Vec::new());
                partitions[number as usize].push(id.0);
            }
        }
        partitions.retain(|partition| !partition.is_empty());
        let (refused, defects, causes) = causes::list(model, &placement.blockers);
        let arena = device.arena.filter(|_| !placement.has(Effect::Fails)).and_then(|plan| plan(candidate));
        Fit {
            device: device.name,
            release: device.release,
            summary: if device.reads(self.format) {
                verdict(&placement)
            } else {
                format!("is not in {}", device.formats[0])
            },
            whole: placement.is_whole(),
            loads: placement.loads(),
            operators: model.subgraphs.first().map_or(0, |graph| graph.node_count()),
            left_to_cpu: placement.left_to_cpu(0),
            stranded: ids(first, |spot| spot == Spot::Stranded),
            partitions,
            share_of_macs: self.share_of_macs(first).filter(|_| placement.loads()),
            refused,
            defects,
            causes,
            arena,
            oldest: oldest::find(candidate, device, &placement),
            advice: self.advice(device, &placement, file_size),
        }
    }

    /// The MACs of each operator of the first subgraph, by node id.
    fn macs(&self) -> Option<Vec<f64>> {
        let counter = CostCounter::of(&self.state, 0)?;
        let count = |node| Some(counter.macs(node).evaluate(&Symbol::placeholder)? as f64);
        let ids = (0..counter.graph.node_id_limit() as u32).map(NodeId);
        ids.map(|id| counter.graph.get_node(id).map_or(Some(0.0), count)).collect()
    }

    fn share_of_macs(&self, spots: &[(NodeId, Spot)]) -> Option<f64> {
        let macs = self.macs()?;
        let there = spots.iter().filter(|(_, spot)| matches!(spot, Spot::Device(_)));
        let (there, all) = (there.fold(0.0, |sum, (id, _)| sum + macs[id.index()]), macs.iter().sum::<f64>());
        (all > 0.0).then(|| there / all)
    }
}

fn ids(spots: &[(NodeId, Spot)], is_wanted: impl Fn(Spot) -> bool) -> Vec<u32> {
    spots.iter().filter(|(_, spot)| is_wanted(*spot)).map(|(id, _)| id.0).collect()
}

/// Completes "the model".
fn verdict(placement: &Placement) -> String {
    let (left, operators) = (placement.left_to_cpu(0), placement.spots.first().map_or(0, Vec::len));
    match placement.is_whole() {
        Some(true) => "runs wholly".into(),
        None => "may or may not run".into(),
        _ if placement.has(Effect::Fails) => "does not run".into(),
        _ if placement.has(Effect::Wrong) => "gives wrong results".into(),
        _ if placement.has(Effect::Unregistered) => "needs kernels from the application".into(),
        _ if left == operators => "leaves every operator to the CPU".into(),
        _ => format!("leaves {left} of {operators} operators to the CPU"),
    }
}
