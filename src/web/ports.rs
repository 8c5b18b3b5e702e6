//! The inputs and outputs, as the next edit finds them.

use tsify::Ts;
use wasm_bindgen::prelude::*;

use super::{OpenModel, Refusal, each_to_js};
use crate::api::page::EntryPorts;

#[wasm_bindgen]
impl OpenModel {
    /// The ports of each subgraph that an application can run, after all the edits.
    #[wasm_bindgen(js_name = portsForEdit)]
    pub fn ports_for_edit(&self) -> Result<Vec<Ts<EntryPorts>>, Refusal> {
        each_to_js(&self.inspector.ports_for_edit())
    }
}
