//! What a rewrite sees, and the conditions that many rewrites share.

use crate::graph::Graph;
use crate::infer::{Fact, Ranges};
use crate::ops::{Effects, is_hybrid};
use crate::passes::prelude::*;

/// One place in a graph, which a rewrite can read but not change.
pub struct Site<'a> {
    pub graph: &'a Graph,
    pub facts: &'a [Fact],
    /// The last operator of the pattern.
    pub anchor: MatchedNode<'a>,
    pub effects: &'a Effects,
    pub constants: &'a super::remove::ConstantIndex,
    pub expressions: &'a super::remove::ExpressionIndex,
    pub ranges: &'a Ranges,
    pub growth: &'a super::driver::Growth,
    /// Whether the subgraph's outputs go to the application, rather than to other operators.
    pub is_entry: bool,
    pub target: Format,
    pub passes: &'a [&'static super::Pass],
}

impl<'a> Site<'a> {
    pub fn tensor(&self, id: TensorId) -> &'a Tensor {
        self.graph.tensor(id)
    }

    pub fn fact(&self, id: TensorId) -> &'a Fact {
        &self.facts[id.index()]
    }

    pub fn range(&self, id: TensorId) -> Range {
        self.ranges.of(self.graph, self.facts, id)
    }

    pub fn is_on(&self, pass: &super::Pass) -> bool {
        self.passes.iter().any(|chosen| chosen.name == pass.name)
    }

    /// A name for a new tensor, after the anchor's output.
    pub fn name(&self, role: &str) -> String {
        let output = self.anchor.output();
        match self.tensor(output).name.to_str().split(';').find(|part| !part.is_empty()) {
            Some(stem) => format!("{stem}/{role}"),
            None => format!("{role}_{}", output.0),
        }
    }

    pub fn shape(&self, id: TensorId) -> Attempt<&'a [Dim]> {
        Ok(self.fact(id).shape.as_deref().ok_or_else(|| Reason::new(id, "has an unknown rank"))?)
    }

    /// The shape as numbers that may be written into the model.
    pub fn fixed_shape(&self, id: TensorId) -> Attempt<Vec<i32>> {
        self.ensure_inferred(id)?;
        let sizes = self.shape(id)?.iter().map(|dim| i32::try_from(dim.as_int()?).ok());
        Ok(sizes.collect::<Option<_>>().ok_or_else(|| self.dynamic(id))?)
    }

    /// The `fixed_shape` of a tensor with four axes.
    pub fn image_shape(&self, id: TensorId) -> Attempt<[i64; 4]> {
        Ok(<[i32; 4]>::try_from(self.fixed_shape(id)?).map_err(|_| NoMatch)?.map(i64::from))
    }

    /// Demands a shape that was inferred all the way, with no stored shape taken on trust.
    pub fn ensure_inferred(&self, id: TensorId) -> Attempt<()> {
        ensure(
            !self.fact(id).depends_on_stored,
            id,
            "has a shape that rests on a stored one, which cannot be checked",
        )
    }

    /// The scale and zero point of a tensor that has one of each.
    pub fn scale_and_zero(&self, id: TensorId) -> Option<(f32, i64)> {
        self.tensor(id).effective_quantization()?.uniform()
    }

    pub fn is_hybrid(&self, layer: MatchedNode) -> bool {
        is_hybrid(&layer, |id| self.fact(id).dtype)
    }

    /// The reason to give when a rewrite needs a size of this tensor as a number.
    pub fn dynamic(&self, id: TensorId) -> Reason {
        let dims = self.fact(id).shape.as_deref().unwrap_or_default();
        let remedy = dims.iter().all(Dim::follows_from_inputs).then_some(Remedy::FixedSize);
        Reason { remedy, ..Reason::new(id, "has a dynamic shape") }
    }

    /// Whether the tensor is a constant, or a float16 one that DEQUANTIZE widens.
    pub fn is_constant(&self, id: TensorId) -> bool {
        self.constant_behind(id).is_some()
    }

    fn constant_behind(&self, id: TensorId) -> Option<TensorId> {
        let stored = Some(self.behind(id, Op::DEQUANTIZE))
            .filter(|&stored| self.tensor(stored).dtype == DType::F16)
            .unwrap_or(id);
        self.graph.is_constant(stored).then_some(stored)
    }

    /// The values of a float tensor that `is_constant`.
    pub fn floats(&self, id: TensorId) -> Attempt<Vec<f32>> {
        let stored = self.constant_behind(id).ok_or_else(|| Reason::new(id, "is not a constant"))?;
        let is_in_vain = self.growth.has_given_up_on(self.graph, stored);
        ensure(!is_in_vain, stored, "is shared, so a changed copy would make the file grow too much")?;
        Ok(self.tensor(stored).floats().map_err(|cause| Reason::new(stored, cause))?)
    }

    /// The values of an integer tensor, if they are the same on every run.
    pub fn ints(&self, id: TensorId) -> Attempt<Vec<i64>> {
        if self.graph.is_constant(id) {
            return Ok(self.tensor(id).ints().map_err(|cause| Reason::new(id, cause))?);
        }
        let fact = self.fact(id);
        let followed = fact.values.as_ref().filter(|_| !fact.depends_on_stored);
        let numbers =
            followed.and_then(|values| values.iter().map(|value| value.to_dim().as_int()).collect());
        Ok(numbers.ok_or_else(|| Reason::new(id, "is not a constant"))?)
    }

    /// The distinct axes that a tensor lists, counted from the start and sorted.
    pub fn axes(&self, id: TensorId, rank: usize) -> Attempt<Vec<usize>> {
        Ok(self.permutation(id, rank)?.into_iter().sorted().dedup().collect())
    }

    /// The axes that a tensor lists, in its order, counted from the start.
    pub fn permutation(&self, id: TensorId, rank: usize) -> Attempt<Vec<usize>> {
        let axes: Option<_> = self.ints(id)?.into_iter().map(|axis| from_start(axis, rank)).collect();
        Ok(axes.ok_or_else(|| Reason::new(id, "names an axis that does not exist"))?)
    }

    /// Demands that nothing but `reader` sees the tensor, so that its values may change.
    pub fn ensure_only_read_by(&self, id: TensorId, reader: MatchedNode) -> Attempt<()> {
        self.ensure_readers(id, |other| other == reader.id)
    }

    /// Like `ensure_only_read_by`, for any number of readers that can adapt to a change.
    pub fn ensure_readers(&self, id: TensorId, can_adapt: impl Fn(NodeId) -> bool) -> Attempt<()> {
        ensure(!self.graph.is_exposed(id), id, "is also an output, so its values must stay as they are")?;
        let other = self.graph.readers(id).iter().find(|&&reader| !can_adapt(reader));
        other
            .map_or(Ok(()), |&other| blocked(other, "also reads the value in between, and needs it as it is"))
    }

    pub fn ensure_no_activation(&self, node: MatchedNode) -> Attempt<()> {
        let activation = node.activation();
        ensure(activation.is_none(), node.id, format_args!("already applies the activation {activation}"))
    }

    /// Demands an activation that another operator would apply in the same way.
    pub fn ensure_portable_activation(&self, node: MatchedNode) -> Attempt<()> {
        ensure(
            node.activation().bounds().is_some(),
            node.id,
            "has an activation that kernels treat differently",
        )
    }

    /// Demands values well below the largest float. LiteRT's arithmetic replaces infinity by that float and its
    /// other kernels do not, so the order of operators would show in the result.
    pub fn ensure_far_from_overflow(&self, id: TensorId) -> Attempt<()> {
        let is_far = self.range(id).extent < Extent::Saturated;
        ensure(is_far, id, "may be infinite or nearly so, and the rewrite could turn that into NaN")
    }

    /// Demands values without NaN, which a MINIMUM, a MAXIMUM or a pool may replace by a number.
    pub fn ensure_never_nan(&self, id: TensorId) -> Attempt<()> {
        ensure(!self.range(id).may_be_nan, id, "may be NaN, which taking a minimum or maximum can replace")
    }

    pub fn ensure_float32(&self, id: TensorId) -> Attempt<()> {
        self.ensure_type(id, &[DType::F32])
    }

    /// Demands a rank at which kernels surely broadcast.
    pub fn ensure_broadcasts(&self, id: TensorId, highest_rank: usize) -> Attempt<()> {
        ensure(self.shape(id)?.len() <= highest_rank, id, "has more axes than kernels surely broadcast")
    }

    /// Demands one of `types`, unquantized.
    pub fn ensure_type(&self, id: TensorId, types: &[DType]) -> Attempt<()> {
        ensure(!self.tensor(id).is_quantized(), id, "is quantized, so the rewrite would round differently")?;
        let dtype = self.fact(id).dtype;
        ensure(
            types.contains(&dtype),
            id,
            format_args!("has type {dtype}, for which the result has no kernel"),
        )
    }

    /// Demands that broadcasting `operand` against `x` gives the shape of `x`.
    pub fn ensure_no_broadcast(&self, operand: TensorId, x: TensorId) -> Attempt<()> {
        let small = self.shape(operand)?;
        let large = if small.is_empty() { &[] } else { self.shape(x)? };
        let fits = small.len() <= large.len()
            && small.iter().rev().zip(large.iter().rev()).all(|(a, b)| *a == 1 || a == b);
        ensure(fits, operand, "may enlarge the result by broadcasting")
    }

    /// The value for each channel of a constant that is a scalar, or varies along the last axis of `x` only.
    pub fn per_channel(&self, constant: TensorId, x: TensorId) -> Attempt<Vec<f32>> {
        let is_per_channel = self.shape(constant)?.iter().rev().skip(1).all(|dim| *dim == 1);
        ensure(is_per_channel, constant, "varies along an axis other than the channels")?;
        self.ensure_no_broadcast(constant, x)?;
        let channels =
            self.shape(x)?.last().and_then(Dim::as_int).filter(|count| (1..=MAX_CHANNELS).contains(count));
        let channels = channels.ok_or_else(|| Reason::new(x, "has no fixed number of channels"))?;
        Ok(self.floats(constant)?.into_iter().cycle().take(channels as usize).collect())
    }
}

/// More channels than any vocabulary has words. A scalar is widened to this many values at most.
const MAX_CHANNELS: i64 = 1 << 24;
