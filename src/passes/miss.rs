//! Why a rewrite did not happen.

use crate::graph::{Graph, NodeId, TensorId};
use crate::schema::Format;

#[derive(Debug)]
pub enum Miss {
    /// The pattern's operators are not there. This is not reported to the user.
    NoMatch,
    /// The operators are there, but a condition fails. The box keeps each `?` of a rewrite from copying the reason.
    Blocked(Box<Reason>),
}

/// What is in the way.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", content = "id", rename_all = "lowercase")]
pub enum Culprit {
    Node(u32),
    Tensor(u32),
}

#[derive(Clone, Debug)]
pub struct Reason {
    pub culprit: Culprit,
    /// Completes a sentence about the culprit: "is also an output of the model".
    /// It names nothing, so that equal reasons can be grouped.
    pub predicate: String,
    pub remedy: Option<Remedy>,
}

/// A setting that would remove the reason.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
pub enum Remedy {
    Target(Format),
    /// Turning this pass on.
    Pass(&'static str),
    /// Choosing this device.
    Device(&'static str),
    /// Naming this pass, which no device then holds back.
    Insist(&'static str),
    /// Giving the dynamic inputs a size.
    FixedSize,
    /// Taking back the user's choice to skip the step with this key.
    Unskip(String),
}

const OUR_FAULT: &str = ". This is a bug in Fuselens";

impl Reason {
    /// For a rewrite that is sound, and that the driver does not apply.
    pub fn held_back(anchor: NodeId, cause: impl std::fmt::Display) -> Reason {
        Reason::new(anchor, format_args!("stays as it is, since {cause}"))
    }

    pub fn new(culprit: impl Into<Culprit>, predicate: impl ToString) -> Reason {
        Reason { culprit: culprit.into(), predicate: predicate.to_string(), remedy: None }
    }

    pub fn bug(culprit: impl Into<Culprit>, predicate: impl std::fmt::Display) -> Reason {
        Reason::new(culprit, format_args!("{predicate}{OUR_FAULT}"))
    }

    pub fn is_bug(&self) -> bool {
        self.predicate.ends_with(OUR_FAULT)
    }

    pub fn cured_by(self, remedy: Remedy) -> Reason {
        Reason { remedy: Some(remedy), ..self }
    }

    pub fn describe(&self, graph: &Graph) -> String {
        let subject = match self.culprit {
            Culprit::Node(id) => graph.describe_node(NodeId(id)),
            Culprit::Tensor(id) => format!("Tensor {}", graph.describe_tensor(TensorId(id))),
        };
        format!("{subject} {}.", self.predicate)
    }
}

/// Blocks the rewrite unless `holds`.
pub fn ensure(holds: bool, culprit: impl Into<Culprit>, predicate: impl ToString) -> Result<(), Miss> {
    if holds { Ok(()) } else { blocked(culprit, predicate) }
}

pub fn blocked<T>(culprit: impl Into<Culprit>, predicate: impl ToString) -> Result<T, Miss> {
    Err(Reason::new(culprit, predicate).into())
}

impl From<Reason> for Miss {
    fn from(reason: Reason) -> Miss {
        Miss::Blocked(reason.into())
    }
}

impl From<NodeId> for Culprit {
    fn from(id: NodeId) -> Culprit {
        Culprit::Node(id.0)
    }
}

impl From<TensorId> for Culprit {
    fn from(id: TensorId) -> Culprit {
        Culprit::Tensor(id.0)
    }
}
