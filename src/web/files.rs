//! Opening a model, giving it its side files, and saving it.

use js_sys::Function;
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use super::blob::BlobSource;
use super::download::Download;
use super::{OpenModel, Refusal, each_to_js};
use crate::api::page::{Origin, Shortfall};
use crate::api::{Cut, Inspector, SideFileContent, cached, model_names};

/// The names of a file's models, as far as they show without unpacking. Empty for any other file.
#[wasm_bindgen(js_name = modelsIn)]
pub fn models_in(blob: Blob) -> Result<Vec<String>, Refusal> {
    Ok(model_names(&cached(BlobSource::new(blob)?)))
}

fn side_file(find: &Function, name: &str) -> Option<SideFileContent> {
    let found = find.call1(&JsValue::NULL, &name.into()).ok().filter(|found| !found.is_undefined())?;
    Some(match found.as_string() {
        Some(reason) => SideFileContent::Unusable(reason),
        None => SideFileContent::Beside(cached(BlobSource::new(found.unchecked_into()).ok()?)),
    })
}

#[wasm_bindgen]
impl OpenModel {
    /// Opens a container's model of that name, or else the file's first model.
    ///
    /// `beside` gets the name of a side file, and gives its `Blob`, or why it is unusable, or nothing.
    #[wasm_bindgen(constructor)]
    pub fn new(blob: Blob, name: Option<String>, beside: Option<Function>) -> Result<OpenModel, Refusal> {
        let source = BlobSource::new(blob.clone())?;
        let inspector = Inspector::open_model(source, name.as_deref(), &mut |name| {
            beside.as_ref().and_then(|find| side_file(find, name)).unwrap_or(SideFileContent::Missing)
        })?;
        Ok(OpenModel {
            inspector,
            blob,
            weights: Default::default(),
            run: Default::default(),
            verification: None,
        })
    }

    pub fn origin(&self) -> Result<Ts<Origin>, Refusal> {
        Ok(self.inspector.file.origin.into_ts()?)
    }

    #[wasm_bindgen(js_name = confirmUnchanged)]
    pub fn confirm_unchanged(&self) -> Result<(), Refusal> {
        Ok(self.inspector.confirm_unchanged()?)
    }

    pub fn shortfalls(&self) -> Result<Vec<Ts<Shortfall>>, Refusal> {
        each_to_js(&self.inspector.shortfalls())
    }

    /// `names` are what the model calls the files. The steps are forgotten.
    #[wasm_bindgen(js_name = addSideFiles)]
    pub fn add_side_files(&mut self, names: Vec<String>, blobs: Vec<Blob>) -> Result<(), Refusal> {
        let mut files = Vec::new();
        for blob in blobs {
            files.push(cached(BlobSource::new(blob)?));
        }
        self.inspector.add_side_files(&mut |wanted| {
            let found = names.iter().zip(&files).find(|(name, _)| *name == wanted);
            found.map_or(SideFileContent::Missing, |(_, file)| SideFileContent::Beside(file.clone()))
        })?;
        Ok(())
    }

    /// The model as it was opened, for another worker to open.
    #[wasm_bindgen(js_name = ownFile)]
    pub fn own_file(&self) -> Download {
        self.download_bytes(self.inspector.file.bytes.clone())
    }

    pub fn attachment(&self, index: usize) -> Result<Download, Refusal> {
        Ok(self.download_bytes(self.inspector.attachment(index)?))
    }

    /// With `array`, the model is saved as C source, in which a new array is named after it.
    pub fn save(&mut self, step: usize, array: Option<String>) -> Result<Download, Refusal> {
        let written = self.inspector.at(step).write()?;
        Ok(self.download(match array {
            Some(stem) => self.inspector.file.as_c_source(written, &stem, false)?,
            None => written,
        }))
    }

    #[wasm_bindgen(js_name = savePart)]
    pub fn save_part(&mut self, step: usize, cut: Ts<Cut>) -> Result<Download, Refusal> {
        let written = self.inspector.at(step).write_part(&cut.to_rust()?)?;
        Ok(self.download(written))
    }
}
