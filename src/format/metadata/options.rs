//! An operator's options that the schema leaves as bytes.

use serde_json::Value as Flex;

use super::{Decoded, as_text};
use crate::data::Data;
use crate::graph::Node;
use crate::schema::{StableHLOComposite, flex};

/// Longer options hold compiled code rather than settings.
const MAX_BYTES: u64 = 1 << 20;

/// A custom operator's options, or a composite's attributes.
pub fn flexible_options(node: &Node) -> Option<&Data> {
    let attributes = StableHLOComposite::COMPOSITE_ATTRIBUTES.read(node.options.as_ref());
    attributes.filter(|data| !data.is_empty()).or(node.custom_options.as_ref())
}

/// Only a map or a vector counts, since many a C struct would pass for a single number.
pub fn from_flexbuffers(data: &Data) -> Option<Decoded> {
    let bytes = (data.len() <= MAX_BYTES).then(|| data.read().ok())??;
    match flex::decode_within_limits(&bytes) {
        Ok(root) => root.filter(|root| root.is_object() || root.is_array()).as_ref().map(tree),
        Err(limit) => Some(Decoded::Fields(vec![("not decoded".into(), Decoded::Text(limit.into()))])),
    }
}

fn tree(value: &Flex) -> Decoded {
    match value {
        Flex::Null => Decoded::Nothing,
        Flex::Bool(flag) => Decoded::Flag(*flag),
        Flex::Number(number) => match (number.as_i64(), number.as_u64(), number.as_f64().unwrap_or_default())
        {
            (Some(int), ..) => Decoded::int(int),
            (_, Some(large), _) => Decoded::Text(large.to_string()),
            (.., float) if f64::from(float as f32) == float => Decoded::float(float as f32),
            (.., float) => Decoded::Float(float),
        },
        Flex::String(text) => {
            let text = as_text(text.as_bytes()).filter(|_| !text.contains(char::REPLACEMENT_CHARACTER));
            Decoded::Text(text.unwrap_or("(binary data)").into())
        }
        Flex::Array(items) => Decoded::List(items.iter().map(tree).collect()),
        Flex::Object(map) => {
            Decoded::Fields(map.iter().map(|(key, value)| (key.clone(), tree(value))).collect())
        }
    }
}
