//! An operator's options as text, the same in both formats.

use std::collections::HashMap;
use std::io;

use super::hash;
use super::report::{DiffAspect, DiffChange};
use crate::data::Data;
use crate::graph::Node;
use crate::schema::{Record, Value, flex};

/// Longer custom options are a payload, such as code for an accelerator.
const LONGEST_DECODED: u64 = 1 << 16;

pub struct Setting {
    pub name: String,
    pub text: String,
    pub is_default: bool,
}

/// A node's options, without the indices of subgraphs, which mean nothing in another file.
pub fn of(node: &Node) -> io::Result<Vec<Setting>> {
    let mut settings = match node.effective_options() {
        Some(record) => of_record(&record, &Node::is_callee_field)?,
        None => Vec::new(),
    };
    let Some(data) = node.custom_options.as_ref().filter(|data| !data.is_empty()) else {
        return Ok(settings);
    };
    let decoded = if data.len() <= LONGEST_DECODED { flex::decode(&data.read()?) } else { None };
    let mut add = |name: &str, text| settings.push(Setting { name: name.into(), text, is_default: false });
    // Invalid UTF-8 decodes to U+FFFD, which would hide differences, so then the bytes are compared.
    match decoded.filter(|value| !value.to_string().contains(char::REPLACEMENT_CHARACTER)) {
        Some(serde_json::Value::Object(fields)) => {
            fields.iter().for_each(|(name, value)| add(name, value.to_string()));
        }
        _ => add("custom options", bytes_text(data)?),
    }
    Ok(settings)
}

pub fn of_record(record: &Record, is_left_out: &dyn Fn(&str) -> bool) -> io::Result<Vec<Setting>> {
    let mut settings = Vec::new();
    for field in record.table.fields.iter().filter(|field| !is_left_out(field.name)) {
        let text = match record.get(field.name) {
            Some(Value::Bytes(data)) if !data.is_empty() => bytes_text(data)?,
            Some(Value::Bytes(_)) => String::new(),
            Some(Value::Text(text)) if !text.is_utf8() => text.as_bytes().escape_ascii().to_string(),
            _ => record.show(field),
        };
        let is_empty = text.is_empty() || text == "[]";
        let is_default = is_empty || !record.non_default().any(|(set, _)| set.name == field.name);
        let text = if is_empty { "none".into() } else { text };
        settings.push(Setting { name: field.name.into(), text, is_default });
    }
    Ok(settings)
}

pub fn bytes_text(data: &Data) -> io::Result<String> {
    Ok(format!("{} bytes, hash {:016x}", data.len(), data.digest()?))
}

/// A field that one format lacks counts only if it is set.
pub fn fingerprint(settings: &[Setting]) -> u64 {
    let set = settings.iter().filter(|setting| !setting.is_default);
    set.map(|setting| hash::of_all(&[hash::of_text(&setting.name), hash::of_text(&setting.text)]))
        .fold(0, u64::wrapping_add)
}

/// A change for each setting that differs. A side has each name once.
pub fn differences(aspect: DiffAspect, sides: [&[Setting]; 2]) -> Vec<DiffChange> {
    let mut texts: HashMap<&str, [&str; 2]> = HashMap::new();
    for (side, settings) in sides.into_iter().enumerate() {
        for setting in settings {
            texts.entry(&setting.name).or_insert(["none"; 2])[side] = &setting.text;
        }
    }
    let set = sides.into_iter().flatten().filter(|setting| !setting.is_default);
    let differing = set.filter_map(|setting| texts.remove_entry(&*setting.name)).filter(|(_, [a, b])| a != b);
    differing.map(|(name, texts)| DiffChange::new(aspect, name, texts.map(Into::into))).collect()
}
