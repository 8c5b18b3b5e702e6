//! Finds a cut that leaves the refused operators at a model's two ends to the application.

use itertools::Itertools;

use super::advice::{Action, Advice, refused};
use super::trial::Trial;
use crate::devices::{Candidate, Device, Placement};
use crate::edit::cut::{Cut, cut_out};
use crate::graph::{Graph, NodeId, TensorId};
use crate::infer::Assumptions;

/// A part with more new inputs and outputs is no use to anyone.
pub(super) const MOST_PORTS: usize = 16;
/// The part is built and judged, which would double the cost of `fit` on a larger model.
const MOST_OPERATORS: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    /// Computed from constants alone, so it goes with whatever reads it.
    Weights,
    Head,
    Middle,
    Tail,
}

/// A part that runs wholly on the device, and holds at least half of the MACs.
pub(super) fn find(trial: &Trial, device: &'static Device, placement: &Placement) -> Option<Advice> {
    let graph = trial.state.model.subgraphs.first().filter(|graph| graph.node_count() <= MOST_OPERATORS)?;
    let (order, macs) = (graph.order(), trial.macs()?);
    let sides = sides(graph, &order, &macs, placement);
    let side_of = |id: TensorId| graph.producer(id).map(|producer| sides[producer.index()]);
    let on = |side| order.iter().copied().filter(|id| sides[id.index()] == side).collect_vec();
    let reads = |side| on(side).into_iter().flat_map(|id| graph.node(id).reads());

    let from = reads(Side::Middle).filter(|&id| side_of(id) == Some(Side::Head)).unique().collect_vec();
    let wanted = graph.outputs().iter().copied().chain(reads(Side::Tail));
    let to = wanted.filter(|&id| side_of(id) == Some(Side::Middle)).unique().collect_vec();
    let share = on(Side::Middle).iter().map(|id| macs[id.index()]).sum::<f64>() / macs.iter().sum::<f64>();
    if to.is_empty() || from.len() + to.len() > MOST_PORTS || share.is_nan() || share < 0.5 {
        return None;
    }

    let ids = |tensors: &[TensorId]| tensors.iter().map(|id| id.0).collect();
    let cut = Cut { subgraph: 0, from: ids(&from), to: ids(&to) };
    let (part, model) = cut_out(trial.symbolic, trial.candidate().original, &cut, |_, _| None).ok()?;
    let rules = trial.state.facts.assumptions.rules.clone();
    let facts = crate::ops::infer(&model, Assumptions { rules, ..Assumptions::default() });
    let candidate = Candidate { format: trial.format, ..Candidate::as_read(&model, &facts) };
    device.place(candidate).is_whole().filter(|&is_whole| is_whole)?;
    let text = format!(
        "Cut the model, and do the rest in the application. A part with {} of its {} operators and {:.0}% of its MACs runs wholly on {}.",
        part.kept_operators.len(),
        order.len(),
        (share * 100.0).floor(),
        device.title
    );
    Some(Advice::new(text, Action::Cut { from: cut.from, to: cut.to }))
}

/// By node id. A refused operator goes to the head, with all before it, if most MACs come later. Otherwise it goes to
/// the tail, with all after it.
fn sides(graph: &Graph, order: &[NodeId], macs: &[f64], placement: &Placement) -> Vec<Side> {
    let mut is_refused = vec![false; graph.node_id_limit()];
    refused(placement).for_each(|id| is_refused[id.index()] = true);
    let producers = |id: NodeId| graph.node(id).reads().filter_map(|operand| graph.producer(operand));
    let mut sides = vec![Side::Middle; graph.node_id_limit()];
    let mut macs_to_half = macs.iter().sum::<f64>() / 2.0;
    for &id in order {
        let is_weight = |operand| {
            graph
                .producer(operand)
                .map_or(graph.is_constant(operand), |by| sides[by.index()] == Side::Weights)
        };
        sides[id.index()] = match is_refused[id.index()] {
            _ if graph.node(id).reads().all(is_weight) => Side::Weights,
            _ if producers(id).any(|producer| sides[producer.index()] == Side::Tail) => Side::Tail,
            true if macs_to_half > 0.0 => Side::Head,
            true => Side::Tail,
            false => Side::Middle,
        };
        macs_to_half -= macs[id.index()];
    }
    for &id in order.iter().rev() {
        if sides[id.index()] == Side::Head {
            for producer in producers(id) {
                if sides[producer.index()] == Side::Middle {
                    sides[producer.index()] = Side::Head;
                }
            }
        }
    }
    sides
}
