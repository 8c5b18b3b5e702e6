//! The part of a graph that a step touched, as it was before and as it is after.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::graph::{Graph, Node, NodeId, Tensor, TensorId};
use crate::infer::Fact;
use crate::ops::{Category, definition_for};
use crate::passes::{State, Step};
use crate::tensor::Array;

pub const BEFORE: usize = 0;
const AFTER: usize = 1;
/// How many untouched operators may lie between two operands before they count as unrelated.
const FARTHEST_RELATIVE: usize = 24;

pub struct Region<'a> {
    graph: &'a Graph,
    facts: &'a [Fact],
    /// For each side, the producer of each tensor that the region computes.
    producers: [HashMap<TensorId, &'a Node>; 2],
    /// Touched tensors as they were.
    old_tensors: HashMap<TensorId, &'a Tensor>,
    /// An untouched producer that took over an output's name: the new name, and the old.
    renamed: HashMap<TensorId, TensorId>,
    /// Nodes that only had a tensor redirected or renamed, as they were, by each of their outputs.
    redirected: HashMap<TensorId, &'a Node>,
    /// A tensor before, and the one after that must equal it.
    pub pairs: Vec<[TensorId; 2]>,
}

/// The region before or after the step, as a graph of its own.
pub struct Excerpt {
    pub graph: Graph,
    /// For each of its inputs, the tensor of the whole graph that it stands for.
    sources: Vec<TensorId>,
    /// The tensors to compare: this side of each of `Region::pairs`.
    pub results: Vec<TensorId>,
}

