//! What the two formats define, as data: tables, fields, enums, operator codes and tensor types.

mod dtype;
pub(crate) mod flex;
mod op;
mod options;
mod record;
mod tables;
mod text;

pub(crate) use dtype::DType;
pub(crate) use op::Op;
pub(crate) use options::*;
pub(crate) use record::{Record, Unknown, Value};
pub(crate) use tables::{Enum, Field, Kind, Scalar, Schema, Table};
pub(crate) use text::{Text, is_control_or_bidi, printable};

/// The messages that bundles of language models hold: a line for each message and each enum.
pub(crate) const PROTOBUF: &str = include_str!("generated/protobuf.schema");

/// A model file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// LiteRT's `.tflite`.
    Tflite,
    /// Samsung ONE's `.circle`.
    Circle,
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Format::Tflite => "TFLite",
            Format::Circle => "Circle",
        })
    }
}
