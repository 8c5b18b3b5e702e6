//! The interpreter as the kernels of one subgraph see it: where their operands come from.

use std::cell::{OnceCell, RefCell};

use super::Interpreter;
use super::budget::Meter;
use super::node::{constant, no_value};
use super::subgraph::Subgraph;
use crate::graph::{NodeId, Tensor, TensorId};
use crate::ops::{Operand, Resources, Runtime, SharedWeights};
use crate::schema::DType;
use crate::tensor::{Array, Evaluated, unsigned_shape};

pub struct Frame {
    pub interpreter: Interpreter,
    pub index: usize,
}

impl Frame {
    pub fn subgraph(&self) -> &Subgraph {
        &self.interpreter.0.subgraphs[self.index]
    }

    pub fn meter(&self) -> &Meter {
        &self.interpreter.0.meter
    }

    /// `values` holds what the run has computed, by tensor id.
    pub fn run_node(&self, id: NodeId, values: &[Option<Array>]) -> Evaluated<Vec<Array>> {
        if self.interpreter.0.depth.get() == 0 {
            self.meter().restart();
        }
        let Subgraph { graph, nodes, .. } = self.subgraph();
        nodes[id.index()].run(graph, graph.node(id), &self.operands(id, values)?, self, self.meter())
    }

    fn operands(&self, node: NodeId, values: &[Option<Array>]) -> Evaluated<Vec<Option<Operand>>> {
        let operand = |id: TensorId| match values.get(id.index()).and_then(Option::as_ref) {
            _ if self.subgraph().is_fixed(id) => self.fixed_operand(id),
            Some(array) => Ok(array.clone().into()),
            None => self.variable(id).map(Operand::from),
        };
        let ids = &self.subgraph().graph.node(node).inputs;
        let mut operands = Vec::with_capacity(ids.len());
        for id in ids {
            operands.push(id.map(operand).transpose()?);
        }
        Ok(operands)
    }

    fn fixed_operand(&self, id: TensorId) -> Evaluated<Operand> {
        let Subgraph { graph, nodes, .. } = self.subgraph();
        let Some(unpacker) = graph.producer(id) else { return constant(graph, id) };
        let operands = self.operands(unpacker, &[])?;
        let plan = nodes[unpacker.index()].plan(graph, graph.node(unpacker), &operands)?;
        let output = &plan.outputs[0];
        // Inference reads a constant by itself, but not an unpacked one, which may be the bound of a RANGE.
        match output.shape.clone().filter(|shape| shape.iter().any(|&size| size > 1)) {
            Some(shape) => Ok(Operand { dtype: output.dtype, shape, is_fixed: true, value: OnceCell::new() }),
            None => Ok(Operand { is_fixed: true, ..self.fixed(id, true)?.into() }),
        }
    }

    pub fn variable(&self, id: TensorId) -> Evaluated {
        let Subgraph { graph, variables, .. } = self.subgraph();
        let tensor = graph.tensor(id);
        match variables.borrow().get(&id) {
            Some(value) => Ok(value.clone()),
            None if tensor.is_variable => self.ensure_room_for(tensor).and_then(|()| first_value(tensor)),
            None => Err(no_value(graph, id)),
        }
    }

    fn ensure_room_for(&self, tensor: &Tensor) -> Evaluated<()> {
        let bytes = tensor.dense_size().or_else(|| tensor.element_count()?.checked_mul(16));
        self.meter().ensure_room(bytes.unwrap_or(0))
    }
}

/// LiteRT starts an INT8 variable at its zero point, and any other with every bit 0, however it is quantized. It
/// refuses a variable that has data, so that data is taken as meant.
fn first_value(tensor: &Tensor) -> Evaluated {
    if tensor.data.is_some() {
        return Array::of_constant(tensor);
    }
    let mut value = Array::zeroed(tensor.dtype, &unsigned_shape(&tensor.shape)?)?;
    let uniform = tensor.quantization.as_ref().and_then(|quantization| quantization.uniform());
    if let Some((_, zero_point)) = uniform.filter(|_| tensor.dtype == DType::I8) {
        value.bytes_mut().fill(zero_point as u8);
    }
    Ok(value)
}

impl Runtime for Frame {
    fn fixed(&self, id: TensorId, keep: bool) -> Evaluated {
        let Subgraph { graph, fixed, .. } = self.subgraph();
        if !self.subgraph().is_fixed(id) {
            return Err(no_value(graph, id));
        } else if let Some(array) = &fixed.borrow()[id.index()] {
            return Ok(array.clone());
        }
        let array = match graph.producer(id) {
            Some(unpacker) => {
                let unpacked = self.run_node(unpacker, &[]);
                graph.node(unpacker).reads().for_each(|packed| fixed.borrow_mut()[packed.index()] = None);
                unpacked?.remove(0)
            }
            None => {
                self.ensure_room_for(graph.tensor(id))?;
                Array::of_constant(graph.tensor(id))?
            }
        };
        fixed.borrow_mut()[id.index()] = keep.then(|| array.clone());
        Ok(array)
    }

    fn call(&self, subgraph: i64, arguments: Vec<Array>) -> Evaluated<Vec<Array>> {
        self.interpreter.call(subgraph, arguments)
    }

    fn count_round(&self) -> Evaluated<()> {
        self.meter().count_round()
    }

    fn assign(&self, id: TensorId, value: Array) {
        let Subgraph { graph, variables, .. } = self.subgraph();
        if graph.tensor(id).is_variable {
            variables.borrow_mut().insert(id, value);
        }
    }

    fn resources(&self) -> &RefCell<Resources> {
        &self.interpreter.0.resources
    }

    fn shared_weights(&self) -> &SharedWeights {
        &self.interpreter.0.weights
    }

    fn is_strict(&self) -> bool {
        self.interpreter.0.is_strict
    }
}
