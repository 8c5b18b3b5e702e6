//! Works out a tensor's range when it is first asked for, so that opening a model reads no constant.

use std::cell::RefCell;

use super::Range;
use crate::graph::{Graph, Node, Tensor, TensorId};
use crate::infer::Fact;

/// Only this many elements of a constant are read. That is enough to tell a mask from ordinary weights.
const MAX_READ: i32 = 1 << 14;

/// A tensor whose range is wanted, with the node that computes it.
#[derive(Clone, Copy)]
pub struct Computed<'a> {
    pub graph: &'a Graph,
    pub facts: &'a [Fact],
    pub node: &'a Node,
    pub result: TensorId,
}

/// What the solver needs to know of operators.
pub struct RangeRules {
    /// By position, the operands whose ranges bear on the result's.
    pub operands: fn(Computed) -> Vec<Option<TensorId>>,
    /// The range of the result, given the ranges of those operands.
    pub result: fn(Computed, &[Option<Range>]) -> Range,
}

/// The ranges of one subgraph that have been asked for.
pub struct Ranges {
    rules: RangeRules,
    /// An application passes finite values, but an operator that calls a subgraph may pass any.
    inputs: Range,
    known: RefCell<Vec<Option<Range>>>,
}

impl Ranges {
    pub fn new(rules: RangeRules, is_entry: bool) -> Ranges {
        Ranges {
            rules,
            inputs: if is_entry { Range::ORDINARY } else { Range::ANY },
            known: RefCell::default(),
        }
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
            let Some(node) = sole_producer(graph, next) else {
                known[next.index()] = Some(self.of_source(graph, facts, next));
                continue;
            };
            let computed = Computed { graph, facts, node, result: next };
            let operands = (self.rules.operands)(computed);
            let waiting = pending.len();
            pending.extend(operands.iter().flatten().filter(|operand| known[operand.index()].is_none()));
            if pending.len() == waiting {
                let ranges: Vec<_> = operands.iter().map(|operand| known[(*operand)?.index()]).collect();
                known[next.index()] = Some((self.rules.result)(computed, &ranges));
            }
        }
        known[id.index()].unwrap_or(Range::ANY)
    }

    /// Drops the range of a tensor that is now computed in another way.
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

/// The tensor's producer, if every reader sees its result. A walk upstream through these meets no cycle.
pub fn sole_producer(graph: &Graph, id: TensorId) -> Option<&Node> {
    let is_settled = !graph.is_written_twice(id) && !graph.is_read_early(id) && !graph.tensor(id).is_variable;
    Some(graph.node(graph.producer(id).filter(|_| is_settled)?))
}

fn of_constant(tensor: &Tensor) -> Range {
    let is_whole = tensor.element_count().is_some_and(|count| count <= MAX_READ as u64);
    let start =
        Tensor { shape: if is_whole { tensor.shape.clone() } else { vec![MAX_READ] }, ..tensor.clone() };
    match start.floats().map(|values| Range::of_values(&values)) {
        Ok(range) if is_whole => range,
        Ok(range) => range.unbounded(),
        Err(_) => Range::ORDINARY,
    }
}
