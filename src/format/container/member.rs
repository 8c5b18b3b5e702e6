//! A file inside a container, and what kind of file it is.

use std::rc::Rc;

use super::zip::Entry;
use super::{c_array, gzip, inflate, litertlm, tar};
use crate::data::Data;
use crate::format::error::ReadError;
use crate::format::read::format_of;

#[derive(Clone)]
pub enum Content {
    Ready(Data),
    Zipped(Entry),
    /// Bytes that zlib packed, and the size that they are said to unpack to.
    Zlib(Data, u64),
}

impl Content {
    /// The size once unpacked.
    pub fn size(&self) -> u64 {
        match self {
            Content::Ready(file) => file.len(),
            Content::Zipped(entry) => entry.size,
            Content::Zlib(_, size) => *size,
        }
    }

    pub fn head(&self, len: usize) -> Result<Vec<u8>, ReadError> {
        match self {
            Content::Ready(file) => Ok(file.read_up_to(0, len)?),
            Content::Zipped(entry) => entry.head(len),
            Content::Zlib(packed, _) => inflate::zlib_head(packed, len),
        }
    }

    pub fn unpacked(&self) -> Result<Data, ReadError> {
        match self {
            Content::Ready(file) => Ok(file.clone()),
            Content::Zipped(entry) => entry.content(),
            Content::Zlib(packed, size) => inflate::zlib(packed, *size),
        }
    }
}

#[derive(Clone)]
pub struct Member {
    /// The member's path through every container. Empty for the file itself, packed or not.
    pub name: String,
    pub content: Content,
    pub depth: usize,
    pub role: Role,
    /// `None` for the file itself.
    pub place: Option<Place>,
    /// The model's section of weights, in a LiteRT-LM file.
    pub weights: Option<Data>,
    /// The C array that the model was read from, if any.
    pub array: Option<Rc<c_array::Array>>,
}

/// Where a member lies in the container that holds it.
#[derive(Clone)]
pub struct Place {
    pub holder: Holder,
    pub container: Rc<Member>,
    /// Which of the zip's records, the tar's files, the sections or the arrays it is.
    pub index: usize,
}

/// The kinds of container.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Zip,
    Tar,
    Litertlm,
    Gzip,
    Source,
}

/// What a member is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Model,
    Container,
    Weights,
    /// The header of a LiteRT-LM file.
    Header,
    /// A protobuf that is one of these messages.
    Metadata(&'static [&'static str]),
    SentencePiece,
    /// Hugging Face's `tokenizer.json`.
    HuggingFace,
    Other,
}

impl Place {
    pub fn new(holder: Holder, container: &Rc<Member>, index: usize) -> Place {
        Place { holder, container: container.clone(), index }
    }
}

impl Role {
    /// For a file in an archive. The names in capitals are those of MediaPipe's bundles of language models.
    pub fn of(path: &str, head: &[u8]) -> Role {
        match (Kind::of(head), path.rsplit('/').next().unwrap_or(path), head) {
            (Kind::Model, ..) => Role::Model,
            (Kind::Other, "METADATA", _) if !path.contains(".dist-info/") => {
                Role::Metadata(&["LlmMetadata", "LlmParameters"])
            }
            (Kind::Other, "tokenizer.json", _) => Role::HuggingFace,
            // A piece is field 1, and so is its text, which is 7 or 9 bytes shorter than the piece.
            (Kind::Other, _, &[0x0a, piece, 0x0a, text, ..]) if matches!(piece.wrapping_sub(text), 7 | 9) => {
                Role::SentencePiece
            }
            (Kind::Other, "TOKENIZER_MODEL", _) => Role::SentencePiece,
            (Kind::Other, ..) => Role::Other,
            _ => Role::Container,
        }
    }
}

impl Member {
    /// The file that was opened.
    pub fn whole(file: &Data) -> Member {
        let (name, content) = (String::new(), Content::Ready(file.clone()));
        Member { name, content, depth: 0, role: Role::Other, place: None, weights: None, array: None }
    }

    /// Its place in its container, that container's in the next, and so on outwards.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        std::iter::successors(self.place.as_ref(), |place| place.container.place.as_ref())
    }

    /// The index of each place, from the outermost in.
    pub fn indices(&self) -> Vec<usize> {
        let mut indices: Vec<_> = self.places().map(|place| place.index).collect();
        indices.reverse();
        indices
    }

    /// Whether the name is that of C source. Telling by content would mean reading all of it.
    pub fn is_source(&self) -> bool {
        let ending = self.name.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
        ending.is_some_and(|ending| c_array::is_header(&ending).is_some())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Model,
    Gzip,
    Litertlm,
    Tar,
    Zip,
    Other,
}

impl Kind {
    pub fn of(head: &[u8]) -> Kind {
        let unpadded = &head[head.iter().take_while(|&&byte| byte == 0).count()..];
        match head {
            _ if format_of(head).is_some() => Kind::Model,
            _ if head.starts_with(gzip::MAGIC) => Kind::Gzip,
            _ if head.starts_with(litertlm::MAGIC) => Kind::Litertlm,
            _ if unpadded.starts_with(b"PK\x03\x04") => Kind::Zip,
            _ if tar::begins(head) => Kind::Tar,
            _ => Kind::Other,
        }
    }
}
