//! The user's edits.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use super::blob::BlobSource;
use super::{OpenModel, Refusal, StepSpan, each_to_js, option_to_js};
use crate::api::page::{Editable, ModelInput, OverviewChange};
use crate::api::{Edit, Subject, cached};

#[derive(serde::Serialize, Tsify)]
pub struct RefusedEdit {
    /// Its position in the list.
    edit: usize,
    cause: String,
}

#[wasm_bindgen]
impl OpenModel {
    /// Replaces all the edits, after which the steps must be found again. If one is refused, nothing changes.
    ///
    /// `files` has one for each edit that names a file, in order.
    #[wasm_bindgen(js_name = setEdits)]
    pub fn set_edits(
        &mut self,
        edits: Vec<Ts<Edit>>,
        files: Vec<Blob>,
    ) -> Result<Option<Ts<RefusedEdit>>, Refusal> {
        let mut edits = edits.iter().map(Ts::to_rust).collect::<Result<Vec<_>, _>>()?;
        for (file, blob) in edits.iter_mut().filter_map(Edit::file_mut).zip(files) {
            file.data = Some(cached(BlobSource::new(blob)?));
        }
        let refusal = self.inspector.set_edits(edits).err();
        option_to_js(refusal.map(|refusal| RefusedEdit { edit: refusal.edit, cause: refusal.cause }))
    }

    /// The arguments of `fuselens edit` that make the same edits, not yet quoted for a shell.
    #[wasm_bindgen(js_name = editArguments)]
    pub fn edit_arguments(&self) -> Vec<String> {
        self.inspector.edit_arguments()
    }

    pub fn editable(
        &mut self,
        subgraph: usize,
        subject: Ts<Subject>,
        span: Ts<StepSpan>,
    ) -> Result<Option<Ts<Editable>>, Refusal> {
        option_to_js(self.at(span)?.editable(subgraph, subject.to_rust()?))
    }

    #[wasm_bindgen(js_name = inputsAt)]
    pub fn inputs_at(&mut self, span: Ts<StepSpan>) -> Result<Vec<Ts<ModelInput>>, Refusal> {
        each_to_js(&self.at(span)?.inputs())
    }

    #[wasm_bindgen(js_name = overviewChanges)]
    pub fn overview_changes(&mut self, span: Ts<StepSpan>) -> Result<Vec<Ts<OverviewChange>>, Refusal> {
        let StepSpan { step, since } = span.to_rust()?;
        each_to_js(&self.inspector.at(step).overview_changes(since))
    }

    #[wasm_bindgen(js_name = nameForEdit)]
    pub fn name_for_edit(
        &mut self,
        subgraph: usize,
        subject: Ts<Subject>,
        span: Ts<StepSpan>,
    ) -> Result<String, Refusal> {
        Ok(self.at(span)?.name_for_edit(subgraph, subject.to_rust()?)?)
    }
}
