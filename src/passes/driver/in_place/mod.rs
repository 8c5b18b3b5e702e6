//! Keeps a step from making LiteRT overwrite a tensor that is still to be read.
//!
//! LiteRT's arena planner lets a view share its input's memory, and lets some operators write their result over an
//! operand. It asks whether that operand, and the first tensor to own the memory, have one reader each, but not whether
//! the tensors in between have. The rules here are those of `ArenaPlanner::IdentifyInPlaceTensors` in LiteRT 2.

mod unwritten;

use std::collections::BTreeSet;

use super::{State, Step};
use crate::graph::Graph;
use crate::infer::Fact;
use crate::passes::prelude::*;
pub use unwritten::Unwritten;

/// How many in-place operators away a change can decide who owns the memory, as far as it is followed.
const FARTHEST: usize = 4;

fn is_view(op: Op) -> bool {
    definition_for(op).is(Trait::SharesMemory)
}

/// How many of its first operands an operator may write over.
fn writable_operands(op: Op) -> usize {
    definition_for(op).in_place_operands
}

/// `state` is the model just after `step`, and is left so.
pub fn find_overwrite(
    state: &mut State,
    step: &Step,
    anchor: NodeId,
    unwritten: &mut Unwritten,
) -> Option<Reason> {
    let only_shortens = only_shortens_views(&state.model.subgraphs[step.subgraph], step);
    let nodes = step.change.nodes().flat_map(|(_, before, after)| before.into_iter().chain(after));
    let touched: BTreeSet<_> = match only_shortens {
        true => nodes.flat_map(|node| node.reads().skip(1)).collect(),
        false => nodes.flat_map(Node::reads_and_writes).collect(),
    };
    let find = |state: &State, unwritten: &mut Unwritten| {
        Planner { graph: &state.model.subgraphs[step.subgraph], facts: state.facts.of(step.subgraph) }
            .overwrites_near(&touched, unwritten)
    };
    let after = find(state, unwritten);
    if after.is_empty() {
        return None;
    }
    state.undo(step);
    let before = find(state, &mut Unwritten::default());
    state.redo(step);
    let predicate = "must stay, or LiteRT's memory planner would overwrite a tensor that is still to be read";
    (!after.is_subset(&before)).then(|| Reason::new(anchor, predicate))
}

/// Whether the step only replaces views in a row by others. All else then shares the memory that it did before.
fn only_shortens_views(graph: &Graph, step: &Step) -> bool {
    let viewed = |node: &Node| node.input(0).filter(|_| is_view(node.op));
    let viewed_alone = |node: &Node| {
        let is_inner = !node.outputs.iter().any(|&id| graph.is_exposed(id));
        viewed(node).filter(|&id| is_inner && graph.readers(id).len() == 1)
    };
    let before: Option<Vec<_>> = step.change.nodes().filter_map(|(_, node, _)| node).map(viewed).collect();
    let after: Option<BTreeSet<_>> =
        step.change.nodes().filter_map(|(.., node)| node).map(viewed_alone).collect();
    before.zip(after).is_some_and(|(before, after)| {
        let has_no_fork = BTreeSet::from_iter(&before).len() == before.len();
        has_no_fork && before.iter().all(|&id| after.contains(&id) || graph.get_tensor(id).is_none())
    })
}

struct Planner<'a> {
    graph: &'a Graph,
    facts: &'a [Fact],
}

