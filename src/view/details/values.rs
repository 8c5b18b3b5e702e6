//! The first values of a tensor, as text. No more than those are read from the file.

use std::fmt::Debug;

use serde::Serialize;

use crate::analysis::weights::Weights;
use crate::graph::{Graph, TensorId};
use crate::infer::{Element, Fact};
use crate::schema::DType;

const MAX_SHOWN: u64 = 96;
const LONGEST_STRING: u64 = 32;
const MAX_LISTED: usize = 8;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Values {
    /// In row-major order, and not dequantized.
    Known {
        first: Vec<String>,
        count: u64,
    },
    Unreadable {
        reason: String,
    },
}

impl Values {
    pub(super) fn stored(graph: &Graph, id: TensorId) -> Values {
        let known = Weights::stored(graph, id).and_then(|weights| {
            let whole = weights.whole();
            let (mut first, _) = weights.values(&whole, MAX_SHOWN, LONGEST_STRING)?;
            if graph.tensor(id).dtype == DType::String {
                first.iter_mut().for_each(|text| *text = format!("\"{text}\""));
            }
            Ok(Values::Known { first, count: whole.count() })
        });
        known.unwrap_or_else(|cause| Values::Unreadable { reason: format!("Not shown: the tensor {cause}.") })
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
    let first = items.iter().take(MAX_LISTED).map(|item| format!("{item:?}")).collect::<Vec<_>>().join(", ");
    match items.len() {
        0 => None,
        1..=MAX_LISTED => Some(first),
        count => Some(format!("{first}, … ({count} in all)")),
    }
}
