//! A size or a count, as results give it.

use serde::Serialize;

use crate::infer::Dim;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(untagged)]
#[non_exhaustive]
pub enum Dimension {
    Size(i64),
    /// An expression over the dynamic dimensions, in Python's syntax.
    Expression(String),
    Unknown,
}

impl Dimension {
    pub(crate) fn of(dim: &Dim) -> Dimension {
        match dim {
            Dim::Int(size) => Dimension::Size(*size),
            _ if dim.is_expressible() => Dimension::Expression(dim.to_string()),
            _ => Dimension::Unknown,
        }
    }
}
