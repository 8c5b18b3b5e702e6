//! Two models whose layers are compared. They run an operator at a time, in a worker of their own.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::feeds::FeedList;
use super::{OpenModel, Refusal, StepSpan, each_to_js};
use crate::api::page::FedInput;
use crate::api::{LayerComparison, LayerErrors};

#[wasm_bindgen]
pub struct OpenLayers(pub(super) LayerComparison);

#[wasm_bindgen]
impl OpenModel {
    /// With the model that the passes start from as A, and the span's step as B.
    pub fn layers(&mut self, subgraph: usize, span: Ts<StepSpan>) -> Result<OpenLayers, Refusal> {
        Ok(OpenLayers(self.at(span)?.layers(subgraph)?))
    }
}

#[wasm_bindgen]
impl OpenLayers {
    /// Begins with the next sample, and says what A's inputs are.
    pub fn begin(&mut self, feeds: &FeedList) -> Result<Vec<Ts<FedInput>>, Refusal> {
        let [inputs, _] = self.0.begin(&feeds.0)?;
        each_to_js(&FedInput::all(self.0.runners[0].graph(), &inputs))
    }

    /// Gives how far this sample has come, from 0 to 1, or nothing once it is done.
    pub fn advance(&mut self) -> Option<f64> {
        self.0.advance()
    }

    pub fn report(&self) -> Result<Ts<LayerErrors>, Refusal> {
        Ok(self.0.report().into_ts()?)
    }
}
