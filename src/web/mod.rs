//! The facade as JavaScript sees it. It runs in a worker: see `www/lib/worker/`.

mod about;
mod blob;
mod containers;
mod cost;
mod cut;
mod diff;
mod download;
mod find;
mod svg;
#[cfg(test)]
mod tests;
mod weights;

use std::fmt::Display;

use serde::Serialize;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::api::example::example_scene;
use crate::api::near_miss::NearMiss;
use crate::api::stepping::Overview;
use crate::api::survey::{Findings, Survey};
use crate::api::what_if::ModelInput;
use crate::api::{Inspector, PassInfo, Settings, Step};
use crate::data::Data;
use crate::view::details::{Details, Subject};
use crate::view::scene::{Folding, Scene, SceneMode};
use blob::BlobSource;
use download::Download;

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
    Ok(Ts::new_unchecked(example_scene(pass)?.to_js()?))
}

#[wasm_bindgen]
pub struct OpenModel {
    inspector: Inspector,
    blob: Blob,
    weights: weights::WeightsWork,
}

#[wasm_bindgen]
impl OpenModel {
    #[wasm_bindgen(constructor)]
    pub fn new(blob: Blob) -> Result<OpenModel, Refusal> {
        Ok(OpenModel {
            inspector: Inspector::open(BlobSource::new(blob.clone())?)?,
            blob,
            weights: Default::default(),
        })
    }

    pub fn overview(&self) -> Result<Ts<Overview>, Refusal> {
        Ok(self.inspector.overview().into_ts()?)
    }

    pub fn survey(&self) -> Result<Ts<Survey>, Refusal> {
        Ok(self.inspector.survey().into_ts()?)
    }

    pub fn findings(&self) -> Result<Ts<Findings>, Refusal> {
        Ok(self.inspector.findings().into_ts()?)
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

    /// Whether there are no more.
    #[wasm_bindgen(js_name = findSteps)]
    pub fn find_steps(&mut self, limit: usize) -> bool {
        self.inspector.find_steps(limit)
    }

    /// The steps found so far, after the first `known`.
    #[wasm_bindgen(js_name = stepsFrom)]
    pub fn steps_from(&self, known: usize) -> Result<Vec<Ts<Step>>, Refusal> {
        each_to_js(&self.inspector.steps(known..self.inspector.step_count()))
    }

    #[wasm_bindgen(js_name = nearMisses)]
    pub fn near_misses(&self) -> Result<Vec<Ts<NearMiss>>, Refusal> {
        each_to_js(&self.inspector.near_misses())
    }

    /// Checks the first step whose turn has not come, and gives it. After a refusal, the steps are forgotten.
    #[wasm_bindgen(js_name = checkNext)]
    pub fn check_next(&mut self) -> Result<Option<Ts<Step>>, Refusal> {
        let index = self.inspector.checked_steps();
        self.inspector.check_next()?;
        Ok(each_to_js(&self.inspector.steps(index..index + 1))?.pop())
    }

    /// Like `checkNext`, out of turn.
    #[wasm_bindgen(js_name = checkStep)]
    pub fn check_step(&mut self, step: usize) -> Result<Option<Ts<Step>>, Refusal> {
        self.inspector.seek(step);
        self.inspector.check_shown()?;
        Ok(each_to_js(&self.inspector.steps(step.saturating_sub(1)..step))?.pop())
    }

    /// Shows `step`, compared with the earlier step `since`.
    pub fn seek(&mut self, since: usize, step: usize) {
        self.inspector.seek_span(since, step);
    }

    pub fn scene(
        &self,
        subgraph: usize,
        mode: Ts<SceneMode>,
        folding: Option<Ts<Folding>>,
    ) -> Result<Ts<Scene>, Refusal> {
        let folding = folding.map(|folding| folding.to_rust()).transpose()?;
        Ok(Ts::new_unchecked(self.inspector.scene(subgraph, mode.to_rust()?, folding.as_ref()).to_js()?))
    }

    pub fn details(
        &self,
        subgraph: usize,
        subject: Ts<Subject>,
        is_before: bool,
    ) -> Result<Option<Ts<Details>>, Refusal> {
        let details = self.inspector.details(subgraph, subject.to_rust()?, is_before);
        Ok(details.map(|details| details.into_ts()).transpose()?)
    }

    pub fn save(&self) -> Result<Download, Refusal> {
        Ok(self.download(self.inspector.written()?))
    }
}

fn each_to_js<View: Tsify + Serialize>(views: &[View]) -> Result<Vec<Ts<View>>, Refusal> {
    views.iter().map(|view| Ok(view.into_ts()?)).collect()
}
