//! Which nodes do more than compute their outputs from their operands.

use super::definition_for;
use crate::graph::{Graph, Model, Node};

pub struct Effects {
    /// For each subgraph, whether running it has effects.
    subgraphs: Vec<bool>,
}

impl Effects {
    pub fn of(model: &Model) -> Effects {
        let mut effects = Effects { subgraphs: vec![true; model.subgraphs.len()] };
        // Callees usually follow their callers. One that does not keeps the cautious answer.
        for (index, graph) in model.subgraphs.iter().enumerate().rev() {
            effects.subgraphs[index] = graph.order().into_iter().any(|id| effects.has(graph, graph.node(id)));
        }
        effects
    }

    pub fn has(&self, graph: &Graph, node: &Node) -> bool {
        let is_impure = |(_, index): (_, i64)| {
            usize::try_from(index).ok().and_then(|index| self.subgraphs.get(index)) != Some(&false)
        };
        definition_for(node.op).has_effects
            || node.outputs.is_empty()
            || node.reads_and_writes().any(|id| graph.tensor(id).is_variable)
            || node.callees().into_iter().any(is_impure)
    }
}
