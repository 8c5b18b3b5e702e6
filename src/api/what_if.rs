//! The inputs whose shapes the page lets its user edit.

use serde::Serialize;

use super::{Error, ErrorKind, Inspector};
use crate::edit::shape_syntax;
use crate::graph::TensorId;
use crate::infer::{Fact, Size, shape_text};
use crate::passes::State;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ModelInput {
    pub subgraph: usize,
    pub id: u32,
    pub name: String,
    /// The short name that every panel shows.
    pub display_name: String,
    pub dtype: String,
    /// In a spelling that `resize` reads.
    pub shape: String,
    pub stored_shape: String,
    pub is_resized: bool,
    /// Some dimension is no number.
    pub is_dynamic: bool,
}

impl Inspector {
    /// Those of every entry subgraph.
    pub(crate) fn inputs(&self) -> Vec<ModelInput> {
        let State { model, facts } = &**self.timeline.start();
        let entries = model.subgraphs.iter().enumerate().filter(|(index, _)| model.is_entry(*index));
        let inputs = entries.flat_map(|(subgraph, graph)| {
            graph.inputs().iter().map(move |&id| ModelInput {
                subgraph,
                id: id.0,
                name: graph.tensor(id).name.to_string(),
                display_name: graph.display_name(id),
                dtype: graph.tensor(id).dtype.short_name().into(),
                shape: facts.of(subgraph)[id.index()].shape_text(),
                stored_shape: shape_text(&Fact::stored_dims(graph.tensor(id))),
                is_resized: facts.assumptions.input_shapes.contains_key(&(subgraph, id)),
                is_dynamic: facts.of(subgraph)[id.index()].sizes().is_none(),
            })
        });
        inputs.collect()
    }

    /// Like `resize`, by id, since names may repeat. No shape means the stored one.
    pub(crate) fn resize_input(
        &mut self,
        subgraph: usize,
        id: u32,
        shape: Option<&str>,
    ) -> Result<(), Error> {
        let wrong_call = |cause| Error::new(ErrorKind::WrongCall, cause);
        let (model, id) = (&self.timeline.start().model, TensorId(id));
        let graph =
            model.subgraphs.get(subgraph).filter(|graph| model.is_entry(subgraph) && graph.is_input(id));
        let graph = graph.ok_or_else(|| wrong_call("That tensor is no input of the model.".to_owned()))?;
        let shape = match shape {
            Some(text) => shape_syntax::parse(text).map_err(wrong_call)?,
            None => Size::stored(graph.tensor(id)),
        };
        let mut assumptions = self.assumptions().clone();
        self.give_shape(&mut assumptions, (subgraph, id), shape);
        self.assume(assumptions);
        Ok(())
    }
}
