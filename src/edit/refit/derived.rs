//! Operators that read no resized data. They may still compute with its sizes, or make a tensor from those.

use super::Outcome;
use super::layout::{Axis, Factor, Layout, Origin};
use super::walk::Walk;
use crate::graph::{Node, NodeId, TensorId};
use crate::infer::{Dim, Element, Fact};
use crate::schema::Op;

impl Walk<'_> {
    pub fn beside_the_data(&mut self, id: NodeId, node: &Node) -> Outcome {
        let old_facts = self.old_facts.of(self.frame.subgraph);
        let is_counting = |id: TensorId| {
            self.frame.counts_items.contains(&id)
                || self.frame.layouts.get(&id).and_then(Layout::batch_axis).is_some()
        };
        let counts_items = self.graph().node(id).reads().any(is_counting);
        let is_as_before =
            node.reads().all(|input| self.frame.facts[input.index()] == old_facts[input.index()]);
        // These repeat one value, or one tensor, for each item.
        let repeated = match node.op {
            Op::FILL => node.input(1),
            Op::BROADCAST_TO | Op::TILE => node.input(0),
            _ => None,
        };
        let repeats = repeated.is_some_and(|input| !is_counting(input));
        for (&output, shape) in node.outputs.iter().zip(self.infer(id)) {
            let old = &old_facts[output.index()];
            if counts_items && !repeats && !has_same_values(old, &self.frame.facts[output.index()]) {
                self.frame.counts_items.insert(output);
            }
            match (old.shape.as_deref(), shape) {
                (Some(old), Some(new)) if old.len() == new.len() => {
                    let axis = |(old, new)| self.sized_by_the_graph(old, new, counts_items, repeats);
                    let axes: Option<Vec<_>> = old.iter().zip(&new).map(axis).collect();
                    let axes = axes.filter(|axes| axes.iter().filter_map(Axis::batch).count() < 2);
                    self.note(output, Layout(axes.ok_or_else(|| self.miscounts(output))?));
                }
                (None, _) if is_as_before => {}
                _ => return Err(self.fails(id)),
            }
        }
        Ok(())
    }

    /// An axis whose size the graph computes from other sizes. `None` if the batch may have a part in it, unless the
    /// axis is the batch itself and the operator only `repeats` along it.
    pub fn sized_by_the_graph(
        &self,
        old: &Dim,
        new: &Dim,
        counts_items: bool,
        repeats: bool,
    ) -> Option<Axis> {
        let is_seen = |&input: &usize| self.sizes_seen.get(&(input, old.clone())) == Some(new);
        let is_batch = |layout: &Layout| layout.flat().batch().is_some_and(|batch| batch.new == *new);
        let mut inputs = self.graph().inputs().iter().filter_map(|id| self.frame.layouts.get(id));
        let origin = match (0..self.resized.len()).find(is_seen) {
            _ if old == new => Origin::Fixed,
            _ if counts_items && *old == 1 => (repeats && inputs.any(is_batch)).then_some(Origin::Batch)?,
            Some(input) => Origin::Input(input),
            None if counts_items => return None,
            None => Origin::Several,
        };
        Some(Axis::from_iter([Factor { old: old.clone(), new: new.clone(), origin }]))
    }
}

fn has_same_values(old: &Fact, new: &Fact) -> bool {
    old.values == new.values && new.values.as_ref().is_some_and(|values| !values.contains(&Element::UNKNOWN))
}
