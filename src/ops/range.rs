//! The range of an operator's results, given those of its operands.

use crate::graph::{Activation, Graph, Node, TensorId};
use crate::infer::{Extent, Fact, Range, RangeRules, Ranges, settled_writer};
use crate::ops::{ActivationSupport, Category, definition_for};
use crate::schema::{DType, Norm, Op};

/// `operands` has a range for each operand that holds data, and none for an axis, a shape or an index.
pub fn of_result(node: &Node, operands: &[Option<Range>]) -> Range {
    let range = before_activation(node, operands);
    match definition_for(node.op).activation {
        ActivationSupport::Clamps | ActivationSupport::ClampsOnly => {
            node.activation().bounds().map_or(range.unbounded(), |bounds| range.clamped(bounds)).saturated()
        }
        ActivationSupport::None | ActivationSupport::Refuses => range,
    }
}

/// Whether each element of its results is one of its operands', or zero.
pub fn only_selects(op: Op) -> bool {
    const SELECTING: [Op; 6] = [
        Op::SELECT,
        Op::SELECT_V2,
        Op::REDUCE_MAX,
        Op::REDUCE_MIN,
        Op::MAX_POOL_2D,
        Op::RESIZE_NEAREST_NEIGHBOR,
    ];
    definition_for(op).only_moves() || SELECTING.contains(&op)
}

fn before_activation(node: &Node, operands: &[Option<Range>]) -> Range {
    let operand = |position: usize| operands.get(position).copied().flatten().unwrap_or(Range::ORDINARY);
    let (x, y) = (operand(0), operand(1));
    let all = operands.iter().copied().flatten().reduce(Range::or).unwrap_or(Range::ORDINARY);
    let within = |low, high| Range::between(low, high).nan_if(all.may_be_nan);
    let is_saturated = all.extent >= Extent::Saturated;
    match node.op {
        Op::ADD => x.plus(y),
        Op::SUB => x.plus(y.negated()),
        Op::MUL if node.input(0) == node.input(1) => x.squared(),
        Op::MUL => x.times(y),
        Op::DIV => x.times(y.inverse()).nan_if(x.is_infinite() && y.is_infinite()),
        Op::SQUARED_DIFFERENCE => x.plus(y.negated()).squared(),
        Op::POW => power(x, y),
        Op::MAXIMUM => x.max(y),
        Op::MINIMUM => x.min(y),
        Op::NEG => x.negated(),
        Op::ABS => x.abs(),
        Op::SQUARE => x.squared(),
        Op::SQRT => x.root(),
        Op::RSQRT => x.root().inverse(),
        Op::EXP => x.exp(),
        Op::LOG => {
            let extent = if x.low <= 0.0 || x.is_infinite() { Extent::Infinite } else { Extent::Ordinary };
            Range { extent, ..x.nan_if(x.low < 0.0).unbounded() }
        }
        Op::FLOOR | Op::CEIL | Op::ROUND => x.unbounded().bounded(x.low.floor(), x.high.ceil()),
        Op::LOGISTIC => within(0.0, 1.0),
        Op::SOFTMAX => within(0.0, 1.0).nan_if(x.is_infinite()),
        Op::TANH | Op::SIGN => within(-1.0, 1.0),
        Op::SIN | Op::COS => within(-1.0, 1.0).nan_if(x.is_infinite()),
        Op::RELU_0_TO_1 => x.clamped((0.0, 1.0)),
        Op::RELU | Op::RELU6 | Op::RELU_N1_TO_1 => Activation::of(node.op)
            .and_then(Activation::bounds)
            .map_or(Range::ANY, |bounds| x.clamped(bounds)),
        Op::MEAN | Op::SUM | Op::ADD_N | Op::AVERAGE_POOL_2D => all.summed(),
        Op::CUMSUM | Op::RESIZE_BILINEAR => all.summed().or(Range::between(0.0, 0.0)),
        Op::PAD | Op::PADV2 | Op::SPACE_TO_BATCH_ND | Op::ZEROS_LIKE => all.or(Range::between(0.0, 0.0)),
        // In a window of NaN, the kernel finds nothing above the lowest float.
        Op::MAX_POOL_2D if x.may_be_nan => x.or(Range::of_values(&[f32::MIN])),
        Op::CAST | Op::DEQUANTIZE | Op::DENSIFY => x,
        op if only_selects(op) => all,
        Op::INSTANCE_NORM | Op::RMS_NORM if node.get(Norm::EPSILON) <= 0.0 => Range::ORDINARY.nan_if(true),
        op => match definition_for(op).category {
            // A sum of infinite products is no number that a model can use.
            Category::Layer | Category::Normalization => {
                within(f32::NEG_INFINITY, f32::INFINITY).nan_if(is_saturated)
            }
            Category::Math | Category::Control | Category::Other => Range::ANY,
            _ => all.overflowing().unbounded().nan_if(is_saturated),
        },
    }
}