impl Planner<'_> {
    /// Each operator at or shortly after `tensors` that writes over memory, with a later one that reads it.
    fn overwrites_near(
        &self,
        tensors: &BTreeSet<TensorId>,
        unwritten: &mut Unwritten,
    ) -> BTreeSet<(NodeId, NodeId)> {
        unwritten.update(self.graph, tensors);
        let live = tensors.iter().copied().filter(|&id| self.graph.get_tensor(id).is_some());
        let mut owners = Vec::new();
        for id in live {
            owners.extend((!unwritten.contains(id)).then(|| self.behind_views(id)));
            // An operator whose operand gained a reader turns to its other one. It had been that operand's only reader.
            let readers = Some(self.graph.readers(id)).filter(|readers| readers.len() <= tensors.len());
            for node in readers.unwrap_or_default().iter().map(|&reader| self.graph.node(reader)) {
                let operands = node.reads().take(writable_operands(node.op));
                let free = operands.filter(|&input| !self.has_several_references(input));
                owners.extend(free.map(|input| self.behind_views(input)));
            }
        }
        let (mut seen, mut found) = (BTreeSet::new(), BTreeSet::new());
        for _ in 0..FARTHEST {
            for owner in std::mem::take(&mut owners) {
                if self.graph.producer(owner).is_none() || !seen.insert(owner) {
                    continue;
                }
                // The planner sees that this memory has several readers, and lets nothing write over it.
                if self.has_several_references(owner) && !self.is_written_in_place(owner, FARTHEST) {
                    continue;
                }
                unwritten.update(self.graph, &BTreeSet::from([owner]));
                if unwritten.contains(owner) {
                    continue;
                }
                let readers = self.readers_through_views(owner);
                for &(writer, operand) in &readers {
                    let node = self.graph.node(writer);
                    if writable_operands(node.op) == 0 {
                        continue;
                    }
                    let is_free = !self.has_several_references(operand);
                    owners.extend(node.outputs.first().filter(|_| is_free));
                    if is_free && self.overwritten_operand(writer, FARTHEST) == Some(operand) {
                        let is_later = |reader| self.graph.place(reader) > self.graph.place(writer);
                        let late = readers.iter().filter(|&&(reader, _)| is_later(reader));
                        found.extend(late.map(|&(reader, _)| (writer, reader)));
                    }
                }
            }
        }
        found
    }

    /// The operators that need the values of `owner` or of a view of it, each with the tensor that it reads.
    fn readers_through_views(&self, owner: TensorId) -> Vec<(NodeId, TensorId)> {
        let (mut pending, mut found) = (vec![owner], Vec::new());
        while let Some(id) = pending.pop() {
            for &reader in self.graph.readers(id) {
                let node = self.graph.node(reader);
                match node.outputs.first() {
                    Some(&view) if self.viewed(view) == Some(id) => pending.push(view),
                    _ if definition_for(node.op).is(Trait::ReadsOnlyShape) => {}
                    _ => found.push((reader, id)),
                }
            }
        }
        found
    }

    /// The tensor whose memory `id` shares, if `id` is a view.
    fn viewed(&self, id: TensorId) -> Option<TensorId> {
        let node = self.graph.node(self.graph.producer(id)?);
        node.input(0).filter(|&input| is_view(node.op) && self.may_share(input, id))
    }

    fn behind_views(&self, id: TensorId) -> TensorId {
        std::iter::successors(Some(id), |&view| self.viewed(view)).last().unwrap_or(id)
    }

    /// The planner takes the first operand that looks free, and gives up if the memory's owner does not.
    fn overwritten_operand(&self, id: NodeId, depth: usize) -> Option<TensorId> {
        let node = self.graph.node(id);
        let output = *node.outputs.first()?;
        let looks_free = |&input: &TensorId| {
            self.may_share(input, output)
                && !self.has_several_references(input)
                && self.may_be_as_large(input, output)
        };
        let operand =
            node.inputs.iter().take(writable_operands(node.op)).flatten().copied().find(looks_free)?;
        let owner = self.behind_views(operand);
        (!self.has_several_references(owner) || self.is_written_in_place(owner, depth)).then_some(operand)
    }

    /// Whether a tensor took over the memory of an earlier one. Past `depth` operators, that is assumed.
    fn is_written_in_place(&self, id: TensorId, depth: usize) -> bool {
        let writes_over = |node| depth == 0 || self.overwritten_operand(node, depth - 1).is_some();
        self.graph.producer(id).is_some_and(writes_over)
    }

    fn may_share(&self, input: TensorId, output: TensorId) -> bool {
        let is_in_order = |id| !self.graph.is_read_early(id) && !self.graph.is_written_twice(id);
        self.graph.producer(input).is_some()
            && !self.graph.is_exposed(output)
            && is_in_order(input)
            && is_in_order(output)
    }

    fn has_several_references(&self, id: TensorId) -> bool {
        match *self.graph.readers(id) {
            _ if self.graph.is_exposed(id) && !self.graph.readers(id).is_empty() => true,
            [] => false,
            [only] => {
                let node = self.graph.node(only);
                writable_operands(node.op) > 0 && node.reads().filter(|&input| input == id).count() > 1
            }
            _ => true,
        }
    }

    /// The planner goes by the sizes of the moment, which for a dynamic tensor may be any.
    fn may_be_as_large(&self, a: TensorId, b: TensorId) -> bool {
        let [a, b] = [a, b].map(|id| self.facts[id.index()].element_count().as_int());
        a.zip(b).is_none_or(|(a, b)| a == b)
    }
}
