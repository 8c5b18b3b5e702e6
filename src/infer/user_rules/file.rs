//! Reads a rules file. Users keep these, so what it accepts today it must accept for good.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::Output;
use super::syntax::{self, List, Size};
use crate::infer::Type;
use crate::schema::DType;

type Result<T> = std::result::Result<T, String>;

const VERSION: u64 = 1;

#[derive(Deserialize)]
#[serde(expecting = "an object with a version and operators")]
struct Header {
    version: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Value,
    /// Each is read by itself, so that an error can name it.
    operators: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a name and outputs")]
struct Entry {
    name: String,
    outputs: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a shape")]
struct OutputEntry {
    shape: Value,
    #[serde(rename = "type")]
    dtype: Option<String>,
}

/// Each operator's name and outputs, in the file's order.
pub fn read(json: &[u8]) -> Result<Vec<(String, Vec<Output>)>> {
    let text = std::str::from_utf8(json).map_err(|_| "The rules must be saved as UTF-8.")?;
    let text = text.trim_start_matches('\u{feff}');
    let malformed = |cause| format!("This is not a rules file: {cause}.");
    // A later version may have keys that this one lacks, so its number is the better complaint.
    let Header { version } = serde_json::from_str(text).map_err(malformed)?;
    if version != VERSION {
        return Err(format!("The rules have version {version}, but this release reads version {VERSION}."));
    }
    let File { operators, .. } = serde_json::from_str(text).map_err(malformed)?;
    let mut seen = HashSet::new();
    let named = |(position, value): (usize, &Value)| {
        let name = value["name"]
            .as_str()
            .map_or_else(|| format!("operators[{position}]"), |name| format!("{name:?}"));
        let entry =
            if seen.insert(name.clone()) { entry(value) } else { Err("the file has two of them".into()) };
        entry.map_err(|cause| format!("In the rule for {name}: {cause}."))
    };
    operators.iter().enumerate().map(named).collect()
}

fn entry(value: &Value) -> Result<(String, Vec<Output>)> {
    let Entry { name, outputs } = Entry::deserialize(value).map_err(|cause| cause.to_string())?;
    let placed = |(position, value)| output(value).map_err(|cause| format!("outputs[{position}]: {cause}"));
    Ok((name, outputs.iter().enumerate().map(placed).collect::<Result<_>>()?))
}

fn output(value: &Value) -> Result<Output> {
    let OutputEntry { shape, dtype } = OutputEntry::deserialize(value).map_err(|cause| cause.to_string())?;
    let shape = match shape {
        Value::String(text) => syntax::list(&text)?,
        Value::Array(items) => List::Joined(items.iter().map(item).collect::<Result<_>>()?),
        other => return Err(format!("a shape is a list or an expression, not {other}")),
    };
    Ok(Output { shape, dtype: dtype.as_deref().map_or(Ok(Type::Stored), type_named)? })
}

fn item(value: &Value) -> Result<List> {
    match (value, value.as_i64()) {
        (Value::Null, _) => Ok(List::One(Box::new(Size::Unknown))),
        (Value::String(text), _) => syntax::item(text),
        (_, Some(size @ 0..)) => Ok(List::One(Box::new(Size::Number(size)))),
        _ => Err(format!("a size is a whole number from 0 up, an expression or null, not {value}")),
    }
}

fn type_named(text: &str) -> Result<Type> {
    let input = || text.strip_prefix("inputs[")?.strip_suffix("].type")?.parse().ok();
    let dtype = DType::from_name(text).map(Type::Is).or_else(|| input().map(Type::Like));
    dtype.ok_or_else(|| format!("{text:?} is no type, such as \"float32\" or \"inputs[0].type\""))
}
