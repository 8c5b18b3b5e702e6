//! A custom operator's options are bytes: usually FlexBuffers, or else a C struct.

use serde_json::Value;

use crate::graph::Node;
use crate::infer::{Inferred, invalid, require};
use crate::schema::flex;

/// Longer options hold compiled code rather than settings.
const LONGEST: u64 = 1 << 20;

pub fn bytes(node: &Node) -> Inferred<Vec<u8>> {
    let Some(data) = &node.custom_options else { return Ok(Vec::new()) };
    require!(data.len() <= LONGEST, "its options are too long to read, at {} bytes", data.len());
    data.read().map_err(|cause| invalid!("its options cannot be read: {cause}"))
}

pub fn map(node: &Node) -> Inferred<Value> {
    let options =
        flex::decode_within_limits(&bytes(node)?).map_err(|limit| invalid!("its options are {limit}"))?;
    options.filter(Value::is_object).ok_or_else(|| invalid!("its options are not a FlexBuffers map"))
}

/// An integer as LiteRT's kernels read one: a float is cut, and anything missing is 0.
pub fn int(value: &Value) -> i64 {
    value.as_i64().or(value.as_f64().map(|float| float as i64)).unwrap_or((*value == true).into())
}

/// The leading fields of a struct of 32-bit integers.
pub fn fields<const COUNT: usize>(node: &Node) -> Inferred<[i64; COUNT]> {
    let bytes = bytes(node)?;
    let (words, _) = bytes.as_chunks();
    require!(words.len() >= COUNT, "its options must have {} bytes, but have {}", 4 * COUNT, bytes.len());
    Ok(std::array::from_fn(|field| i32::from_le_bytes(words[field]).into()))
}
