//! Where each operator of a subgraph runs, for the graph's colours and an operator's details.

use serde::Serialize;

use super::{Trial, ids};
use crate::devices::{Blocker, Device, Effect, Spot};

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Placed {
    /// Whether the whole model runs at all.
    pub loads: bool,
    /// The ids of the operators that the device takes, by where they run.
    pub on_device: Vec<u32>,
    pub stranded: Vec<u32>,
    /// The worst effects come first.
    pub objections: Vec<Objection>,
}

/// A rule that an operator breaks, or a defect that it meets.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Objection {
    pub operator: u32,
    pub effect: Effect,
    /// The rule and the offending value.
    pub reason: String,
    /// The releases or back ends that it holds for, if not the one that the device describes.
    pub only_in: Option<&'static str>,
}

impl Trial<'_> {
    pub fn placed(&self, device: &'static Device, subgraph: usize) -> Placed {
        let placement = device.place(self.candidate());
        let spots = placement.spots.get(subgraph).map_or(&[][..], Vec::as_slice);
        let objection = |Blocker { node, refusal, .. }: &Blocker| {
            let (operator, effect) = ((*node)?.0, refusal.effect);
            Some(Objection { operator, effect, reason: refusal.reason(), only_in: refusal.only_in })
        };
        let here = placement.blockers.iter().filter(|blocker| blocker.subgraph == subgraph);
        let mut objections: Vec<_> = here.filter_map(objection).collect();
        objections.sort_by_key(|objection| objection.effect);
        Placed {
            loads: placement.loads(),
            on_device: ids(spots, |spot| matches!(spot, Spot::Device(_))),
            stranded: ids(spots, |spot| spot == Spot::Stranded),
            objections,
        }
    }
}
