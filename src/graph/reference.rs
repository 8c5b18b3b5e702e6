//! How a tensor or an operator is written for people: `t23` and `op23`, or `1:t23` to name the subgraph too.

use std::fmt;

use super::{NodeId, TensorId};

impl fmt::Display for TensorId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "op{}", self.0)
    }
}

/// `t23` in the main subgraph, and `1:t23` in another.
pub fn qualified(subgraph: usize, id: impl fmt::Display) -> String {
    if subgraph == 0 { id.to_string() } else { format!("{subgraph}:{id}") }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Referent {
    Tensor(TensorId),
    Node(NodeId),
}

/// A tensor or an operator as someone typed it. It may not exist.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference {
    pub subgraph: Option<usize>,
    pub to: Referent,
}

impl Reference {
    pub fn parse(text: &str) -> Option<Reference> {
        let text = text.trim().to_ascii_lowercase();
        let (subgraph, id) = match text.split_once(':') {
            Some((subgraph, id)) => (Some(subgraph.parse().ok()?), id),
            None => (None, text.as_str()),
        };
        let (prefix, digits) = id.split_at(id.find(|c: char| c.is_ascii_digit())?);
        let to = match (prefix, digits.parse().ok()?) {
            ("t", index) => Referent::Tensor(TensorId(index)),
            ("op", index) => Referent::Node(NodeId(index)),
            _ => return None,
        };
        Some(Reference { subgraph, to })
    }
}
