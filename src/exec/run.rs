//! One run of a subgraph, an operator at a time.

use super::frame::Frame;
use crate::graph::{Graph, NodeId, TensorId};
use crate::ops::Runtime;
use crate::tensor::{Array, EvalError, Evaluated, unsupported};

pub struct Run {
    frame: Frame,
    /// How many nodes have run.
    position: usize,
    /// By tensor id. A value is freed after its last reader. Variables are not here, since they outlast the run.
    values: Vec<Option<Array>>,
}

/// Why a run ended early. What it had computed can still be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    /// An operator of the subgraph that the run began in. If it called the one that stopped, `error` names that.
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
        graph.inputs().iter().zip(inputs).for_each(|(&id, array)| store(&frame, &mut values, id, array));
        Run { frame, position: 0, values }
    }

    /// Runs the next node and gives it, or `None` at the end. Its operands and outputs can be read until the next step.
    pub fn step(&mut self) -> Result<Option<NodeId>, Stop> {
        let Run { frame, position, values } = self;
        let subgraph = frame.subgraph();
        for id in &subgraph.freed_before[*position] {
            frame.meter().hold(0, size(&values[id.index()].take()));
        }
        let Some(&node) = subgraph.order.get(*position) else { return Ok(None) };
        let outputs = &subgraph.graph.node(node).outputs;
        if !outputs.first().is_some_and(|&id| subgraph.is_fixed(id)) {
            let results = frame.run_node(node, values).map_err(|error| Stop { node, error })?;
            outputs.iter().zip(results).for_each(|(&id, array)| store(frame, values, id, array));
        }
        *position += 1;
        Ok(Some(node))
    }

    /// A constant, a variable, or a tensor that has been computed and not yet freed.
    pub fn value(&self, id: TensorId) -> Evaluated {
        let subgraph = self.frame.subgraph();
        subgraph.graph.get_tensor(id).ok_or_else(|| unsupported(format_args!("tensor {id}")))?;
        match &self.values[id.index()] {
            _ if subgraph.is_fixed(id) => self.frame.fixed(id, false),
            Some(array) => Ok(array.clone()),
            None => self.frame.variable(id),
        }
    }

    /// Gives the later readers of a computed tensor or a variable another value.
    pub fn replace(&mut self, id: TensorId, value: Array) {
        if self.frame.subgraph().graph.get_tensor(id).is_some() {
            store(&self.frame, &mut self.values, id, value);
        }
    }

    pub fn outputs(&self) -> Evaluated<Vec<Array>> {
        self.frame.subgraph().graph.outputs().iter().map(|&id| self.value(id)).collect()
    }

    pub(super) fn run_to_end(&mut self) -> Result<(), Stop> {
        while self.step()?.is_some() {}
        Ok(())
    }

    /// Runs the remaining nodes, and gives the outputs.
    #[cfg(test)]
    pub fn finish(mut self) -> Evaluated<Vec<Array>> {
        self.run_to_end().map_err(|stop| stop.error)?;
        self.outputs()
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.frame.meter().hold(0, self.values.iter().map(size).sum());
    }
}

fn store(frame: &Frame, values: &mut [Option<Array>], id: TensorId, value: Array) {
    if frame.subgraph().graph.tensor(id).is_variable {
        return frame.assign(id, value);
    }
    let taken = value.bytes().len();
    frame.meter().hold(taken, size(&values[id.index()].replace(value)));
}

fn size(value: &Option<Array>) -> usize {
    value.as_ref().map_or(0, |array| array.bytes().len())
}
