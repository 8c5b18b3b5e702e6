use super::{NodeId, TensorId};

/// A reference in the file that leads nowhere. The graph was read without it.
#[derive(Clone, Debug)]
pub struct Damage {
    pub subgraph: usize,
    pub site: DamageSite,
    /// The rest of a sentence that begins with the site, such as "reads tensor 9, which is out of range".
    pub predicate: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DamageSite {
    Node(NodeId),
    Tensor(TensorId),
    /// The subject of the sentence, such as `A signature`.
    Other(&'static str),
}
