//! What a bundle holds beside the open model, in readable form, and saving that model back into it.

mod header;
mod protobuf;
mod replace;
#[cfg(test)]
pub mod tests;
mod tokenizer;

use serde::Serialize;

use super::Written;
use super::container::Catalog;
pub use super::container::member::{Holder, Member, Role};
use super::file::ModelFile;
use super::metadata::Decoded;
use crate::data::Data;
use crate::error::Error;
use crate::graph::Model;
use crate::graph::side_file::{Content, SideFile};
use crate::schema::Format;
use tokenizer::Tokenizer;

const MAX_METADATA_BYTES: u64 = 1 << 20;
const MAX_TOKENIZER_BYTES: u64 = 64 << 20;

/// A container that a model can be saved back into.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum BundleKind {
    Zip,
    /// Asks for a zip that MediaPipe can load. A file itself is never more than a `Zip`.
    #[cfg(not(target_arch = "wasm32"))]
    Task,
    Tar,
    Litertlm,
}

impl BundleKind {
    /// The kind of the outermost bundle around `member`.
    pub(super) fn around(member: &Member) -> Option<BundleKind> {
        member.places().filter_map(|place| BundleKind::of(place.holder)).last()
    }

    fn of(holder: Holder) -> Option<BundleKind> {
        match holder {
            Holder::Zip => Some(BundleKind::Zip),
            Holder::Tar => Some(BundleKind::Tar),
            Holder::Litertlm => Some(BundleKind::Litertlm),
            Holder::Gzip | Holder::Source => None,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            BundleKind::Zip => "a zip archive",
            #[cfg(not(target_arch = "wasm32"))]
            BundleKind::Task => "a MediaPipe bundle",
            BundleKind::Tar => "a tar archive",
            BundleKind::Litertlm => "a LiteRT-LM bundle",
        }
    }
}

/// One of the containers around the open model.
#[derive(Clone, Copy)]
pub struct Around {
    /// How many containers are written, counting this one and those between it and the model.
    levels: usize,
    /// Whether it is all of the opened file, apart from gzip around it.
    pub is_whole: bool,
}

impl ModelFile {
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn own(&self) -> &Member {
        &self.catalog.models()[self.index]
    }

    /// The outermost bundle of that kind, or else the opened file, if it can take the model in the `target` format.
    pub fn around(&self, kind: Option<BundleKind>, own: Format, target: Format) -> Result<Around, Error> {
        let places: Vec<_> = self.own().places().collect();
        let outermost = |kind| places.iter().rposition(|place| BundleKind::of(place.holder) == Some(kind));
        let at = match kind {
            None => self.origin.bundle.map(|_| places.len() - 1),
            // MediaPipe loads no zip that deflates, so such a one is only the wrapping of a bundle inside.
            #[cfg(not(target_arch = "wasm32"))]
            Some(BundleKind::Task) => {
                places.iter().rposition(|place| is_stored_zip(place)).or(outermost(BundleKind::Zip))
            }
            Some(kind) => outermost(kind),
        };
        let noun = kind.map_or("a bundle", BundleKind::noun);
        let Some(at) = at else {
            return Err(Error::wrong_call(format!(
                "The model did not come from {noun}. Fuselens saves a model back into its own bundle, and makes \
                 no new one."
            )));
        };
        if own != target {
            return Err(Error::wrong_call(format!(
                "The model came from {noun} as {own}, and what loads it there would not take {target}. Save it \
                 as {own}, or as a file of its own."
            )));
        }
        let is_whole = places[at + 1..].iter().all(|place| place.holder == Holder::Gzip);
        Ok(Around { levels: at + 1, is_whole })
    }

    /// Like `write`, for the bundle with the model in its place. All else in it stays a range of the original.
    pub fn write_bundle(&self, model: &Model, around: Around) -> Result<Written, Error> {
        let staying = |file: &SideFile| match &file.content {
            Content::Bundled(data) => SideFile { content: Content::Staying(data.clone()), ..file.clone() },
            _ => file.clone(),
        };
        let model = &Model { side_files: model.side_files.iter().map(staying).collect(), ..model.clone() };
        let mut written = self.write(model, model.format, None)?;
        let note = self.container_note();
        written.warnings.retain(|warning| Some(warning) != note.as_ref());
        let mut member = self.own();
        for place in self.own().places().take(around.levels) {
            written = replace::member(member, place, written).map_err(Error::unsavable)?;
            member = &place.container;
        }
        if !around.is_whole {
            let name = &member.name;
            written.warnings.push(format!(
                "The bundle {name:?} was saved as a file of its own, without the rest of the file that held it."
            ));
        }
        Ok(written)
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn is_stored_zip(place: &super::container::member::Place) -> bool {
    use super::container::zip::{Entry, entries};
    let listed = || entries(&place.container.content.unpacked().ok()?).ok()?;
    place.holder == Holder::Zip && listed().is_some_and(|entries| entries.iter().all(Entry::is_stored))
}

impl Member {
    /// The bytes, unpacked.
    pub fn bytes(&self) -> Result<Data, Error> {
        self.content.unpacked().map_err(Error::unreadable)
    }

    fn is_tokenizer(&self) -> bool {
        matches!(self.role, Role::SentencePiece | Role::HuggingFace)
    }

    /// Whether it is of a kind that `decode` reads.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn is_decodable(&self) -> bool {
        self.is_tokenizer() || matches!(self.role, Role::Header | Role::Metadata(_))
    }

    /// `None` unless it is decodable. An error says why it does not read.
    pub fn decode(&self) -> Result<Option<Decoded>, String> {
        Ok(Some(match self.role {
            Role::Header => {
                header::decode(&self.read(MAX_METADATA_BYTES)?.into()).map_err(|cause| cause.to_string())?
            }
            Role::Metadata(messages) => protobuf::decode(&self.read(MAX_METADATA_BYTES)?, messages)?,
            Role::SentencePiece | Role::HuggingFace => self.tokenizer()?.summary(),
            _ => return Ok(None),
        }))
    }

    /// A tokenizer's pieces as text, each on the line whose number is its id, counting from 0.
    pub fn vocabulary(&self) -> Result<Data, Error> {
        if !self.is_tokenizer() {
            return Err(Error::wrong_call(format!("{:?} is no tokenizer.", self.name)));
        }
        Ok(self.tokenizer().map_err(Error::unreadable)?.lines().into_bytes().into())
    }

    fn tokenizer(&self) -> Result<Tokenizer, String> {
        let bytes = self.read(MAX_TOKENIZER_BYTES)?;
        match self.role {
            Role::HuggingFace => Tokenizer::hugging_face(&bytes),
            _ => Tokenizer::sentencepiece(&bytes),
        }
    }

    fn read(&self, limit: u64) -> Result<Vec<u8>, String> {
        if self.content.size() > limit {
            return Err(format!("It is over the limit of {} MB.", limit >> 20));
        }
        self.bytes().map_err(|cause| cause.to_string())?.read().map_err(|cause| cause.to_string())
    }
}
