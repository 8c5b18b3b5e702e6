//! What a model holds as plain bytes: its metadata entries, its attached files, and custom options.

mod attached;
mod decoded;
pub mod labels;
mod options;
#[cfg(test)]
mod tests;

pub use attached::zip_of;
pub use decoded::{Decoded, OutlineRow};
pub use options::{flexible_options, from_flexbuffers};

use super::error::{Cause, ReadError};
use super::flatbuffer::{Reader, encode};
use crate::data::{Concatenation, Data};
use crate::graph::{Metadata, Model};
use crate::schema::{Field, Format, Kind, Record, Scalar, Schema, Value};

/// The entry that tells MediaPipe and the Task Library how to call a model.
pub const MODEL_METADATA: &str = "TFLITE_METADATA";
/// The entries that are FlatBuffers, with the root table and the identifier of each.
const TABLES: [(&str, &str, &str); 2] =
    [(MODEL_METADATA, "ModelMetadata", "M001"), ("CONVERSION_METADATA", "ConversionMetadata", "")];
const MAX_TEXT_BYTES: u64 = 64 << 10;

/// `None` if the entry is neither of a kind that we know, nor text. An error says why it does not read.
pub fn decode(Metadata { name, data }: &Metadata) -> Result<Option<Decoded>, String> {
    let decoded = match TABLES.iter().find(|known| *name == known.0) {
        Some((_, table, identifier)) => root(data, table, identifier).map(|root| Some(fields(&root))),
        None if data.len() > MAX_TEXT_BYTES => Ok(None),
        None => data
            .read()
            .map(|bytes| as_text(&bytes).map(|text| Decoded::Text(text.into())))
            .map_err(Into::into),
    };
    decoded.map_err(about_entry)
}

/// The reader's messages speak of a file, but here it has read an entry.
fn about_entry(error: ReadError) -> String {
    error.to_string().replacen("The file", "The entry", 1).replace("model's main", "main")
}

/// The model's `TFLITE_METADATA`, if it has any. Of several, loaders take the first.
pub fn model_metadata(model: &Model) -> Result<Option<Record>, String> {
    let (name, table, identifier) = TABLES[0];
    let entry = model.metadata.iter().find(|entry| entry.name == name);
    entry.map(|entry| root(&entry.data, table, identifier).map_err(about_entry)).transpose()
}

/// Makes `root` the model's `TFLITE_METADATA`, unless that would lose fields that are newer than our schema.
pub fn put_model_metadata(model: &mut Model, root: &Record) -> Result<(), String> {
    let ((name, _, identifier), mut lost) = (TABLES[0], Vec::new());
    super::unknown::unreadable(root, &mut lost);
    if let Some(lost) = lost.first() {
        return Err(format!("{name} has {lost}, which is newer than Fuselens and would be lost."));
    }
    let mut bytes = Concatenation::default();
    encode(root, identifier)
        .map_err(|error| error.to_string())?
        .into_vec()
        .into_iter()
        .for_each(|part| bytes.push(part));
    // In memory, so that edits on edits do not read through one another.
    let data = Data::new(bytes).read().map_err(|error| error.to_string())?.into();
    match model.metadata.iter_mut().find(|entry| entry.name == name) {
        Some(entry) => entry.data = data,
        None => model.metadata.push(Metadata { name: name.into(), data }),
    }
    Ok(())
}

/// What `TFLITE_METADATA` says of the first subgraph: a `SubGraphMetadata`.
pub fn of_first_subgraph(model: &Model) -> Option<Record> {
    model_metadata(model).ok()??.records("subgraph_metadata").first().cloned()
}

/// UTF-8 that has no control character but tabs and line ends, less its padding of NULs.
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    let text = std::str::from_utf8(bytes).ok()?.trim_end_matches('\0');
    let is_printable = |byte: u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    Some(text).filter(|text| text.bytes().all(is_printable) && text.is_empty() == bytes.is_empty())
}

fn root(data: &Data, table: &str, identifier: &str) -> Result<Record, ReadError> {
    let table = Schema::of(Format::Tflite).table(table).expect("a table of metadata.schema");
    let mut reader = Reader::new(data);
    if reader.bytes(4, identifier.len() as u64)? != identifier.as_bytes() {
        return Err(Cause::Damaged("lacks its schema's identifier").into());
    }
    reader.record(0, table)
}

/// A record's fields, under the names that `flatc --json` gives them. A number or enum that is left out shows its default.
fn fields(record: &Record) -> Decoded {
    let mut fields = Vec::new();
    for field in &record.table.fields {
        let is_scalar = matches!(field.kind, Kind::Scalar(_) | Kind::Enum(..));
        let default = Value::Int(field.default);
        let Some(value) = record.get(field.name).or(is_scalar.then_some(&default)) else { continue };
        if let (Kind::Union(_), Value::Record(member)) = (field.kind, value) {
            fields.push((format!("{}_type", field.name), Decoded::Text(member.table.name.into())));
        }
        fields.push((field.name.into(), tree(field, value)));
    }
    if !record.unknown.is_empty() {
        fields.push(("fields_newer_than_fuselens".into(), Decoded::Int(record.unknown.len() as i64)));
    }
    Decoded::Fields(fields)
}

fn tree(field: &Field, value: &Value) -> Decoded {
    fn list<T>(items: &[T], map: impl Fn(&T) -> Decoded) -> Decoded {
        Decoded::List(items.iter().map(map).collect())
    }
    match value {
        Value::Int(value) => number(field, *value),
        Value::Float(value) => Decoded::float(*value),
        Value::Ints(values) => list(values, |value| number(field, *value)),
        Value::Floats(values) => list(values, |value| Decoded::float(*value)),
        Value::Text(text) => Decoded::Text(text.to_string()),
        Value::Texts(texts) => list(texts, |text| Decoded::Text(text.to_string())),
        Value::Bytes(data) => Decoded::Text(format!("({} bytes)", data.len())),
        Value::Record(record) => fields(record),
        Value::Records(records) => list(records, fields),
    }
}

fn number(field: &Field, value: i64) -> Decoded {
    match field.kind {
        Kind::Scalar(Scalar::Bool) => Decoded::Flag(value != 0),
        Kind::Scalar(Scalar::F32) => Decoded::Float(value as f64),
        Kind::Scalar(Scalar::U64) => Decoded::Text((value as u64).to_string()),
        Kind::Enum(_, members) | Kind::Enums(_, members) | Kind::Union(members) => {
            let name =
                Schema::of(Format::Tflite).enumeration(members).and_then(|members| members.name(value));
            name.map_or(Decoded::Int(value), |name| Decoded::Text(name.into()))
        }
        _ => Decoded::int(value),
    }
}
