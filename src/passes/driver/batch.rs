//! Joins similar steps beside a node that has very many operands or results.
//!
//! A step that replaces one operand of such a node copies, infers and checks the whole node. A step for each
//! operand would cost the square of their number, so they go in one.

use std::collections::BTreeSet;

use super::{Driver, PassAt};
use crate::graph::Graph;
use crate::passes::prelude::*;

/// A pass's name, a subgraph, and a wide node in it.
pub type Place = (&'static str, usize, NodeId);

impl Driver {
    /// Postpones a step that replaces an operand of a wide node, since its siblings may need other steps first.
    pub(super) fn waits_for_siblings(&mut self, at: PassAt, rewrite: &Rewrite) -> bool {
        let PassAt { subgraph, anchor, .. } = at;
        let graph = &self.state.model.subgraphs[subgraph];
        let replaced = rewrite.patch.only_replaces(graph).unwrap_or_default();
        let feeds_wide = replaced.iter().flat_map(|&id| graph.readers(id)).any(|&id| is_wide(graph.node(id)));
        // A sweep that has made no step yet collects what is blocked, and must try each place just once.
        let waits = feeds_wide && self.needs_sweep && self.waited.insert((subgraph, anchor));
        if waits {
            self.worklists.postpone(subgraph, anchor);
        }
        waits
    }

    /// Adds to `rewrite` what its pass would do to the anchor's siblings. `None` if nothing was added.
    pub(super) fn add_siblings(&self, at: PassAt, rewrite: &mut Rewrite) -> Option<Place> {
        let PassAt { pass, subgraph, anchor } = at;
        let graph = &self.state.model.subgraphs[subgraph];
        let replaced = rewrite.patch.only_replaces(graph)?;
        let may_batch = |id| is_wide(graph.node(id)) && !self.unbatched.contains(&(pass.name, subgraph, id));
        let (wide, siblings) = siblings(graph, anchor, &replaced, may_batch)?;

        let targets =
            |rewrite: &Rewrite| Vec::from_iter(rewrite.patch.redirections().iter().map(|(_, to)| *to));
        let (mut gone, mut needed) = (BTreeSet::from_iter(replaced), BTreeSet::from_iter(targets(rewrite)));
        let mut count = 0;
        for id in siblings.into_iter().filter(|&id| id != anchor) {
            let sibling = PassAt { anchor: id, ..at };
            let Ok(other) = self.rewrite(sibling) else { continue };
            let Some(replaced) = other.patch.only_replaces(graph) else { continue };
            let is_independent = replaced.iter().all(|id| !gone.contains(id) && !needed.contains(id))
                && targets(&other).iter().all(|id| !gone.contains(id));
            let is_allowed = |key: String| {
                self.plan.ensure_allowed(&key, id).and(self.audit.ensure_allowed(pass, &key, id)).is_ok()
            };
            if is_independent && is_allowed(self.key(sibling)) {
                gone.extend(replaced);
                needed.extend(targets(&other));
                rewrite.patch.append(other.patch);
                count += 1;
            }
        }
        (count > 0).then(|| {
            rewrite.summary += &format!(", and {count} more like it");
            (pass.name, subgraph, wide)
        })
    }
}

/// A wide node that reads a replaced tensor, with its operands' producers. Or else one that feeds the
/// anchor, with its readers.
fn siblings(
    graph: &Graph,
    anchor: NodeId,
    replaced: &[TensorId],
    may_batch: impl Fn(NodeId) -> bool,
) -> Option<(NodeId, BTreeSet<NodeId>)> {
    let producers = |id| graph.node(id).reads().filter_map(|operand| graph.producer(operand));
    let mut readers = replaced.iter().flat_map(|&id| graph.readers(id)).copied();
    if let Some(wide) = readers.find(|&id| may_batch(id)) {
        return Some((wide, producers(wide).collect()));
    }
    let wide = producers(anchor).find(|&id| may_batch(id))?;
    Some((wide, graph.node(wide).outputs.iter().flat_map(|&id| graph.readers(id)).copied().collect()))
}
