//! The file that a user opened, which may be a container: taking one model out of it, and saving that model.

use std::io;
use std::rc::Rc;

use serde::Serialize;

use super::Written;
use super::bundle::BundleKind;
use super::container::zip::{self, Entry};
use super::container::{Catalog, ChoiceError, c_array};
use crate::data::{Cached, Data, Source};
use crate::error::Error;
use crate::graph::Model;
use crate::graph::side_file::{Content, SideFile};
use crate::schema::Format;

pub const SAVED_UNPACKED: &str = "The model was saved unpacked, not gzipped.";

/// Looks for the side file that a model names.
pub type SideFileFinder<'a> = &'a mut dyn FnMut(&str) -> Content;

pub struct ModelFile {
    /// The model's own bytes.
    pub bytes: Data,
    /// The whole file that was opened. Unless that is a container, it is the same as `bytes`.
    pub container: Data,
    pub origin: Origin,
    /// The C array that held the model, if the file declares one.
    array: Option<Rc<c_array::Array>>,
    /// All that the opened file holds, and which of its models this is.
    pub(super) catalog: Catalog,
    pub(super) index: usize,
}

/// Where in the opened file the model was.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Origin {
    /// The model's name in its container. Empty for a file that is one model, even a gzipped one.
    pub name: String,
    /// The names of all the file's models, in the file's order.
    pub models: Vec<String>,
    /// Why that list may be incomplete.
    pub caveat: Option<String>,
    /// The outermost bundle that the model can be saved back into.
    pub bundle: Option<BundleKind>,
}

/// A side file whose weights the model has to do without.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Shortfall {
    pub file: String,
    pub message: String,
    /// False if the file is there, and cannot be decoded.
    pub is_wanted: bool,
}

impl ModelFile {
    /// Reads the model of that name, or else the first. Side files that the container lacks are asked of `beside`.
    pub fn open(
        container: Data,
        name: Option<&str>,
        beside: SideFileFinder,
    ) -> Result<(ModelFile, Model), Error> {
        let mut catalog = Catalog::of(&container).map_err(Error::unreadable)?;
        let (index, bytes) = catalog.choose(name).map_err(|cause| refusal(cause, &catalog))?;
        let models = catalog.names();
        let bundle = BundleKind::around(&catalog.models()[index]);
        let origin = Origin { name: models[index].clone(), models, caveat: catalog.caveat(), bundle };
        let mut model =
            super::read(&bytes).map_err(|cause| refusal(ChoiceError::at(&origin.name, cause), &catalog))?;
        model.link_side_files(&mut |name| catalog.link(index, name, beside));
        let array = catalog.array(index).filter(|array| array.is_declared);
        Ok((ModelFile { bytes, container, origin, array, catalog, index }, model))
    }

    /// The bytes that the model takes with its side files.
    pub fn stored_size(&self, model: &Model) -> u64 {
        model
            .side_files
            .iter()
            .filter_map(SideFile::data)
            .map(Data::len)
            .fold(self.bytes.len(), u64::saturating_add)
    }

    /// Fails if the opened file or a side file has changed, since a copy would then mix old and new.
    pub fn confirm_unchanged(&self, model: &Model) -> io::Result<()> {
        let side_files = model.side_files.iter().filter_map(SideFile::data);
        side_files.chain([&self.container]).try_for_each(Data::confirm_unchanged)
    }

    /// The files in the zip that may end a model, such as its labels.
    pub fn attachments(&self, model: &Model) -> Result<Vec<Entry>, Error> {
        zip::entries(model.attached_zip.as_ref().unwrap_or(&self.bytes))
            .map(Option::unwrap_or_default)
            .map_err(Error::unreadable)
    }

    /// The content of the attachment at that position.
    pub fn attachment(&self, model: &Model, index: usize) -> Result<Data, Error> {
        let entries = self.attachments(model)?;
        let entry = entries.get(index).ok_or_else(|| Error::wrong_call("No such file is attached."))?;
        entry.checked_content().map_err(Error::unreadable)
    }

