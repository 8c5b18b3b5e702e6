//! What the JavaScript library asks. Each answer is of the model after all its steps, and is the command's.

use js_sys::{Array, Float32Array, Uint8Array};
use serde::Serialize;
use tsify::Ts;
use wasm_bindgen::prelude::*;

use super::download::Download;
use super::{OpenModel, Refusal};
use crate::api::Settings;
use crate::api::library::{GivenValues, Output};

/// As in JSON, what is absent is `null`.
fn as_json(value: &impl Serialize) -> Result<JsValue, Refusal> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

#[wasm_bindgen]
impl OpenModel {
    #[wasm_bindgen(unchecked_return_type = "Report")]
    pub fn inspect(&self, device: Option<String>) -> Result<JsValue, Refusal> {
        as_json(&match device {
            Some(device) => self.inspector.report_for(&device)?,
            None => self.inspector.report(),
        })
    }

    /// Finds and checks all the steps.
    #[wasm_bindgen(unchecked_return_type = "Optimization")]
    pub fn optimize(&mut self, settings: Ts<Settings>) -> Result<JsValue, Refusal> {
        as_json(&self.inspector.optimize(&Settings { check: true, ..settings.to_rust()? })?)
    }

    #[wasm_bindgen(js_name = fitLatest, unchecked_return_type = "Fit")]
    pub fn fit_latest(&self, device: &str) -> Result<JsValue, Refusal> {
        as_json(&self.inspector.fit(device)?)
    }

    #[wasm_bindgen(js_name = saveLatest)]
    pub fn save_latest(&self) -> Result<Download, Refusal> {
        Ok(self.download(self.inspector.latest().write()?))
    }

    /// `bytes` has the values of each of `given`. An output comes with its bytes or strings, and any real numbers.
    #[wasm_bindgen(
        js_name = runLatest,
        unchecked_return_type = "[InputNotes[], [OutputForm, Uint8Array<ArrayBuffer> | string[], Float32Array<ArrayBuffer> | null][]]"
    )]
    pub fn run_latest(
        &self,
        signature: Option<String>,
        given: Vec<Ts<GivenValues>>,
        bytes: Vec<Uint8Array>,
    ) -> Result<JsValue, Refusal> {
        let mut arrays = Vec::new();
        for (values, bytes) in given.iter().zip(&bytes) {
            arrays.push((values.to_rust()?, bytes.to_vec()));
        }
        let (inputs, outputs) = self.inspector.run_whole(signature.as_deref(), &arrays)?;
        let listed = Array::new();
        for Output { form, array, reals } in outputs {
            let text = |bytes| JsValue::from(&*String::from_utf8_lossy(bytes));
            let values: JsValue = match array.strings() {
                Some(strings) => strings.iter().map(|bytes| text(&bytes[..])).collect::<Array>().into(),
                None => Uint8Array::from(array.bytes()).into(),
            };
            let reals = reals.map_or(JsValue::NULL, |reals| Float32Array::from(&reals[..]).into());
            listed.push(&Array::of3(&as_json(&form)?, &values, &reals));
        }
        Ok(Array::of2(&as_json(&inputs)?, &listed).into())
    }
}
