//! Both panes' cards in one set of slots and nets, so that one layout serves both, as in a side-by-side diff.
//!
//! A *slot* is a block of the layout. It holds a card in one pane or in both, and is empty in a pane without one.

use std::collections::{HashMap, HashSet};

use super::cards::{Card, Key, Output, PaneCards, Port};
use super::columns::{METRICS, ScenePane, SceneStatus};
use super::contrast::mark_differences;
use super::ports;
use super::strings::Strings;
use crate::graph::{Graph, Node, TensorId};
use crate::view::layout::{Block, Net, Sink};

const MAX_LABEL_WIDTH: i32 = 280;
/// How many ways through a gap are tried before an edge gets a route of its own.
const MAX_GAP_STEPS: usize = 256;

type SameCards<'a> = &'a dyn Fn(&Card, &Card) -> bool;

pub struct Union<'a> {
    /// One pane, or before and after.
    pub panes: Vec<Pane<'a>>,
    /// Each slot's size.
    pub blocks: Vec<Block>,
    pub nets: Vec<Net>,
    /// By slot, the net of its first output.
    pub first_nets: Vec<usize>,
    /// Which panes show this union: both, or one after a `split`.
    pub side: ScenePane,
    /// After a `split`, the tensors whose label differs in the other pane.
    pub relabelled: HashSet<TensorId>,
}

pub struct Pane<'a> {
    pub content: PaneCards<'a>,
    /// Each card's slot, and whether the card is removed, added or changed.
    pub slots: Vec<usize>,
    pub statuses: Vec<SceneStatus>,
    pub hops: Vec<Hop>,
}

/// An edge, or part of one: from a slot to the next along one tap of a net.
#[derive(Clone, Copy)]
pub struct Hop {
    pub net: usize,
    pub tap: usize,
    /// The output whose value it carries.
    pub source: Port,
    /// If the slot that it reaches is empty in this pane, the net by which it leaves.
    pub onward: Option<usize>,
    pub status: SceneStatus,
}

impl<'a> Pane<'a> {
    fn new(content: PaneCards<'a>, status: SceneStatus) -> Pane<'a> {
        let count = content.cards.len();
        Pane { content, slots: (0..count).collect(), statuses: vec![status; count], hops: Vec::new() }
    }

    fn net(&self, port: Port, first_nets: &[usize]) -> usize {
        first_nets[self.slots[port.card]] + port.output
    }
}

impl<'a> Union<'a> {
    pub fn new(before: Option<PaneCards<'a>>, mut after: PaneCards<'a>, strings: &mut Strings) -> Union<'a> {
        let Some(before) = before else {
            return Union::wired(vec![Pane::new(after, SceneStatus::Same)], strings);
        };
        let graphs = [before.graph, after.graph];
        ports::pair(&before, &mut after);
        let mut panes = share_slots(before, after, &|old, new| is_unchanged(graphs[0], old, graphs[1], new));
        mark_differences(&mut panes, strings);
        ports::mark_differences(&mut panes, strings);
        Union::wired(panes.into(), strings)
    }

    /// `is_same` is asked about the two cards of each key.
    pub fn of_two_models(
        before: PaneCards<'a>,
        after: PaneCards<'a>,
        strings: &Strings,
        is_same: SameCards,
    ) -> Union<'a> {
        Union::wired(share_slots(before, after, is_same).into(), strings)
    }

    /// Gives each pane slots of its own, with the marks that it had beside the other.
    pub fn split(self, strings: &Strings) -> Vec<Union<'a>> {
        let outputs = |side: usize| self.panes[side].content.cards.iter().flat_map(|card| &card.outputs);
        let old_labels: HashMap<_, _> = outputs(0).map(|output| (output.tensor, output.label)).collect();
        let is_relabelled = |new: &&Output| old_labels.get(&new.tensor).is_some_and(|&old| old != new.label);
        let relabelled: HashSet<_> = outputs(1).filter(is_relabelled).map(|output| output.tensor).collect();
        let alone = |(Pane { content, statuses, hops, .. }, side)| {
            let mut union =
                Union::wired(vec![Pane { statuses, ..Pane::new(content, SceneStatus::Same) }], strings);
            // Each operand has one hop that ends at its card, and they come in the same order.
            let arrivals = hops.into_iter().filter(|hop: &Hop| hop.onward.is_none());
            union.panes[0].hops.iter_mut().zip(arrivals).for_each(|(hop, shared)| hop.status = shared.status);
            Union { side, relabelled: relabelled.clone(), ..union }
        };
        self.panes.into_iter().zip([ScenePane::Before, ScenePane::After]).map(alone).collect()
    }

    fn wired(mut panes: Vec<Pane<'a>>, strings: &Strings) -> Union<'a> {
        let (blocks, mut nets, first_nets) = measure(&panes, strings);
        let first = &mut panes[0];
        for (block, card) in first.content.cards.iter().enumerate() {
            for input in &card.inputs {
                let net = first.net(input.source, &first_nets);
                let tap = nets[net].sinks.len();
                nets[net].sinks.push(Sink { block, operand: input.position });
                first.hops.push(Hop {
                    net,
                    tap,
                    source: input.source,
                    onward: None,
                    status: SceneStatus::Same,
                });
            }
        }
        if let [before, after] = &mut panes[..] {
            share_wires(before, after, &mut nets, &first_nets);
        }
        Union { panes, blocks, nets, first_nets, side: ScenePane::Both, relabelled: HashSet::new() }
    }
}

