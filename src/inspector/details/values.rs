//! The first values of a tensor, as text. No more than those are read from the file.

use std::fmt::Debug;

use serde::Serialize;

use crate::graph::{Tensor, Unreadable};
use crate::infer::{Element, Fact};
use crate::schema::DType;

const MOST_SHOWN: u64 = 96;
const MOST_LISTED: usize = 8;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Values {
    /// In the order of storage, and not dequantized.
    Known {
        first: Vec<String>,
        count: u64,
    },
    Unreadable {
        reason: String,
    },
}

impl Values {
    pub(super) fn stored(tensor: &Tensor) -> Values {
        let count = tensor.element_count().unwrap_or(0);
        match head(tensor, count.min(MOST_SHOWN)).and_then(|head| texts(&head)) {
            Ok(first) => Values::Known { first, count },
            Err(cause) => Values::Unreadable { reason: format!("Not shown: the tensor {cause}.") },
        }
    }

    /// What inference knows of a small computed tensor, such as a shape.
    pub(super) fn followed(fact: &Fact) -> Option<Values> {
        let elements = fact.values.as_ref().filter(|all| all.iter().any(|one| *one != Element::UNKNOWN))?;
        let text = |element: &Element| match element {
            Element::Int(dim) => dim.to_string(),
            Element::Ratio(dim, 1) => dim.to_string(),
            Element::Ratio(dim, divisor) => format!("{} / {divisor}", dim.operand_text()),
            Element::Float(value) => format!("{value:?}"),
        };
        Some(Values::Known { first: elements.iter().map(text).collect(), count: elements.len() as u64 })
    }

    pub(super) fn preview(self) -> Option<String> {
        match self {
            Values::Known { first, count } if !first.is_empty() => {
                Some(first.join(", ") + if count > first.len() as u64 { ", …" } else { "" })
            }
            _ => None,
        }
    }
}

/// `1, 2, 3`, cut short if it is long. `None` if it is empty.
pub(super) fn list(items: &[impl Debug]) -> Option<String> {
    let first = each(items.iter().take(MOST_LISTED)).join(", ");
    match items.len() {
        0 => None,
        1..=MOST_LISTED => Some(first),
        count => Some(format!("{first}, … ({count} in all)")),
    }
}

/// A vector of the first `count` elements.
fn head(tensor: &Tensor, count: u64) -> Result<Tensor, Unreadable> {
    let data = tensor.dense_data()?;
    let bytes = (count * tensor.dtype.bits().unwrap_or(0)).div_ceil(8);
    Ok(Tensor { shape: vec![count as i32], data: data.slice(0, bytes), ..Tensor::new("", tensor.dtype) })
}

fn texts(tensor: &Tensor) -> Result<Vec<String>, Unreadable> {
    Ok(match tensor.dtype {
        DType::Bool => each(tensor.ints()?.into_iter().map(|value| value != 0)),
        DType::F64 => each(tensor.bytes()?.as_chunks().0.iter().copied().map(f64::from_le_bytes)),
        DType::U64 => each(tensor.bytes()?.as_chunks().0.iter().copied().map(u64::from_le_bytes)),
        dtype if dtype.is_float() => each(tensor.floats()?),
        _ => each(tensor.ints()?),
    })
}

fn each(values: impl IntoIterator<Item = impl Debug>) -> Vec<String> {
    values.into_iter().map(|value| format!("{value:?}")).collect()
}
