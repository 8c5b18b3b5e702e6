//! The header of a LiteRT-LM file, as a tree. The sections' offsets are left out: they say nothing of the content.

use crate::data::Data;
use crate::format::container::litertlm::{self, STRING_VALUE, child, text};
use crate::format::container::zip_directory::number;
use crate::format::error::ReadError;
use crate::format::flatbuffer::{Reader, TableRef};
use crate::format::metadata::Decoded;

type Result<T> = std::result::Result<T, ReadError>;

pub fn decode(header: &Data) -> Result<Decoded> {
    let start = header.read_up_to(0, 20)?;
    let version = [8, 12, 16].map(|at| number(&start, at, 4).unwrap_or(0).to_string()).join(".");
    let list = litertlm::list(header)?;
    let list = &mut Reader::new(&list);
    let root = list.root()?;
    let system = child(list, root, 0)?.map(|table| items(list, table)).transpose()?;
    let mut sections = Vec::new();
    if let Some(metadata) = child(list, root, 1)? {
        for at in list.elements(metadata, 0)? {
            let section = list.table(at)?;
            let data_type: u8 = list.scalar(section, 3)?.unwrap_or(0);
            let name = litertlm::data_type_name(data_type).map(|name| Decoded::Text(name.into()));
            let mut fields = vec![("data_type".into(), name.unwrap_or(Decoded::Int(data_type.into())))];
            fields.extend(items(list, section)?);
            sections.push(Decoded::Fields(fields));
        }
    }
    Ok(Decoded::Fields(vec![
        ("version".into(), Decoded::Text(version)),
        ("system_metadata".into(), Decoded::Fields(system.unwrap_or_default())),
        ("sections".into(), Decoded::List(sections)),
    ]))
}

/// The `KeyValuePair`s in a table's first field.
fn items(list: &mut Reader, table: TableRef) -> Result<Vec<(String, Decoded)>> {
    let mut items = Vec::new();
    for at in list.elements(table, 0)? {
        let item = list.table(at)?;
        let tag = list.scalar(item, 1)?.unwrap_or(0);
        let value = child(list, item, 2)?.map(|table| value(list, tag, table)).transpose()?;
        items.push((text(list, item, u64::MAX)?, value.unwrap_or(Decoded::Nothing)));
    }
    Ok(items)
}

/// A member of the union `VData`, which is a table with one field.
fn value(list: &mut Reader, tag: u8, table: TableRef) -> Result<Decoded> {
    let width = match tag {
        STRING_VALUE => return Ok(Decoded::Text(text(list, table, u64::MAX)?)),
        1 | 2 | 8 => 1,
        3 | 4 => 2,
        5..=7 => 4,
        10..=12 => 8,
        _ => return Ok(Decoded::Text(format!("(a value of the unknown type {tag})"))),
    };
    let bytes = list.field(table, 0)?.map(|at| list.bytes(at, width as u64)).transpose()?;
    let bits = bytes.and_then(|bytes| number(bytes, 0, width)).unwrap_or(0);
    let spare = 64 - 8 * width;
    Ok(match tag {
        2 | 4 | 6 | 11 => Decoded::int((bits << spare) as i64 >> spare),
        7 => Decoded::float(f32::from_bits(bits as u32)),
        8 => Decoded::Flag(bits != 0),
        12 => Decoded::Float(f64::from_bits(bits)),
        _ => i64::try_from(bits).map_or_else(|_| Decoded::Text(bits.to_string()), Decoded::int),
    })
}
