//! What is amiss in a run: where NaN or infinity first appears, and which tensors fit their quantization badly.

use std::collections::HashMap;

use serde::Serialize;

use super::{Measure, bounds};
use crate::feed::short;
use crate::graph::{Graph, TensorId};
use crate::schema::Op;
use crate::tensor::{Array, Grid};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Nan,
    Infinity,
    Saturated,
    FewSteps,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Finding {
    pub kind: FindingKind,
    pub tensor: u32,
    /// The operator that computed the tensor. An input has none.
    pub operator: Option<u32>,
    /// That operator or input, such as `CONV_2D "conv1"`.
    pub subject: String,
    /// A sentence about the subject, which it does not name.
    pub message: String,
}

/// The measures of one subgraph's tensors, in the order that a run gave them.
#[derive(Default)]
pub struct Survey {
    measures: Vec<(TensorId, Measure)>,
    positions: HashMap<TensorId, usize>,
}

impl Survey {
    /// Measures an input, or a tensor that has just been computed.
    pub fn add(&mut self, graph: &Graph, id: TensorId, array: &Array) {
        let measure = Measure::after(graph, id, array, &|operand| self.get(operand)?.range);
        self.positions.insert(id, self.measures.len());
        self.measures.push((id, measure));
    }

    pub fn get(&self, id: TensorId) -> Option<&Measure> {
        self.positions.get(&id).map(|&position| &self.measures[position].1)
    }

    pub fn measures(&self) -> &[(TensorId, Measure)] {
        &self.measures
    }

    /// The gravest kind first, and each kind in the order of the run.
    pub fn findings(&self, graph: &Graph) -> Vec<Finding> {
        let first = |has: fn(&Measure) -> bool| self.measures.iter().position(|(_, measure)| has(measure));
        let (nan, infinity) = (first(|measure| measure.nans > 0), first(|measure| measure.infinities > 0));
        let mut found = Vec::new();
        for (position, &(id, ref measure)) in self.measures.iter().enumerate() {
            let of_all = |count: usize| format!("{count} of {} values", measure.count);
            let (kind, message) = if nan == Some(position) {
                (FindingKind::Nan, format!("The first NaN is here, in {}.", of_all(measure.nans)))
            } else if infinity == Some(position) {
                (
                    FindingKind::Infinity,
                    format!("The first infinity is here, in {}.", of_all(measure.infinities)),
                )
            } else if measure.is_saturated() {
                (FindingKind::Saturated, saturation_text(graph, id, measure))
            } else if let Some(steps) = measure.steps.as_ref().filter(|_| is_coarse(graph, id, measure)) {
                (FindingKind::FewSteps, format!("It uses only {} of its {} steps.", steps.used, steps.all))
            } else {
                continue;
            };
            let producer = graph.producer(id);
            let input = || format!("Input {}", graph.describe_tensor(id));
            let subject = producer.map_or_else(input, |node| graph.describe_node(node));
            found.push(Finding {
                kind,
                tensor: id.0,
                operator: producer.map(|node| node.0),
                subject,
                message,
            });
        }
        found.sort_by_key(|finding| finding.kind);
        found
    }
}

/// Whether a finer scale for this very tensor would help. One that inherits its scale is not to blame.
fn is_coarse(graph: &Graph, id: TensorId, measure: &Measure) -> bool {
    let is_own_scale = |node| !bounds::has_fixed_scale(node) && !bounds::inherits_scale(graph, node, id);
    // A variable starts afresh in each run, so reading it says nothing about its scale.
    let is_blamed = |node| graph.node(node).op != Op::READ_VARIABLE && is_own_scale(graph.node(node));
    measure.uses_few_steps() && graph.producer(id).is_none_or(is_blamed)
}

fn saturation_text(graph: &Graph, id: TensorId, measure: &Measure) -> String {
    let tensor = graph.tensor(id);
    let ends = match measure.steps.as_ref().map(|steps| steps.clipped) {
        Some((0, _)) => "the top",
        Some((_, 0)) => "the bottom",
        _ => "both ends",
    };
    let range =
        Grid::of(tensor, tensor.dtype).map(|grid| format!(", {} to {}", short(grid.low), short(grid.high)));
    let percent = 100.0 * measure.saturation();
    format!("{percent:.1}% of its values are clipped at {ends} of its range{}.", range.unwrap_or_default())
}
