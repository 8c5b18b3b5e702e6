//! The part of the facade that only the JavaScript library uses.

use serde::Serialize;

use super::{Array, Error, Inspector};
use crate::analysis::values::{Class, Labels};
pub use crate::feed::values::GivenValues;
use crate::schema::DType;

/// An input of a run, and what was done to its values.
#[derive(Serialize, tsify::Tsify)]
pub struct InputNotes {
    tensor: u32,
    name: String,
    notes: Vec<String>,
}

/// An output of a run, but for its values.
#[derive(Serialize, tsify::Tsify)]
pub struct OutputForm {
    tensor: u32,
    name: String,
    dtype: String,
    shape: Vec<usize>,
    classes: Vec<Class>,
}

pub struct Output {
    pub form: OutputForm,
    pub array: Array,
    /// The real numbers, if the type is quantized or is a float that JavaScript has no array for.
    pub reals: Option<Vec<f32>>,
}

impl Inspector {
    /// Runs the model after all its steps. A run that stops early is an error.
    #[inline(never)]
    pub(crate) fn run_whole(
        &self,
        signature: Option<&str>,
        given: &[(GivenValues, Vec<u8>)],
    ) -> Result<(Vec<InputNotes>, Vec<Output>), Error> {
        let model = self.latest();
        let runner = model.runner(signature.map_or(Ok(0), |key| model.find_signature(key))?)?;
        let (graph, mut feeds) = (runner.graph(), Vec::new());
        for (values, bytes) in given {
            feeds.push(values.feed(
                bytes,
                &runner.state,
                runner.subgraph,
                runner.find_input(&values.name)?,
            )?);
        }
        let fed = runner.feed(&feeds)?;
        let mut running = runner.begin(&fed, graph.outputs())?;
        while running.step().is_some() {}
        if let Some(stopped) = running.stopped {
            return Err(Error::wrong_call(format!("The run stopped. {}", stopped.reason)));
        }
        let mut outputs = Vec::new();
        for (position, &id) in graph.outputs().iter().enumerate() {
            let Some((_, array)) = running.kept.iter().find(|(kept, _)| *kept == id) else { continue };
            let tensor = graph.tensor(id);
            let labels = match runner.subgraph {
                0 => Labels::of(&self.file, &runner.state.model, position),
                _ => Labels::default(),
            };
            let has_reals = tensor.is_quantized() || matches!(array.dtype(), DType::F16 | DType::Bf16);
            outputs.push(Output {
                form: OutputForm {
                    tensor: id.0,
                    name: tensor.name.to_string(),
                    dtype: array.dtype().to_string(),
                    shape: array.shape().to_vec(),
                    classes: labels.top_classes(tensor, array),
                },
                array: array.clone(),
                reals: has_reals.then(|| array.reals(tensor).ok()).flatten().map(|reals| reals.into_owned()),
            });
        }
        let inputs = fed.into_iter().map(|fed| InputNotes {
            tensor: fed.tensor.0,
            name: graph.tensor(fed.tensor).name.to_string(),
            notes: fed.notes,
        });
        Ok((inputs.collect(), outputs))
    }
}
