use super::{NodeId, TensorId};

/// A reference in the file that leads nowhere. The graph was read without it.
#[derive(Clone, Debug)]
pub struct Damage {
    pub subgraph: usize,
    pub site: Site,
    /// It completes a sentence about the site.
    pub predicate: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    Node(NodeId),
    Tensor(TensorId),
    /// The subject of the sentence, such as `A signature`.
    Other(&'static str),
}
