//! The files of one sample, as the page hands them over.

use tsify::Ts;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use super::Refusal;
use super::blob::BlobSource;
use crate::api::{Data, Feed, FeedSource, Pixels, Preprocessing};

#[wasm_bindgen]
#[derive(Default)]
pub struct FeedList(pub(super) Vec<Feed>);

#[wasm_bindgen]
impl FeedList {
    #[wasm_bindgen(constructor)]
    pub fn new() -> FeedList {
        FeedList::default()
    }

    #[wasm_bindgen(js_name = addFile)]
    pub fn add_file(
        &mut self,
        input: Option<usize>,
        name: String,
        file: Blob,
        preprocessing: Ts<Preprocessing>,
    ) -> Result<(), Refusal> {
        let source = FeedSource::File(Data::new(BlobSource::new(file)?));
        self.0.push(Feed { input, name, source, preprocessing: preprocessing.to_rust()? });
        Ok(())
    }

    #[wasm_bindgen(js_name = addPixels)]
    pub fn add_pixels(
        &mut self,
        input: Option<usize>,
        name: String,
        width: usize,
        height: usize,
        rgba: Vec<u8>,
        preprocessing: Ts<Preprocessing>,
    ) -> Result<(), Refusal> {
        let source = FeedSource::Pixels(Pixels { width, height, rgba: rgba.into() });
        self.0.push(Feed { input, name, source, preprocessing: preprocessing.to_rust()? });
        Ok(())
    }
}
