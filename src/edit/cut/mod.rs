//! Saving a part of a model, between tensors that the user chose, as a model that runs.

mod build;
mod needs;
mod plan;
mod resize;
mod state;
#[cfg(test)]
mod tests;

pub(super) use build::signature_ports;
use serde::{Deserialize, Serialize};

use super::port_view::PortView;
use crate::error::Error;
use crate::graph::{Model, TensorId};
use crate::infer::Facts;
use crate::passes::State;
use plan::Plan;

/// Where to cut, by tensor id.
#[derive(Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Cut {
    pub subgraph: usize,
    /// The part's inputs. The subgraph's own inputs are added where the part needs them.
    pub from: Vec<u32>,
    /// The part's outputs. If empty, they are the subgraph's outputs that depend on `from`.
    pub to: Vec<u32>,
}

/// What a cut gives. Indices are those of the model that it is cut from.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Part {
    pub inputs: Vec<PortView>,
    pub outputs: Vec<PortView>,
    /// The subgraph's outputs that the part does not have.
    pub dropped_outputs: Vec<DroppedOutput>,
    /// The operators and tensors that the part keeps of the subgraph that is cut.
    pub kept_operators: Vec<u32>,
    pub kept_tensors: Vec<u32>,
    /// The subgraphs that the part keeps, in its own order.
    pub kept_subgraphs: Vec<usize>,
    /// Both counts are over all subgraphs.
    pub operators_before: usize,
    pub operators_after: usize,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct DroppedOutput {
    pub port: PortView,
    /// Whether the output is not computed from the part's outputs, so that keeping it brings back nothing that lies
    /// past them.
    pub can_be_kept: bool,
}

/// Says why a model cannot run at its input sizes, if it cannot.
pub type FailureCheck = fn(&Model, &Facts) -> Option<String>;

/// Cuts a part out of `state`, in a subgraph that exists. `opened` is the model before any step or resize.
pub fn cut_out(
    state: &State,
    opened: &Model,
    cut: &Cut,
    failure: FailureCheck,
) -> Result<(Part, Model), Error> {
    let graph = &state.model.subgraphs[cut.subgraph];
    let mut plan = Plan::of(&state.model, graph, cut).map_err(Error::wrong_call)?;
    let mut model = plan.build(&state.facts).map_err(Error::unsavable)?;
    if state.facts.assumptions.is_resized() {
        plan.resize(&mut model, &state.facts, opened, failure).map_err(Error::unsavable)?;
    }
    let port = |&id: &TensorId| PortView::of(state, cut.subgraph, id);
    let dropped = |&(id, can_be_kept): &(TensorId, bool)| DroppedOutput { port: port(&id), can_be_kept };
    let tensors = model.subgraphs[0].tensors().map(|(id, _)| id);
    let part = Part {
        inputs: plan.inputs.iter().map(port).collect(),
        outputs: plan.outputs.iter().map(port).collect(),
        dropped_outputs: plan.dropped.iter().map(dropped).collect(),
        kept_operators: plan.nodes.iter().map(|id| id.0).collect(),
        kept_tensors: tensors.filter(|id| id.index() < graph.tensor_id_limit()).map(|id| id.0).collect(),
        kept_subgraphs: plan.subgraphs,
        operators_before: state.model.operator_count(),
        operators_after: model.operator_count(),
        warnings: plan.warnings,
    };
    Ok((part, model))
}
