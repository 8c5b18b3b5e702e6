//! Which layer is the worst. It has the lowest own ratio, unless that ratio says little about the layer.

use super::Setup;
use super::cause::{ErrorCause, ErrorSource};
use super::gap::{EXACT_DB, FLOAT_DB, POOR_DB};
use super::tally::Tally;
use crate::analysis::values::has_fixed_scale;
use crate::tensor::Grid;

/// A tensor with this share of zeros has too little signal to judge its scale by.
const NEARLY_ALL: f64 = 0.99;
/// A layer that is this far off sends values on that later layers were not calibrated for.
const BROKEN_DB: f64 = 10.0;
/// Noise overdrives a well chosen range too, but seldom so far that half of the signal is lost.
const OVERDRIVEN_DB: f64 = 6.0;

/// Why a layer's low ratio does not make it the worst. Of two layers with an excuse, the earlier kind is the worse.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Excuse {
    Harmless,
    Seeded,
    NearlyZero,
    AfterFault,
    FixedScale,
    Cancelled,
}

impl Excuse {
    pub fn sentence(self) -> &'static str {
        match self {
            Excuse::Harmless => "Its error is within one step, and the layers after it hardly feel that.",
            Excuse::Seeded => "Seeded values are not what its range was calibrated on, so try a real input.",
            Excuse::NearlyZero => "Nearly all of its values are zero, and its error is within one step.",
            Excuse::AfterFault => {
                "An earlier layer differs so much that these values are not the usual ones."
            }
            Excuse::FixedScale => "No other scale is allowed, and its error is within one step.",
            Excuse::Cancelled => "Its operands cancel, and its error is only in their last digits.",
        }
    }

    /// The ratio that the layer is ranked by.
    fn counts_as(self) -> f64 {
        if self == Excuse::Cancelled { FLOAT_DB } else { POOR_DB }
    }
}

/// By layer, its excuse. `causes` is by layer too.
pub fn excuses(
    setup: &Setup,
    tallies: &[Tally],
    causes: &[Option<ErrorCause>],
    is_seeded: bool,
) -> Vec<Option<Excuse>> {
    use ErrorSource::*;
    let layers = &setup.plan.layers;
    // How well the readers of each layer fare, and whether a fault lies upstream of it.
    let (mut onward, mut follows_fault) = (vec![None::<f64>; layers.len()], vec![false; layers.len()]);
    for (index, (layer, tally)) in layers.iter().zip(tallies).enumerate() {
        let carried = tally.carried.snr_db();
        let fares = tally.total.snr_db().max(if carried < EXACT_DB { carried } else { -EXACT_DB });
        for &source in layer.sources.iter().filter(|_| tally.inputs > 0) {
            onward[source] = Some(onward[source].map_or(fares, |known| known.min(fares)));
            let is_fault = causes[source].as_ref().is_some_and(|cause| match cause.kind {
                ChangedWeights | ChangedBias | StuckBias | NotFinite => {
                    tallies[source].own.snr_db() < POOR_DB
                }
                WeightRounding | Unexplained => tallies[source].own.snr_db() < BROKEN_DB,
                Saturation | CoarseScale | FloatRounding => false,
            });
            follows_fault[index] |= follows_fault[source] || is_fault;
        }
    }
    let excuse = |(index, tally): (usize, &Tally)| {
        let (layer, own, kind) = (&layers[index], tally.own, causes[index].as_ref()?.kind);
        let operands = layer.sources.iter().map(|&source| tallies[source].total.typical_value());
        let is_noise = own.typical_error() < 1e-6 * operands.reduce(f64::min).unwrap_or(0.0);
        if kind == Unexplained && is_noise && own.snr_db() < FLOAT_DB {
            return Some(Excuse::Cancelled);
        }
        if own.snr_db() >= POOR_DB || kind == NotFinite {
            return None;
        }
        for (side, (model, id)) in setup.places(index).into_iter().enumerate() {
            let Some(grid) = Grid::of(model.tensor(id), model.dtype(id)) else { continue };
            if kind == Saturation || own.typical_error() > grid.step.into() {
                continue;
            }
            if model.graph().producer(id).is_some_and(|node| has_fixed_scale(model.node(node))) {
                return Some(Excuse::FixedScale);
            }
            if tally.losses[side].zeros as f64 >= NEARLY_ALL * own.count as f64 && kind == CoarseScale {
                return Some(Excuse::NearlyZero);
            }
            if onward[index] >= Some(POOR_DB) && kind == CoarseScale {
                return Some(Excuse::Harmless);
            }
        }
        match kind {
            // If the fault is A's, the values that it feeds meet ranges that were calibrated for others.
            Saturation | CoarseScale if follows_fault[index] => Some(Excuse::AfterFault),
            Saturation if is_seeded && own.snr_db() >= OVERDRIVEN_DB => Some(Excuse::Seeded),
            _ => None,
        }
    };
    tallies.iter().enumerate().map(excuse).collect()
}

/// The position of the worst among layers with these ratios and excuses. `None` if all are exact.
pub fn worst(layers: impl Iterator<Item = (f64, Option<Excuse>)>) -> Option<usize> {
    let rank = |(own, excuse): (f64, Option<Excuse>)| (excuse.map_or(own, Excuse::counts_as), excuse, own);
    let ranks = layers.map(rank).enumerate().filter(|(_, rank)| rank.2 < EXACT_DB);
    Some(ranks.reduce(|worst, other| if other.1 < worst.1 { other } else { worst })?.0)
}
