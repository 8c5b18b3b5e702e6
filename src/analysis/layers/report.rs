//! The result of a comparison.

use serde::Serialize;

use super::cause::ErrorCause;
use super::gap::Gap;
use super::{LayerComparer, ranking};
use crate::ops::definition;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LayerErrors {
    /// In the order that B computes them.
    pub layers: Vec<LayerError>,
    /// The position of the layer that adds most error by itself. `None` if no layer adds any.
    pub worst: Option<usize>,
    /// How many inputs the errors are summed over.
    pub runs: usize,
    /// Why a run ended early. The layers after that point are missing, or were measured on fewer inputs.
    pub stopped: Option<String>,
    /// What else bears on the figures.
    pub notes: Vec<String>,
    /// The subgraph that was run, in A and in B.
    pub subgraphs: (usize, usize),
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LayerError {
    pub tensor_a: u32,
    pub tensor_b: u32,
    /// Of this layer alone, when it is fed A's values.
    pub own_snr_db: f64,
    /// Of all layers up to here, when B runs by itself.
    pub total_snr_db: f64,
    /// The operators of the layer in each model, in the order that they lead to the tensor.
    pub operators_a: Vec<u32>,
    pub operators_b: Vec<u32>,
    /// The main operator, such as `CONV_2D`, and the tensor's short name.
    pub op: String,
    pub name: String,
    /// Whether the tensor is an output of both models.
    pub is_output: bool,
    pub cause: Option<ErrorCause>,
    /// Why its low ratio is not held against it in the choice of the worst.
    pub excuse: Option<&'static str>,
}

/// An input that comes no nearer than this, in decibels, has lost more than 8-bit rounding takes.
const INPUT_DB: f64 = 30.0;

fn decibels(gap: Gap) -> f64 {
    (gap.snr_db() * 100.0).round() / 100.0
}

impl LayerErrors {
    pub(super) fn of(comparer: &LayerComparer) -> LayerErrors {
        let LayerComparer { setup, tallies, runs, stopped, has_real_input, .. } = comparer;
        let (runs, stopped) = (*runs, stopped.clone());
        let (sides, planned) = (&setup.sides, &setup.plan.layers);
        let cause = |(layer, tally)| ErrorCause::of(setup, layer, tally);
        let causes: Vec<_> = tallies.iter().enumerate().map(cause).collect();
        let excuses = ranking::excuses(setup, tallies, &causes, !has_real_input);
        let measured = (0..planned.len()).filter(|&at| tallies[at].inputs > 0);
        let (inputs, listed): (Vec<_>, Vec<_>) = measured.partition(|&at| planned[at].is_input);
        let describe = |&at: &usize| {
            let (layer, [a, b]) = (&planned[at], planned[at].tensors);
            let side = usize::from(layer.repeats[1].is_none() && !sides[1].graph().is_input(b));
            let node = layer.nodes[side].iter().copied().min_by_key(|&node| {
                let operator = definition(sides[side].node(node));
                (operator.layer.is_none(), operator.only_moves() || operator.clamp_bounds.is_some())
            });
            let node = node.or(sides[side].graph().producer(layer.tensors[side]));
            let [operators_a, operators_b] =
                layer.nodes.each_ref().map(|nodes| nodes.iter().rev().map(|node| node.0).collect());
            LayerError {
                tensor_a: a.0,
                tensor_b: b.0,
                own_snr_db: decibels(tallies[at].own),
                total_snr_db: decibels(tallies[at].total),
                operators_a,
                operators_b,
                op: node.map(|node| sides[side].node(node).title().into()).unwrap_or_default(),
                name: sides[side].graph().display_name(layer.tensors[side]),
                is_output: sides[0].graph().is_exposed(a) && sides[1].graph().is_exposed(b),
                cause: causes[at].clone(),
                excuse: excuses[at].map(ranking::Excuse::sentence),
            }
        };
        let mut notes = Vec::new();
        for at in inputs.into_iter().filter(|&at| tallies[at].total.snr_db() < INPUT_DB) {
            let name = sides[1].graph().describe_tensor(planned[at].tensors[1]);
            let cause = causes[at].as_ref().filter(|cause| cause.share.is_some());
            let why = cause.map_or("They were prepared differently.", |cause| &cause.message);
            let snr_db = tallies[at].total.snr_db();
            notes.push(format!("The values of input {name} already differ, at {snr_db:.1} dB. {why}"));
        }
        let has_weights = |at: &&usize| {
            planned[**at].main.is_some_and(|[_, b]| definition(sides[1].node(b)).layer.is_some())
        };
        let is_changed = |at: &&usize| {
            tallies[**at]
                .exchanges
                .iter()
                .flatten()
                .any(|tried| !tried.is_bias && tried.snr_db.is_some_and(|snr_db| snr_db < 0.0))
        };
        let weighted = listed.iter().filter(has_weights);
        let (all, changed) = (weighted.clone().count(), weighted.filter(is_changed).count());
        if changed > 2 && 2 * changed > all {
            notes.push(format!(
                "The weights of {changed} of {all} layers have nothing in common, so neither model was made from the other."
            ));
        }
        if stopped.is_none() && runs > 0 {
            let is_compared = |id| setup.plan.at(1, id).iter().any(|&at| tallies[at].inputs > 0);
            let outputs = sides[1].graph().outputs().iter().copied();
            for id in outputs.filter(|&id| sides[1].varies(id) && !is_compared(id)) {
                let name = sides[1].graph().describe_tensor(id);
                notes.push(format!(
                    "B's output {name} was not compared: A has no numbers of its size for it."
                ));
            }
        }
        LayerErrors {
            layers: listed.iter().map(describe).collect(),
            worst: ranking::worst(listed.iter().map(|&at| (tallies[at].own.snr_db(), excuses[at]))),
            runs,
            stopped,
            notes,
            subgraphs: (sides[0].subgraph, sides[1].subgraph),
        }
    }
}
