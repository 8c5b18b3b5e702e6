//! Why a resize is refused, and what a user must know of one that is not.

use std::collections::{HashSet, VecDeque};
use std::fmt::Display;

use itertools::Itertools;

use super::Outcome;
use super::layout::{Axis, Origin};
use super::walk::Walk;
use crate::devices::accelerator;
use crate::graph::{NodeId, TensorId};
use crate::infer::shape_text;
use crate::schema::Op;

const EXPORT: &str = "Export the model again at the new size";

impl Walk<'_> {
    /// "batch", or "height and width".
    pub fn noun(&self, axis: &Axis) -> String {
        let nouns =
            axis.0.iter().filter(|factor| factor.is_changed()).flat_map(|factor| match factor.origin {
                Origin::Batch => vec!["batch"],
                Origin::Input(input) => vec![self.resized[input].noun],
                _ => self.resized.iter().map(|resized| resized.noun).collect(),
            });
        match &Vec::from_iter(nouns.unique())[..] {
            [] => "size".into(),
            [only] => (*only).into(),
            [others @ .., last] => format!("{} and {last}", others.join(", ")),
        }
    }

    /// `predicate` completes a sentence about the node.
    pub fn about(&self, id: NodeId, predicate: impl Display) -> String {
        let graph = if self.old_graph().get_node(id).is_some() { self.old_graph() } else { self.graph() };
        let place = if self.frame.depth > 0 {
            format!(" in subgraph {}", self.frame.subgraph)
        } else {
            String::new()
        };
        format!("{}{place} {predicate}.", graph.describe_node(id))
    }

    /// For an operator that the resized axes cannot be followed through.
    pub fn unknown(&self, id: NodeId) -> String {
        let node = self.old_graph().get_node(id).unwrap_or_else(|| self.graph().node(id));
        let followed = self.followed_operands(id);
        let noun = self.noun(&Axis(followed.iter().flat_map(|(_, layout)| layout.flat().0).collect()));
        let anchors = node.input(2).filter(|_| node.custom_code == "TFLite_Detection_PostProcess");
        let predicate = match (accelerator(node), anchors, node.op) {
            (Some(device), ..) => format!(
                "was compiled for {device} at the old size. \
                 Resize the model that it was compiled from, and compile that again"
            ),
            (_, Some(_), _) if followed.iter().any(|(_, layout)| layout.batch_axis().is_some()) => {
                "takes one image at a time. Cut the model ahead of it, and resize that part".into()
            }
            (_, Some(anchors), _) => format!(
                "has the anchors {} for the old {noun}. Cut the model ahead of it, and resize that part",
                self.with_shape(anchors)
            ),
            (.., Op::CUSTOM) => {
                format!("is a custom operator, and Fuselens does not know what it does along the {noun}")
            }
            (.., Op::ASSIGN_VARIABLE) => format!("keeps a state of the old {noun} between runs. {EXPORT}"),
            (.., Op::GATHER | Op::GATHER_ND) => {
                format!("picks by indices that were computed for the old {noun}. {EXPORT}")
            }
            _ => format!("does something along the {noun} that Fuselens cannot follow. {EXPORT}"),
        };
        self.about(id, predicate)
    }

    /// Refuses a node if another operand than this one changes.
    pub fn ensure_follows_only(&self, id: NodeId, operand: usize) -> Outcome {
        let is_other =
            self.followed_operands(id).iter().any(|(at, layout)| *at != operand && layout.is_changed());
        if is_other { Err(self.unknown(id)) } else { Ok(()) }
    }

    /// For an operator that inference has just found not to run.
    pub fn fails(&self, id: NodeId) -> String {
        let output = self.graph().node(id).outputs.first();
        match output.and_then(|output| self.frame.facts[output.index()].failure()) {
            Some(cause) => self.about(id, format_args!("cannot run at this size: {cause}")),
            None => self.unknown(id),
        }
    }

    pub fn mixes(&self, id: NodeId) -> String {
        self.about(
            id,
            format_args!("would mix the items of the batch, on whichever axis they were. {EXPORT}"),
        )
    }

    pub fn miscounts(&self, id: TensorId) -> String {
        format!(
            "{} is computed from a shape that holds the batch, so an item would not get what it gets alone.",
            self.graph().describe_tensor(id)
        )
    }

    fn with_shape(&self, id: TensorId) -> String {
        let shape = self.old_facts.of(self.frame.subgraph)[id.index()].shape.as_deref();
        format!("{} ({})", self.old_graph().describe_tensor(id), shape.map_or_else(String::new, shape_text))
    }

    /// The constant that a tensor is, or is unpacked from.
    pub fn constant_behind(&self, id: TensorId) -> Option<TensorId> {
        let graph = self.old_graph();
        let packed = |&id: &TensorId| {
            Some(graph.node(graph.producer(id)?)).filter(|node| node.inputs.len() == 1)?.input(0)
        };
        std::iter::successors(Some(id), packed).take(3).find(|&id| graph.is_constant(id))
    }

    pub fn fixed_by_weights(&self, id: NodeId, operand: usize, axis: &Axis) -> String {
        match self.old_graph().node(id).input(operand).and_then(|weights| self.constant_behind(weights)) {
            Some(weights) => {
                let (weights, noun) = (self.with_shape(weights), self.noun(axis));
                let cause = format!("has the weights {weights} for each position of the old {noun}");
                self.about(id, cause + ". They would have to be trained again")
            }
            None => self.fixed_by_operand(id, operand, axis),
        }
    }

    /// For an operand that keeps its size, though what it meets does not. Names the input or constant that it comes from.
    pub fn fixed_by_operand(&self, id: NodeId, operand: usize, axis: &Axis) -> String {
        let (graph, facts) = (self.old_graph(), self.old_facts.of(self.frame.subgraph));
        let (mut queue, mut seen, mut sources) =
            (VecDeque::from_iter(graph.node(id).input(operand)), HashSet::new(), Vec::new());
        while let Some(tensor) = queue.pop_front() {
            match graph.producer(tensor) {
                Some(producer) if seen.insert(producer) => queue.extend(graph.node(producer).reads()),
                Some(_) => {}
                None => sources.push(tensor),
            }
        }
        let (noun, old, new) = (self.noun(axis), axis.old_size(), axis.size());
        let has_old_size =
            |id: &TensorId| facts[id.index()].shape.as_ref().is_some_and(|shape| shape.contains(&old));
        let is_left = |id: &&TensorId| {
            graph.is_input(**id)
                && self.frame.depth == 0
                && !self.frame.layouts.get(id).is_some_and(|own| own.flat().without_batch().is_changed())
        };
        let constant = sources.iter().find(|id| graph.is_constant(**id) && has_old_size(id));
        let cause = match (sources.iter().find(is_left), constant) {
            (Some(&input), _) => {
                format!("that comes from the input {}. Resize that too", self.with_shape(input))
            }
            (_, Some(&constant)) => format!(
                "that has a value for each old position, in the constant {}, \
                 as position embeddings and anchors do. {EXPORT}",
                self.with_shape(constant)
            ),
            _ => format!("that keeps its size. {EXPORT}"),
        };
        self.about(
            id,
            format_args!("gets {new} in place of {old} along the {noun}, but meets a tensor {cause}"),
        )
    }

    /// For two paths that both follow an axis, but round its size differently.
    pub fn mismatch(&self, id: NodeId, a: &Axis, b: &Axis) -> String {
        let advice = a.input().and_then(|input| {
            let whole = self.resized[input].old.as_int()?;
            let sizes =
                self.sizes_seen.keys().filter(|(own, _)| *own == input).filter_map(|(_, old)| old.as_int());
            let stride = sizes
                .filter(|&size| size > 0)
                .map(|size| (whole + size - 1) / size)
                .filter(|stride| stride.count_ones() == 1)
                .max()?;
            (stride > 1).then(|| {
                format!(
                    ". Try a {} that differs from {whole} by a multiple of {stride}",
                    self.resized[input].noun
                )
            })
        });
        let (noun, old) = (self.noun(a), a.old_size());
        self.about(
            id,
            format_args!(
                "joins two paths whose {noun} was {old}, and is now {} and {}{}",
                a.size(),
                b.size(),
                advice.unwrap_or_default()
            ),
        )
    }

    /// What an application may assume of the ports, outside the graph.
    pub fn warn_of_ports(&mut self, outputs: &[TensorId]) {
        let (graph, mut warnings) = (self.graph(), Vec::new());
        // A map that was flattened, or several that were joined, as a detector's boxes are.
        let list = |id: &TensorId| {
            let mut axes = self.frame.layouts.get(id)?.0.iter().map(Axis::without_batch);
            let axis = axes.find(|axis| axis.is_changed() && axis.input().is_none())?;
            Some(format!(
                "{} has {} entries in place of {}",
                graph.describe_tensor(*id),
                axis.size(),
                axis.old_size()
            ))
        };
        let lists = outputs.iter().filter_map(list).join(", and ");
        if !lists.is_empty() {
            warnings.push(
                lists + ". Anchors that decode them, in your code or the metadata, must be made again.",
            );
        }
        let has_metadata = self.model.metadata.iter().any(|entry| entry.name == "TFLITE_METADATA");
        let mut batches =
            graph.inputs().iter().filter_map(|id| self.frame.layouts.get(id)?.0.first()?.batch());
        if has_metadata && self.frame.subgraph == 0 && batches.any(|batch| batch.new.as_int().is_some()) {
            warnings.push("The Task Library and MediaPipe's tasks take only a batch of 1.".into());
        }
        self.plan.warnings.extend(warnings);
    }
}
