//! The picture of one subgraph, in one pane or two, ready to paint.
//!
//! A scene is made in these stages:
//! 1. `fold` decides which groups are open.
//! 2. `units` and `builder` turn each pane's graph into cards, the boxes that are drawn.
//! 3. `union` lets the two panes' cards share slots and edges, and `contrast` and `ports` mark what differs.
//! 4. `pane_layout` gives the slots positions.
//! 5. `flatten` writes the result as the flat arrays of `columns`.

mod builder;
mod cards;
pub mod columns;
pub mod compared;
mod contrast;
mod flatten;
mod fold;
#[cfg(test)]
mod folded_tests;
mod names;
mod pane_layout;
mod ports;
#[cfg(test)]
mod step_tests;
pub mod strings;
#[cfg(test)]
mod tests;
mod union;
mod units;

use std::collections::BTreeSet;

use super::TypedSubgraph;
use super::groups::GroupTree;
use crate::graph::{Graph, NodeId};
use crate::passes::State;
use builder::Labels;
use columns::SceneColumn;
pub use columns::{Scene, SceneMode};
use fold::Fold;
pub use fold::Folding;
use strings::Strings;
use union::Union;

/// What a scene shows.
pub struct SceneRequest<'a> {
    /// The model at an earlier step, and at the step shown. A single pane still marks what changed between them.
    pub states: [&'a State; 2],
    /// The summary of the step between the two states, if they are one step apart.
    pub step_summary: Option<&'a str>,
    pub subgraph: usize,
    pub mode: SceneMode,
    /// The subgraph's groups, and which of them are open. Without these, every operator is drawn.
    pub groups: Option<(&'a GroupTree, &'a Folding)>,
}

/// A subgraph that does not exist gives an empty scene.
pub fn build(SceneRequest { states, step_summary, subgraph, mode, groups }: SceneRequest) -> Scene {
    let [Some(before), Some(after)] = states.map(|state| TypedSubgraph::of(state, subgraph)) else {
        return Scene::empty(mode);
    };
    let fold = groups.map(|(groups, folding)| Fold::new(groups, folding, before.graph, after.graph));
    let compose = |before| compose(before, after, fold.as_ref(), mode);
    match mode {
        SceneMode::Step => {
            let named = step_summary.map(|summary| named_ids(summary, before.graph, after.graph));
            Scene { named_ids: named.unwrap_or_default(), ..compose(Some(before)) }
        }
        SceneMode::Inference => compose(Some(after)),
        SceneMode::Single => Scene { written_ids: written_ids(before.graph, after.graph), ..compose(None) },
    }
}

/// A summary may name an operator that its step leaves alone, such as the one that a removed one repeats.
/// Such an operator shares a computed tensor with one that the step wrote or removed.
fn named_ids(summary: &str, before: &Graph, after: &Graph) -> SceneColumn {
    let mut near = BTreeSet::new();
    for (graph, other) in [(before, after), (after, before)] {
        let touched = written_ids(other, graph).0.into_iter().map(|id| graph.node(NodeId(id as u32)));
        let tensors = touched.flat_map(|node| node.reads_and_writes());
        // A constant's other readers may lie anywhere, and have nothing to do with the step.
        for id in tensors.filter(|&id| !graph.is_constant(id)).collect::<BTreeSet<_>>() {
            near.extend(graph.producer(id).into_iter().chain(graph.readers(id).iter().copied()));
        }
    }
    near.retain(|&id| before.get_node(id).is_some());
    let named = near.into_iter().filter(|&id| is_named(summary, &before.describe_node(id)));
    SceneColumn(named.map(|id| id.0 as i32).collect())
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

fn compose(
    before: Option<TypedSubgraph>,
    after: TypedSubgraph,
    fold: Option<&Fold>,
    mode: SceneMode,
) -> Scene {
    let mut strings = Strings::new();
    let hiding = |fold: &Fold| fold.hiding_groups(before.unwrap_or(after).graph, after.graph);
    let hiding_groups = SceneColumn(fold.map(hiding).unwrap_or_default());
    let labels = if mode == SceneMode::Inference { Labels::Stored } else { Labels::Inferred };
    let before = before.map(|pane| builder::cards(pane, labels, fold, &mut strings));
    let after = builder::cards(after, Labels::Inferred, fold, &mut strings);
    let union = Union::new(before, after, &mut strings);
    let (bands, gaps) = fold.map_or((&[][..], &[][..]), |fold| (&fold.bands, &fold.gaps));
    let parts = pane_layout::lay_out_panes(union, gaps, &strings);
    Scene { hiding_groups, ..flatten::flatten(&parts, bands, strings, mode) }
}
