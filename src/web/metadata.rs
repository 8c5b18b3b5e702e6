//! What the page's form for metadata starts from.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::{OpenModel, Refusal};
use crate::api::page::MetadataForEdit;

#[wasm_bindgen]
impl OpenModel {
    #[wasm_bindgen(js_name = metadataForEdit)]
    pub fn metadata_for_edit(&self) -> Result<Ts<MetadataForEdit>, Refusal> {
        Ok(self.inspector.metadata_for_edit().into_ts()?)
    }
}
