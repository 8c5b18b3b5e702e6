//! What the tests of edits share.

use std::rc::Rc;

use super::Edit;
use crate::Inspector;
use crate::graph::Graph;
use crate::tensor::Array;

pub fn opened(model: &str) -> Inspector {
    Inspector::open(crate::assemble(model).unwrap()).unwrap()
}

/// Flags as the command takes them, whose values have no blanks. Each file that they name has `content`.
pub fn edits(flags: &str, content: &[u8]) -> Vec<Edit> {
    let read = |text: &str| Edit::from_line(text.trim(), content).expect("a flag and its value");
    Edit::joined(format!(" {flags}").split(" --").skip(1).map(read))
}

/// A model in the notation after these edits, or why one of them or the save was refused.
pub fn edited(model: &str, flags: &str) -> Result<Inspector, String> {
    with_edits(opened(model), flags, &[])
}

pub fn with_edits(mut model: Inspector, flags: &str, content: &[u8]) -> Result<Inspector, String> {
    model.set_edits(edits(flags, content)).map_err(|refusal| refusal.cause)?;
    model.latest().write().map_err(|cause| cause.to_string())?;
    Ok(model)
}

#[track_caller]
pub fn assert_refused(model: &str, flags: &str, cause: &str) {
    let refusal = edited(model, flags).err().unwrap_or_else(|| panic!("{flags} was taken"));
    assert!(refusal.contains(cause), "{flags}: {refusal}");
}

pub fn saved(model: &Inspector) -> Vec<u8> {
    let mut bytes = Vec::new();
    model.save(&mut bytes).unwrap();
    bytes
}

pub fn reopened(model: &Inspector) -> Inspector {
    Inspector::open(saved(model)).unwrap()
}

pub fn graph(model: &Inspector) -> Rc<Graph> {
    Rc::new(model.latest().state().model.subgraphs[0].clone())
}

pub fn summaries(model: &Inspector) -> Vec<String> {
    model.timeline.describe(0..usize::MAX).into_iter().map(|step| step.summary).collect()
}

/// Runs the first subgraph at its stored sizes. Numbers are the stored ones, and each input's repeat to fill it.
pub fn outputs(model: &Inspector, inputs: &[&[f64]]) -> Vec<Vec<f64>> {
    let graph = graph(model);
    let array = |(&id, numbers): (_, &&[f64])| {
        let tensor = graph.tensor(id);
        let numbers = numbers.iter().copied().cycle().take(tensor.element_count().unwrap() as usize);
        Array::from_numbers(tensor.dtype, &crate::tensor::unsigned_shape(&tensor.shape).unwrap(), numbers)
            .unwrap()
    };
    let values = crate::exec::run(&graph, graph.inputs().iter().zip(inputs).map(array).collect()).unwrap();
    graph.outputs().iter().map(|id| values[id].numbers().unwrap()).collect()
}
