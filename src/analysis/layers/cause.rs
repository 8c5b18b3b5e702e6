//! What makes a layer's own error. Each candidate is measured as a share of that error, and the largest is named.

use serde::Serialize;

use super::constants::Exchange;
use super::gap::{EXACT_DB, FLOAT_DB};
use super::tally::Tally;
use super::{LETTERS, Setup};
use crate::analysis::diff::option_changes;
use crate::analysis::values::{has_fixed_scale, inherits_scale};
use crate::feed::short;
use crate::ops::is_hybrid;
use crate::tensor::Grid;

/// A smaller share of the error is not its cause.
const LEAST_SHARE: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum ErrorSource {
    Saturation,
    CoarseScale,
    WeightRounding,
    ChangedWeights,
    ChangedBias,
    StuckBias,
    NotFinite,
    FloatRounding,
    Unexplained,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ErrorCause {
    pub kind: ErrorSource,
    /// The kind in a few words.
    pub label: &'static str,
    /// How much of the layer's own error, in squares, this accounts for: from 0 to 1.
    pub share: Option<f64>,
    /// What was measured, in sentences.
    pub message: String,
}

impl ErrorCause {
    fn new(kind: ErrorSource, share: Option<f64>, message: String) -> ErrorCause {
        let label = match kind {
            ErrorSource::Saturation => "saturation",
            ErrorSource::CoarseScale => "coarse scale",
            ErrorSource::WeightRounding => "weight rounding",
            ErrorSource::ChangedWeights => "changed weights",
            ErrorSource::ChangedBias => "changed bias",
            ErrorSource::StuckBias => "stuck bias",
            ErrorSource::NotFinite => "NaN or infinity",
            ErrorSource::FloatRounding => "float rounding",
            ErrorSource::Unexplained => "unexplained",
        };
        let share = share.map(|share| (share.min(1.0) * 100.0).round() / 100.0);
        let tail = share.map(|share| format!(" That accounts for {:.0}% of the error.", 100.0 * share));
        ErrorCause { kind, label, share, message: message + &tail.unwrap_or_default() }
    }

    /// `None` if the layer adds no error.
    pub(crate) fn of(setup: &Setup, layer: usize, tally: &Tally) -> Option<ErrorCause> {
        let own = tally.own;
        if own.snr_db() == EXACT_DB {
            return None;
        }
        if own.not_finite > 0 {
            let message = format!("{} of its values are NaN or infinite in only one model.", own.not_finite);
            return Some(ErrorCause::new(ErrorSource::NotFinite, None, message));
        }
        let is_enough = |cause: &ErrorCause| cause.share >= Some(LEAST_SHARE);
        // Such a bias is a changed one too, and may drive the result out of range.
        let stuck = stuck_bias(tally).filter(|cause| cause.share >= Some(0.5));
        let storage = (0..2).flat_map(|side| of_storage(setup, layer, tally, side));
        let exchanges = tally.exchanges.iter().flatten().map(of_exchange);
        let largest =
            storage.chain(exchanges).filter(is_enough).reduce(|best, other| match other.share > best.share {
                true => other,
                false => best,
            });
        Some(stuck.or(largest).unwrap_or_else(|| match own.snr_db() >= FLOAT_DB {
            true => {
                let message = "The results differ only in the last digits of a float32.";
                ErrorCause::new(ErrorSource::FloatRounding, None, message.into())
            }
            false => ErrorCause::new(ErrorSource::Unexplained, None, unexplained(setup, layer)),
        }))
    }
}

fn stuck_bias(tally: &Tally) -> Option<ErrorCause> {
    let (channels, side) = tally.stuck.as_ref()?;
    let (stuck, all) = (channels.iter().filter(|&&is_stuck| is_stuck).count(), channels.len());
    let message =
        format!("In {}, the bias of {stuck} of {all} channels is at the end of int32.", LETTERS[*side]);
    Some(ErrorCause::new(ErrorSource::StuckBias, Some(tally.stuck_error / tally.own.error), message))
}

/// What the way that one side stores the result does to the other's values.
fn of_storage(setup: &Setup, layer: usize, tally: &Tally, side: usize) -> Vec<ErrorCause> {
    let ((own, id), loss) = (setup.places(layer)[side], tally.losses[side]);
    let Some((least, greatest)) = loss.range else { return Vec::new() };
    let (here, there) = (LETTERS[side], LETTERS[1 - side]);
    let cause = |kind, lost: f64, message| ErrorCause::new(kind, Some(lost / tally.own.error), message);
    let Some(Grid { low, high, step }) = Grid::of(own.tensor(id), own.dtype(id)) else {
        let message = format!("{here} holds the result as {}.", own.dtype(id));
        return vec![cause(ErrorSource::FloatRounding, loss.rounded, message)];
    };
    let reach = format!("{there}'s values run from {} to {}", short(least), short(greatest));
    let count = tally.own.count;
    let outside = loss.outside;
    let clipped = format!(
        "{reach}, and {outside} of {count} lie outside {here}'s range, {} to {}.",
        short(low),
        short(high)
    );
    let [spanned, all] =
        [greatest.min(high) - least.max(low), high - low].map(|span| (span / step).round().max(0.0) + 1.0);
    let rounded =
        format!("{here} rounds to steps of {}. {reach}, which is {spanned} of its {all} steps.", short(step));
    let producer = own.graph().producer(id).map(|node| own.node(node));
    let whose = match producer {
        Some(node) if has_fixed_scale(node) => " The operator dictates this scale.",
        Some(node) if inherits_scale(own.graph(), node, id) => " The scale is that of its operand.",
        _ => "",
    };
    vec![
        cause(ErrorSource::Saturation, loss.clipped, clipped + whose),
        cause(ErrorSource::CoarseScale, loss.rounded, rounded + whose),
    ]
}

fn of_exchange(Exchange { operand, is_bias, share, snr_db, is_rounding }: &Exchange) -> ErrorCause {
    let kind = match (is_rounding, is_bias) {
        (true, _) => ErrorSource::WeightRounding,
        (false, true) => ErrorSource::ChangedBias,
        (false, false) => ErrorSource::ChangedWeights,
    };
    let how = if *is_rounding { "by rounding alone" } else { "by more than rounding" };
    let message = match snr_db {
        Some(snr_db) => format!("The values of its {operand} differ {how}, at {snr_db:.1} dB."),
        None => "Noise as large as the rounding of its weights moves the result about as far.".into(),
    };
    ErrorCause::new(kind, Some(*share), message)
}

/// Says so, and names what else differs, though that was not measured.
fn unexplained(setup: &Setup, index: usize) -> String {
    let (layer, sides) = (&setup.plan.layers[index], &setup.sides);
    let mut text = "Neither the range, the scale nor the constants explain the error.".to_owned();
    let operators = [0, 1].map(|side| {
        let nodes = layer.nodes[side].iter().rev().filter(|&&node| !sides[side].is_conversion(node));
        let titles: Vec<_> = nodes.map(|&node| sides[side].node(node).title()).collect();
        match titles.len() {
            0 => "no operator".into(),
            1..=4 => titles.join(", "),
            count => format!("{count} operators"),
        }
    });
    if operators[0] != operators[1] {
        text += &format!(" A has {} here, and B has {}.", operators[0], operators[1]);
    } else if let Some(main) = layer.main {
        let nodes = [0, 1].map(|side| sides[side].node(main[side]));
        for change in option_changes(nodes) {
            text += &format!(" {} is {} in A and {} in B.", change.of, change.a, change.b);
        }
        let has_weights = crate::ops::definition(nodes[0]).layer.is_some();
        for side in (0..2).filter(|&side| has_weights && is_hybrid(nodes[side], |id| sides[side].dtype(id))) {
            text += &format!(" In {}, the operator quantizes its input as it runs.", LETTERS[side]);
        }
    }
    text
}
