//! Trying the model at other input sizes. A resize changes only the assumptions that inference starts from.

use serde::Serialize;

use super::lookup::{entry_ports, find_ports};
use super::shape_syntax;
use super::target::Side;
use crate::error::Error;
use crate::graph::{Model, TensorId};
use crate::infer::{Assumptions, Fact, Size, shape_text};
use crate::passes::State;

/// An input whose shape the user can change.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ModelInput {
    pub subgraph: usize,
    pub id: u32,
    pub name: String,
    pub display_name: String,
    pub dtype: String,
    /// The shape, in a spelling that `resize` reads.
    pub shape: String,
    pub stored_shape: String,
    pub is_resized: bool,
    /// Whether some dimension is not a number.
    pub is_dynamic: bool,
}

/// The inputs of every subgraph that an application can run.
pub fn inputs(State { model, facts }: &State) -> Vec<ModelInput> {
    let describe = |(subgraph, id): (usize, TensorId)| {
        let (graph, fact) = (&model.subgraphs[subgraph], &facts.of(subgraph)[id.index()]);
        ModelInput {
            subgraph,
            id: id.0,
            name: graph.tensor(id).name.to_string(),
            display_name: graph.display_name(id),
            dtype: graph.tensor(id).dtype.short_name().into(),
            shape: fact.shape_text(),
            stored_shape: shape_text(&Fact::stored_dims(graph.tensor(id))),
            is_resized: facts.assumptions.input_shapes.contains_key(&(subgraph, id)),
            is_dynamic: fact.sizes().is_none(),
        }
    };
    entry_inputs(model).map(describe).collect()
}

/// The inputs that `name` means.
pub fn named(model: &Model, name: &str) -> Result<Vec<(usize, TensorId)>, Error> {
    find_ports(model, &[Side::Input], name).map_err(Error::wrong_call)
}

/// Gives a shape to one input. No shape, or the stored one, takes an earlier resize back.
pub fn by_id(
    model: &Model,
    assumptions: &mut Assumptions,
    input @ (subgraph, id): (usize, TensorId),
    shape: Option<&str>,
) -> Result<(), Error> {
    let graph = model.subgraphs.get(subgraph).filter(|graph| model.is_entry(subgraph) && graph.is_input(id));
    let graph = graph.ok_or_else(|| Error::wrong_call("That tensor is no input of the model."))?;
    let shape = shape.map(shape_syntax::parse).transpose().map_err(Error::wrong_call)?;
    match shape.filter(|shape| *shape != Size::stored(graph.tensor(id))) {
        Some(shape) => assumptions.input_shapes.insert(input, shape),
        None => assumptions.input_shapes.remove(&input),
    };
    Ok(())
}

/// The model with its inferred shapes stored, for saving. A shape that inference cannot give stays as it was.
pub fn with_inferred_shapes(State { model, facts }: &State) -> Model {
    let mut resized = model.clone();
    for (index, graph) in model.subgraphs.iter().enumerate() {
        for (id, stored) in graph.tensors() {
            if let Some(tensor) = facts.resized(index, id, stored) {
                resized.subgraphs[index].replace_tensor(id, tensor);
            }
        }
    }
    resized
}

pub fn entry_inputs(model: &Model) -> impl Iterator<Item = (usize, TensorId)> {
    entry_ports(model, Side::Input)
}