fn power(base: Range, exponent: Range) -> Range {
    let is_whole = exponent.low == exponent.high && exponent.low.fract() == 0.0;
    let is_small = exponent.is_within((-4.0, 4.0));
    let has_pole = exponent.low < 0.0 && base.touches_zero();
    let is_positive = (base.low >= 0.0 && !has_pole) || (is_whole && exponent.low % 2.0 == 0.0);
    let extent = if has_pole || !is_small { Extent::Infinite } else { base.overflowing().extent };
    let result = Range::between(if is_positive { 0.0 } else { f32::NEG_INFINITY }, f32::INFINITY);
    Range { extent, ..result }.nan_if(base.or(exponent).may_be_nan || (base.low < 0.0 && !is_whole))
}

/// A solver for the ranges of one subgraph. An entry is one that the application calls.
pub fn ranges(is_entry: bool) -> Ranges {
    Ranges::new(&Operators, is_entry)
}

struct Operators;

impl RangeRules for Operators {
    fn operands(
        &self,
        graph: &Graph,
        facts: &[Fact],
        node: &Node,
        result: TensorId,
    ) -> Vec<Option<TensorId>> {
        let is_float = |id: TensorId| facts[id.index()].dtype.is_float();
        let is_stored = |id: TensorId| {
            let unpacks = |node: &Node| matches!(node.op, Op::DEQUANTIZE | Op::DENSIFY);
            graph.is_constant(
                settled_writer(graph, id)
                    .filter(|node| unpacks(node))
                    .and_then(|node| node.input(0))
                    .unwrap_or(id),
            )
        };
        let bears = |&id: &TensorId| match definition_for(node.op).category {
            // Bounds hold of quantized values only until the next rounding, so they pass through copies alone.
            _ if !is_float(result) => only_selects(node.op) && graph.tensor(id).is_quantized(),
            Category::Layer => is_float(id) && !is_stored(id),
            _ => is_float(id) || node.op == Op::DEQUANTIZE,
        };
        node.inputs.iter().map(|input| input.filter(bears)).collect()
    }

    fn result(
        &self,
        graph: &Graph,
        facts: &[Fact],
        node: &Node,
        result: TensorId,
        operands: &[Option<Range>],
    ) -> Range {
        let range = if node.is_damaged { Range::ANY } else { of_result(node, operands) };
        let Some(input) = node.input(0) else { return range };
        let dtype = facts[input.index()].dtype;
        if !facts[result.index()].dtype.is_float() {
            let is_rescaled = |(id, range): (&Option<TensorId>, &Option<Range>)| {
                range.and(*id).is_some_and(|id| !graph.tensor(id).quantized_like(graph.tensor(result)))
            };
            return match node.inputs.iter().zip(operands).any(is_rescaled) {
                true => Range::ORDINARY,
                false => Range::between(range.low, range.high),
            };
        }
        match node.op {
            Op::CAST if dtype == DType::Bool => Range::between(0.0, 1.0),
            Op::DEQUANTIZE if !dtype.is_float() => {
                let grid = graph.tensor(input).effective_quantization().and_then(|q| q.uniform());
                let Some(((scale, zero), (least, greatest))) = grid.zip(dtype.integer_range()) else {
                    return Range::ORDINARY;
                };
                let ends = [least, greatest].map(|stored| (stored as f32 - zero as f32) * scale);
                let ends = Range::of_values(&ends);
                Range::between(
                    if range.low >= 0.0 { ends.low.max(0.0) } else { ends.low },
                    ends.high.max(0.0),
                )
            }
            // A reduction of no elements gives zero, NaN or the lowest float.
            _ if facts[input.index()].element_count() == 0 && !definition_for(node.op).only_moves() => {
                Range::ANY
            }
            _ => range,
        }
    }
}
