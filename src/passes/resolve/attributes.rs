//! The attributes of a TensorFlow operator: a FlexBuffers map, or for a Flex operator a `NodeDef` protobuf.

use serde_json::{Map, Value};

use crate::passes::prelude::*;

/// Longer options hold something other than settings.
const LONGEST: u64 = 1 << 16;

/// These attributes repeat the tensors' types, or serve only training.
const IRRELEVANT: [&str; 10] =
    ["T", "Tidx", "Tlen", "Targmax", "SrcT", "DstT", "grad_a", "grad_b", "grad_x", "grad_y"];

pub struct Attributes {
    node: NodeId,
    values: Map<String, Value>,
}

pub fn option_bytes(site: &Site) -> Attempt<Vec<u8>> {
    let Some(data) = &site.anchor.custom_options else { return Ok(Vec::new()) };
    let bytes = (data.len() <= LONGEST).then(|| data.read().ok()).flatten();
    Ok(bytes.ok_or_else(|| unreadable(site.anchor.id))?)
}

pub fn unreadable(node: NodeId) -> Reason {
    Reason::new(node, "has options that cannot be read")
}

impl Attributes {
    /// Reads the anchor's attributes. One that is not `known` might change the result, so it blocks the rewrite.
    pub fn read(site: &Site, known: &[&str]) -> Attempt<Attributes> {
        let (node, bytes) = (site.anchor.id, option_bytes(site)?);
        let values = match flex::decode(&bytes) {
            _ if bytes.is_empty() => Some(Map::new()),
            Some(Value::Object(map)) => Some(map),
            _ => flex::text_at(&bytes, 1).and_then(node_def),
        };
        let values = values.ok_or_else(|| unreadable(node))?;
        for name in values.keys().map(String::as_str) {
            let is_understood = name.starts_with('_') || IRRELEVANT.contains(&name) || known.contains(&name);
            ensure(is_understood, node, format_args!("has the attribute {name:?}, whose effect is unknown"))?;
        }
        Ok(Attributes { node, values })
    }

    /// An attribute that may be absent, but not of another kind than `convert` takes.
    pub fn get<'a, T>(&'a self, name: &str, convert: impl Fn(&'a Value) -> Option<T>) -> Attempt<Option<T>> {
        let read = |value| convert(value).ok_or_else(|| unreadable(self.node));
        Ok(self.values.get(name).map(read).transpose()?)
    }

    pub fn flag(&self, name: &str) -> Attempt<bool> {
        Ok(self.get(name, Value::as_bool)?.unwrap_or(false))
    }

    /// Demands that an attribute is absent or has its default.
    pub fn ensure_default(&self, name: &str, default: impl Into<Value>) -> Attempt<()> {
        let is_default = self.values.get(name).is_none_or(|value| *value == default.into());
        ensure(is_default, self.node, format_args!("sets {name}, which the builtin operator lacks"))
    }
}

enum Wire<'a> {
    Varint(u64),
    Bytes(&'a [u8]),
    Float(f32),
}

/// Field 5 maps each name to an `AttrValue`.
fn node_def(message: &[u8]) -> Option<Map<String, Value>> {
    let entry = |(_, wire)| {
        let Wire::Bytes(entry) = wire else { return None };
        let [(1, Wire::Bytes(name)), (2, Wire::Bytes(value))] = fields(entry)?[..] else { return None };
        Some((String::from_utf8_lossy(name).into(), attr_value(value).unwrap_or_default()))
    };
    fields(message)?.into_iter().filter(|(number, _)| *number == 5).map(entry).collect()
}

/// A list of integers, text, an integer, a float or a flag.
fn attr_value(message: &[u8]) -> Option<Value> {
    Some(match fields(message)?[..] {
        [(1, Wire::Bytes(list))] => {
            let [(3, Wire::Bytes(mut packed))] = fields(list)?[..] else { return None };
            std::iter::from_fn(|| varint(&mut packed)).map(|number| number as i64).collect()
        }
        [(2, Wire::Bytes(text))] => String::from_utf8_lossy(text).into(),
        [(3, Wire::Varint(number))] => (number as i64).into(),
        [(4, Wire::Float(number))] => number.into(),
        [(5, Wire::Varint(flag))] => (flag != 0).into(),
        _ => return None,
    })
}

fn fields(mut message: &[u8]) -> Option<Vec<(u64, Wire<'_>)>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let key = varint(&mut message)?;
        let wire = match key & 7 {
            0 => Wire::Varint(varint(&mut message)?),
            2 => {
                let length = usize::try_from(varint(&mut message)?).ok()?;
                Wire::Bytes(message.split_off(..length)?)
            }
            5 => Wire::Float(f32::from_le_bytes(message.split_off(..4)?.try_into().ok()?)),
            _ => return None,
        };
        fields.push((key >> 3, wire));
    }
    Some(fields)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    Some(bytes.split_off(..=last)?.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}
