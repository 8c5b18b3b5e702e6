//! What a step saved, from what it touched alone.

use super::parameters::LONGEST_CARRY;
use super::summary::{Savings, figure};
use super::{Cost, CostCounter};
use crate::graph::{NodeId, TensorId};
use crate::infer::Dim;
use crate::ops::CostContext;
use crate::passes::{State, Step};

/// Tracks which nodes use which weights through the steps. A weight counts as saved only when its last user is gone.
pub struct SavingsTracker(Vec<WeightUsers>);

/// The weights of one subgraph, and their users.
#[derive(Default)]
struct WeightUsers {
    /// By node id: the weights that it uses.
    weights: Vec<Vec<TensorId>>,
    /// By tensor id: how many nodes use it, and how many elements it had when the first one did.
    users: Vec<(u32, Dim)>,
}

impl SavingsTracker {
    pub fn new(state: &State) -> SavingsTracker {
        let open = |counter: CostCounter| {
            let mut users = WeightUsers::default();
            let nodes: Vec<_> = (0..counter.graph.node_id_limit() as u32).map(NodeId).collect();
            users.recount(&counter, &nodes);
            users
        };
        SavingsTracker((0..).map_while(|index| CostCounter::of(state, index)).map(open).collect())
    }

    /// `after` is the model that `step` left. Every step must be followed, in order.
    pub fn follow(&mut self, after: &State, step: &Step) -> Savings {
        let counter = CostCounter::of(after, step.subgraph).expect("the step's own subgraph");
        let new_fact = |id| counter.fact(id);
        let old_fact = |id| step.facts.before(id).unwrap_or_else(|| counter.fact(id));
        let mut parameters = self.0[step.subgraph].recount(&counter, &affected(&counter, step));
        let (mut operators, mut macs, mut written_bytes) = (0, Dim::Int(0), Dim::Int(0));
        let mut enter = |cost: Cost, sign| {
            operators += sign;
            macs.accumulate(&cost.macs, sign);
            written_bytes.accumulate(&cost.written_bytes, sign);
        };
        let mut was_opaque = false;
        for (_, before, after) in step.rewritten() {
            if let Some(node) = before {
                was_opaque |= counter.costing(node).is_opaque;
                enter(counter.work(&CostContext { node, fact: &old_fact }), 1);
            }
            if let Some(node) = after {
                enter(counter.work(&CostContext { node, fact: &new_fact }), -1);
            }
        }
        // What a custom operator cost was never counted, so its replacement would seem to add all of its own.
        for figure in [&mut macs, &mut parameters] {
            if was_opaque && *figure != 0 {
                *figure = Dim::Unknown;
            }
        }
        let [macs, parameters, written_bytes] = [&macs, &parameters, &written_bytes].map(figure);
        Savings { operators, macs, parameters, written_bytes }
    }
}

impl WeightUsers {
    /// Looks again at what these nodes use, and gives the parameters that this frees.
    fn recount(&mut self, counter: &CostCounter, nodes: &[NodeId]) -> Dim {
        let graph = counter.graph;
        self.weights.resize_with(graph.node_id_limit(), Vec::new);
        self.users.resize(graph.tensor_id_limit(), (0, Dim::Int(0)));
        let mut freed = Dim::Int(0);
        for node in nodes {
            for weight in std::mem::take(&mut self.weights[node.index()]) {
                let (users, elements) = &mut self.users[weight.index()];
                *users -= 1;
                if *users == 0 {
                    freed.accumulate(elements, 1);
                }
            }
        }
        for &id in nodes {
            let Some(node) = graph.get_node(id) else { continue };
            self.weights[id.index()] = counter.weights(node);
            for &weight in &self.weights[id.index()] {
                let (users, elements) = &mut self.users[weight.index()];
                if *users == 0 {
                    *elements = counter.stored(weight).parameters;
                    freed.accumulate(elements, -1);
                }
                *users += 1;
            }
        }
        freed
    }
}

/// The nodes whose weights the step may have changed: those that it touched, and those that a touched tensor reaches.
fn affected(counter: &CostCounter, step: &Step) -> Vec<NodeId> {
    let graph = counter.graph;
    let mut nodes = Vec::new();
    let mut tensors: Vec<_> = step.change.tensors().map(|(id, ..)| id).collect();
    // Following other values would lead to readers with thousands of operands, and find no weight there.
    let is_weight = |id| match graph.get_tensor(id) {
        Some(_) => counter.source(id).is_some(),
        None => step.change.tensor_before(id).is_some_and(|tensor| tensor.data.is_some()),
    };
    let touched = || step.change.nodes().flat_map(|(_, before, after)| before.into_iter().chain(after));
    nodes.extend(step.change.nodes().map(|(id, ..)| id));
    let moves_weights = touched().filter_map(|node| counter.carried(node)).any(is_weight);
    if moves_weights {
        tensors
            .extend(touched().filter(|node| counter.carried(node).is_some()).flat_map(|node| &node.outputs));
    }
    for _ in 0..=LONGEST_CARRY {
        if tensors.is_empty() {
            break;
        }
        tensors.sort();
        tensors.dedup();
        for tensor in std::mem::take(&mut tensors) {
            for &reader in graph.readers(tensor) {
                nodes.push(reader);
                if counter.carried(graph.node(reader)) == Some(tensor) && (moves_weights || is_weight(tensor))
                {
                    tensors.extend(&graph.node(reader).outputs);
                }
            }
        }
    }
    nodes.sort();
    nodes.dedup();
    nodes
}
