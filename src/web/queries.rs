//! The picture, details, problems and costs of a step.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::download::Download;
use super::{OpenModel, Refusal, StepSpan, each_to_js, option_to_js};
use crate::api::page::{CostSheet, Details, LiveTensor, Problems, Scene};
use crate::api::{Cut, Folding, GivenSizes, Part, SceneMode, Subject};

#[wasm_bindgen]
impl OpenModel {
    pub fn scene(
        &mut self,
        subgraph: usize,
        mode: Ts<SceneMode>,
        folding: Option<Ts<Folding>>,
        span: Ts<StepSpan>,
    ) -> Result<Ts<Scene>, Refusal> {
        let StepSpan { step, since } = span.to_rust()?;
        let folding = folding.map(|folding| folding.to_rust()).transpose()?;
        Ok(self.inspector.at(step).scene(since, subgraph, mode.to_rust()?, folding.as_ref()).into_ts()?)
    }

    pub fn details(
        &mut self,
        subgraph: usize,
        subject: Ts<Subject>,
        is_before: bool,
        span: Ts<StepSpan>,
    ) -> Result<Option<Ts<Details>>, Refusal> {
        option_to_js(self.pane(span, is_before)?.details(subgraph, subject.to_rust()?))
    }

    pub fn problems(&mut self, span: Ts<StepSpan>) -> Result<Ts<Problems>, Refusal> {
        Ok(self.at(span)?.problems().into_ts()?)
    }

    pub fn part(&mut self, cut: Ts<Cut>, span: Ts<StepSpan>) -> Result<Ts<Part>, Refusal> {
        Ok(self.at(span)?.part(&cut.to_rust()?)?.into_ts()?)
    }

    #[wasm_bindgen(js_name = costSheet)]
    pub fn cost_sheet(
        &mut self,
        subgraph: usize,
        sizes: Ts<GivenSizes>,
        span: Ts<StepSpan>,
    ) -> Result<Ts<CostSheet>, Refusal> {
        Ok(self.at(span)?.cost_sheet(subgraph, sizes.to_rust()?)?.into_ts()?)
    }

    #[wasm_bindgen(js_name = liveTensors)]
    pub fn live_tensors(
        &mut self,
        subgraph: usize,
        position: usize,
        sizes: Ts<GivenSizes>,
        span: Ts<StepSpan>,
    ) -> Result<Vec<Ts<LiveTensor>>, Refusal> {
        each_to_js(&self.at(span)?.live_tensors(subgraph, position, sizes.to_rust()?)?)
    }

    #[wasm_bindgen(js_name = costCsv)]
    pub fn cost_csv(
        &mut self,
        subgraph: usize,
        sizes: Ts<GivenSizes>,
        span: Ts<StepSpan>,
    ) -> Result<Download, Refusal> {
        let csv = self.at(span)?.cost_csv(subgraph, sizes.to_rust()?)?;
        Ok(self.download_bytes(csv.into_bytes().into()))
    }
}
