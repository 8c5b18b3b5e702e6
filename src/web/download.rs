//! A file on its way to the user, in pieces, so that gigabytes of weights never sit in memory.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use super::{OpenModel, Refusal, blob};
use crate::api::{Data, Written};

const LONGEST_PIECE: u64 = 1 << 20;

#[wasm_bindgen]
pub struct Download {
    /// The parts that are still to come, the last first.
    parts: Vec<Data>,
    warnings: Vec<String>,
    /// The opened file, and the `Blob` that it reads from.
    file: Data,
    blob: Blob,
}

impl OpenModel {
    pub(super) fn download(&self, Written { mut parts, warnings }: Written) -> Download {
        parts.reverse();
        Download { parts, warnings, file: self.inspector.file.container.clone(), blob: self.blob.clone() }
    }

    pub(super) fn download_bytes(&self, bytes: Data) -> Download {
        self.download(Written { parts: vec![bytes], warnings: Vec::new() })
    }
}

#[wasm_bindgen]
impl Download {
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    /// How many of the bytes to come are not in the opened file.
    #[wasm_bindgen(js_name = newBytes)]
    pub fn new_bytes(&self) -> f64 {
        let new = self.parts.iter().filter(|part| part.range_in(&self.file).is_none());
        new.map(|part| part.len() as f64).sum()
    }

    /// A range of the opened file, which is not read, or else some new bytes.
    #[wasm_bindgen(js_name = nextPiece, unchecked_return_type = "Blob | Uint8Array<ArrayBuffer> | undefined")]
    pub fn next_piece(&mut self) -> Result<JsValue, Refusal> {
        let Some(part) = self.parts.pop() else { return Ok(JsValue::UNDEFINED) };
        if let Some(range) = part.range_in(&self.file) {
            return Ok(blob::slice(&self.blob, range.start, range.end)?.into());
        }
        let mut piece = vec![0; part.len().min(LONGEST_PIECE) as usize];
        part.read_at(0, &mut piece)?;
        let rest = part.slice(piece.len() as u64, part.len() - piece.len() as u64);
        self.parts.extend(rest.filter(|rest| !rest.is_empty()));
        Ok(Uint8Array::from(&piece[..]).into())
    }
}
