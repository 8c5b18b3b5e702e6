//! LiteRT-LM's container: a header, a FlatBuffer that lists sections, and the sections.

use super::zip_directory::number;
use crate::data::Data;
use crate::format::error::{Cause, ReadError};
use crate::format::flatbuffer::{Reader, TableRef};

type Result<T> = std::result::Result<T, ReadError>;

pub const MAGIC: &[u8] = b"LITERTLM";
/// The name under which LiteRT-LM offers a model its section of weights.
pub const WEIGHTS_NAME: &str = "tflite_weights";

const HEADER_SIZE: u64 = 32;
const MAX_TEXT_BYTES: u64 = 256;
// Members of `AnySectionDataType`, and of the union `VData`.
const MODEL: u8 = 3;
const WEIGHTS: u8 = 7;
const STRING_VALUE: u8 = 9;

pub struct Section {
    /// The section's `model_type`, which ties weights to their model.
    pub role: Option<String>,
    pub index: usize,
    pub is_weights: bool,
    pub content: Data,
}

/// The sections that hold a model or weights.
pub fn sections(file: &Data) -> Result<Vec<Section>> {
    let mut whole = Reader::new(file);
    let header = whole.bytes(0, HEADER_SIZE).map_err(|error| error.within("the header"))?;
    if number(header, 8, 4) != Some(1) {
        return Err(Cause::Container("is a LiteRT-LM file of a major version other than 1").into());
    }
    let len = number(header, 24, 8).unwrap_or(0).saturating_sub(HEADER_SIZE);
    let list = whole.range(HEADER_SIZE, len).map_err(|error| error.within("the header"))?;
    read_list(&mut Reader::new(&list), &mut whole).map_err(|error| error.within("sections"))
}

fn read_list(list: &mut Reader, whole: &mut Reader) -> Result<Vec<Section>> {
    let root = list.root()?;
    let Some(metadata) = child(list, root, 1)? else { return Ok(Vec::new()) };
    let mut sections = Vec::new();
    for (index, at) in list.elements(metadata, 0)?.enumerate() {
        let section = read_section(list, whole, at, index);
        sections.extend(section.map_err(|error| error.in_item("", index))?);
    }
    Ok(sections)
}

fn read_section(list: &mut Reader, whole: &mut Reader, at: u64, index: usize) -> Result<Option<Section>> {
    let table = list.table(at)?;
    let kind: u8 = list.scalar(table, 3)?.unwrap_or(0);
    if ![MODEL, WEIGHTS].contains(&kind) {
        return Ok(None);
    }
    let (begin, end): (u64, u64) = (list.scalar(table, 1)?.unwrap_or(0), list.scalar(table, 2)?.unwrap_or(0));
    let content =
        whole.range(begin, end.checked_sub(begin).ok_or(Cause::Damaged("ends before it begins"))?)?;
    let mut role = None;
    for at in list.elements(table, 0)? {
        let item = list.table(at)?;
        if text(list, item)?.eq_ignore_ascii_case("model_type")
            && list.scalar(item, 1)? == Some(STRING_VALUE)
            && let Some(value) = child(list, item, 2)?
        {
            role = Some(text(list, value)?).filter(|role| !role.is_empty());
        }
    }
    Ok(Some(Section { role, index, is_weights: kind == WEIGHTS, content }))
}

fn child(list: &mut Reader, table: TableRef, slot: u16) -> Result<Option<TableRef>> {
    list.field(table, slot)?.map(|at| list.table(at)).transpose()
}

/// The string in a table's first field.
fn text(list: &mut Reader, table: TableRef) -> Result<String> {
    let Some(at) = list.field(table, 0)? else { return Ok(String::new()) };
    let (start, len) = list.vector(at, 1)?;
    Ok(String::from_utf8_lossy(list.bytes(start, len.min(MAX_TEXT_BYTES))?).into_owned())
}
