//! Which tensors of the two models hold the same thing.
//!
//! Paired operators do not always have such outputs: one of them may have absorbed the activation or the
//! arithmetic that follows the other.

use super::side::Side;
use crate::analysis::diff::Correspondence;
use crate::graph::{NodeId, TensorId};
use crate::ops::{Trait, definition};

/// How many operators one may have absorbed, and how many conversions may follow each other.
const REACH: usize = 8;

pub struct Pairing {
    /// A tensor is in several pairs if the other model converts it, or goes on computing an output from it.
    pub tensors: Vec<[TensorId; 2]>,
    /// By side and node id, the node's partner.
    partners: [Vec<Option<NodeId>>; 2],
    /// By side and tensor id, the tensor's first partner.
    mates: [Vec<Option<TensorId>>; 2],
}

impl Pairing {
    /// For two files, by the operators that `diff` has paired.
    pub fn by_diff(sides: &[Side; 2], found: &Correspondence) -> Pairing {
        let mut pairing = Pairing::new(sides);
        let partner = |&b: &NodeId| Some([NodeId((*found.nodes.get(b.index())?)? as u32), b]);
        let nodes: Vec<_> = sides[1].order.iter().filter_map(partner).collect();
        nodes.iter().for_each(|&pair| pairing.join_nodes(pair));
        let ports = |is_output: bool| {
            let [a, b] = sides.each_ref().map(Side::graph).map(|graph| match is_output {
                true => graph.outputs(),
                false => graph.inputs(),
            });
            let positions = found.ports[usize::from(is_output)].iter().zip(b);
            positions.filter_map(|(position, &b)| Some([a[(*position)?], b])).collect::<Vec<_>>()
        };
        ports(false).into_iter().for_each(|pair| pairing.join(sides, pair));
        nodes.iter().for_each(|&pair| pairing.join_results(sides, pair));
        nodes.iter().for_each(|&pair| pairing.join_operands(sides, pair));
        for pair in ports(true) {
            pairing.join_outputs(sides, [0, 1].map(|side| pairing.unconverted(sides, side, pair[side])));
        }
        pairing.follow_conversions(sides);
        pairing
    }

    /// For one model at two steps. A tensor that keeps its id keeps its meaning.
    pub fn by_id(sides: &[Side; 2]) -> Pairing {
        let mut pairing = Pairing::new(sides);
        let [a, b] = sides.each_ref().map(Side::graph);
        for (id, _) in b.tensors().filter(|&(id, _)| a.get_tensor(id).is_some()) {
            pairing.join(sides, [id; 2]);
        }
        for &id in &sides[1].order {
            let node = b.node(id);
            let maker = node.outputs.first().filter(|&&id| a.get_tensor(id).is_some());
            let candidates = [Some(id), maker.and_then(|&id| a.producer(id))];
            let is_alike = |&own: &NodeId| a.get_node(own).is_some_and(|own| own.op == node.op);
            candidates.into_iter().flatten().find(is_alike).inspect(|&own| pairing.join_nodes([own, id]));
        }
        a.outputs().iter().zip(b.outputs()).for_each(|(&a, &b)| pairing.join_outputs(sides, [a, b]));
        pairing.follow_conversions(sides);
        pairing
    }

    pub fn partner(&self, side: usize, node: NodeId) -> Option<NodeId> {
        self.partners[side][node.index()]
    }

    fn new(sides: &[Side; 2]) -> Pairing {
        Pairing {
            tensors: Vec::new(),
            partners: sides.each_ref().map(|side| vec![None; side.graph().node_id_limit()]),
            mates: sides.each_ref().map(|side| vec![None; side.graph().tensor_id_limit()]),
        }
    }

    fn join_nodes(&mut self, [a, b]: [NodeId; 2]) {
        (self.partners[0][a.index()], self.partners[1][b.index()]) = (Some(b), Some(a));
    }

    fn is_free(&self, side: usize, id: TensorId) -> bool {
        self.mates[side].get(id.index()) == Some(&None)
    }

    fn join(&mut self, sides: &[Side; 2], pair: [TensorId; 2]) {
        if self.is_free(0, pair[0]) && self.is_free(1, pair[1]) {
            self.add(sides, pair);
        }
    }

    fn add(&mut self, sides: &[Side; 2], pair @ [a, b]: [TensorId; 2]) {
        let counts = [0, 1].map(|side| sides[side].fact(pair[side]).element_count().as_int());
        let may_fit = counts[0] == counts[1] || counts.contains(&None);
        if may_fit && sides[0].is_measurable(a) && sides[1].is_measurable(b) {
            self.mates[0][a.index()].get_or_insert(b);
            self.mates[1][b.index()].get_or_insert(a);
            self.tensors.push(pair);
        }
    }

