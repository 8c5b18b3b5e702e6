//! Works out a tensor's range when it is first asked for, so that opening a model reads no constant.

use std::cell::RefCell;

use super::{Range, operators};
use crate::graph::{Graph, Node, Tensor, TensorId};
use crate::infer::{Category, Fact, rule_for};
use crate::schema::{DType, Op};

/// Of a larger constant only the start is read, which shows a mask. The rest is taken for weights.
const MOST_READ: i32 = 1 << 14;

/// The ranges of one subgraph that have been asked for.
pub struct Ranges {
    /// An application passes finite values, but an operator that calls a subgraph may pass any.
    inputs: Range,
    known: RefCell<Vec<Option<Range>>>,
}

impl Ranges {
    pub fn new(is_entry: bool) -> Ranges {
        Ranges { inputs: if is_entry { Range::ORDINARY } else { Range::ANY }, known: RefCell::default() }
    }

    pub fn of(&self, graph: &Graph, facts: &[Fact], id: TensorId) -> Range {
        let mut known = self.known.borrow_mut();
        let limit = known.len().max(graph.tensor_id_limit());
        known.resize(limit, None);
        let mut pending = vec![id];
        while let Some(&next) = pending.last() {
            if known[next.index()].is_some() {
                pending.pop();
                continue;
            }
            let Some(node) = writer(graph, next) else {
                known[next.index()] = Some(self.of_source(graph, facts, next));
                continue;
            };
            let operands = data_operands(graph, facts, node, next);
            let waiting = pending.len();
            pending.extend(operands.iter().flatten().filter(|operand| known[operand.index()].is_none()));
            if pending.len() == waiting {
                let ranges: Vec<_> = operands.iter().map(|operand| known[(*operand)?.index()]).collect();
                known[next.index()] = Some(of_computed(graph, facts, node, next, &ranges));
            }
        }
        known[id.index()].unwrap_or(Range::ANY)
    }

    /// For a tensor that is now computed in another way.
    pub fn forget(&mut self, id: TensorId) {
        self.known.get_mut().get_mut(id.index()).into_iter().for_each(|range| *range = None);
    }

    pub fn forget_all(&mut self) {
        self.known.get_mut().clear();
    }

    fn of_source(&self, graph: &Graph, facts: &[Fact], id: TensorId) -> Range {
        match facts[id.index()].dtype {
            dtype if !dtype.is_float() => Range::ORDINARY,
            _ if graph.is_constant(id) => of_constant(graph.tensor(id)),
            _ if graph.is_input(id) && !graph.is_written_twice(id) => self.inputs,
            _ => Range::ANY,
        }
    }
}

/// The node whose result every reader of the tensor sees. Following these never leads in a circle.
fn writer(graph: &Graph, id: TensorId) -> Option<&Node> {
    let is_settled = !graph.is_written_twice(id) && !graph.is_read_early(id) && !graph.tensor(id).is_variable;
    Some(graph.node(graph.producer(id).filter(|_| is_settled)?))
}

/// By position, the operands whose ranges bear on `result`'s.
fn data_operands(graph: &Graph, facts: &[Fact], node: &Node, result: TensorId) -> Vec<Option<TensorId>> {
    let is_float = |id: TensorId| facts[id.index()].dtype.is_float();
    let is_stored = |id: TensorId| {
        let unpacks = |node: &Node| matches!(node.op, Op::DEQUANTIZE | Op::DENSIFY);
        graph.is_constant(
            writer(graph, id).filter(|node| unpacks(node)).and_then(|node| node.input(0)).unwrap_or(id),
        )
    };
    let bears = |&id: &TensorId| match rule_for(node.op).category {
        // Bounds hold of quantized values only until the next rounding, so they pass through copies alone.
        _ if !is_float(result) => operators::only_selects(node.op) && graph.tensor(id).is_quantized(),
        Category::Layer => is_float(id) && !is_stored(id),
        _ => is_float(id) || node.op == Op::DEQUANTIZE,
    };
    node.inputs.iter().map(|input| input.filter(bears)).collect()
}

fn of_computed(
    graph: &Graph,
    facts: &[Fact],
    node: &Node,
    result: TensorId,
    operands: &[Option<Range>],
) -> Range {
    let range = if node.is_damaged { Range::ANY } else { operators::of_result(node, operands) };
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
            Range::between(if range.low >= 0.0 { ends.low.max(0.0) } else { ends.low }, ends.high.max(0.0))
        }
        // A reduction of no elements gives zero, NaN or the lowest float.
        _ if facts[input.index()].element_count() == 0 && !rule_for(node.op).only_moves() => Range::ANY,
        _ => range,
    }
}

fn of_constant(tensor: &Tensor) -> Range {
    let is_whole = tensor.element_count().is_some_and(|count| count <= MOST_READ as u64);
    let start =
        Tensor { shape: if is_whole { tensor.shape.clone() } else { vec![MOST_READ] }, ..tensor.clone() };
    match start.floats().map(|values| Range::of_values(&values)) {
        Ok(range) if is_whole => range,
        Ok(range) => range.unbounded(),
        Err(_) => Range::ORDINARY,
    }
}
