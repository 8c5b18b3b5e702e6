//! The Cost tab's questions. `names` and `numbers` give the user's size for some of the symbols.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::{Download, OpenModel, Refusal, each_to_js};
use crate::analysis::cost::sheet::{CostSheet, LiveTensor};
use crate::analysis::cost::sizing::Stated;
use crate::format::Written;

#[wasm_bindgen]
impl OpenModel {
    #[wasm_bindgen(js_name = costSheet)]
    pub fn cost_sheet(
        &self,
        subgraph: usize,
        names: Vec<String>,
        numbers: &[i32],
    ) -> Result<Ts<CostSheet>, Refusal> {
        Ok(self.inspector.cost_sheet(subgraph, Stated { names: &names, numbers })?.into_ts()?)
    }

    #[wasm_bindgen(js_name = liveTensors)]
    pub fn live_tensors(
        &self,
        subgraph: usize,
        position: usize,
        names: Vec<String>,
        numbers: &[i32],
    ) -> Result<Vec<Ts<LiveTensor>>, Refusal> {
        each_to_js(&self.inspector.live_tensors(subgraph, position, Stated { names: &names, numbers })?)
    }

    #[wasm_bindgen(js_name = costCsv)]
    pub fn cost_csv(
        &self,
        subgraph: usize,
        names: Vec<String>,
        numbers: &[i32],
    ) -> Result<Download, Refusal> {
        let table = self.inspector.cost_table_at(subgraph, Stated { names: &names, numbers })?;
        let csv = table.csv().into_bytes();
        Ok(self.download(Written { parts: vec![csv.into()], warnings: Vec::new() }))
    }
}
