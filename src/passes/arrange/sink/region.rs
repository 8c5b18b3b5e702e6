//! Chooses the region of operators that a TRANSPOSE or reshape moves past. `mod.rs` has the terms.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::change::{Carried, LayoutChange};
use crate::passes::arrange::{batch_matmul, fully_connected};
use crate::passes::prelude::*;

const MAX_MEMBERS: usize = 48;
/// How far upstream to look for another change of layout that could join this one.
const FURTHEST_PARTNER: usize = 8;

/// How an operand from outside the region comes into the inner layout.
#[derive(Clone, Copy, PartialEq)]
pub enum OperandSource {
    /// The operand's producer is such a change of layout, so its input is the twin, and it may be dropped.
    Entry(TensorId),
    /// This tensor already serves as its twin.
    Ready(TensorId),
    /// The twin is a rearranged copy of this constant, which may need its DEQUANTIZE again.
    Constant(TensorId),
    /// The twin comes from a new operator.
    Converted,
}

/// What a reader outside the region does about the change.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    /// The reader undoes the change, so its output is the twin and it is dropped.
    Cancels,
    /// The reader can take the twin instead.
    Adapts,
    NeedsOuter,
}

#[derive(Clone)]
pub struct Member<'a> {
    pub found: MatchedNode<'a>,
    pub carried: Rc<Carried>,
}

#[derive(Clone, Default)]
pub struct Region<'a> {
    /// The operators that are passed, in the order of execution. They all move up to the anchor.
    pub members: Vec<Member<'a>>,
    pub supplies: BTreeMap<TensorId, OperandSource>,
    /// The members' results that have a twin, each with all its readers.
    pub results: BTreeMap<TensorId, Vec<MatchedNode<'a>>>,
    /// Whether the region takes in reductions and the arithmetic on their results, and so can span a norm.
    passes_statistics: bool,
}

struct Search<'a> {
    best: Option<Region<'a>>,
    /// How many operators `best` saves.
    saved: i32,
    met_reduction: bool,
}

