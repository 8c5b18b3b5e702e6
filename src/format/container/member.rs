//! A file inside a container, and what kind of file it is.

use std::rc::Rc;

use super::zip::Entry;
use super::{c_array, gzip, litertlm, tar};
use crate::data::Data;
use crate::format::error::ReadError;
use crate::format::read::format_of;

#[derive(Clone)]
pub enum Content {
    Ready(Data),
    Zipped(Entry),
}

impl Content {
    /// The size once unpacked.
    pub fn size(&self) -> u64 {
        match self {
            Content::Ready(file) => file.len(),
            Content::Zipped(entry) => entry.size,
        }
    }

    pub fn head(&self, len: usize) -> Result<Vec<u8>, ReadError> {
        match self {
            Content::Ready(file) => Ok(file.read_up_to(0, len)?),
            Content::Zipped(entry) => entry.head(len),
        }
    }

    pub fn unpacked(&self) -> Result<Data, ReadError> {
        match self {
            Content::Ready(file) => Ok(file.clone()),
            Content::Zipped(entry) => entry.content(),
        }
    }
}

#[derive(Clone)]
pub struct Member {
    /// The member's path through every container. Empty for the file itself, packed or not.
    pub name: String,
    pub content: Content,
    pub depth: usize,
    /// The model's section of weights, in a LiteRT-LM file.
    pub weights: Option<Data>,
    /// The C array that the model was read from, if any.
    pub array: Option<Rc<c_array::Array>>,
}

impl Member {
    pub fn new(name: String, content: Content, depth: usize) -> Member {
        Member { name, content, depth, weights: None, array: None }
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
