//! The bundle that a model came from. An index is a position among the overview's members.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::download::Download;
use super::{OpenModel, Refusal};
use crate::api::page::Content;

#[wasm_bindgen]
impl OpenModel {
    #[wasm_bindgen(js_name = memberFile)]
    pub fn member_file(&self, index: usize, as_vocabulary: bool) -> Result<Download, Refusal> {
        Ok(self.download_bytes(self.inspector.member_file(index, as_vocabulary)?))
    }

    #[wasm_bindgen(js_name = memberContent)]
    pub fn member_content(&self, index: usize) -> Result<Ts<Content>, Refusal> {
        Ok(self.inspector.member_content(index)?.into_ts()?)
    }

    /// The opened file, with the model as of `step` in its place.
    #[wasm_bindgen(js_name = saveBundle)]
    pub fn save_bundle(&mut self, step: usize) -> Result<Download, Refusal> {
        let bundle = self.inspector.bundle(None)?;
        let written = self.inspector.at(step).write_bundle(bundle)?;
        Ok(self.download(written))
    }
}
