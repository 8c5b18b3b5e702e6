//! What "Verify in LiteRT" asks. The page runs LiteRT.js itself, between these calls.

use js_sys::{Float32Array, Int32Array, Uint8Array};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::download::Download;
use super::feeds::FeedList;
use super::{OpenModel, Refusal, StepSpan, each_to_js};
use crate::api::verification::{Accelerator, Caveats, ModelSide, Verification, VerifiedOutput};
use crate::api::{Array, Written};

#[wasm_bindgen(typescript_custom_section)]
const INPUT: &str = "export type LiteRtInput = [values: Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer>, shape: number[]];";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

impl OpenModel {
    fn begun(&mut self) -> Result<&mut Verification, Refusal> {
        Ok(self.verification.as_mut().ok_or("No verification has begun.")?)
    }
}

#[wasm_bindgen]
impl OpenModel {
    #[wasm_bindgen(js_name = beginVerification)]
    pub fn begin_verification(
        &mut self,
        subgraph: usize,
        feeds: &FeedList,
        span: Ts<StepSpan>,
    ) -> Result<Ts<Caveats>, Refusal> {
        let begun = self.inspector.verification(span.to_rust()?.step, subgraph, &feeds.0)?;
        Ok(self.verification.insert(begun).caveats.into_ts()?)
    }

    /// Refuses if LiteRT.js cannot take the model.
    #[wasm_bindgen(js_name = liteRtFile)]
    pub fn litert_file(&mut self, side: Ts<ModelSide>) -> Result<Download, Refusal> {
        let parts = self.begun()?.for_litert(side.to_rust()?)?.0.parts.clone();
        Ok(self.download(Written { parts, warnings: Vec::new() }))
    }

    #[wasm_bindgen(js_name = liteRtInputs, unchecked_return_type = "LiteRtInput[]")]
    pub fn litert_inputs(&mut self, side: Ts<ModelSide>) -> Result<Vec<JsValue>, Refusal> {
        let input = |array: &Array| {
            let values: JsValue = match array.values::<f32>() {
                Ok(floats) => Float32Array::from(floats).into(),
                Err(_) => Int32Array::from(array.values::<i32>()?).into(),
            };
            let shape: js_sys::Array = array.shape().iter().map(|&size| JsValue::from(size as u32)).collect();
            Ok(js_sys::Array::of2(&values, &shape).into())
        };
        self.begun()?.for_litert(side.to_rust()?)?.1.iter().map(input).collect()
    }

    #[wasm_bindgen(js_name = recordLiteRt)]
    pub fn record_litert(
        &mut self,
        side: Ts<ModelSide>,
        accelerator: Ts<Accelerator>,
        outputs: Vec<Uint8Array>,
    ) -> Result<(), Refusal> {
        let outputs: Vec<_> = outputs.iter().map(Uint8Array::to_vec).collect();
        self.begun()?.record(side.to_rust()?, accelerator.to_rust()?, &outputs);
        Ok(())
    }

    /// Runs the step this many times in our own interpreter, and gives the milliseconds that took.
    #[wasm_bindgen(js_name = interpretVerified)]
    pub fn interpret_verified(&mut self, runs: usize) -> Result<f64, Refusal> {
        let (verification, start) = (self.begun()?, now());
        (0..runs).try_for_each(|_| verification.interpret())?;
        Ok(now() - start)
    }

    #[wasm_bindgen(js_name = verifiedOutputs)]
    pub fn verified_outputs(&mut self) -> Result<Vec<Ts<VerifiedOutput>>, Refusal> {
        each_to_js(&self.begun()?.outputs())
    }
}