impl<'a> Region<'a> {
    pub fn of(state: &'a State, step: &'a Step) -> Region<'a> {
        let graph = &state.model.subgraphs[step.subgraph];
        let mut region = Region {
            graph,
            facts: state.facts.of(step.subgraph),
            producers: Default::default(),
            old_tensors: step.change.tensors().filter_map(|(id, before, _)| Some((id, before?))).collect(),
            renamed: HashMap::new(),
            redirected: HashMap::new(),
            pairs: Vec::new(),
        };
        let mut rewritten = BTreeSet::new();
        for (id, before, after) in step.rewritten() {
            rewritten.insert(id);
            for (producers, node) in region.producers.iter_mut().zip([before, after]) {
                producers.extend(by_output(node));
            }
        }
        for (_, before, _) in step.change.nodes().filter(|(id, ..)| !rewritten.contains(id)) {
            region.redirected.extend(by_output(before));
        }
        for &(from, to) in &step.redirections {
            if region.redirected.contains_key(&from) && region.producers[BEFORE].contains_key(&to) {
                region.renamed.insert(to, from);
            } else {
                region.pairs.push([from, to]);
            }
        }
        // Whatever is seen from outside must be the same. Between rewritten nodes, values may change.
        let is_seen = |id: TensorId| {
            graph.is_exposed(id) || graph.readers(id).iter().any(|reader| !rewritten.contains(reader))
        };
        let touched =
            region.producers.iter().flat_map(HashMap::keys).chain(region.old_tensors.keys()).copied();
        let is_old = |id| !step.change.is_new(id);
        let kept: BTreeSet<_> =
            touched.filter(|&id| graph.get_tensor(id).is_some() && is_old(id) && is_seen(id)).collect();
        region.pairs.extend(kept.into_iter().map(|id| [id, id]));
        let pairs = std::mem::take(&mut region.pairs);
        region.pairs = pairs.into_iter().filter(|&pair| !region.is_one_constant(pair)).collect();
        region.include_relatives();
        region
    }

    pub fn fact(&self, id: TensorId) -> &'a Fact {
        &self.facts[id.index()]
    }

    /// The untouched node that computes an operand of the region, as it was before the step.
    fn supplier(&self, id: TensorId) -> Option<&'a Node> {
        self.redirected.get(&id).copied().or_else(|| Some(self.graph.node(self.graph.producer(id)?)))
    }

    /// The tensors that either side reads but does not compute, apart from constants.
    pub fn operands(&self) -> BTreeSet<TensorId> {
        [BEFORE, AFTER].into_iter().flat_map(|side| self.walk(side).1).collect()
    }

    pub fn constants(&self) -> impl Iterator<Item = &'a Tensor> {
        let read = move |side| self.walk(side).0.into_iter().flat_map(Node::reads).map(move |id| (side, id));
        let reads = [BEFORE, AFTER].into_iter().flat_map(read);
        reads.filter(|&(side, id)| self.is_constant(side, id)).map(|(side, id)| self.tensor_on(side, id))
    }

    pub fn tensor_on(&self, side: usize, id: TensorId) -> &'a Tensor {
        let old = self.old_tensors.get(&id).filter(|_| side == BEFORE || self.graph.get_tensor(id).is_none());
        old.copied().unwrap_or_else(|| self.graph.tensor(id))
    }

    fn is_constant(&self, side: usize, id: TensorId) -> bool {
        let tensor = self.tensor_on(side, id);
        let is_computed = self.producers[side].contains_key(&id)
            || self.graph.producer(id).is_some()
            || self.graph.is_input(id);
        !is_computed
            && (tensor.data.is_some() || tensor.shape.contains(&0) || tensor.encoding != Default::default())
    }

    /// Equal bytes need no interpreter, which also covers the types that it cannot read.
    fn is_one_constant(&self, [old, new]: [TensorId; 2]) -> bool {
        let (a, b) = (self.tensor_on(BEFORE, old), self.tensor_on(AFTER, new));
        let are_constant = self.is_constant(BEFORE, old) && self.is_constant(AFTER, new) && a.data.is_some();
        are_constant
            && (a.dtype, &a.shape, &a.encoding) == (b.dtype, &b.shape, &b.encoding)
            && a.quantized_like(b)
            && a.data == b.data
    }

    /// The tensor that a name means on one side, in the terms of the side before.
    fn resolve(&self, side: usize, id: TensorId) -> TensorId {
        let is_renamed = side == AFTER && !self.producers[AFTER].contains_key(&id);
        self.renamed.get(&id).filter(|_| is_renamed).copied().unwrap_or(id)
    }

    /// One side's nodes in an order in which they can run, and the operands that they start from.
    fn walk(&self, side: usize) -> (Vec<&'a Node>, BTreeSet<TensorId>) {
        let (mut nodes, mut operands, mut seen) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        let mut stack: Vec<_> =
            self.pairs.iter().map(|pair| (self.resolve(side, pair[side]), false)).collect();
        while let Some((id, is_ready)) = stack.pop() {
            match self.producers[side].get(&id) {
                Some(&node) if is_ready => nodes.push(node),
                Some(&node) if seen.insert(node.outputs[0]) => {
                    stack.push((id, true));
                    stack.extend(node.reads().map(|input| (self.resolve(side, input), false)));
                }
                None if !self.is_constant(side, id) => drop(operands.insert(id)),
                _ => {}
            }
        }
        (nodes, operands)
    }

    /// Adds the untouched producer of `id` to both sides, unless it has effects or calls a subgraph.
    fn include(&mut self, id: TensorId) -> bool {
        let is_plain = |node: &&Node| !definition_for(node.op).has_effects && node.callees().is_empty();
        let Some(node) = self.supplier(id).filter(is_plain) else { return false };
        // A renamed producer stays as it was, since `resolve` leads to its old name.
        let now = self
            .graph
            .producer(id)
            .map(|writer| self.graph.node(writer))
            .filter(|now| now.outputs == node.outputs);
        for (producers, node) in self.producers.iter_mut().zip([node, now.unwrap_or(node)]) {
            node.outputs.iter().for_each(|&output| _ = producers.entry(output).or_insert(node));
        }
        true
    }

    /// An operand that only one side reads may be computed from one that the other reads, as a square root
    /// that stays for another reader is. Weights behind DEQUANTIZE come from the file too.
    fn include_relatives(&mut self) {
        for _ in 0..FARTHEST_RELATIVE {
            let [before, after] = [BEFORE, AFTER].map(|side| self.walk(side).1);
            let all: BTreeSet<_> = before.union(&after).copied().collect();
            let is_weight = |&id: &TensorId| {
                self.supplier(id)
                    .is_some_and(|node| node.reads().all(|input| self.is_constant(BEFORE, input)))
            };
            let lone =
                before.symmetric_difference(&after).copied().filter(|&id| self.descends_from(id, &all));
            let related: Vec<_> = lone.chain(all.iter().copied().filter(is_weight)).collect();
            if related.into_iter().filter(|&id| self.include(id)).count() == 0 {
                return;
            }
        }
    }

    fn descends_from(&self, id: TensorId, ancestors: &BTreeSet<TensorId>) -> bool {
        // A tensor whose values are known gets them, so it needs no ancestors.
        if self.fact(id).values.is_some() {
            return false;
        }
        let mut writers: Vec<NodeId> = self.graph.producer(id).into_iter().collect();
        for next in 0..FARTHEST_RELATIVE {
            let Some(&writer) = writers.get(next) else { break };
            for input in self.graph.node(writer).reads().take(FARTHEST_RELATIVE) {
                if ancestors.contains(&self.resolve(AFTER, input)) {
                    return true;
                }
                let is_wanted =
                    |producer: &NodeId| writers.len() < FARTHEST_RELATIVE && !writers.contains(producer);
                writers.extend(self.graph.producer(input).filter(is_wanted));
            }
        }
        false
    }

    /// Adds the operands' producers, except costly layers, if there are several operands. Says whether it added any.
    pub fn widen(&mut self) -> bool {
        let is_cheap = |&id: &TensorId| {
            self.supplier(id).is_some_and(|node| definition_for(node.op).category != Category::Layer)
        };
        let operands = Some(self.operands()).filter(|operands| operands.len() > 1);
        let cheap: Vec<_> = operands.into_iter().flatten().filter(is_cheap).collect();
        cheap.into_iter().filter(|&id| self.include(id)).count() > 0
    }

    pub fn excerpts(&self, shapes: &BTreeMap<TensorId, Vec<i64>>) -> [Excerpt; 2] {
        [BEFORE, AFTER].map(|side| self.excerpt(side, shapes))
    }

    fn excerpt(&self, side: usize, shapes: &BTreeMap<TensorId, Vec<i64>>) -> Excerpt {
        let (nodes, operands) = self.walk(side);
        let (mut tensors, mut numbers) = (Vec::new(), HashMap::new());
        let mut local = |id: TensorId, tensors: &mut Vec<Tensor>| {
            let id = self.resolve(side, id);
            *numbers.entry(id).or_insert_with(|| {
                let mut tensor = self.tensor_on(side, id).clone();
                if let Some(shape) = shapes.get(&id).filter(|_| operands.contains(&id)) {
                    let (shape, dtype) =
                        (shape.iter().map(|&size| size as i32).collect(), self.fact(id).dtype);
                    tensor = Tensor { shape, shape_signature: Vec::new(), dtype, data: None, ..tensor };
                }
                tensors.push(tensor);
                TensorId(tensors.len() as u32 - 1)
            })
        };
        let copy = |node: &Node| {
            let intermediates = node.intermediates.iter().map(|&id| local(id, &mut tensors)).collect();
            Node { intermediates, ..node.renamed(|id| local(id, &mut tensors)) }
        };
        let nodes = nodes.into_iter().map(copy).collect();
        let results: Vec<_> = self.pairs.iter().map(|pair| local(pair[side], &mut tensors)).collect();
        let inputs = operands.iter().map(|&id| local(id, &mut tensors)).collect();
        for at in 0..tensors.len() {
            let Some(quantization) = tensors[at].quantization.clone().filter(|own| own.details.is_some())
            else {
                continue;
            };
            let renumbered = quantization
                .with_side_tensors(|id| self.graph.get_tensor(id).map(|_| local(id, &mut tensors)));
            tensors[at].quantization = Some(renumbered.into());
        }
        let graph = Graph::new(self.graph.name.clone(), tensors, nodes, inputs, results.clone());
        Excerpt { graph, sources: operands.into_iter().collect(), results }
    }
}

fn by_output(node: Option<&Node>) -> impl Iterator<Item = (TensorId, &Node)> {
    node.into_iter().flat_map(|node| node.outputs.iter().map(move |&output| (output, node)))
}

impl Excerpt {
    pub fn bind(&self, arrays: &BTreeMap<TensorId, Array>) -> Vec<Array> {
        self.sources.iter().map(|source| arrays[source].clone()).collect()
    }
}
