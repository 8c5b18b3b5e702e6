//! Remembers tensors with many readers that no operator can overwrite, so that later steps need not look again.

use std::collections::{BTreeSet, HashSet};

use super::{is_view, writable_operands};
use crate::graph::{Graph, NodeId, TensorId};
use crate::passes::layout::MAX_READERS;

/// Whole groups of a tensor and its views, none of which is read by an in-place operator alone.
#[derive(Default)]
pub struct Unwritten(HashSet<TensorId>);

impl Unwritten {
    pub fn contains(&self, id: TensorId) -> bool {
        self.0.contains(&id)
    }

    /// Forgets everything, as is needed when a step is taken back.
    pub fn forget(&mut self) {
        *self = Unwritten::default();
    }

    /// Looks at the groups of these tensors, which must include all whose producer or readers have changed.
    pub fn update(&mut self, graph: &Graph, tensors: &BTreeSet<TensorId>) {
        let view = |id: NodeId| Some(graph.node(id)).filter(|node| is_view(node.op));
        let mut seen = HashSet::new();
        for &start in tensors {
            if graph.get_tensor(start).is_none() || !seen.insert(start) {
                continue;
            }
            let (mut pending, mut group) = (vec![start], Vec::new());
            let (mut is_written, mut was_known, mut readings) = (false, self.contains(start), 0);
            while let Some(id) = pending.pop() {
                let (readers, is_known) = (graph.readers(id), self.contains(id));
                is_written |= matches!(*readers, [only] if writable_operands(graph.node(only).op) > 0);
                readings += readers.len();
                group.push(id);
                // A new view of a known tensor is itself among `tensors`, and finds that tensor from below.
                let below = if is_known { &[] } else { readers };
                let views = below.iter().filter_map(|&reader| view(reader));
                let views = views.filter(|node| node.input(0) == Some(id)).flat_map(|node| &node.outputs);
                let above = graph.producer(id).and_then(view).and_then(|node| node.input(0));
                for next in views.copied().chain(above) {
                    was_known |= self.contains(next);
                    if !self.contains(next) && seen.insert(next) {
                        pending.push(next);
                    }
                }
            }
            match is_written {
                true if was_known => return self.forget(),
                false if was_known || readings > MAX_READERS => self.0.extend(group),
                _ => {}
            }
        }
    }
}