/// Each card of the left pane has the slot of its own index. An added card takes a removed card's slot if it can.
fn share_slots<'a>(before: PaneCards<'a>, after: PaneCards<'a>, is_same: SameCards) -> [Pane<'a>; 2] {
    let mut before = Pane::new(before, SceneStatus::Removed);
    let mut after = Pane::new(after, SceneStatus::Added);
    let (old_graph, old_cards, new_cards) =
        (before.content.graph, &before.content.cards, &after.content.cards);
    let by_key: HashMap<_, _> = old_cards.iter().map(|card| card.key).zip(0..).collect();
    let mut slots: Vec<Option<usize>> = new_cards.iter().map(|card| by_key.get(&card.key).copied()).collect();
    let mut is_taken = vec![false; old_cards.len()];
    for (index, card) in new_cards.iter().enumerate() {
        let Some(slot) = slots[index] else { continue };
        let status = if is_same(&old_cards[slot], card) { SceneStatus::Same } else { SceneStatus::Changed };
        (before.statuses[slot], after.statuses[index], is_taken[slot]) = (status, status, true);
    }
    let mut take = |slot: &usize| !std::mem::replace(&mut is_taken[*slot], true);
    // An added card first tries the slot of the card that computed the same tensor, then of one that fed its reader.
    for (slot, card) in slots.iter_mut().zip(new_cards).filter(|(slot, _)| slot.is_none()) {
        let tensors = card.outputs.iter().map(|output| output.tensor);
        let producers =
            tensors.filter(|&id| old_graph.get_tensor(id).is_some()).flat_map(|id| old_graph.producer(id));
        *slot = producers.filter_map(|id| by_key.get(&Key::Operator(id)).copied()).find(&mut take);
    }
    for (index, card) in new_cards.iter().enumerate().rev() {
        let Some(old) = slots[index].map(|slot| &old_cards[slot]) else { continue };
        for (new_input, old_input) in card.inputs.iter().zip(&old.inputs) {
            let slot = &mut slots[new_input.source.card];
            *slot = slot.or_else(|| Some(old_input.source.card).filter(&mut take));
        }
    }
    let mut fresh = old_cards.len()..;
    after.slots = slots.into_iter().filter_map(|slot| slot.or_else(|| fresh.next())).collect();
    [before, after]
}

/// A node that only reads or writes another tensor is the same: its edges show what happened.
fn is_unchanged(old_graph: &Graph, old: &Card, new_graph: &Graph, new: &Card) -> bool {
    fn same<T: PartialEq>(a: &T, b: &T) -> bool {
        std::ptr::eq(a, b) || a == b
    }
    let id = match old.key {
        Key::Operator(id) => id,
        Key::Group(_, is_changed) => return !is_changed,
        _ => return old.title == new.title,
    };
    let (a, b): (&Node, &Node) = (old_graph.node(id), new_graph.node(id));
    let same_operator = std::ptr::eq(a, b)
        || (a.op, a.version, &a.options, a.inputs.len(), a.outputs.len())
            == (b.op, b.version, &b.options, b.inputs.len(), b.outputs.len());
    let mut constants = old.rows.iter().filter_map(|row| row.tensor);
    same_operator
        && old.rows == new.rows
        && constants.all(|id| same(old_graph.tensor(id), new_graph.tensor(id)))
}

