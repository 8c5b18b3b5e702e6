//! What an output's name asks for: `net.circle`, `net.tflite.gz`, `net.cc`, `net.task`.

use std::path::Path;

use super::Failure;
use super::files::{Stamp, is_same_file};
use crate::api::command::{BundleKind, is_header};
use crate::api::{Format, Inspector};

const BUNDLES: [(&str, BundleKind); 4] = [
    ("litertlm", BundleKind::Litertlm),
    ("task", BundleKind::Task),
    ("zip jar aar apk", BundleKind::Zip),
    ("tar tgz", BundleKind::Tar),
];

/// The endings of what we do not write, and what each stands for. Any other, such as `.bin`, asks for nothing.
const REFUSED: [(&str, &str); 5] = [
    ("tbz2 txz 7z rar", "an archive"),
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
    /// The kind of bundle that the model goes back into.
    pub bundle: Option<BundleKind>,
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
        let is_among = |endings: &str| endings.split(' ').any(|own| own == ending);
        let bundle = BUNDLES.iter().find(|(endings, _)| is_among(endings)).map(|found| found.1);
        let is_gzipped = is_gzipped || ending == "tgz";
        if let Some((_, kind)) = REFUSED.iter().find(|(endings, _)| is_among(endings)) {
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
        Ok(Destination { path, c_source, bundle, is_gzipped, named, flagged, input })
    }

    /// For a part of a model, which whatever loads the bundle could not use in the model's stead.
    pub fn refuse_a_bundle(&self) -> Result<(), Failure> {
        self.bundle.map_or(Ok(()), |kind| {
            let cause = format!(
                "The name stands for {}, but a part is saved as a file of its own. End the name in .tflite, \
                 .circle, .cc or .h, with or without .gz.",
                kind.noun()
            );
            Err(refusal(self.path, &cause))
        })
    }

    /// The format to write this model in. Fails if the name does not suit the model.
    pub fn format(&self, model: &Inspector) -> Result<Format, Failure> {
        let own = model.format();
        if self.bundle.is_some() {
            let bundle = model.file.around(self.bundle, own, self.flagged.unwrap_or(own));
            bundle.map_err(|cause| refusal(self.path, &cause.to_string()))?;
        }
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
