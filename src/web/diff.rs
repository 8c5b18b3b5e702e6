//! Two models compared, as JavaScript sees them.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::{Download, OpenModel, Refusal};
use crate::analysis::search::Match;
use crate::api::diff::{Comparison, ComparisonView};
use crate::format::Written;
use crate::view::details::{Details, Subject};
use crate::view::scene::ComparedScene;

#[wasm_bindgen]
impl OpenModel {
    /// The model as it was opened, for another worker to open.
    #[wasm_bindgen(js_name = ownFile)]
    pub fn own_file(&self) -> Download {
        self.download(Written { parts: vec![self.inspector.file().clone()], warnings: Vec::new() })
    }
}

#[wasm_bindgen]
pub struct OpenComparison(Comparison);

#[wasm_bindgen]
impl OpenComparison {
    /// Takes both models over.
    #[wasm_bindgen(constructor)]
    pub fn new(a: OpenModel, b: OpenModel) -> Result<OpenComparison, Refusal> {
        Ok(OpenComparison(Comparison::of([a.inspector, b.inspector])?))
    }

    pub fn view(&self) -> Result<Ts<ComparisonView>, Refusal> {
        Ok(self.0.view().into_ts()?)
    }

    pub fn scene(&self, pair: usize) -> Result<Ts<ComparedScene>, Refusal> {
        Ok(Ts::new_unchecked(serde_wasm_bindgen::to_value(&self.0.scene(pair))?))
    }

    pub fn find(&self, is_b: bool, query: &str) -> Vec<i32> {
        super::find::find(&self.0.models[usize::from(is_b)], query)
    }

    #[wasm_bindgen(js_name = describeHits)]
    pub fn describe_hits(&self, is_b: bool, hits: &[i32]) -> Result<Vec<Ts<Match>>, Refusal> {
        super::find::describe_hits(&self.0.models[usize::from(is_b)], hits)
    }

    /// The subgraph and the subject are that model's own.
    pub fn details(
        &self,
        is_b: bool,
        subgraph: usize,
        subject: Ts<Subject>,
    ) -> Result<Option<Ts<Details>>, Refusal> {
        let details = self.0.models[usize::from(is_b)].details(subgraph, subject.to_rust()?, false);
        Ok(details.map(|details| details.into_ts()).transpose()?)
    }
}
