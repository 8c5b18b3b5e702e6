//! LiteRT-LM's container: a header with a FlatBuffer that lists sections, and the sections.

use super::member::{Content, Role};
use super::zip_directory::number;
use crate::data::Data;
use crate::format::error::{Cause, ReadError};
use crate::format::flatbuffer::{Reader, TableRef};

type Result<T> = std::result::Result<T, ReadError>;

pub const MAGIC: &[u8] = b"LITERTLM";
/// The name under which LiteRT-LM offers a model its section of weights.
pub const WEIGHTS_NAME: &str = "tflite_weights";
/// The member of the union `VData` that is text.
pub const STRING_VALUE: u8 = 9;

/// Where the header's FlatBuffer starts.
const LIST_START: u64 = 32;
const MAX_NAME_BYTES: u64 = 256;

/// The members of `AnySectionDataType`, each with its role and the file name that Fuselens gives it.
const DATA_TYPES: [(&str, Role, &str); 12] = [
    ("NONE", Role::Other, ""),
    ("GenericBinaryData", Role::Other, ""),
    ("Deprecated", Role::Other, ""),
    ("TFLiteModel", Role::Model, ""),
    ("SP_Tokenizer", Role::SentencePiece, "tokenizer.spiece"),
    ("LlmMetadataProto", Role::Metadata(&["LlmMetadata"]), "llm_metadata.pb"),
    ("HF_Tokenizer_Zlib", Role::HuggingFace, "tokenizer.json"),
    ("TFLiteWeights", Role::Weights, "weights.bin"),
    ("EmbeddingMetadataProto", Role::Metadata(&["EmbeddingMetadata"]), "embedding_metadata.pb"),
    ("ExecutorMetadataProto", Role::Metadata(&["ExecutorMetadata"]), "executor_metadata.pb"),
    ("TtsMetadataProto", Role::Metadata(&["TtsMetadata"]), "tts_metadata.pb"),
    ("AsrMetadataProto", Role::Metadata(&["AsrMetadata"]), "asr_metadata.pb"),
];

pub struct Section {
    pub index: usize,
    data_type: u8,
    /// It ties weights and a tokenizer to their model.
    pub model_type: Option<String>,
    /// Only a section that the models can do without may be unreadable.
    pub bytes: Result<Data>,
    /// Where in the file the offsets of its begin and its end are stated.
    pub offsets_at: [Option<u64>; 2],
}

impl Section {
    pub fn role(&self) -> Role {
        DATA_TYPES.get(usize::from(self.data_type)).map_or(Role::Other, |known| known.1)
    }

    /// The format gives sections no names. A model's is its `model_type`.
    pub fn name(&self) -> String {
        match (&self.model_type, DATA_TYPES.get(usize::from(self.data_type)).map_or("", |known| known.2)) {
            (Some(model_type), _) if self.role() == Role::Model => model_type.clone(),
            (_, "") => format!("section_{}", self.index),
            (Some(model_type), name) => format!("{model_type}.{name}"),
            (None, name) => name.into(),
        }
    }

    pub fn content(self) -> Result<Content> {
        let (role, bytes) = (self.role(), self.bytes?);
        if role != Role::HuggingFace {
            return Ok(Content::Ready(bytes));
        }
        let mut reader = Reader::new(&bytes);
        let size = u64::from_le_bytes(reader.array(0)?);
        Ok(Content::Zlib(reader.range(8, bytes.len() - 8)?, size))
    }
}

pub fn data_type_name(data_type: u8) -> Option<&'static str> {
    DATA_TYPES.get(usize::from(data_type)).map(|known| known.0)
}

/// The file's start, up to the end of the FlatBuffer.
pub fn header(file: &Data) -> Result<Data> {
    let mut whole = Reader::new(file);
    let start = whole.bytes(0, LIST_START).map_err(|error| error.within("the header"))?;
    if number(start, 8, 4) != Some(1) {
        return Err(Cause::Container("is a LiteRT-LM file of a major version other than 1").into());
    }
    let end = number(start, 24, 8).unwrap_or(0).max(LIST_START);
    whole.range(0, end).map_err(|error| error.within("the header"))
}

/// The header's FlatBuffer, whose root is a `LiteRTLMMetaData`.
pub fn list(file: &Data) -> Result<Data> {
    let header = header(file)?;
    Reader::new(&header).range(LIST_START, header.len() - LIST_START)
}

pub fn sections(file: &Data) -> Result<Vec<Section>> {
    read_list(&mut Reader::new(&list(file)?), &mut Reader::new(file))
        .map_err(|error| error.within("sections"))
}

fn read_list(list: &mut Reader, whole: &mut Reader) -> Result<Vec<Section>> {
    let root = list.root()?;
    let Some(metadata) = child(list, root, 1)? else { return Ok(Vec::new()) };
    let mut sections = Vec::new();
    for (index, at) in list.elements(metadata, 0)?.enumerate() {
        sections.push(read_section(list, whole, at, index).map_err(|error| error.in_item("", index))?);
    }
    Ok(sections)
}

fn read_section(list: &mut Reader, whole: &mut Reader, at: u64, index: usize) -> Result<Section> {
    let table = list.table(at)?;
    let (begin, end): (u64, u64) = (list.scalar(table, 1)?.unwrap_or(0), list.scalar(table, 2)?.unwrap_or(0));
    let len = end.checked_sub(begin).ok_or(Cause::Damaged("ends before it begins").into());
    let mut section = Section {
        index,
        data_type: list.scalar(table, 3)?.unwrap_or(0),
        model_type: None,
        bytes: len.and_then(|len| whole.range(begin, len)),
        offsets_at: [list.field(table, 1)?, list.field(table, 2)?].map(|at| Some(LIST_START + at?)),
    };
    match model_type(list, table) {
        Ok(model_type) => section.model_type = model_type,
        Err(cause) => section.bytes = Err(cause),
    }
    match (section.role(), section.bytes) {
        (Role::Model | Role::Weights, Err(cause)) => Err(cause),
        (_, bytes) => {
            Ok(Section { bytes: bytes.map_err(|cause| cause.in_item("sections", index)), ..section })
        }
    }
}

fn model_type(list: &mut Reader, section: TableRef) -> Result<Option<String>> {
    let mut model_type = None;
    for at in list.elements(section, 0)? {
        let item = list.table(at)?;
        if text(list, item, MAX_NAME_BYTES)?.eq_ignore_ascii_case("model_type")
            && list.scalar(item, 1)? == Some(STRING_VALUE)
            && let Some(value) = child(list, item, 2)?
        {
            model_type = Some(text(list, value, MAX_NAME_BYTES)?).filter(|name| !name.is_empty());
        }
    }
    Ok(model_type)
}

pub(in crate::format) fn child(list: &mut Reader, table: TableRef, slot: u16) -> Result<Option<TableRef>> {
    list.field(table, slot)?.map(|at| list.table(at)).transpose()
}

/// Up to `most` bytes of the string in a table's first field.
pub(in crate::format) fn text(list: &mut Reader, table: TableRef, most: u64) -> Result<String> {
    let Some(at) = list.field(table, 0)? else { return Ok(String::new()) };
    let (start, len) = list.vector(at, 1)?;
    list.spend(len.min(most))?;
    Ok(String::from_utf8_lossy(list.bytes(start, len.min(most))?).into_owned())
}
