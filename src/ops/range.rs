//! The value range of an operator's results, given those of its operands.

use super::{Category, OpDef, Trait, definition_for};
use crate::graph::{Graph, Node, TensorId};
use crate::infer::{Computed, Extent, Fact, Range, RangeRules, Ranges, sole_producer};
use crate::schema::Op;

/// Gives the range before the fused activation.
pub(super) type RangeRule = fn(&RangeContext) -> Range;

/// A node, and the ranges of its operands that hold data. An axis, a shape or an index is no data.
pub struct RangeContext<'a> {
    pub node: &'a Node,
    pub graph: &'a Graph,
    pub facts: &'a [Fact],
    /// The range of the first operand.
    pub x: Range,
    /// The range of the second operand.
    pub y: Range,
    /// The range of an element of any operand.
    pub all: Range,
}

impl RangeContext<'_> {
    /// A result between these bounds, which is NaN where an operand is.
    pub fn within(&self, low: f32, high: f32) -> Range {
        Range::between(low, high).nan_if(self.all.may_be_nan)
    }
}

impl OpDef {
    pub(super) const fn range(self, rule: RangeRule) -> OpDef {
        OpDef { range: Some(rule), ..self }
    }

    /// Whether each element of its results is one of its operands' elements, or zero.
    fn only_copies(&self) -> bool {
        self.only_moves() || self.is(Trait::Selects)
    }
}

/// The rule of an operator that copies its operands' elements, and adds zeros.
pub fn with_zeros(ctx: &RangeContext) -> Range {
    ctx.all.or(Range::between(0.0, 0.0))
}

/// The range of an operator that has no rule of its own.
pub fn usual_range(ctx: &RangeContext) -> Range {
    let (operator, is_saturated) = (definition_for(ctx.node.op), ctx.all.extent >= Extent::Saturated);
    match operator.category {
        _ if operator.only_copies() => ctx.all,
        // A sum of infinite products is no number that a model can use.
        Category::Layer | Category::Normalization => {
            ctx.within(f32::NEG_INFINITY, f32::INFINITY).nan_if(is_saturated)
        }
        Category::Math | Category::Control | Category::Other => Range::ANY,
        _ => ctx.all.overflowing().unbounded().nan_if(is_saturated),
    }
}

/// A solver for the ranges of one subgraph. An entry is a subgraph that the application calls.
pub fn ranges(is_entry: bool) -> Ranges {
    Ranges::new(RangeRules { operands: data_operands, result: result_range }, is_entry)
}

fn data_operands(Computed { graph, facts, node, result }: Computed) -> Vec<Option<TensorId>> {
    let operator = definition_for(node.op);
    let is_float = |id: TensorId| facts[id.index()].dtype.is_float();
    let is_stored = |id: TensorId| {
        let unpacker = sole_producer(graph, id).filter(|node| definition_for(node.op).is(Trait::Unpacks));
        graph.is_constant(unpacker.and_then(|node| node.input(0)).unwrap_or(id))
    };
    let bears = |&id: &TensorId| match operator.category {
        // Bounds hold of quantized values only until the next rounding, so they pass through copies alone.
        _ if !is_float(result) => operator.only_copies() && graph.tensor(id).is_quantized(),
        Category::Layer => is_float(id) && !is_stored(id),
        _ => is_float(id) || node.op == Op::DEQUANTIZE,
    };
    node.inputs.iter().map(|input| input.filter(bears)).collect()
}

fn result_range(Computed { graph, facts, node, result }: Computed, operands: &[Option<Range>]) -> Range {
    let operator = definition_for(node.op);
    let [x, y] = [0, 1].map(|position| operands.get(position).copied().flatten().unwrap_or(Range::ORDINARY));
    let all = operands.iter().copied().flatten().reduce(Range::or).unwrap_or(Range::ORDINARY);
    let mut range = operator.range.unwrap_or(usual_range)(&RangeContext { node, graph, facts, x, y, all });
    if node.is_damaged {
        range = Range::ANY;
    } else if operator.activation.applies_clamps() {
        range =
            node.activation().bounds().map_or(range.unbounded(), |bounds| range.clamped(bounds)).saturated();
    }
    let Some(input) = node.input(0) else { return range };
    if facts[result.index()].dtype.is_float() {
        // A reduction of no elements gives zero, NaN or the lowest float.
        let is_empty = facts[input.index()].element_count() == 0;
        return if is_empty && !operator.only_moves() { Range::ANY } else { range };
    }
    let is_rescaled = |(id, range): (&Option<TensorId>, &Option<Range>)| {
        range.and(*id).is_some_and(|id| !graph.tensor(id).quantized_like(graph.tensor(result)))
    };
    match node.inputs.iter().zip(operands).any(is_rescaled) {
        true => Range::ORDINARY,
        false => Range::between(range.low, range.high),
    }
}
