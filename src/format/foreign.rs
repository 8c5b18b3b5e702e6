//! Names what a file is, when it is not a model that we read.

use std::io;

use super::error::Cause;
use crate::data::Data;

/// How many bytes from a file's start are looked at.
const HEAD: usize = 4096;
/// Every model begins with a root offset and an identifier.
const MIN_SIZE: u64 = 8;

/// Why a file that lacks a model's identifier cannot be read.
pub fn cause(file: &Data) -> io::Result<Cause> {
    Ok(match by_head(&file.read_up_to(0, HEAD)?) {
        Some(kind) => Cause::Foreign(kind),
        None if file.is_empty() => Cause::Empty,
        None if file.len() < MIN_SIZE => Cause::Foreign("cut short, or no model: it has fewer than 8 bytes"),
        None => Cause::NotAModel,
    })
}

/// The kind of file that begins with `head`, as the rest of a sentence that begins "The file is".
pub fn by_head(head: &[u8]) -> Option<&'static str> {
    let text =
        head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start().to_ascii_lowercase();
    let text_starts = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start.as_bytes()));
    Some(match head {
        [b'G', b'G', b'U', b'F', ..] => "a GGUF model, not a TFLite or Circle one",
        [0x89, b'H', b'D', b'F', ..] => KERAS_HDF5,
        [_, _, _, _, b'O', b'R', b'T', b'M', ..] => ONNX,
        [_, _, _, _, b'E', b'T', b'0'..=b'9', b'0'..=b'9', ..] => {
            "a PyTorch model for ExecuTorch, not a TFLite or Circle one"
        }
        // The length of a JSON header, and its start.
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => {
            "a safetensors file, which holds weights but no graph. It is not a TFLite or Circle model"
        }
        [0x80, 2, 0x8a, 0x0a, 0x6c, 0xfc, ..] => PYTORCH,
        [0x80, 2, b'}' | b'c' | b']' | b'(', ..] | [0x80, 3..=5, 0x95 | b'}' | b'c', ..] => {
            "a Python pickle, such as PyTorch writes. It is not a TFLite or Circle model"
        }
        // Protocol buffers: a version, and then the tag of one of the format's other fields.
        [0x08, 1, 0x12, ..] => SAVED_MODEL,
        [0x08, 2..=31, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42, ..] => ONNX,
        _ if text_starts(&["version https://git-lfs", "version https://hawser"]) => {
            "a Git LFS pointer, not the model itself. Run `git lfs pull` to fetch that"
        }
        _ if text_starts(&[
            "<!doctype html",
            "<html",
            "<head",
            "<body",
            "<!--",
            "<meta",
            "<title",
            "<script",
        ]) =>
        {
            "an HTML page, not a model. A download may have failed, or its link led to a page about the file"
        }
        _ if text_starts(&["<?xml"]) => {
            "XML, not a model. A download may have failed, and saved the server's error"
        }
        _ if is_tensorflow_js(head) => TENSORFLOW_JS,
        _ if text_starts(&["{\"", "{\n", "{\r", "{ "]) => "JSON, not a TFLite or Circle model",
        _ => return None,
    })
}

/// Whether this starts a TensorFlow.js `model.json`. `www/state/incomingFiles.ts` looks for the same keys.
pub fn is_tensorflow_js(text: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&text[..text.len().min(HEAD)]);
    let signs = ["\"modelTopology\"", "\"weightsManifest\"", "\"graph-model\"", "\"layers-model\""];
    head.trim_start_matches('\u{feff}').trim_start().starts_with('{')
        && signs.iter().any(|sign| head.contains(sign))
}

/// The kind of archive that holds a file at `path`. `head(n)` gives that file's first `n` bytes.
pub fn by_member(path: &str, head: impl Fn(usize) -> Vec<u8>) -> Option<&'static str> {
    match path.rsplit('/').next()? {
        "model.weights.h5" | "model.weights.npz" => {
            Some("a Keras model, not a TFLite or Circle one. Convert it with the LiteRT converter")
        }
        "data.pkl" | "archive_format" | "serialized_exported_program.json" => Some(PYTORCH),
        "saved_model.pb" => Some(SAVED_MODEL),
        "model.json" if is_tensorflow_js(&head(HEAD)) => Some(TENSORFLOW_JS),
        _ => None,
    }
}

const KERAS_HDF5: &str =
    "HDF5, such as Keras writes. It is not a TFLite or Circle model: convert it with the LiteRT converter";
pub const TENSORFLOW_JS: &str = "a TensorFlow.js model, not a TFLite or Circle one. Convert the Keras model or \
    SavedModel that it was made from with the LiteRT converter";
const SAVED_MODEL: &str =
    "a TensorFlow SavedModel, not a TFLite or Circle model. Convert it with the LiteRT converter";
const ONNX: &str = "an ONNX model, not a TFLite or Circle one";
const PYTORCH: &str = "a PyTorch model, not a TFLite or Circle one. Convert it with LiteRT Torch or TICO";
