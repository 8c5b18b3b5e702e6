//! Reads from a `Blob`, without holding a model's weights in memory.

use std::io;
use std::ops::Range;

use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

use crate::api::{Source, changed_on_disk};

/// Only a worker can read synchronously.
pub struct BlobSource {
    blob: Blob,
    size: u64,
    reader: FileReaderSync,
}

impl BlobSource {
    pub fn new(blob: Blob) -> io::Result<BlobSource> {
        Ok(BlobSource { size: blob.size() as u64, blob, reader: FileReaderSync::new().map_err(io_error)? })
    }

    fn read_whole(&self, part: &Blob, buffer: &mut [u8]) -> io::Result<()> {
        let bytes = Uint8Array::new(&self.reader.read_as_array_buffer(part).map_err(io_error)?.into());
        if bytes.length() as usize != buffer.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        bytes.copy_to(buffer);
        Ok(())
    }
}

impl Source for BlobSource {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let part = slice(&self.blob, offset, offset.saturating_add(buffer.len() as u64))?;
        self.read_whole(&part, buffer)
    }

    fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        let (parts, mut len) = (Array::new(), 0);
        for range in ranges {
            parts.push(&slice(&self.blob, range.start, range.end)?.into());
            len += (range.end - range.start) as usize;
        }
        let mut bytes = vec![0; len];
        self.read_whole(&Blob::new_with_blob_sequence(&parts).map_err(io_error)?, &mut bytes)?;
        Ok(bytes)
    }
}

pub fn slice(blob: &Blob, start: u64, end: u64) -> io::Result<Blob> {
    blob.slice_with_f64_and_f64(start as f64, end as f64).map_err(io_error)
}

fn io_error(exception: JsValue) -> io::Error {
    let error = exception.unchecked_into::<js_sys::Error>();
    match String::from(error.name()).as_str() {
        "NotReadableError" | "NotFoundError" => changed_on_disk(),
        _ => io::Error::other(String::from(error.message())),
    }
}