    fn join_results(&mut self, sides: &[Side; 2], nodes: [NodeId; 2]) {
        let [a, b] = [0, 1].map(|side| &sides[side].node(nodes[side]).outputs);
        for (&a, &b) in a.iter().zip(b) {
            let chains = [(0, a), (1, b)].map(|(side, id)| self.absorbable(sides, nodes, side, id));
            let name = |side: usize, id| &sides[side].tensor(id).name;
            // Converters and passes give a fused operator the name of the last one that it absorbed.
            let by_name = itertools::iproduct!(&chains[0], &chains[1])
                .find(|&(&a, &b)| !name(0, a).is_empty() && name(0, a) == name(1, b))
                .map(|(&a, &b)| [a, b]);
            let ends = chains.each_ref().map(|chain| chain[chain.len() - 1]);
            let activations = [0, 1].map(|side| sides[side].node(nodes[side]).activation());
            self.join(sides, by_name.filter(|_| activations[0] == activations[1]).unwrap_or(ends));
        }
    }

    /// A result, and what unpaired operators make of it that the partner of its producer may have absorbed.
    fn absorbable(
        &self,
        sides: &[Side; 2],
        nodes: [NodeId; 2],
        side: usize,
        result: TensorId,
    ) -> Vec<TensorId> {
        let (own, partner) = (&sides[side], sides[1 - side].node(nodes[1 - side]));
        let takes_arithmetic = own.node(nodes[side]).activation().is_none()
            && (definition(partner).layer.is_some() || definition(partner).is(Trait::Arithmetic));
        // The range of a quantized tensor can do an activation's work.
        let takes_clamp = !partner.activation().is_none()
            || partner.outputs.iter().any(|&id| sides[1 - side].tensor(id).is_quantized());
        let (mut chain, mut length) = (vec![result], 1);
        for _ in 0..REACH {
            let last = chain[chain.len() - 1];
            let &[reader] = own.graph().readers(last) else { break };
            let (node, operator) = (own.node(reader), definition(own.node(reader)));
            let &[output] = &node.outputs[..] else { break };
            if own.graph().is_exposed(last)
                || self.partner(side, reader).is_some()
                || own.varying_operands(node).len() != 1
            {
                break;
            }
            chain.push(output);
            if takes_clamp && operator.clamp_bounds.is_some()
                || takes_arithmetic && operator.is(Trait::Arithmetic)
            {
                length = chain.len();
            } else if !own.is_conversion(reader) && !operator.is(Trait::OnlyReshapes) {
                break;
            }
        }
        chain.truncate(length);
        chain
    }

    /// What paired operators read is the same thing, however each model computes it.
    fn join_operands(&mut self, sides: &[Side; 2], nodes: [NodeId; 2]) {
        let [a, b] = [0, 1].map(|side| {
            let operands = sides[side].varying_operands(sides[side].node(nodes[side]));
            let sources = operands.into_iter().map(|id| self.unconverted(sides, side, id));
            sources.filter(|&id| self.is_free(side, id)).collect::<Vec<_>>()
        });
        if a.len() == b.len() {
            a.into_iter().zip(b).for_each(|(a, b)| self.join(sides, [a, b]));
        }
    }

    /// An output is compared even if the other model stops short of it, so that no difference at the end is missed.
    fn join_outputs(&mut self, sides: &[Side; 2], pair: [TensorId; 2]) {
        if self.is_free(0, pair[0]) || self.is_free(1, pair[1]) {
            self.add(sides, pair);
        }
    }

    fn lone_conversion_of(&self, sides: &[Side; 2], side: usize, node: NodeId) -> Option<TensorId> {
        let is_lone = sides[side].is_conversion(node) && self.partner(side, node).is_none();
        sides[side].node(node).input(0).filter(|_| is_lone)
    }

    fn unconverted(&self, sides: &[Side; 2], side: usize, id: TensorId) -> TensorId {
        let source = |&id: &TensorId| self.lone_conversion_of(sides, side, sides[side].graph().producer(id)?);
        std::iter::successors(Some(id), source).take(REACH).last().unwrap_or(id)
    }

    /// A conversion that only one model has is a layer of its own, since its scale may be the fault.
    fn follow_conversions(&mut self, sides: &[Side; 2]) {
        for (side, own) in sides.iter().enumerate() {
            for &node in &own.order {
                let source = self.lone_conversion_of(sides, side, node);
                let mate = source.and_then(|id| self.mates[side][id.index()]);
                let output = own.node(node).outputs.first().filter(|&&id| self.is_free(side, id));
                if let Some((mate, &output)) = mate.zip(output) {
                    self.add(sides, if side == 0 { [output, mate] } else { [mate, output] });
                }
            }
        }
    }
}
