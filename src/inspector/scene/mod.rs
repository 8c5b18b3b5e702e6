//! The picture of one subgraph, in one pane or two, ready to paint.
//!
//! Each pane's graph becomes cards (`cards`), the two sets share slots and wires (`union`), that is laid out
//! once, and the result is written as flat arrays (`flatten`, `view`).

mod cards;
mod flatten;
mod names;
mod strings;
#[cfg(test)]
mod tests;
mod union;
mod view;

use super::Inspector;
use crate::graph::{Graph, NodeId};
use crate::layout::lay_out;
use cards::{Labels, Subject};
use strings::Strings;
use union::Union;
use view::SceneColumn;
#[cfg(test)]
pub use view::SceneStatus;
pub use view::{Scene, SceneMode};

impl Inspector {
    /// A subgraph that does not exist gives an empty scene.
    pub(crate) fn scene(&self, subgraph: usize, mode: SceneMode) -> Scene {
        let Some(after) = Subject::of(&self.shown().model, &self.shown().facts, subgraph) else {
            return Scene::empty(mode);
        };
        let previous = Subject::of(&self.previous().model, &self.previous().facts, subgraph);
        match mode {
            SceneMode::Step => compose(previous, after, mode),
            SceneMode::Inference => compose(Some(after), after, mode),
            SceneMode::Single => {
                let written = previous.map(|previous| written_ids(previous.graph, after.graph));
                Scene { written_ids: written.unwrap_or_default(), ..compose(None, after, mode) }
            }
        }
    }
}

/// Two states of a graph share the nodes that no step between them wrote.
fn written_ids(before: &Graph, after: &Graph) -> SceneColumn {
    let is_written = |&id: &u32| match (before.get_node(NodeId(id)), after.get_node(NodeId(id))) {
        (Some(old), Some(new)) => !std::ptr::eq(old, new),
        (_, new) => new.is_some(),
    };
    SceneColumn((0..after.node_id_limit() as u32).filter(is_written).map(|id| id as i32).collect())
}

fn compose(before: Option<Subject>, after: Subject, mode: SceneMode) -> Scene {
    let mut strings = Strings::new();
    let labels = if mode == SceneMode::Inference { Labels::Stored } else { Labels::Inferred };
    let before = before.map(|subject| cards::deal(subject, labels, &mut strings));
    let after = cards::deal(after, Labels::Inferred, &mut strings);
    let union = Union::new(before, after, &strings);
    let layout = lay_out(&union.blocks, &union.nets, &[]);
    flatten::flatten(&union, &layout, strings, mode)
}
