//! The facade as JavaScript sees it. It runs in a worker: see `www/lib/worker/`.
//!
//! A method whose answer depends on the step names it. A query takes a `StepSpan` as its last argument.

mod blob;
mod bundles;
mod comparison;
mod devices;
mod download;
mod edits;
mod feeds;
mod files;
mod layers;
mod library;
mod metadata;
mod ports;
mod queries;
mod rest;
mod run;
mod search;
#[cfg(test)]
mod tests;
mod verification;
mod weights;

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::api::page::{ModelInput, ModelStructure, ModelSummary, Scene};
use crate::api::{
    Blocked, Data, Inspector, Overview, PassInfo, Settings, Snapshot, Step, SvgOptions, example_scene,
};
use blob::BlobSource;

/// An `Error` named `Refusal`. After any other exception, the page no longer trusts this instance.
#[derive(Debug)]
pub struct Refusal(String);

impl<Cause: Display> From<Cause> for Refusal {
    fn from(cause: Cause) -> Refusal {
        Refusal(cause.to_string())
    }
}

impl From<Refusal> for JsValue {
    fn from(Refusal(message): Refusal) -> JsValue {
        let error = js_sys::Error::new(&message);
        error.set_name("Refusal");
        error.into()
    }
}

/// A panic would otherwise reach the page as "unreachable", with no word of its cause.
#[cfg(not(test))]
#[wasm_bindgen(start)]
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&format!("a bug in Fuselens: {panic}"))));
}

#[wasm_bindgen]
pub fn passes() -> Result<Vec<Ts<PassInfo>>, Refusal> {
    each_to_js(&Inspector::passes())
}

#[wasm_bindgen]
pub fn example(pass: &str) -> Result<Ts<Scene>, Refusal> {
    Ok(example_scene(pass)?.into_ts()?)
}

/// The page hands back the scene that it shows, so any scene can be exported, and none is laid out again.
#[wasm_bindgen(unchecked_return_type = "Uint8Array<ArrayBuffer>")]
pub fn svg(scene: Ts<Scene>, options: Ts<SvgOptions>) -> Result<Vec<u8>, Refusal> {
    Ok(scene.to_rust()?.to_svg(&options.to_rust()?).text.into_bytes())
}

/// The step that a call asks about.
#[derive(Deserialize, Tsify)]
pub struct StepSpan {
    step: usize,
    /// The earlier step that `step` is compared with.
    since: usize,
}

#[wasm_bindgen]
pub struct OpenModel {
    inspector: Inspector,
    blob: Blob,
    weights: weights::WeightsWork,
    run: run::RunWork,
    verification: Option<crate::api::verification::Verification>,
}

impl OpenModel {
    fn at(&mut self, span: Ts<StepSpan>) -> Result<Snapshot<'_>, Refusal> {
        self.pane(span, false)
    }

    /// The model in one of the two panes.
    fn pane(&mut self, span: Ts<StepSpan>, is_before: bool) -> Result<Snapshot<'_>, Refusal> {
        let StepSpan { step, since } = span.to_rust()?;
        let after = self.inspector.at(step);
        Ok(if is_before { after.before(since) } else { after })
    }
}

#[wasm_bindgen]
impl OpenModel {
    pub fn summary(&self) -> Result<Ts<ModelSummary>, Refusal> {
        Ok(self.inspector.summary().into_ts()?)
    }

    pub fn structure(&self) -> Result<Ts<ModelStructure>, Refusal> {
        Ok(self.inspector.structure().into_ts()?)
    }

    pub fn overview(&self) -> Result<Ts<Overview>, Refusal> {
        Ok(self.inspector.overview().into_ts()?)
    }

    pub fn inputs(&self) -> Result<Vec<Ts<ModelInput>>, Refusal> {
        each_to_js(&self.inspector.inputs())
    }

    /// No shape means the stored one.
    pub fn resize(&mut self, subgraph: usize, input: u32, shape: Option<String>) -> Result<(), Refusal> {
        Ok(self.inspector.resize_input(subgraph, input, shape.as_deref())?)
    }

    /// Gives the names of the operators that the file has rules for.
    #[wasm_bindgen(js_name = addRules)]
    pub fn add_rules(&mut self, json: Blob) -> Result<Vec<String>, Refusal> {
        Ok(self.inspector.add_rules(&Data::new(BlobSource::new(json)?).read()?)?)
    }

    pub fn configure(&mut self, settings: Ts<Settings>) -> Result<(), Refusal> {
        Ok(self.inspector.configure(&settings.to_rust()?)?)
    }

    /// Finds up to `limit` more steps, and says whether there are no others.
    #[wasm_bindgen(js_name = findSteps)]
    pub fn find_steps(&mut self, limit: usize) -> bool {
        self.inspector.timeline.find_steps(limit)
    }

    /// The steps found so far, after the first `known`.
    #[wasm_bindgen(js_name = stepsFrom)]
    pub fn steps_from(&self, known: usize) -> Result<Vec<Ts<Step>>, Refusal> {
        each_to_js(&self.inspector.timeline.describe(known..usize::MAX))
    }

    pub fn blocked(&self) -> Result<Vec<Ts<Blocked>>, Refusal> {
        each_to_js(&self.inspector.timeline.blocked())
    }

    /// Checks the first step whose turn has not come, and gives it. After a refusal, the steps are forgotten.
    #[wasm_bindgen(js_name = checkNext)]
    pub fn check_next(&mut self) -> Result<Option<Ts<Step>>, Refusal> {
        option_to_js(self.inspector.timeline.check_next()?)
    }

    /// Like `checkNext`, out of turn.
    #[wasm_bindgen(js_name = checkStep)]
    pub fn check_step(&mut self, step: usize) -> Result<Option<Ts<Step>>, Refusal> {
        option_to_js(self.inspector.timeline.check_step(step)?)
    }
}

fn option_to_js<View: Tsify + Serialize>(view: Option<View>) -> Result<Option<Ts<View>>, Refusal> {
    Ok(view.map(|view| view.into_ts()).transpose()?)
}

fn each_to_js<View: Tsify + Serialize>(views: &[View]) -> Result<Vec<Ts<View>>, Refusal> {
    views.iter().map(|view| Ok(view.into_ts()?)).collect()
}
