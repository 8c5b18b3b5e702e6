//! The picture of one subgraph, in one pane or two, ready to paint.
//!
//! Groups are opened or closed (`fold`), each pane's graph becomes cards (`units`, `dealer`), the two sets share
//! slots and wires (`union`, `contrast`), that is laid out (`apart`), and the result is
//! written as flat arrays (`flatten`, `view`).

mod apart;
mod builder;
mod cards;
mod compared;
mod contrast;
mod flatten;
mod fold;
#[cfg(test)]
mod folded_tests;
mod names;
#[cfg(test)]
mod step_tests;
pub mod strings;
#[cfg(test)]
mod tests;
mod union;
mod units;
pub mod view;

use std::collections::BTreeSet;

pub use super::svg::SvgOptions;
use crate::api::Inspector;
use crate::graph::{Graph, NodeId};
use crate::view::groups::Outline;
use builder::Labels;
use cards::Subject;
#[cfg(target_arch = "wasm32")]
pub use compared::ComparedScene;
use fold::Fold;
pub use fold::Folding;
use strings::Strings;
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
            SceneMode::Step => Scene { named_ids: self.named_ids(before, after.graph), ..compose(previous) },
            SceneMode::Inference => compose(Some(after)),
            SceneMode::Single => {
                let written = previous.map(|previous| written_ids(previous.graph, after.graph));
                Scene { written_ids: written.unwrap_or_default(), ..compose(None) }
            }
        }
    }

    /// A summary may name an operator that its step leaves alone, such as the one that a removed one repeats.
    /// Such an operator shares a computed tensor with one that the step wrote or removed.
    fn named_ids(&self, before: &Graph, after: &Graph) -> SceneColumn {
        let span = self.timeline.previous_step()..self.shown_step();
        let Some(step) = (span.len() == 1).then(|| self.steps(span).pop()).flatten() else {
            return SceneColumn::default();
        };
        let mut near = BTreeSet::new();
        for (graph, other) in [(before, after), (after, before)] {
            let touched = written_ids(other, graph).0.into_iter().map(|id| graph.node(NodeId(id as u32)));
            let tensors = touched.flat_map(|node| node.reads().chain(node.outputs.iter().copied()));
            // A constant's other readers may lie anywhere, and have nothing to do with the step.
            for id in tensors.filter(|&id| !graph.is_constant(id)).collect::<BTreeSet<_>>() {
                near.extend(graph.producer(id).into_iter().chain(graph.readers(id).iter().copied()));
            }
        }
        near.retain(|&id| before.get_node(id).is_some());
        let named = near.into_iter().filter(|&id| is_named(&step.summary, &before.describe_node(id)));
        SceneColumn(named.map(|id| id.0 as i32).collect())
    }

    /// Of step 0, so that groups keep their ids through the steps.
    pub(crate) fn outline(&self, subgraph: usize) -> &Outline {
        self.outlines[subgraph].get_or_init(|| Outline::of(&self.timeline.start().model.subgraphs[subgraph]))
    }
}

/// As whole words, so that `ADD op1` is not found in `ADD op12`.
fn is_named(summary: &str, label: &str) -> bool {
    summary.split(label).skip(1).any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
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
    let before = before.map(|subject| builder::deal(subject, labels, fold, &mut strings));
    let after = builder::deal(after, Labels::Inferred, fold, &mut strings);
    let union = Union::new(before, after, &mut strings);
    let (bands, gaps) = fold.map_or((&[][..], &[][..]), |fold| (&fold.bands, &fold.gaps));
    let parts = apart::lay_out_panes(union, gaps, &strings);
    Scene { hiding_groups, ..flatten::flatten(&parts, bands, strings, mode) }
}
