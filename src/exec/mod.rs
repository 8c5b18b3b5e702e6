//! The one interpreter. Runs, comparisons, constant folding and step checks all use it. Kernels come from `ops`,
//! and shapes from inference.

mod budget;
mod frame;
mod interpreter;
mod node;
mod plan;
mod run;
mod subgraph;
#[cfg(test)]
pub mod tests;

use std::collections::HashMap;

pub use budget::Budget;
pub use interpreter::Interpreter;
pub use node::run_node;
pub use run::{Run, Stop};

use crate::graph::{Graph, Node, TensorId};
use crate::ops::{definition, synonym};
use crate::tensor::{Array, Evaluated};

/// Whether there is a kernel for the operator. It may still refuse some types or options.
pub fn supports(node: &Node) -> bool {
    definition(node).kernel.is_some() || synonym(node).is_some()
}

/// Runs a graph by itself, strictly. The result holds its inputs, its outputs, and all that its nodes read or write.
pub fn run(graph: &Graph, inputs: Vec<Array>) -> Evaluated<HashMap<TensorId, Array>> {
    let mut arrays: HashMap<_, _> = graph.inputs().iter().copied().zip(inputs.iter().cloned()).collect();
    let mut run = Interpreter::strict(vec![graph.clone()]).begin(0, inputs)?;
    while let Some(id) = run.step().map_err(|stop| stop.error)? {
        for tensor in graph.node(id).reads_and_writes() {
            arrays.insert(tensor, run.value(tensor)?);
        }
    }
    arrays.extend(graph.outputs().iter().copied().zip(run.outputs()?));
    Ok(arrays)
}
