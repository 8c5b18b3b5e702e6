//! A tensor as a runtime sees it, and the demands that many rules make of one.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::refusal::{Check, Refusal};
use super::signature::{Candidate, OpSignature, Span};
use crate::graph::{Graph, Node, Quantization, Tensor, TensorId};
use crate::infer::{Dim, Fact, Symbol};
use crate::ops::definition;
use crate::schema::DType;

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    candidate: Candidate<'a>,
    subgraph: usize,
    role: Role<'a>,
    pub id: TensorId,
    /// The stored type, which runtimes go by.
    pub dtype: DType,
    /// Its shape may be from before a resize. `stored_shape` is not.
    pub tensor: &'a Tensor,
    pub fact: &'a Fact,
}

/// What a tensor is to an operator. It prints as the subject of a rule: "its filter".
#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Input(&'a Node, usize),
    Output(&'a Node, usize),
    Alone,
}

impl<'a> Operand<'a> {
    pub(super) fn new(
        candidate: Candidate<'a>,
        subgraph: usize,
        id: TensorId,
        role: Role<'a>,
    ) -> Operand<'a> {
        let tensor = candidate.model.subgraphs[subgraph].tensor(id);
        let fact = &candidate.facts.of(subgraph)[id.index()];
        Operand { candidate, subgraph, role, id, dtype: tensor.dtype, tensor, fact }
    }

    fn graph(&self) -> &'a Graph {
        &self.candidate.model.subgraphs[self.subgraph]
    }

    fn as_saved(&self) -> Cow<'a, Tensor> {
        let resized = self.candidate.facts.resized(self.subgraph, self.id, self.tensor);
        resized.map_or(Cow::Borrowed(self.tensor), Cow::Owned)
    }

    /// The shape that a saved file would hold.
    pub fn stored_shape(&self) -> Vec<i64> {
        self.as_saved().shape.iter().map(|&size| size.into()).collect()
    }

    /// Whether a saved file would mark some size as dynamic.
    pub fn is_dynamic(&self) -> bool {
        self.as_saved().shape_signature.contains(&-1)
    }

    /// The shape when each dynamic input has its stored size. `None` if data decides it, or inference cannot tell.
    pub fn inferred_shape(&self) -> Option<Vec<i64>> {
        let size = |dim: &Dim| dim.follows_from_inputs().then(|| dim.evaluate(&Symbol::placeholder))?;
        self.fact.shape.as_ref()?.iter().map(size).collect()
    }

    /// The inferred shape, or else the stored one.
    pub fn shape(&self) -> Vec<i64> {
        self.inferred_shape().unwrap_or_else(|| self.stored_shape())
    }

    pub fn rank(&self) -> usize {
        self.fact.rank().unwrap_or(self.tensor.shape.len())
    }

    pub fn elements(&self) -> i64 {
        self.shape().into_iter().fold(1, i64::saturating_mul)
    }

    /// Whether the file holds its values.
    pub fn is_constant(&self) -> bool {
        self.graph().is_constant(self.id)
    }

    /// The values of an integer constant that is small enough to be a list of sizes or axes.
    pub fn ints(&self) -> Option<Vec<i64>> {
        const LONGEST: u64 = 1 << 16;
        let is_small = self.is_constant() && self.tensor.element_count()? <= LONGEST;
        is_small.then(|| self.tensor.ints().ok())?
    }

    pub fn quantization(&self) -> Option<&'a Quantization> {
        self.tensor.effective_quantization()
    }

    /// The scale, or 0 without one or with one for each channel, as in LiteRT's `TfLiteTensor::params`.
    pub fn scale(&self) -> f32 {
        self.quantization().and_then(Quantization::uniform).map_or(0.0, |(scale, _)| scale)
    }

    /// The zero point that goes with `scale`.
    pub fn zero_point(&self) -> i64 {
        self.quantization().and_then(Quantization::uniform).map_or(0, |(_, zero_point)| zero_point)
    }

    pub fn producer(&self) -> Option<OpSignature<'a>> {
        Some(self.candidate.operator(self.subgraph, self.graph().producer(self.id)?))
    }

    pub fn readers(&self) -> impl Iterator<Item = OpSignature<'a>> {
        self.graph().readers(self.id).iter().map(|&id| self.candidate.operator(self.subgraph, id))
    }

    /// Refuses unless `holds`. `demand` follows "its input must".
    pub fn must(&self, holds: bool, demand: impl Display, found: impl Display) -> Check {
        if holds { Ok(()) } else { Err(self.refusal(&demand, &found)) }
    }

    fn refusal(&self, demand: &dyn Display, found: &dyn Display) -> Box<Refusal> {
        let mut refusal = Refusal::new(&format_args!("{} must {demand}", self.role), found);
        refusal.tensor = Some(self.id);
        refusal
    }

    pub fn has_type(&self, types: &[DType]) -> Check {
        self.must(types.contains(&self.dtype), format_args!("be {}", Choice(types)), self.dtype)
    }

    pub fn has_type_of(&self, other: Operand) -> Check {
        let demand = format_args!("have the type of {}", other.role);
        self.must(self.dtype == other.dtype, demand, format_args!("{} beside {}", self.dtype, other.dtype))
    }

    pub fn has_rank(&self, ranks: RangeInclusive<usize>) -> Check {
        let rank = self.rank();
        self.must(
            ranks.contains(&rank),
            format_args!("have rank {}", Span(&ranks)),
            format_args!("rank {rank}"),
        )
    }

    pub fn has_constant_values(&self) -> Check {
        self.must(self.is_constant(), "be a constant", "a computed tensor")
    }

    pub fn has_zero_point(&self, zero_point: i64) -> Check {
        let own = self.zero_point();
        self.must(own == zero_point, format_args!("have zero point {zero_point}"), own)
    }

    /// Demands the same scale and zero point, to the last bit.
    pub fn has_quantization_of(&self, other: Operand) -> Check {
        let [own, wanted] = [self, &other].map(|operand| (operand.scale(), operand.zero_point()));
        let found = format_args!("{:?} and {} beside {:?} and {}", own.0, own.1, wanted.0, wanted.1);
        self.must(own == wanted, format_args!("have the scale and zero point of {}", other.role), found)
    }
}

/// `1×8×8×3`, or `a scalar`.
pub struct ShapeText<'a>(pub &'a [i64]);

impl Display for ShapeText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() { f.write_str("a scalar") } else { self.0.iter().format("×").fmt(f) }
    }
}

/// `FLOAT32, INT8 or INT16`.
struct Choice<'a>(&'a [DType]);

impl Display for Choice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            [others @ .., last] if !others.is_empty() => {
                write!(f, "{} or {last}", others.iter().format(", "))
            }
            only => only.iter().format("").fmt(f),
        }
    }
}

impl Display for Role<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Role::Input(node, position) => match definition(node).operand_name(position).as_str() {
                side @ ("left" | "right") => write!(f, "its {side} operand"),
                name => write!(f, "its {name}"),
            },
            Role::Output(node, _) if node.outputs.len() <= 1 => f.write_str("its output"),
            Role::Output(_, position) => write!(f, "its output {position}"),
            Role::Alone => f.write_str("a tensor"),
        }
    }
}
