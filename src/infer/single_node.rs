//! Inference for a single node whose operands are already computed, as evaluation needs it.

use super::engine::Engine;
use super::variables::Variables;
use super::{Assumptions, Fact, RuleLookup};
use crate::graph::{Graph, Model, Node, NodeId, TensorId};
use crate::schema::Format;

/// A model of one node, so that the cost does not depend on the graph that the node is from.
pub struct SingleNode {
    model: Model,
    rules: RuleLookup,
    operands: Vec<Fact>,
    assumptions: Assumptions,
    variables: Variables,
}

impl SingleNode {
    /// `operands` has a fact for each operand that is present, with the values of any that may decide a shape.
    pub fn new(graph: &Graph, node: &Node, rules: RuleLookup, operands: Vec<Fact>) -> SingleNode {
        // The operands come first, so that each has the id of its place among them.
        let mut ids = (0..).map(TensorId);
        let own = Node { intermediates: Vec::new(), ..node.renamed(|id| ids.next().unwrap_or(id)) };
        let tensors = node.reads_and_writes().map(|id| graph.tensor(id).clone()).collect();
        let inputs = node.reads().zip(own.reads()).filter(|&(id, _)| !graph.is_constant(id));
        let inputs = inputs.map(|(_, own)| own).collect();
        let graph = Graph::new(Default::default(), tensors, vec![own], inputs, Vec::new());
        // In Circle, no type is ruled out for want of a kernel in LiteRT.
        let model = Model::new(Format::Circle, vec![graph], Vec::new());
        SingleNode {
            model,
            rules,
            operands,
            assumptions: Assumptions::default(),
            variables: Variables::default(),
        }
    }

    fn engine(&self) -> Engine<'_> {
        let mut engine = Engine::new(&self.model, self.rules, &self.assumptions, &self.variables);
        engine.is_single_node = true;
        engine
    }

    pub fn outputs(&self) -> Vec<Fact> {
        self.engine().node(0, &self.operands, NodeId(0)).outputs
    }
}
