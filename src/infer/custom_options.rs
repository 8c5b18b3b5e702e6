//! A custom operator's options are bytes: FlexBuffers by custom, or else a C struct.

use serde_json::Value;

use crate::infer::{Call, Halt, Inferred, require};
use crate::schema::flex;

/// Longer options hold compiled code rather than settings.
const LONGEST: u64 = 1 << 20;

pub fn bytes(call: &Call) -> Inferred<Vec<u8>> {
    let Some(data) = &call.node.custom_options else { return Ok(Vec::new()) };
    require(data.len() <= LONGEST, || format!("its options are too long to read, at {} bytes", data.len()))?;
    data.read().map_err(|cause| Halt::Invalid(format!("its options cannot be read: {cause}")))
}

pub fn map(call: &Call) -> Inferred<Value> {
    let options = flex::decode_within_limits(&bytes(call)?)
        .map_err(|limit| Halt::Invalid(format!("its options are {limit}")))?;
    options
        .filter(Value::is_object)
        .ok_or_else(|| Halt::Invalid("its options are not a FlexBuffers map".into()))
}

/// An integer as LiteRT's kernels read one: a float is cut, and anything missing is 0.
pub fn int(value: &Value) -> i64 {
    value.as_i64().or(value.as_f64().map(|float| float as i64)).unwrap_or((*value == true).into())
}

/// The leading fields of a struct of 32-bit integers.
pub fn fields<const COUNT: usize>(call: &Call) -> Inferred<[i64; COUNT]> {
    let bytes = bytes(call)?;
    let (words, _) = bytes.as_chunks();
    require(words.len() >= COUNT, || {
        format!("its options must have {} bytes, but have {}", 4 * COUNT, bytes.len())
    })?;
    Ok(std::array::from_fn(|field| i32::from_le_bytes(words[field]).into()))
}
