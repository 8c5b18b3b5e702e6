//! What an output's name asks for: `net.circle`, `net.tflite.gz`, `net.cc`.

use std::path::Path;

use super::Failure;
use super::files::{Stamp, is_same_file};
use crate::api::Format;
use crate::api::command::is_header;

/// The endings of what we do not write, and what each stands for. Any other, such as `.bin`, asks for nothing.
const REFUSED: [(&str, &str); 7] = [
    ("litertlm", "a LiteRT-LM bundle"),
    ("task", "a MediaPipe bundle"),
    ("zip tar tgz tbz2 txz 7z rar jar aar apk", "an archive"),
    ("bz2 xz zst lz4 lzma br gz", "a kind of compression"),
    (
        "onnx ort pb pbtxt h5 hdf5 keras pt pth pt2 pte gguf safetensors mlmodel mlpackage mlir",
        "another format of model",
    ),
    ("npy npz", "a NumPy file"),
    ("json txt csv html svg png", "a text or a picture"),
];

/// Where a model is saved. This is worked out before the input is opened, so that a wrong name fails at once.
pub(super) struct Destination<'a> {
    pub path: &'a Path,
    /// If it is C source: its name without the ending, and whether it is a header.
    pub c_source: Option<(String, bool)>,
    pub is_gzipped: bool,
    named: Option<Format>,
    flagged: Option<Format>,
    /// The file that was there at the start, if that was the input.
    pub input: Option<Stamp>,
}

impl<'a> Destination<'a> {
    pub fn new(path: &'a Path, flagged: Option<Format>, input: &Path) -> Result<Destination<'a>, Failure> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, ending) = split(&name);
        let is_gzipped = ending == "gz";
        let (stem, ending) = if is_gzipped { split(stem) } else { (stem, ending) };
        if let Some((_, kind)) =
            REFUSED.iter().find(|(endings, _)| endings.split(' ').any(|own| own == ending))
        {
            let cause = format!(
                "The ending .{ending} stands for {kind}, which Fuselens does not write. End the name in \
                 .tflite, .circle, .cc or .h, with or without .gz."
            );
            return Err(refusal(path, &cause));
        }
        let c_source = is_header(&ending).map(|is_header| (stem.to_owned(), is_header));
        let named = match &*if c_source.is_some() { split(stem).1 } else { ending } {
            "tflite" | "lite" | "tfl" => Some(Format::Tflite),
            "circle" => Some(Format::Circle),
            _ => None,
        };
        if let Some((named, flagged)) = named.zip(flagged).filter(|(named, flagged)| named != flagged) {
            return Err(refusal(path, &format!("The name says {named}, but --target says {flagged}.")));
        }
        let input = Stamp::of(path).filter(|_| is_same_file(path, input));
        Ok(Destination { path, c_source, is_gzipped, named, flagged, input })
    }

    /// The format to write a model in that was read as `own`.
    pub fn format(&self, own: Format) -> Result<Format, Failure> {
        match (self.flagged, self.named, own) {
            // Circle has operators that TFLite lacks, so that way is taken only when it is asked for.
            (None, Some(Format::Tflite), Format::Circle) => Err(refusal(
                self.path,
                "The name says TFLite, but the model is Circle. Add --target tflite to convert it, or end the \
                 name in .circle.",
            )),
            _ => Ok(self.flagged.or(self.named).unwrap_or(own)),
        }
    }
}

/// A name's stem, and its ending in lower case.
fn split(name: &str) -> (&str, String) {
    name.rsplit_once('.').map_or((name, String::new()), |(stem, ending)| (stem, ending.to_ascii_lowercase()))
}

fn refusal(path: &Path, cause: &str) -> Failure {
    Failure { status: 2, ..Failure::at(path, format_args!("Not written. {cause}")) }
}
