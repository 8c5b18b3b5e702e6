//! Choosing among a file's models, giving one its side files, and saving one as C source.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use super::blob::BlobSource;
use super::download::Download;
use super::{OpenModel, Refusal, each_to_js};
use crate::api::Inspector;
use crate::api::opening::{Origin, Shortfall};
use crate::data::Data;
use crate::format::Cached;
use crate::format::container::Catalog;
use crate::graph::side_file::Content;

/// The names of a file's models, as far as they show without unpacking. None for any other file.
#[wasm_bindgen(js_name = modelsIn)]
pub fn models_in(blob: Blob) -> Result<Vec<String>, Refusal> {
    let file = Data::new(Cached::new(BlobSource::new(blob)?));
    Ok(Catalog::of(&file).map_or(Vec::new(), |catalog| catalog.names()))
}

#[wasm_bindgen]
impl OpenModel {
    /// Like the constructor, for a container's model of that name.
    pub fn within(blob: Blob, name: &str) -> Result<OpenModel, Refusal> {
        let inspector =
            Inspector::open_model(BlobSource::new(blob.clone())?, Some(name), &mut |_| Content::Missing)?;
        Ok(OpenModel { inspector, blob, weights: Default::default() })
    }

    pub fn origin(&self) -> Result<Ts<Origin>, Refusal> {
        Ok(self.inspector.origin().into_ts()?)
    }

    #[wasm_bindgen(js_name = confirmUnchanged)]
    pub fn confirm_unchanged(&self) -> Result<(), Refusal> {
        Ok(self.inspector.confirm_unchanged()?)
    }

    pub fn shortfalls(&self) -> Result<Vec<Ts<Shortfall>>, Refusal> {
        each_to_js(&self.inspector.shortfalls())
    }

    /// `names` are the model's own for the files. The steps are forgotten.
    #[wasm_bindgen(js_name = addSideFiles)]
    pub fn add_side_files(&mut self, names: Vec<String>, blobs: Vec<Blob>) -> Result<(), Refusal> {
        let mut files = Vec::new();
        for blob in blobs {
            files.push(Data::new(Cached::new(BlobSource::new(blob)?)));
        }
        self.inspector.add_side_files(&mut |wanted| {
            let found = names.iter().zip(&files).find(|(name, _)| *name == wanted);
            found.map_or(Content::Missing, |(_, file)| Content::Beside(file.clone()))
        });
        Ok(())
    }

    /// A new array is named after `stem`.
    #[wasm_bindgen(js_name = saveAsC)]
    pub fn save_as_c(&self, stem: &str) -> Result<Download, Refusal> {
        Ok(self.download(self.inspector.as_c_source(self.inspector.written()?, stem, false)?))
    }
}
