//! Inference for a single node whose operands are already computed, as evaluation needs it.

use super::engine::Engine;
use super::values::{self, Values};
use super::variables::Variables;
use super::{Assumptions, Element, Fact, Pick, RuleLookup};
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
    /// `known` gives each operand's fact, with the values of any that may decide a shape.
    pub fn new(
        graph: &Graph,
        node: &Node,
        rules: RuleLookup,
        known: impl Fn(TensorId) -> Fact,
    ) -> SingleNode {
        let (mut tensors, mut operands, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        let mut adopt = |id: TensorId| {
            tensors.push(graph.tensor(id).clone());
            TensorId(tensors.len() as u32 - 1)
        };
        let mut own = Node { intermediates: Vec::new(), ..node.clone() };
        for operand in own.inputs.iter_mut().flatten() {
            let is_constant = graph.is_constant(*operand);
            operands.push(known(*operand));
            *operand = adopt(*operand);
            inputs.extend((!is_constant).then_some(*operand));
        }
        own.outputs.iter_mut().for_each(|output| *output = adopt(*output));
        let graph = Graph::new(Default::default(), tensors, vec![own], inputs, Vec::new());
        // In Circle, no type is ruled out for want of a kernel in LiteRT.
        let model = Model::new(Format::Circle, vec![graph], Vec::new());
        SingleNode {
            variables: Variables::of(&model, rules),
            model,
            rules,
            operands,
            assumptions: Assumptions::default(),
        }
    }

    fn engine(&self) -> Engine<'_> {
        Engine::new(&self.model, self.rules, &self.assumptions, &self.variables)
    }

    pub fn outputs(&self) -> Vec<Fact> {
        self.engine().node(0, &self.operands, NodeId(0)).outputs
    }

    /// The elements of an output with this fact, however many, as far as inference can follow them.
    pub fn elements(&self, output: usize, fact: &Fact) -> Option<Vec<Element>> {
        values::follow_all(&self.engine().view(0, &self.operands, NodeId(0)), output, fact)
    }

    /// Where each element of an output is copied from, given the shape that `outputs` found for it.
    /// `None` if an index is out of range, or the operator does more than move data.
    pub fn picks(&self, output: usize, shape: &[i64]) -> Option<Vec<Pick>> {
        let engine = self.engine();
        let ctx = engine.view(0, &self.operands, NodeId(0));
        let Some(Values::Moved(sources)) = ctx.rule.values else { return None };
        sources(&ctx, output, shape)
    }
}
