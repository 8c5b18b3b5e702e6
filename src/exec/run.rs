//! One run of a subgraph, an operator at a time.

use super::interpreter::Frame;
use crate::graph::{Graph, NodeId, TensorId};
use crate::ops::Runtime;
use crate::tensor::{Array, EvalError, Evaluated};

pub struct Run {
    frame: Frame,
    /// How many nodes have run.
    position: usize,
    /// By tensor id. A value is freed after its last reader.
    values: Vec<Option<Array>>,
}

/// Why a run ended early.
#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    pub node: NodeId,
    pub error: EvalError,
}

impl Stop {
    /// A sentence that names the operator.
    pub fn describe(&self, graph: &Graph) -> String {
        format!("{} cannot run: {}.", graph.describe_node(self.node), self.error)
    }
}

impl Run {
    pub(super) fn new(frame: Frame, inputs: Vec<Array>) -> Run {
        let graph = &frame.subgraph().graph;
        let mut values = vec![None; graph.tensor_id_limit()];
        graph.inputs().iter().zip(inputs).for_each(|(id, array)| values[id.index()] = Some(array));
        Run { frame, position: 0, values }
    }

    /// Runs the next node and gives it, or `None` at the end. Its operands and outputs can be read until the next step.
    pub fn step(&mut self) -> Result<Option<NodeId>, Stop> {
        let subgraph = self.frame.subgraph();
        if let Some(previous) = self.position.checked_sub(1) {
            subgraph.freed_after[previous].iter().for_each(|id| self.values[id.index()] = None);
        }
        let Some(&node) = subgraph.order.get(self.position) else { return Ok(None) };
        let outputs = &subgraph.graph.node(node).outputs;
        if !outputs.first().is_some_and(|&id| subgraph.is_fixed(id)) {
            let results = self.frame.run_node(node, &self.values).map_err(|error| Stop { node, error })?;
            outputs.iter().zip(results).for_each(|(id, array)| self.values[id.index()] = Some(array));
        }
        self.position += 1;
        Ok(Some(node))
    }

    /// A constant, a variable, or a tensor that has been computed and not yet freed.
    pub fn value(&self, id: TensorId) -> Evaluated {
        match &self.values[id.index()] {
            _ if self.frame.subgraph().is_fixed(id) => self.frame.fixed(id, false),
            Some(array) => Ok(array.clone()),
            None => self.frame.variable(id),
        }
    }

    /// Gives the later readers of a computed tensor another value.
    pub fn replace(&mut self, id: TensorId, value: Array) {
        self.values[id.index()] = Some(value);
    }

    pub fn outputs(&self) -> Evaluated<Vec<Array>> {
        self.frame.subgraph().graph.outputs().iter().map(|&id| self.value(id)).collect()
    }

    /// Runs the remaining nodes, and gives the outputs.
    pub fn finish(mut self) -> Evaluated<Vec<Array>> {
        while self.step().map_err(|stop| stop.error)?.is_some() {}
        self.outputs()
    }
}
