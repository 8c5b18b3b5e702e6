//! What the Weights tab asks. Long work comes in parts, so that the page can do other things between two, or stop.

use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::download::Download;
use super::{OpenModel, Refusal, each_to_js};
use crate::analysis::weights::constants::{
    Constant, ConstantOperand, ValueWindow, WeightsScope, WeightsSummary,
};
use crate::analysis::weights::{Npy, ScalePlot, Statistics};
use crate::format::Written;
use crate::view::details::Subject;

const PIECES_IN_A_TURN: usize = 8;

#[derive(Serialize, Tsify)]
pub struct ScanProgress {
    /// From 0 to 1.
    done: f64,
    statistics: Option<Statistics>,
}

/// Work that has begun. Each keeps the values that it began with, whatever step is shown later.
#[derive(Default)]
pub(super) struct WeightsWork {
    scan: Option<crate::analysis::weights::Scan>,
    export: Option<Npy>,
}

#[wasm_bindgen]
impl OpenModel {
    pub fn constants(&self, scope: Ts<WeightsScope>) -> Result<Vec<Ts<Constant>>, Refusal> {
        each_to_js(&self.inspector.constants(scope.to_rust()?))
    }

    #[wasm_bindgen(js_name = constantsAt)]
    pub fn constants_at(
        &self,
        scope: Ts<WeightsScope>,
        subject: Ts<Subject>,
    ) -> Result<Vec<Ts<ConstantOperand>>, Refusal> {
        each_to_js(&self.inspector.constants_at(scope.to_rust()?, subject.to_rust()?))
    }

    #[wasm_bindgen(js_name = weightsSummary)]
    pub fn weights_summary(
        &self,
        scope: Ts<WeightsScope>,
        index: u32,
    ) -> Result<Ts<WeightsSummary>, Refusal> {
        Ok(self.inspector.weights_summary(scope.to_rust()?, index)?.into_ts()?)
    }

    #[wasm_bindgen(js_name = valueWindow)]
    pub fn value_window(
        &self,
        scope: Ts<WeightsScope>,
        index: u32,
        dequantize: bool,
        starts: &[u32],
        counts: &[u32],
    ) -> Result<Ts<ValueWindow>, Refusal> {
        Ok(self.inspector.weights(scope.to_rust()?, index, dequantize)?.window(starts, counts)?.into_ts()?)
    }

    #[wasm_bindgen(js_name = scalePlot)]
    pub fn scale_plot(&self, scope: Ts<WeightsScope>, index: u32) -> Result<Option<Ts<ScalePlot>>, Refusal> {
        let plot = self.inspector.weights(scope.to_rust()?, index, true)?.scale_plot()?;
        Ok(plot.map(|plot| plot.into_ts()).transpose()?)
    }

    /// Takes the place of any earlier scan.
    #[wasm_bindgen(js_name = beginScan)]
    pub fn begin_scan(
        &mut self,
        scope: Ts<WeightsScope>,
        index: u32,
        dequantize: bool,
    ) -> Result<(), Refusal> {
        let weights = self.inspector.weights(scope.to_rust()?, index, dequantize)?;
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
        scope: Ts<WeightsScope>,
        index: u32,
        dequantize: bool,
        slice: &str,
    ) -> Result<f64, Refusal> {
        let weights = self.inspector.weights(scope.to_rust()?, index, dequantize)?;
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