    /// Writes a later state of this file's model. Untouched weights stay ranges of the original.
    ///
    /// For a part that was cut out of the model, `part` gives the index that each of its subgraphs had.
    pub fn write(&self, model: &Model, target: Format, part: Option<&[usize]>) -> Result<Written, Error> {
        if !model.damage.is_empty() {
            return Err(Error::unsavable(
                "The model cannot be saved: some of its indices are out of range, and in a copy they could \
                 come to mean something. Its problems list them.",
            ));
        }
        self.confirm_unchanged(model).map_err(Error::unsavable)?;
        let written = match part {
            Some(subgraphs) => super::write_part(model, &self.bytes, target, subgraphs),
            None => super::write(model, Some(&self.bytes), target),
        };
        let mut written = written.map_err(Error::unsavable)?;
        written.warnings.extend(self.container_note());
        Ok(written)
    }

    /// Puts a written model into the C source that it came from, or else into a new array named after `stem`.
    pub fn as_c_source(&self, mut written: Written, stem: &str, is_header: bool) -> Result<Written, Error> {
        let Some(array) = &self.array else {
            return Ok(Written { parts: c_array::source(written.parts, stem, is_header), ..written });
        };
        let note = self.container_note().filter(|_| self.is_c_source());
        written.warnings.retain(|warning| Some(warning) != note.as_ref());
        array.with_model(written).map_err(Error::unsavable)
    }

    /// A C identifier for what goes with the array that `as_c_source` writes. It is not the array's own.
    pub fn c_name_beside(&self, stem: &str, role: &str) -> String {
        let name = format!("{}_{role}", c_array::identifier(stem));
        if self.array.as_ref().is_some_and(|array| array.name == name) { name + "_2" } else { name }
    }

    /// Whether the opened file is C source, all of which `as_c_source` keeps.
    pub fn is_c_source(&self) -> bool {
        self.array.as_ref().is_some_and(|array| array.name == self.origin.name)
    }

    /// What a save must say of the container that it leaves behind.
    pub(super) fn container_note(&self) -> Option<String> {
        match self.origin.name.as_str() {
            _ if self.bytes.identity() == self.container.identity() => None,
            "" => Some(SAVED_UNPACKED.into()),
            name => Some(format!(
                "The model {name:?} was saved as a file of its own, without the rest of the file that held it."
            )),
        }
    }
}

impl Catalog {
    /// The side file of the model at `index`: from its container, or else from `beside`.
    pub fn link(&mut self, index: usize, name: &str, beside: SideFileFinder) -> Content {
        match self.side_file(index, name) {
            Ok(Some(data)) => Content::Bundled(data),
            Ok(None) => beside(name),
            Err(cause) => {
                Content::Unusable(format!("could not be read ({})", cause.to_string().trim_end_matches('.')))
            }
        }
    }
}

pub fn shortfalls(model: &Model) -> Vec<Shortfall> {
    let shortfall = |file: &SideFile| {
        Some(Shortfall {
            file: file.name.to_string(),
            message: file.shortfall()?,
            is_wanted: file.data().is_none(),
        })
    };
    model.side_files.iter().filter_map(shortfall).collect()
}

/// A source's bytes, behind the cache that makes the many small reads of a model's structure cheap.
pub fn cached(source: impl Source + 'static) -> Data {
    Data::new(Cached::new(source))
}

/// The names of a file's models, as far as they show without unpacking. Empty for a file that holds none.
pub fn model_names(file: &Data) -> Vec<String> {
    Catalog::of(file).map_or(Vec::new(), |catalog| catalog.names())
}

fn refusal(cause: ChoiceError, catalog: &Catalog) -> Error {
    let names = catalog.names();
    match cause {
        ChoiceError::Unknown(_) if names == [""] => {
            Error::wrong_call(format_args!("{cause} It is one model, and no container."))
        }
        ChoiceError::Unknown(_) => {
            Error::wrong_call(format_args!("{cause} Its models are: {}.", quoted(&names)))
        }
        _ if names.len() > 1 => {
            Error::unreadable(format_args!("{cause} The models inside are: {}.", quoted(&names)))
        }
        _ => Error::unreadable(cause),
    }
}

pub fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
}
