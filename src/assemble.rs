//! From the text notation to a model, for tests and for the page's samples.

use crate::graph::{Model, Tensor, notation};
use crate::infer::Assumptions;

/// The model as a converter would write it: each output has its inferred type and shape, unless the
/// text gave its own.
pub fn typed_model(text: &str) -> Result<Model, String> {
    let notation::Parsed { mut model, untyped } = notation::parse(text)?;
    let facts = crate::ops::infer(&model, Assumptions::default());
    for (index, (graph, untyped)) in model.subgraphs.iter_mut().zip(untyped).enumerate() {
        for id in graph.order().into_iter().flat_map(|id| graph.node(id).outputs.clone()).collect::<Vec<_>>()
        {
            let (stated, fact) = (graph.tensor(id), &facts.of(index)[id.index()]);
            if !stated.has_rank {
                let dtype = if untyped.contains(&id) { fact.dtype } else { stated.dtype };
                graph.replace_tensor(id, Tensor { dtype, ..fact.restate(stated) });
            }
        }
    }
    Ok(model)
}

/// A model file from the text notation: Circle if it uses one of Circle's own operators, else TFLite.
/// This serves the project's own tests and samples, and may change in any release.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
pub fn assemble(text: &str) -> Result<Vec<u8>, String> {
    let model = typed_model(text)?;
    let written = crate::format::write(&model, None, model.format).map_err(|error| error.to_string())?;
    let mut bytes = Vec::new();
    written.parts.iter().try_for_each(|part| part.write_to(&mut bytes)).map_err(|error| error.to_string())?;
    Ok(bytes)
}

/// Each pass's name, and its example in the text notation. Like [`assemble`], this serves the project's own tests.
pub fn pass_examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    crate::passes::catalog().map(|pass| (pass.name, pass.example))
}
