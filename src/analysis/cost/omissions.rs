//! What a subgraph's figures leave out, in sentences.

use super::{CostCounter, SubgraphCost, bytes};
use crate::graph::Node;

const MAX_NAMED: usize = 16;
/// One cause makes many figures unknown, so a few examples say enough.
const MAX_EXAMPLES: usize = 2;

impl CostCounter<'_> {
    /// Whether a node's MACs and parameters may be more than those counted.
    pub fn is_left_out(&self, node: &Node) -> bool {
        self.costing(node).is_opaque || !node.callees().is_empty()
    }

    pub fn left_out_count(&self) -> usize {
        self.graph.order().into_iter().filter(|&id| self.is_left_out(self.graph.node(id))).count()
    }

    /// What this subgraph's figures leave out, beyond what is always left out.
    pub fn omissions(&self, costs: &SubgraphCost) -> Vec<String> {
        let [mut opaque, mut called, mut stored] = [MAX_NAMED; 3].map(Names::up_to);
        let [mut failing, mut unknown, mut unsized_tensors] = [MAX_EXAMPLES; 3].map(Names::up_to);
        let mut is_stale = false;
        for (&id, cost) in costs.order.iter().zip(&costs.operators) {
            let node = self.graph.node(id);
            opaque.add(self.costing(node).is_opaque && !node.is_damaged, || node.title().into());
            unknown.add(!cost.macs.is_expressible(), || self.graph.describe_node(id));
            for (_, index) in node.callees() {
                let callee = usize::try_from(index).ok().and_then(|index| self.model.subgraphs.get(index));
                called.add(true, || match callee.filter(|callee| !callee.name.is_empty()) {
                    Some(callee) => format!("{index} \"{}\"", callee.name),
                    None => index.to_string(),
                });
            }
            for &output in &node.outputs {
                stored.add(!self.fact(output).is_inferred(), || node.title().into());
                failing.add(self.fact(output).failure().is_some(), || self.graph.describe_node(id));
                is_stale |= self.facts.may_be_stale(self.fact(output));
            }
        }
        if costs.peak.0[0].is_unknown() {
            for life in self.lifetimes(&costs.order) {
                let is_unknown = bytes(self.fact(life.tensor)).is_unknown();
                unsized_tensors.add(is_unknown, || self.graph.describe_tensor(life.tensor));
            }
        }
        let trust = match is_stale {
            true => "Figures may be stale, since they rest on shapes stored for another input size by",
            false => "Figures rest on the shapes that the file stores for",
        };
        let is_damaged = !self.model.damage.is_empty();
        let sentences = [
            is_damaged
                .then(|| "Figures may be wrong, since the file has indices that are out of range.".into()),
            opaque.after("Left out: the MACs and parameters of the custom or unknown operators"),
            called.after("Left out: all that happens in the called subgraphs"),
            failing.after("The model cannot run, since these fail:"),
            unknown.after("MACs are unknown for"),
            unsized_tensors.after("Bytes are unknown for the tensors"),
            stored.after(trust),
        ];
        sentences.into_iter().flatten().collect()
    }
}

/// The first few distinct names, and one more to show that there are others.
struct Names {
    names: Vec<String>,
    most: usize,
}

impl Names {
    fn up_to(most: usize) -> Names {
        Names { names: Vec::new(), most }
    }

    fn add(&mut self, applies: bool, name: impl FnOnce() -> String) {
        if applies && self.names.len() <= self.most {
            let name = name();
            if !self.names.contains(&name) {
                self.names.push(name);
            }
        }
    }

    fn after(mut self, start: &str) -> Option<String> {
        self.names.iter_mut().skip(self.most).for_each(|name| *name = "and more".into());
        (!self.names.is_empty()).then(|| format!("{start} {}.", self.names.join(", ")))
    }
}
