//! Saving a part of a model, between tensors that the user chose, as a model that runs.

mod build;
mod needs;
mod plan;
mod resize;
mod state;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::api::port::PortView;
use crate::api::{Error, ErrorKind, Inspector};
use crate::format::{self, Written};
use crate::graph::{Model, TensorId};
use plan::Plan;

/// Where to cut, by tensor id.
#[derive(Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Cut {
    pub subgraph: usize,
    /// The subgraph's own inputs are added where the part needs them.
    pub from: Vec<u32>,
    /// If empty, the subgraph's outputs that depend on `from`.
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
    /// Those of the subgraph that is cut.
    pub kept_operators: Vec<u32>,
    pub kept_tensors: Vec<u32>,
    /// In the order that the part has them.
    pub kept_subgraphs: Vec<usize>,
    /// Both count every subgraph.
    pub operators_before: usize,
    pub operators_after: usize,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct DroppedOutput {
    pub port: PortView,
    /// It is not computed from the part's outputs, so keeping it brings back nothing that lies past them.
    pub can_be_kept: bool,
}

impl Inspector {
    /// As of the step shown.
    pub(crate) fn part(&self, cut: &Cut) -> Result<Part, Error> {
        let (plan, model) = self.cut_out(cut)?;
        let ports =
            |ids: &[TensorId]| ids.iter().map(|&id| PortView::of(self.shown(), cut.subgraph, id)).collect();
        Ok(Part {
            inputs: ports(&plan.inputs),
            outputs: ports(&plan.outputs),
            dropped_outputs: (plan.dropped.iter())
                .map(|&(id, can_be_kept)| DroppedOutput {
                    port: PortView::of(self.shown(), cut.subgraph, id),
                    can_be_kept,
                })
                .collect(),
            kept_operators: plan.nodes.iter().map(|id| id.0).collect(),
            kept_tensors: model.subgraphs[0]
                .tensors()
                .map(|(id, _)| id.0)
                .filter(|&id| (id as usize) < plan.graph.tensor_id_limit())
                .collect(),
            kept_subgraphs: plan.subgraphs,
            operators_before: plan.model.operator_count(),
            operators_after: model.operator_count(),
            warnings: plan.warnings,
        })
    }

    /// The part's file in the target format. Its warnings come on top of those of `part`.
    pub(crate) fn written_part(&self, cut: &Cut) -> Result<Written, Error> {
        self.ensure_savable()?;
        let (plan, model) = self.cut_out(cut)?;
        let mut written = format::write_part(&model, &self.file, self.target(), &plan.subgraphs)
            .map_err(|cause| Error::new(ErrorKind::Unsavable, cause))?;
        written.warnings.extend(self.container_note());
        Ok(written)
    }

    fn cut_out(&self, cut: &Cut) -> Result<(Plan<'_>, Model), Error> {
        let (state, graph) = (self.shown(), self.find_subgraph(cut.subgraph)?);
        let mut plan =
            Plan::of(&state.model, graph, cut).map_err(|cause| Error::new(ErrorKind::WrongCall, cause))?;
        let model = plan
            .build(&state.facts, &self.timeline.start().model)
            .map_err(|cause| Error::new(ErrorKind::Unsavable, cause))?;
        Ok((plan, model))
    }
}
