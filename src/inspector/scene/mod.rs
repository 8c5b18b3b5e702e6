//! The picture of one subgraph, in one pane or two, ready to paint.
//!
//! Groups are opened or closed (`fold`), each pane's graph becomes cards (`units`, `dealer`), the two sets share
//! slots and wires (`union`), that is laid out once, and the result is written as flat arrays (`flatten`, `view`).

mod cards;
mod compared;
mod dealer;
mod flatten;
mod fold;
#[cfg(test)]
mod folded_tests;
mod names;
mod strings;
mod svg;
#[cfg(test)]
mod tests;
mod union;
mod units;
mod view;

use super::Inspector;
use crate::graph::{Graph, NodeId};
use crate::layout::lay_out;
use crate::outline::Outline;
use cards::Subject;
#[cfg(target_arch = "wasm32")]
pub use compared::ComparedScene;
use dealer::Labels;
use fold::Fold;
pub use fold::Folding;
use strings::Strings;
pub use svg::SvgOptions;
use union::Union;
use view::SceneColumn;
#[cfg(test)]
pub use view::SceneStatus;
pub use view::{Scene, SceneMode};

impl Inspector {
    /// A subgraph that does not exist gives an empty scene. Without `folding`, every operator is drawn.
    pub(crate) fn scene(&self, subgraph: usize, mode: SceneMode, folding: Option<&Folding>) -> Scene {
        let Some(after) = Subject::of(&self.shown().model, &self.shown().facts, subgraph) else {
            return Scene::empty(mode);
        };
        let previous = Subject::of(&self.previous().model, &self.previous().facts, subgraph);
        let before = previous.unwrap_or(after).graph;
        let fold = folding.map(|folding| Fold::new(self.outline(subgraph), folding, before, after.graph));
        let compose = |before| compose(before, after, fold.as_ref(), mode);
        match mode {
            SceneMode::Step => compose(previous),
            SceneMode::Inference => compose(Some(after)),
            SceneMode::Single => {
                let written = previous.map(|previous| written_ids(previous.graph, after.graph));
                Scene { written_ids: written.unwrap_or_default(), ..compose(None) }
            }
        }
    }

    /// Of step 0, so that groups keep their ids through the steps.
    pub(crate) fn outline(&self, subgraph: usize) -> &Outline {
        self.outlines[subgraph].get_or_init(|| Outline::of(&self.timeline.start().model.subgraphs[subgraph]))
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

fn compose(before: Option<Subject>, after: Subject, fold: Option<&Fold>, mode: SceneMode) -> Scene {
    let mut strings = Strings::new();
    let hiding_groups = SceneColumn(fold.map(|fold| fold.hiding_groups(after.graph)).unwrap_or_default());
    let labels = if mode == SceneMode::Inference { Labels::Stored } else { Labels::Inferred };
    let before = before.map(|subject| dealer::deal(subject, labels, fold, &mut strings));
    let after = dealer::deal(after, Labels::Inferred, fold, &mut strings);
    let union = Union::new(before, after, &strings);
    let (bands, gaps) = fold.map_or((&[][..], &[][..]), |fold| (&fold.bands, &fold.gaps));
    let layout = lay_out(&union.blocks, &union.nets, gaps);
    Scene { hiding_groups, ..flatten::flatten(&union, &layout, bands, strings, mode) }
}