/// Each slot and label has room for what either pane puts there.
fn measure(panes: &[Pane], strings: &Strings) -> (Vec<Block>, Vec<Net>, Vec<usize>) {
    let placed = || panes.iter().flat_map(|pane| pane.slots.iter().copied().zip(&pane.content.cards));
    let count = placed().map(|(slot, _)| slot + 1).max().unwrap_or(0);
    let mut blocks = vec![Block { width: 0, height: 0, is_minor: true, section: 0 }; count];
    let mut output_counts = vec![0; count];
    for (slot, card) in placed() {
        let Block { width, height, is_minor, .. } = blocks[slot];
        let (width, height) = (width.max(card.width(strings)), height.max(card.height()));
        blocks[slot] = Block { width, height, is_minor: is_minor && card.depth == 0, section: card.section };
        output_counts[slot] = output_counts[slot].max(card.outputs.len());
    }
    let (mut nets, mut first_nets) = (Vec::new(), Vec::new());
    for (source, outputs) in output_counts.into_iter().enumerate() {
        first_nets.push(nets.len());
        nets.resize(nets.len() + outputs, Net { source, label_width: 0, sinks: Vec::new() });
    }
    for (slot, card) in placed() {
        for (net, output) in nets[first_nets[slot]..].iter_mut().zip(&card.outputs) {
            let width = strings.width(output.label, METRICS.text_size).min(MAX_LABEL_WIDTH);
            net.label_width = net.label_width.max(width);
        }
    }
    (blocks, nets, first_nets)
}

/// Routes the right pane's edges: along the same edge of the left pane, or through emptied slots, or else anew.
fn share_wires(before: &mut Pane, after: &mut Pane, nets: &mut [Net], first_nets: &[usize]) {
    let mut gaps = Gaps::new(before, after);
    let mut is_kept = vec![false; before.hops.len()];
    for (card, &slot) in after.content.cards.iter().zip(&after.slots) {
        for (index, input) in card.inputs.iter().enumerate() {
            let (net, source) = (after.net(input.source, first_nets), input.source);
            let arrivals = gaps.arrivals(slot);
            let mut candidates = arrivals.clone().skip(index).chain(arrivals.take(index));
            if let Some(hop) = candidates.find(|&hop| !is_kept[hop] && before.hops[hop].net == net) {
                is_kept[hop] = true;
                after.hops.push(Hop { source, ..before.hops[hop] });
                continue;
            }
            let added = |net, tap, onward| Hop { net, tap, source, onward, status: SceneStatus::Added };
            if let Some(path) = gaps.claim_path(before, net, slot) {
                let hop = |step: usize| path.get(step).map(|&hop| before.hops[hop]);
                after.hops.extend((0..path.len()).filter_map(|step| {
                    hop(step).map(|own| added(own.net, own.tap, hop(step + 1).map(|next| next.net)))
                }));
            } else {
                after.hops.push(added(net, nets[net].sinks.len(), None));
                nets[net].sinks.push(Sink { block: slot, operand: input.position });
            }
        }
    }
    for (hop, _) in before.hops.iter_mut().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
        hop.status = SceneStatus::Removed;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Card,
    Free,
    /// This net's value passes through.
    Passage(usize),
}

/// The left pane's slots, as the right pane uses them.
struct Gaps {
    uses: Vec<Use>,
    /// By slot, where its arrivals start among the left pane's hops.
    first_hops: Vec<usize>,
}

impl Gaps {
    fn new(before: &Pane, after: &Pane) -> Gaps {
        let mut uses = vec![Use::Free; before.slots.len()];
        after
            .slots
            .iter()
            .filter(|&&slot| slot < before.slots.len())
            .for_each(|&slot| uses[slot] = Use::Card);
        let mut first_hops = vec![0];
        for (slot, card) in before.content.cards.iter().enumerate() {
            first_hops.push(first_hops[slot] + card.inputs.len());
        }
        Gaps { uses, first_hops }
    }

    fn arrivals(&self, slot: usize) -> std::ops::Range<usize> {
        self.first_hops.get(slot..slot + 2).map_or(0..0, |ends| ends[0]..ends[1])
    }

    /// Finds and reserves a path of the left pane's hops from `net` to `target`, through free slots. The deepest
    /// source is tried first, since that one lies on the main path.
    fn claim_path(&mut self, before: &Pane, net: usize, target: usize) -> Option<Vec<usize>> {
        let source = |hop: usize| before.hops[hop].source.card;
        let mut path = Vec::new();
        let mut visited = vec![target];
        while visited.len() < MAX_GAP_STEPS {
            let slot = path.last().map_or(target, |&hop| source(hop));
            let arrives = |hop: usize| before.hops[hop].net == net && !path.is_empty();
            let is_open = |slot: usize| {
                [Use::Free, Use::Passage(net)].contains(&self.uses[slot]) && !visited.contains(&slot)
            };
            let ways = self.arrivals(slot).filter(|&hop| arrives(hop) || is_open(source(hop)));
            match ways.max_by_key(|&hop| before.content.cards[source(hop)].depth) {
                Some(hop) if arrives(hop) => {
                    path.iter().for_each(|&hop| self.uses[source(hop)] = Use::Passage(net));
                    path.push(hop);
                    path.reverse();
                    return Some(path);
                }
                Some(hop) => {
                    visited.push(source(hop));
                    path.push(hop);
                }
                None => _ = path.pop()?,
            }
        }
        None
    }
}
