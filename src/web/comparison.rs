//! Two models compared, as JavaScript sees them.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::layers::OpenLayers;
use super::{OpenModel, Refusal, option_to_js, search};
use crate::api::page::{BundleDiff, ComparedScene, ComparisonView, Details};
use crate::api::{Comparison, Match, SideFileContent, Snapshot, Subject};

#[wasm_bindgen]
pub struct OpenComparison(Comparison);

impl OpenComparison {
    fn side(&self, is_b: bool) -> Snapshot<'_> {
        self.0.models[usize::from(is_b)].latest()
    }
}

#[wasm_bindgen]
impl OpenComparison {
    /// Takes both models over.
    #[wasm_bindgen(constructor)]
    pub fn new(a: OpenModel, b: OpenModel) -> Result<OpenComparison, Refusal> {
        Ok(OpenComparison(Comparison::of_files([a.inspector, b.inspector])?))
    }

    pub fn view(&self) -> Result<Ts<ComparisonView>, Refusal> {
        Ok(self.0.view().into_ts()?)
    }

    pub fn bundles(&self) -> Result<Option<Ts<BundleDiff>>, Refusal> {
        option_to_js(self.0.bundles(&mut |_, _| SideFileContent::Missing))
    }

    pub fn scene(&self, pair: usize) -> Result<Ts<ComparedScene>, Refusal> {
        Ok(self.0.scene(pair).into_ts()?)
    }

    /// `subgraph` is one of A's.
    pub fn layers(&self, subgraph: usize) -> Result<OpenLayers, Refusal> {
        Ok(OpenLayers(self.0.layers(subgraph)?))
    }

    pub fn find(&self, is_b: bool, query: &str) -> Vec<i32> {
        search::find(&self.side(is_b), query)
    }

    #[wasm_bindgen(js_name = describeHits)]
    pub fn describe_hits(&self, is_b: bool, hits: &[i32]) -> Result<Vec<Ts<Match>>, Refusal> {
        search::describe_hits(&self.side(is_b), hits)
    }

    /// The subgraph and the subject are that model's own.
    pub fn details(
        &self,
        is_b: bool,
        subgraph: usize,
        subject: Ts<Subject>,
    ) -> Result<Option<Ts<Details>>, Refusal> {
        option_to_js(self.side(is_b).details(subgraph, subject.to_rust()?))
    }
}
