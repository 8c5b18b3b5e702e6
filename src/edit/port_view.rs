//! An input or output, as lists of them show it.

use serde::Serialize;

use crate::graph::{Quantization, TensorId};
use crate::passes::State;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct PortView {
    /// The tensor's index in the subgraph.
    pub tensor: u32,
    pub name: String,
    pub display_name: String,
    pub dtype: String,
    /// Such as `N×56×56×32`, `scalar` or `unknown rank`.
    pub shape: String,
    /// False for an operator's output whose shape was not inferred, but taken from the file.
    pub inferred: bool,
    pub possibly_stale: bool,
    pub quantization: Option<String>,
}

impl PortView {
    pub(crate) fn of(state: &State, subgraph: usize, id: TensorId) -> PortView {
        let (tensor, fact) =
            (state.model.subgraphs[subgraph].tensor(id), &state.facts.of(subgraph)[id.index()]);
        PortView {
            tensor: id.0,
            name: tensor.name.to_string(),
            display_name: state.model.subgraphs[subgraph].display_name(id),
            dtype: fact.dtype.to_string(),
            shape: fact.shape_text(),
            inferred: fact.is_inferred(),
            possibly_stale: state.facts.may_be_stale(fact),
            quantization: tensor.effective_quantization().map(Quantization::summary),
        }
    }
}
