use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::{Download, OpenModel, Refusal};
use crate::analysis::overview::About;
use crate::format::Written;

#[wasm_bindgen]
impl OpenModel {
    pub fn about(&self) -> Result<Ts<About>, Refusal> {
        Ok(self.inspector.about().into_ts()?)
    }

    pub fn attachment(&self, index: usize) -> Result<Download, Refusal> {
        Ok(self.download(Written { parts: vec![self.inspector.attachment(index)?], warnings: Vec::new() }))
    }
}