impl<'a> Region<'a> {
    pub fn best(site: &Site<'a>, change: &LayoutChange) -> Option<Region<'a>> {
        let plain = Region::default().grow(site, change)?;
        if plain.met_reduction {
            let whole = Region { passes_statistics: true, ..Region::default() }.grow(site, change)?;
            if whole.saved > plain.saved {
                return whole.best;
            }
        }
        plain.best
    }

    /// Grows the region downstream, and returns it as it was when it saved most.
    fn grow(mut self, site: &Site<'a>, change: &LayoutChange) -> Option<Search<'a>> {
        let (mut best, mut most, mut met_reduction) = (None, (0, false), false);
        let mut frontier = BTreeMap::new();
        let by_place = |node: MatchedNode<'a>| (site.graph.place(node.id), node);
        frontier.extend(readers(site, site.anchor.output())?.into_iter().map(by_place));
        while let Some((_, node)) = frontier.pop_first().filter(|_| self.members.len() < MAX_MEMBERS) {
            met_reduction |= node.is(Trait::Reduces);
            if self.admit(site, change, node).is_none() {
                continue;
            }
            let next = node.outputs.iter().filter_map(|output| self.results.get(output)).flatten();
            frontier.extend(next.copied().map(by_place));
            if self.passes_statistics && !self.hides_statistics(site, change) {
                continue;
            }
            let saved = self.operators_saved(site, change);
            let worth = (saved, saved >= 0 && self.prepares_more(site, change));
            if worth > most || (worth == most && worth.1 && invites_fusion(site, node)) {
                (best, most) = (Some(self.clone()), worth);
            }
        }
        Some(Search { best, saved: most.0, met_reduction })
    }

    /// Whether nothing outside needs a result that the anchor could not restore.
    fn hides_statistics(&self, site: &Site, change: &LayoutChange) -> bool {
        let is_reduced = |id| dims(site, id).is_none_or(|shape| change.is_reduced(shape));
        self.results.keys().all(|&id| !is_reduced(id) || self.frees(site, id))
    }

    pub fn contains(&self, id: NodeId) -> bool {
        self.members.iter().any(|member| member.found.id == id)
    }

    fn admit(&mut self, site: &Site<'a>, change: &LayoutChange, found: MatchedNode<'a>) -> Option<()> {
        // Only a node's first operands count, or a node with thousands would be tried once for each.
        let is_inside = |id| id == site.anchor.output() || self.results.contains_key(&id);
        found.reads().take(MAX_READERS).any(is_inside).then_some(())?;
        let carried = change.carry(site, found, self.passes_statistics)?;
        let (mut supplies, mut is_reached) = (Vec::new(), false);
        for (position, operand) in found.reads().enumerate() {
            if !carried.data.contains(&position) {
                let is_replaced = carried.parameters.iter().any(|(own, _)| *own == position);
                (is_replaced || is_ready(site, operand)).then_some(())?;
                continue;
            }
            is_reached |= operand == site.anchor.output() || self.results.contains_key(&operand);
            if !self.results.contains_key(&operand) {
                supplies.push((operand, supply(site, change, operand)?));
            }
        }
        let outputs = found.outputs.iter().filter(|_| carried.remaining.is_none());
        let results: Vec<_> = outputs.map(|&id| Some((id, readers(site, id)?))).collect::<Option<_>>()?;
        is_reached.then(|| {
            self.supplies.extend(supplies);
            self.results.extend(results);
            self.members.push(Member { found, carried: carried.into() });
        })
    }

    /// The readers of a result that are outside the region.
    pub fn exits(
        &self,
        site: &Site,
        change: &LayoutChange,
        result: TensorId,
    ) -> Vec<(MatchedNode<'a>, Exit)> {
        let keeps_order = dims(site, result).is_some_and(|shape| change.keeps_order(shape));
        let mut is_cancelled = false;
        let mut exit = |reader: MatchedNode| {
            let composes =
                matches!(change, LayoutChange::Transpose { .. }) && transposition(site, reader).is_some();
            let ignores_shape = reader.op == Op::RESHAPE && keeps_order;
            if is_wide(&reader)
                || !keeps_quantization(site, reader)
                || reader.reads().skip(1).any(|operand| operand == result)
            {
                Exit::NeedsOuter
            } else if !is_cancelled && change.is_undone_by(site, reader) {
                is_cancelled = true;
                Exit::Cancels
            } else if composes || (ignores_shape && reader.reads().skip(1).all(|shape| is_ready(site, shape)))
            {
                Exit::Adapts
            } else {
                Exit::NeedsOuter
            }
        };
        let outside = self.results[&result].iter().filter(|reader| !self.contains(reader.id));
        outside.map(|&reader| (reader, exit(reader))).collect()
    }

    /// Whether nothing outside the region sees an operand.
    fn frees(&self, site: &Site, id: TensorId) -> bool {
        !site.graph.is_exposed(id) && site.graph.readers(id).iter().all(|&reader| self.contains(reader))
    }

    fn operators_saved(&self, site: &Site, change: &LayoutChange) -> i32 {
        let is_freed = |id| self.frees(site, id);
        let at_entries = self.supplies.iter().map(|(&id, &supply)| match supply {
            OperandSource::Entry(_) => i32::from(is_freed(id)),
            OperandSource::Constant(stored) if stored != id => i32::from(is_freed(id)) - 1,
            OperandSource::Ready(_) | OperandSource::Constant(_) => 0,
            OperandSource::Converted => -1,
        });
        let at_exits = self.results.keys().map(|&id| {
            let exits = self.exits(site, change, id);
            let any = |kind| exits.iter().any(|(_, exit)| *exit == kind);
            i32::from(any(Exit::Cancels)) - i32::from(any(Exit::NeedsOuter) || site.graph.is_exposed(id))
        });
        let remaining = self.members.iter().filter_map(|member| member.carried.remaining.as_ref());
        at_entries.chain(at_exits).sum::<i32>() - remaining.filter(|order| !order.is_sorted()).count() as i32
    }

    /// Whether a move that saves nothing by itself lets another step do so, or leaves less to rearrange.
    fn prepares_more(&self, site: &Site, change: &LayoutChange) -> bool {
        // Nothing may move upstream in such a step, or the passes might never terminate.
        if self.supplies.values().any(|supply| *supply == OperandSource::Converted) {
            return false;
        }
        let source = site.anchor.input(0);
        let layer = source.and_then(|source| only_reader(site, source).and(site.producer(source)));
        let is_layer = |node: MatchedNode| {
            node.definition().category == Category::Layer && node.definition().bias_position().is_some()
        };
        let first = only_reader(site, site.anchor.output()).filter(|first| self.contains(first.id));
        let frees_fusion = layer.zip(first).is_some_and(|(layer, first)| {
            let is_open = layer.definition().activation.applies_clamps() && layer.activation().is_none();
            is_open
                && (Activation::of(first.op).is_some()
                    || (is_layer(layer) && is_per_channel(site, change, first)))
        });
        let is_absorbed = |reader: MatchedNode| match change {
            LayoutChange::Transpose { order } => {
                let after_reshape = reshaped(site, reader).and_then(|_| only_reader(site, reader.output()));
                (reader.op == Op::BATCH_MATMUL && batch_matmul::swaps_last_two(order))
                    || after_reshape.is_some_and(|next| next.op == Op::TRANSPOSE)
            }
            LayoutChange::Reshape { .. } => fully_connected::flattens(site, reader),
        };
        let meets_something = self.results.iter().any(|(&result, readers)| match readers[..] {
            [reader] if !self.contains(reader.id) && !site.graph.is_exposed(result) => {
                is_absorbed(reader) || awaits_partner(site, change, reader, result)
            }
            _ => false,
        });
        let shrinks = self.members.iter().any(|member| member.carried.remaining.is_some());
        self.frees(site, site.anchor.output()) && (frees_fusion || meets_something || shrinks)
    }
}

/// Whether a layer could fuse the node: it is an activation, or arithmetic with a constant.
fn invites_fusion(site: &Site, node: MatchedNode) -> bool {
    Activation::of(node.op).is_some()
        || (node.is(Trait::Arithmetic) && node.reads().any(|id| site.is_constant(id)))
}

/// Whether a node is float arithmetic with a constant that would vary along the last axis only.
fn is_per_channel(site: &Site, change: &LayoutChange, node: MatchedNode) -> bool {
    let mut shapes =
        node.reads().filter(|&id| site.is_constant(id)).filter_map(|id| change.inner_shape(dims(site, id)?));
    invites_fusion(site, node)
        && site.fact(node.output()).dtype.is_float()
        && shapes.any(|shape| shape.iter().rev().skip(1).all(|size| *size == 1))
}

/// Whether the other operand of `reader` comes from a like change of layout, which can sink there too.
fn awaits_partner(site: &Site, change: &LayoutChange, reader: MatchedNode, result: TensorId) -> bool {
    let computed = |node: MatchedNode, except: Option<TensorId>| {
        (!is_wide(&node)).then_some(())?;
        let carried = change.carry(site, node, false).filter(|carried| carried.remaining.is_none())?;
        let mut operands = carried.data.iter().filter_map(|&position| node.input(position));
        site.producer(operands.find(|&id| Some(id) != except && !site.is_constant(id))?)
    };
    let upstream = std::iter::successors(computed(reader, Some(result)), |&node| computed(node, None));
    upstream
        .take(FURTHEST_PARTNER)
        .any(|node| node.id != site.anchor.id && change.entered_by(site, node).is_some())
}

/// Whether a tensor has its value by the time that the anchor runs.
pub fn is_ready(site: &Site, id: TensorId) -> bool {
    site.graph.producer(id).is_none_or(|node| site.graph.place(node) < site.graph.place(site.anchor.id))
}

fn supply(site: &Site, change: &LayoutChange, operand: TensorId) -> Option<OperandSource> {
    if let Some(source) = site.producer(operand).and_then(|node| change.entered_by(site, node)) {
        return is_ready(site, source).then_some(OperandSource::Entry(source));
    }
    let shape = dims(site, operand).filter(|_| !site.fact(operand).depends_on_stored)?;
    let twin = change.inner_shape(shape)?;
    let keeps_order = change.keeps_order(shape);
    let serves = |&id: &TensorId| {
        let own = dims(site, id).filter(|_| keeps_order && is_ready(site, id));
        // An operand of the full shape needs an exact twin, since some kernels cannot broadcast even a leading 1.
        let is_whole = dims(site, site.anchor.output()) == Some(shape);
        own.is_some_and(|own| own == twin || (!is_whole && at_rank(own, twin.len()).as_ref() == Some(&twin)))
    };
    let is_way_back =
        |&node: &MatchedNode| change.is_undone_by(site, node) && dims(site, node.output()) == Some(&twin);
    let taken_back = || readers(site, operand)?.into_iter().find(is_way_back).map(MatchedNode::output);
    let ready = [Some(operand), before_reshape(site, operand)].into_iter().flatten().find(serves);
    if let Some(ready) = ready.or_else(|| taken_back().filter(|&id| is_ready(site, id))) {
        return Some(OperandSource::Ready(ready));
    }

    let is_plain = |id| is_uniform(site.tensor(id)) && site.fact(id).dtype.width().is_some();
    let stored = site.behind(operand, Op::DEQUANTIZE);
    if site.graph.is_constant(stored) {
        return (is_plain(stored) && site.tensor(stored).dense_data().is_ok())
            .then_some(OperandSource::Constant(stored));
    }
    let can_convert = if keeps_order { reshape_target(&twin).is_some() } else { shape.len() == twin.len() };
    (can_convert && is_plain(operand) && is_ready(site, operand)).then_some(OperandSource::Converted)
}
