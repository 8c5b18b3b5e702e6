//! What a subgraph costs to run and to store. `docs/reference/cost.md` defines each figure.

mod csv;
mod memory;
mod omissions;
mod parameters;
mod savings;
pub mod sheet;
pub mod sizing;
pub mod summary;
pub mod table;
#[cfg(test)]
mod tests;

pub use memory::{Live, Peak};
pub use savings::SavingsTracker;

use crate::graph::{Graph, Model, Node, NodeId, TensorId};
use crate::infer::{Dim, Fact, Facts};
use crate::ops::{CostContext, CostModel, definition};
use crate::passes::State;
use crate::schema::DType;

/// The figures that add up over operators.
#[derive(Clone)]
pub struct Cost {
    pub macs: Dim,
    pub parameters: Dim,
    pub parameter_bytes: Dim,
    pub written_bytes: Dim,
}

impl Cost {
    pub const NOTHING: Cost = Cost {
        macs: Dim::Int(0),
        parameters: Dim::Int(0),
        parameter_bytes: Dim::Int(0),
        written_bytes: Dim::Int(0),
    };

    pub fn add(&mut self, other: &Cost) {
        self.macs.accumulate(&other.macs, 1);
        self.parameters.accumulate(&other.parameters, 1);
        self.parameter_bytes.accumulate(&other.parameter_bytes, 1);
        self.written_bytes.accumulate(&other.written_bytes, 1);
    }

    pub fn flops(&self) -> Dim {
        let mut flops = self.macs.clone();
        flops.accumulate(&self.macs, 1);
        flops
    }
}

/// The cost of one subgraph, without those that it calls.
pub struct SubgraphCost {
    pub order: Vec<NodeId>,
    /// Each operator's cost, in that order. A weight that several operators read counts for the first.
    pub operators: Vec<Cost>,
    pub total: Cost,
    /// The live bytes while each operator runs.
    pub live: Vec<Live>,
    pub peak: Peak,
}

/// Counts the costs of one subgraph at one step.
#[derive(Clone, Copy)]
pub struct CostCounter<'a> {
    model: &'a Model,
    pub index: usize,
    pub graph: &'a Graph,
    pub facts: &'a Facts,
}

impl<'a> CostCounter<'a> {
    pub fn of(State { model, facts }: &'a State, index: usize) -> Option<CostCounter<'a>> {
        Some(CostCounter { model, index, graph: model.subgraphs.get(index)?, facts })
    }

    pub fn count(&self) -> SubgraphCost {
        let order = self.graph.order();
        let mut is_counted = vec![false; self.graph.tensor_id_limit()];
        let (mut operators, mut total) = (Vec::with_capacity(order.len()), Cost::NOTHING);
        for &id in &order {
            let is_first = |weight: TensorId| !std::mem::replace(&mut is_counted[weight.index()], true);
            let cost = self.cost(self.graph.node(id), is_first);
            total.add(&cost);
            operators.push(cost);
        }
        let live = self.live(&order);
        SubgraphCost { peak: Peak::of(&live), order, operators, total, live }
    }

    /// A node's cost, with those of its weights for which `counts` returns true.
    pub fn cost(&self, node: &Node, mut counts: impl FnMut(TensorId) -> bool) -> Cost {
        let mut cost = self.work(&CostContext { node, fact: &|id| self.fact(id) });
        for id in self.weights(node) {
            if counts(id) {
                cost.add(&self.stored(id));
            }
        }
        cost
    }

    pub fn macs(&self, node: &Node) -> Dim {
        self.costing(node).macs(&CostContext { node, fact: &|id| self.fact(id) })
    }

    /// The cost of running a node, without its parameters.
    fn work(&self, sizes: &CostContext) -> Cost {
        let mut cost = Cost { macs: self.costing(sizes.node).macs(sizes), ..Cost::NOTHING };
        for &id in &sizes.node.outputs {
            cost.written_bytes.accumulate(&bytes((sizes.fact)(id)), 1);
        }
        cost
    }

    pub fn fact(&self, id: TensorId) -> &'a Fact {
        &self.facts.of(self.index)[id.index()]
    }

    fn costing(&self, node: &Node) -> CostModel {
        definition(node).cost
    }
}

/// The bytes that a tensor's elements take when packed.
pub fn bytes(fact: &Fact) -> Dim {
    let bytes = match fact.dtype.bits().map(|bits| bits as i64) {
        // A handle, whose contents the runtime holds.
        None if fact.dtype == DType::Resource => Dim::Int(0),
        None => Dim::Unknown,
        Some(bits) if bits % 8 == 0 => fact.element_count() * (bits / 8),
        Some(bits) => (fact.element_count() * bits + 7).floor_div(8),
    };
    if bytes.is_expressible() { bytes } else { Dim::Unknown }
}
