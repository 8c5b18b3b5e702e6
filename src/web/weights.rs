//! What the viewer of values asks. Long work comes in parts, so that the page can do other things between two, or stop.

use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::download::Download;
use super::{OpenModel, Refusal, StepSpan, each_to_js, option_to_js};
use crate::api::page::{ConstantOperand, Npy, ScalePlot, Scan, ValueWindow};
use crate::api::{Constant, OpenWeights, Statistics, Subject, WeightsSummary, Written};

const PIECES_IN_A_TURN: usize = 8;

/// A subgraph in one of the two panes.
#[derive(Deserialize, Tsify)]
pub struct WeightsScope {
    subgraph: usize,
    is_before: bool,
    /// The values are those of this worker's run, which knows its own subgraph and step.
    #[serde(default)]
    is_computed: bool,
}

/// A constant's values: its subgraph, its index, and whether to dequantize them.
#[derive(Deserialize, Tsify)]
pub struct WeightsSource(WeightsScope, u32, bool);

#[derive(Serialize, Tsify)]
pub struct ScanProgress {
    /// How far the scan has come, from 0 to 1.
    done: f64,
    statistics: Option<Statistics>,
}

/// The scan and the export that have begun. Each keeps the values that it began with, whatever step is shown later.
#[derive(Default)]
pub(super) struct WeightsWork {
    scan: Option<Scan>,
    export: Option<Npy>,
}

impl OpenModel {
    fn open_weights(
        &mut self,
        source: Ts<WeightsSource>,
        span: Ts<StepSpan>,
    ) -> Result<OpenWeights, Refusal> {
        let WeightsSource(WeightsScope { subgraph, is_before, is_computed }, index, dequantize) =
            source.to_rust()?;
        if is_computed {
            return Ok(self.recording()?.open(index, dequantize)?);
        }
        Ok(self.pane(span, is_before)?.weights(subgraph, index, dequantize)?)
    }
}

#[wasm_bindgen]
impl OpenModel {
    pub fn constants(
        &mut self,
        scope: Ts<WeightsScope>,
        span: Ts<StepSpan>,
    ) -> Result<Vec<Ts<Constant>>, Refusal> {
        let WeightsScope { subgraph, is_before, .. } = scope.to_rust()?;
        each_to_js(&self.pane(span, is_before)?.constants(subgraph).unwrap_or_default())
    }

    #[wasm_bindgen(js_name = constantsAt)]
    pub fn constants_at(
        &mut self,
        scope: Ts<WeightsScope>,
        subject: Ts<Subject>,
        span: Ts<StepSpan>,
    ) -> Result<Vec<Ts<ConstantOperand>>, Refusal> {
        let WeightsScope { subgraph, is_before, .. } = scope.to_rust()?;
        each_to_js(&self.pane(span, is_before)?.constants_at(subgraph, subject.to_rust()?))
    }

    #[wasm_bindgen(js_name = weightsSummary)]
    pub fn weights_summary(
        &mut self,
        scope: Ts<WeightsScope>,
        index: u32,
        span: Ts<StepSpan>,
    ) -> Result<Ts<WeightsSummary>, Refusal> {
        let WeightsScope { subgraph, is_before, is_computed } = scope.to_rust()?;
        if is_computed {
            return Ok(self.recording()?.summary(index)?.into_ts()?);
        }
        Ok(self.pane(span, is_before)?.weights_summary(subgraph, index)?.into_ts()?)
    }

    #[wasm_bindgen(js_name = valueWindow)]
    pub fn value_window(
        &mut self,
        source: Ts<WeightsSource>,
        starts: &[u32],
        counts: &[u32],
        span: Ts<StepSpan>,
    ) -> Result<Ts<ValueWindow>, Refusal> {
        Ok(self.open_weights(source, span)?.window(starts, counts)?.into_ts()?)
    }

    #[wasm_bindgen(js_name = valueSample)]
    pub fn value_sample(
        &mut self,
        source: Ts<WeightsSource>,
        starts: &[u32],
        counts: &[u32],
        side: u32,
        span: Ts<StepSpan>,
    ) -> Result<Vec<f64>, Refusal> {
        Ok(self.open_weights(source, span)?.sample(starts, counts, side)?)
    }

    #[wasm_bindgen(js_name = scalePlot)]
    pub fn scale_plot(
        &mut self,
        source: Ts<WeightsSource>,
        span: Ts<StepSpan>,
    ) -> Result<Option<Ts<ScalePlot>>, Refusal> {
        option_to_js(self.open_weights(source, span)?.scale_plot()?)
    }

    /// Starts a scan for a tensor's statistics, in place of any earlier scan.
    #[wasm_bindgen(js_name = beginScan)]
    pub fn begin_scan(&mut self, source: Ts<WeightsSource>, span: Ts<StepSpan>) -> Result<(), Refusal> {
        let weights = self.open_weights(source, span)?;
        self.weights.scan = Some(weights.scan(&weights.whole())?);
        Ok(())
    }

    #[wasm_bindgen(js_name = advanceScan)]
    pub fn advance_scan(&mut self) -> Result<Ts<ScanProgress>, Refusal> {
        let mut scan = self.weights.scan.take().ok_or("no scan has begun")?;
        for _ in 0..PIECES_IN_A_TURN {
            if let statistics @ Some(_) = scan.advance().map_err(|cause| format!("the tensor {cause}"))? {
                return Ok(ScanProgress { done: 1.0, statistics }.into_ts()?);
            }
        }
        Ok(ScanProgress { done: self.weights.scan.insert(scan).progress(), statistics: None }.into_ts()?)
    }

    /// Gives the length of the `.npy` file. `slice` is spelled as in NumPy, and is empty for the whole tensor.
    #[wasm_bindgen(js_name = beginExport)]
    pub fn begin_export(
        &mut self,
        source: Ts<WeightsSource>,
        slice: &str,
        span: Ts<StepSpan>,
    ) -> Result<f64, Refusal> {
        let weights = self.open_weights(source, span)?;
        let selection = weights.whole().sliced(slice)?;
        let Npy { header, body, .. } = self.weights.export.insert(weights.npy(&selection)?);
        Ok((header.len() + body.len()) as f64)
    }

    /// The file's next part, with at most `most` bytes of values.
    #[wasm_bindgen(js_name = advanceExport)]
    pub fn advance_export(&mut self, most: u32) -> Result<Download, Refusal> {
        let Npy { header, body, note } = self.weights.export.take().ok_or("no export has begun")?;
        let length = body.len().min(most.into());
        let rest = body.slice(length, body.len() - length).filter(|rest| !rest.is_empty());
        self.weights.export = rest.map(|body| Npy { header: Vec::new().into(), body, note: None });
        let parts = [header].into_iter().chain(body.slice(0, length)).collect();
        Ok(self.download(Written { parts, warnings: Vec::from_iter(note) }))
    }
}
