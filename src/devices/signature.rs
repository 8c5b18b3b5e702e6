//! What a device's rules see: a model as it would be saved, and one operator in it.

use std::fmt;
use std::ops::{Deref, RangeInclusive};

use super::operand::{Operand, Role};
use super::refusal::{Check, Refusal, refuse, require};
use crate::format::needed_version;
use crate::graph::{Graph, Model, Node, NodeId, TensorId};
use crate::infer::Facts;
use crate::schema::Format;

/// A model that is to run on a device.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub model: &'a Model,
    pub facts: &'a Facts,
    /// The model before any step. Saving raises the version of each operator that differs from it.
    pub original: &'a Model,
    /// The format that it would be saved in.
    pub format: Format,
}

impl<'a> Candidate<'a> {
    /// A model that no step has changed, in its own format.
    pub fn as_read(model: &'a Model, facts: &'a Facts) -> Candidate<'a> {
        Candidate { model, facts, original: model, format: model.format }
    }

    pub fn operator(self, subgraph: usize, id: NodeId) -> OpSignature<'a> {
        let graph = &self.model.subgraphs[subgraph];
        OpSignature { candidate: self, subgraph, graph, id, node: graph.node(id) }
    }

    /// The operators of a subgraph, in the order of execution.
    pub fn operators(self, subgraph: usize) -> impl Iterator<Item = OpSignature<'a>> {
        self.model.subgraphs[subgraph].order().into_iter().map(move |id| self.operator(subgraph, id))
    }

    /// A tensor on its own, for rules that are about no operator.
    pub fn tensor(self, subgraph: usize, id: TensorId) -> Operand<'a> {
        Operand::new(self, subgraph, id, Role::Alone)
    }
}

/// One operator with its operands' types, shapes, constness and quantization. Its options are those of the node.
#[derive(Clone, Copy)]
pub struct OpSignature<'a> {
    pub candidate: Candidate<'a>,
    pub subgraph: usize,
    pub graph: &'a Graph,
    pub id: NodeId,
    pub node: &'a Node,
}

impl<'a> OpSignature<'a> {
    /// An operand that must be there.
    pub fn input(&self, position: usize) -> Check<Operand<'a>> {
        let missing =
            || Refusal::new(&format_args!("{} must be given", Role::Input(self.node, position)), &"");
        self.optional(position).ok_or_else(missing)
    }

    pub fn optional(&self, position: usize) -> Option<Operand<'a>> {
        let role = Role::Input(self.node, position);
        Some(Operand::new(self.candidate, self.subgraph, self.node.input(position)?, role))
    }

    pub fn output(&self, position: usize) -> Check<Operand<'a>> {
        let role = Role::Output(self.node, position);
        match self.node.outputs.get(position) {
            Some(&id) => Ok(Operand::new(self.candidate, self.subgraph, id, role)),
            None => refuse(format_args!("{role} must be given"), ""),
        }
    }

    /// The operands that are there.
    pub fn inputs(&self) -> impl Iterator<Item = Operand<'a>> {
        (0..self.node.inputs.len()).filter_map(|position| self.optional(position))
    }

    pub fn outputs(&self) -> impl Iterator<Item = Operand<'a>> {
        (0..self.node.outputs.len()).filter_map(|position| self.output(position).ok())
    }

    /// The version that a saved file would give it.
    pub fn version(&self) -> i32 {
        let Candidate { original, format, .. } = self.candidate;
        let before = original.subgraphs.get(self.subgraph).and_then(|graph| graph.get_node(self.id));
        let is_kept = before.is_some_and(|before| std::ptr::eq(before, self.node) || before == self.node);
        match is_kept && (format == original.format || format == Format::Circle) {
            true => self.node.version,
            false => self.node.version.max(needed_version(self.graph, self.node)),
        }
    }

    pub fn has_version(&self, versions: RangeInclusive<i32>) -> Check {
        let version = self.version();
        require(versions.contains(&version), format_args!("its version must be {}", Span(&versions)), version)
    }

    /// Counts the operands as the file lists them, with those that are left out.
    pub fn has_inputs(&self, counts: RangeInclusive<usize>) -> Check {
        let count = self.node.inputs.len();
        require(counts.contains(&count), format_args!("it must have {} operands", Span(&counts)), count)
    }

    /// Refuses an operator for which inference found that the operands do not fit each other.
    pub fn is_well_formed(&self) -> Check {
        require(!self.node.is_damaged, "it must not be damaged", "")?;
        let failure = self.outputs().find_map(|output| output.fact.failure());
        failure.map_or(Ok(()), |failure| refuse("its operands must fit it", format_args!("that {failure}")))
    }
}

impl Deref for OpSignature<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node
    }
}

/// `4`, `at most 4` or `2 to 4`.
pub(super) struct Span<'a, T>(pub &'a RangeInclusive<T>);

impl<T: fmt::Display + PartialEq + Default> fmt::Display for Span<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.0.start(), self.0.end()) {
            (least, most) if least == most => write!(f, "{most}"),
            (least, most) if *least == T::default() => write!(f, "at most {most}"),
            (least, most) => write!(f, "{least} to {most}"),
        }
    }
}
