//! What the devices make of a step.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::download::Download;
use super::{OpenModel, Refusal, StepSpan, each_to_js};
use crate::api::page::Placed;
use crate::api::{DeviceInfo, Fit, Inspector};

#[wasm_bindgen]
pub fn devices() -> Result<Vec<Ts<DeviceInfo>>, Refusal> {
    each_to_js(&Inspector::devices())
}

#[wasm_bindgen]
impl OpenModel {
    pub fn fit(&mut self, device: &str, span: Ts<StepSpan>) -> Result<Ts<Fit>, Refusal> {
        Ok(self.at(span)?.fit(device)?.into_ts()?)
    }

    /// Its file is named `{stem}_resolver.h`.
    #[wasm_bindgen(js_name = microHeader)]
    pub fn micro_header(&mut self, stem: &str, span: Ts<StepSpan>) -> Result<Download, Refusal> {
        let header = self.at(span)?.micro_header(stem);
        Ok(self.download(header))
    }

    pub fn placed(
        &mut self,
        device: &str,
        subgraph: usize,
        is_before: bool,
        span: Ts<StepSpan>,
    ) -> Result<Ts<Placed>, Refusal> {
        Ok(self.pane(span, is_before)?.placed(device, subgraph)?.into_ts()?)
    }
}
