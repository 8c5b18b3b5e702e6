//! All that is measured of one layer, summed over the inputs.

use super::Setup;
use super::constants::{self, Exchange};
use super::gap::{FLOAT_DB, Gap, POOR_DB, StorageLoss, squared};
use super::layout::{Layout, stored_as};
use crate::tensor::{Array, Evaluated};

/// A layer's results for one input, each by side.
pub struct Sample {
    pub alone: [Array; 2],
    pub fed: [Array; 2],
    /// The varying operands that B's main operator was fed, by position.
    pub operands: Option<Vec<Option<Array>>>,
}

#[derive(Default)]
pub struct Tally {
    /// How many inputs it was measured on.
    pub inputs: usize,
    pub total: Gap,
    pub own: Gap,
    /// What the rounding of its operands alone does to A's result.
    pub carried: Gap,
    /// By side, what that side's way of storing the result does to the other's values.
    pub losses: [StorageLoss; 2],
    /// The channels with a bias at the end of int32, on which side, and the sum of squares of their own error.
    pub stuck: Option<(Vec<bool>, usize)>,
    pub stuck_error: f64,
    /// Tried once, on the first input whose error the storage of the result does not explain.
    pub exchanges: Option<Vec<Exchange>>,
    layout: Option<Layout>,
}

impl Tally {
    /// Gives the value for the readers in B, unless the two results differ in size.
    pub fn add(&mut self, setup: &Setup, index: usize, sample: Sample) -> Evaluated<Option<Array>> {
        let (layer, places) = (&setup.plan.layers[index], setup.places(index));
        let [a, b] = places.map(|(side, id)| side.tensor(id));
        let Sample { alone: [alone_a, alone_b], fed: [fed_a, fed_b], operands } = sample;
        if alone_a.len() != fed_b.len() {
            return Ok(None);
        }
        let (truth, found) = (alone_a.reals(a)?, fed_b.reals(b)?);
        let shapes = [alone_a.shape(), fed_b.shape()];
        let layout = self.layout.get_or_insert_with(|| Layout::find(&truth, &found, shapes)).clone();
        let truth = layout.arrange(truth, alone_a.shape());
        self.total += Gap::between(&truth, &alone_b.reals(b)?);

        let expected = layout.arrange(fed_a.reals(a)?, fed_a.shape());
        self.carried += Gap::between(&truth, &expected);
        let (mut own, mut expected) = (Gap::between(&expected, &found), &expected);
        // A's layer may go astray on rounded operands, as RSQRT does at zero. B is not wrong to stay near the truth.
        if own.snr_db() < POOR_DB {
            let direct = Gap::between(&truth, &found);
            if direct.snr_db() >= POOR_DB || own.not_finite + own.unmatched > direct.not_finite {
                (own, expected) = (direct, &truth);
            }
        }
        if self.inputs == 0 {
            self.stuck = layer.main.and_then(|main| constants::stuck_channels(&setup.sides, main));
        }
        self.inputs += 1;
        self.own += own;
        let before = self.explained();
        self.losses[0].add(&found, a, alone_a.dtype());
        self.losses[1].add(expected, b, fed_b.dtype());
        if let Some((channels, _)) = &self.stuck {
            let pairs = expected.iter().zip(&*found).zip(channels.iter().cycle());
            let errors = pairs.filter(|(_, is_stuck)| **is_stuck).map(|((&a, &b), _)| squared(a, b));
            self.stuck_error += errors.filter(|error| error.is_finite()).sum::<f64>();
        }
        let is_unexplained = own.snr_db() < FLOAT_DB
            && (0..2).all(|side| self.explained()[side] - before[side] < own.error / 2.0);
        if let Some((main, operands)) = layer.main.zip(operands).filter(|_| is_unexplained) {
            self.exchanges.get_or_insert_with(|| match layer.is_folded {
                true => constants::shake(&setup.sides, main, &operands, own.error).into_iter().collect(),
                false => constants::exchange(&setup.sides, main, &operands, own.error),
            });
        }

        Ok(Some(match layout.is_unmoved() {
            true => stored_as(&alone_a.reshaped(fed_b.shape())?, places[0], places[1])?,
            false => Array::from_reals(fed_b.dtype(), fed_b.shape(), &truth, b)?,
        }))
    }

    fn explained(&self) -> [f64; 2] {
        self.losses.map(|loss| loss.clipped + loss.rounded)
    }
}
