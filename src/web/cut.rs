use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::{Download, OpenModel, Refusal};
use crate::edit::cut::{Cut, Part};

#[wasm_bindgen]
impl OpenModel {
    pub fn part(&self, cut: Ts<Cut>) -> Result<Ts<Part>, Refusal> {
        Ok(self.inspector.part(&cut.to_rust()?)?.into_ts()?)
    }

    #[wasm_bindgen(js_name = savePart)]
    pub fn save_part(&self, cut: Ts<Cut>) -> Result<Download, Refusal> {
        Ok(self.download(self.inspector.written_part(&cut.to_rust()?)?))
    }
}
