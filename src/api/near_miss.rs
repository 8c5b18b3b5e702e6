//! The rewrites that were not applied, with the operators whose details should list each.

use serde::Serialize;

use super::{Blocked, Inspector};
use crate::graph::{Graph, NodeId, TensorId};
use crate::passes::Culprit;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NearMiss {
    pub blocked: Blocked,
    /// The anchor, the operators that feed it, and the one that is in the way or writes the tensor that is.
    pub operators: Vec<u32>,
}

impl Inspector {
    /// Of the final graph, so empty until the steps have settled.
    pub(crate) fn near_misses(&self) -> Vec<NearMiss> {
        let Some(driver) = self.timeline.settled_driver() else { return Vec::new() };
        let subgraphs = &driver.state().model.subgraphs;
        let locate = |blocked: Blocked| NearMiss {
            operators: concerned(&subgraphs[blocked.subgraph], &blocked),
            blocked,
        };
        self.blocked().into_iter().map(locate).collect()
    }
}

fn concerned(graph: &Graph, blocked: &Blocked) -> Vec<u32> {
    let anchor = NodeId(blocked.node);
    let culprit = match blocked.culprit {
        Culprit::Node(id) => Some(NodeId(id)),
        Culprit::Tensor(id) => graph.get_tensor(TensorId(id)).and_then(|_| graph.producer(TensorId(id))),
    };
    let feeders = graph.node(anchor).reads().filter_map(|operand| graph.producer(operand));
    feeders.chain([anchor]).chain(culprit).map(|id| id.0).collect()
}
