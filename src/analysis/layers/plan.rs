//! The layers that a pairing cuts both models into, and what each operator is fed.

use std::collections::HashMap;

use super::pairing::Pairing;
use super::side::Side;
use crate::graph::{NodeId, TensorId};
use crate::ops::{Trait, definition};

/// A pair of tensors, with the operators that lead to it from earlier pairs.
pub struct Layer {
    pub tensors: [TensorId; 2],
    /// By side, the last operator first. An operator that leads to several pairs goes with the first of them.
    pub nodes: [Vec<NodeId>; 2],
    /// The layers whose results it reads.
    pub sources: Vec<usize>,
    /// By side, an earlier layer with the same tensor. On that side, this layer only passes on what it is fed.
    pub repeats: [Option<usize>; 2],
    /// Two paired operators whose constants can be exchanged, those with weights if there is a choice.
    pub main: Option<[NodeId; 2]>,
    /// Other operators of the layer compute too, so the main ones may have different constants for the same result.
    pub is_folded: bool,
    /// Both tensors are inputs of their models, so no operator is to blame for a difference.
    pub is_input: bool,
}

pub struct Plan {
    /// In the order that B computes them.
    pub layers: Vec<Layer>,
    /// By side, the layers that each tensor is in.
    layers_at: [HashMap<TensorId, Vec<usize>>; 2],
}

impl Plan {
    pub fn new(sides: &[Side; 2], pairing: &Pairing) -> Plan {
        let mut pairs = pairing.tensors.clone();
        pairs.sort_by_key(|&[a, b]| (sides[1].ready_after(b), sides[0].ready_after(a)));
        let mut plan = Plan { layers: Vec::new(), layers_at: Default::default() };
        for (index, pair) in pairs.iter().enumerate() {
            (0..2).for_each(|side| plan.layers_at[side].entry(pair[side]).or_default().push(index));
        }
        let mut owners: [Vec<Option<usize>>; 2] =
            sides.each_ref().map(|side| vec![None; side.graph().node_id_limit()]);
        for (index, tensors) in pairs.iter().copied().enumerate() {
            let (mut nodes, mut sources) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
            let is_repeated = [0, 1].map(|side| plan.at(side, tensors[side])[0] != index);
            for side in (0..2).filter(|&side| !is_repeated[side]) {
                let (own, mut pending) = (&sides[side], vec![tensors[side]]);
                while let Some(tensor) = pending.pop() {
                    let Some(node) = own.graph().producer(tensor) else { continue };
                    if let Some(owner) = owners[side][node.index()] {
                        sources[side].extend(plan.layers.get(owner).iter().flat_map(|layer| &layer.sources));
                        continue;
                    }
                    owners[side][node.index()] = Some(index);
                    nodes[side].push(node);
                    for operand in own.varying_operands(own.node(node)) {
                        match plan.feeder(sides, pairing, &|at| pairs[at], side, node, operand) {
                            Some(source) => sources[side].push(source),
                            None => pending.push(operand),
                        }
                    }
                }
            }
            let repeats = [0, 1].map(|side| {
                let sharing = plan.at(side, tensors[side]);
                let source = sources[1 - side].iter().find(|&at| *at < index && sharing.contains(at));
                is_repeated[side].then(|| *source.unwrap_or(&sharing[0]))
            });
            let paired = nodes[1].iter().filter_map(|&b| Some([pairing.partner(1, b)?, b]));
            let main = paired
                .filter(|[a, _]| nodes[0].contains(a))
                .min_by_key(|&[_, b]| definition(sides[1].node(b)).layer.is_none());
            let mut sources: Vec<usize> = sources.concat();
            sources.retain(|&source| source != index);
            sources.sort_unstable();
            sources.dedup();
            let is_folded = (0..2).any(|side| {
                let others = nodes[side].iter().filter(|&&node| Some(node) != main.map(|main| main[side]));
                let mut operators = others.map(|&node| definition(sides[side].node(node)));
                operators.any(|operator| operator.is(Trait::Arithmetic) || operator.layer.is_some())
            });
            let is_input = (0..2).all(|side| sides[side].graph().is_input(tensors[side]));
            plan.layers.push(Layer { tensors, nodes, sources, repeats, main, is_folded, is_input });
        }
        plan
    }

    pub fn at(&self, side: usize, id: TensorId) -> &[usize] {
        self.layers_at[side].get(&id).map_or(&[], Vec::as_slice)
    }

    /// Each operand of a node that is fed, with the layer whose value it gets.
    pub fn feeds(
        &self,
        sides: &[Side; 2],
        pairing: &Pairing,
        side: usize,
        node: NodeId,
    ) -> Vec<(TensorId, usize)> {
        let tensors = |at: usize| self.layers[at].tensors;
        let feed = |id| Some((id, self.feeder(sides, pairing, &tensors, side, node, id)?));
        sides[side].node(node).reads().filter_map(feed).collect()
    }

    /// If the other model holds an operand at several scales, the reader gets the one that its partner reads.
    fn feeder(
        &self,
        sides: &[Side; 2],
        pairing: &Pairing,
        tensors: &dyn Fn(usize) -> [TensorId; 2],
        side: usize,
        reader: NodeId,
        operand: TensorId,
    ) -> Option<usize> {
        let (other, partner) = (&sides[1 - side], pairing.partner(side, reader));
        let choices = self.at(side, operand);
        if let [only] = choices {
            return Some(*only);
        }
        choices.iter().copied().min_by_key(|&at| {
            let readers = other.graph().readers(tensors(at)[1 - side]);
            let is_partners = partner.is_some_and(|partner| readers.contains(&partner));
            (!is_partners, readers.iter().all(|&node| other.is_conversion(node)))
        })
    }
}
