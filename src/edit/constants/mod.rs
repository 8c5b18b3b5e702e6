//! Edits of a constant's values, from typed text or from a `.npy` file.

mod literal;
mod storing;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::target::Located;
use super::{EditFile, Editor, Outcome};
use crate::data::Data;
use crate::feed::npy::Contents;
use crate::graph::{Encoding, Graph, Model, Tensor, TensorId, qualified};
use crate::passes::with_new_shape;
use crate::schema::{DType, Op, Reshape};
use literal::Literal;
pub use storing::as_text;

/// Up to this many values are typed. A constant with more takes one value for all, or a file.
pub const MAX_TYPED: u64 = 256;
/// The most elements that one value is repeated for, since the result is held in memory.
const MAX_FILLED: u64 = 1 << 26;

pub(super) fn set(editor: &mut Editor, name: &str, values: &str) -> Outcome {
    let (at, old) = constant(editor, name)?;
    let new = with_values(&old, values)?;
    let shown = |tensor: &Tensor| as_text(tensor).filter(|text| text.len() <= 60);
    let how = match (shown(&old), shown(&new)) {
        (Some(old), Some(new)) => format!("from {old} to {new}"),
        _ => "to new values".into(),
    };
    put(editor, at, new, ("Set", &how));
    Ok(())
}

pub(super) fn replace(editor: &mut Editor, name: &str, file: &EditFile) -> Outcome {
    let (at, old) = constant(editor, name)?;
    let new = Contents::of(file.data()?).and_then(|contents| from_file(&old, &contents));
    let new = new.map_err(|cause| format!("{}: {cause}", file.name))?;
    put(editor, at, new, ("Replaced", &format!("with the values of {:?}", file.name)));
    Ok(())
}

/// Why a tensor's values cannot be changed, if they cannot.
pub fn ensure_editable(graph: &Graph, id: TensorId) -> Outcome {
    let tensor = graph.tensor(id);
    let unpacked = graph.producer(id).map(|node| graph.node(node)).filter(|node| node.op == Op::DEQUANTIZE);
    let fault = match (&tensor.encoding, unpacked.and_then(|node| node.input(0))) {
        (_, Some(stored)) if graph.is_constant(stored) => {
            format!("is unpacked from the constant {}. Change that one", graph.describe_tensor(stored))
        }
        _ if !graph.is_constant(id) => "is no constant".into(),
        (Encoding::Sparse(_), _) => "is stored sparsely, and its readers expect that".into(),
        (Encoding::Compressed, _) => "is stored compressed, and its readers expect that".into(),
        (Encoding::External, _) => {
            "has its values in a side file that is missing or cannot be decoded".into()
        }
        (Encoding::Dense, _) => return Ok(()),
    };
    Err(format!("{} {fault}.", graph.describe_tensor(id)))
}

fn constant(editor: &Editor, name: &str) -> Outcome<(Located, Tensor)> {
    let at @ (subgraph, id) = editor.tensor(name)?;
    let graph = &editor.model.subgraphs[subgraph];
    ensure_editable(graph, id).map(|()| (at, graph.tensor(id).clone()))
}

/// A constant like `tensor` with the typed values, which are real numbers even if it is quantized.
///
/// One bare value fills it, and a list of as many as it has keeps its shape. A vector may get another length, and
/// nested brackets give their own shape.
pub(super) fn with_values(tensor: &Tensor, text: &str) -> Outcome<Tensor> {
    let Literal { items, shape } = Literal::parse(text)?;
    let count = tensor.element_count().ok_or("Its shape is damaged.")?;
    let shape = match shape {
        Some(shape) if shape.len() > 1 => shape,
        None if items.len() == 1 && count <= MAX_FILLED => tensor.shape.clone(),
        _ if items.len() as u64 == count => tensor.shape.clone(),
        _ if tensor.shape.len() == 1 && count <= MAX_TYPED => vec![items.len() as i32],
        _ => {
            let given = items.len();
            return Err(format!(
                "The shape {} takes {count} values, not {given}.",
                shape_text(&tensor.shape)
            ));
        }
    };
    let numbers: Vec<_> = items.iter().map(|item| storing::Number::parse(item)).try_collect()?;
    storing::stored(reshaped(tensor, shape)?, &mut numbers.into_iter().cycle())
}

/// An array of the constant's own type holds stored values, and stays in its file. One of floats holds real values.
fn from_file(old: &Tensor, contents: &Contents) -> Outcome<Tensor> {
    let shape: Vec<i32> = contents
        .shape()
        .iter()
        .map(|&size| size.try_into())
        .try_collect()
        .map_err(|_| "The array is too large.")?;
    let beyond_ones = |shape: &[i32]| shape.iter().copied().filter(|&size| size != 1).collect_vec();
    let new = match shape {
        shape if shape.len() == old.shape.len() => reshaped(old, shape)?,
        shape if beyond_ones(&shape) == beyond_ones(&old.shape) => reshaped(old, old.shape.clone())?,
        shape => {
            let [given, own] = [&shape, &old.shape].map(|shape| shape_text(shape));
            return Err(format!("The array has the shape {given}, but the constant has {own}."));
        }
    };
    let (from, to) = (contents.dtype(), old.dtype);
    let with_data = |data: Data| Tensor { data: Some(data).filter(|data| !data.is_empty()), ..new.clone() };
    if let Some(data) = contents.as_stored().filter(|_| from == to) {
        return Ok(with_data(data));
    }
    let array = contents.read()?;
    if from == to {
        return Ok(with_data(array.to_bytes().into()));
    }
    let misfit = format!("The array holds {from}, but the constant holds {to}.");
    if old.is_quantized() && !from.is_float() && (from.width(), to.width()) == (Some(1), Some(1)) {
        return Err(misfit + " Save real values as floats, and stored ones in the constant's type.");
    }
    let numbers = array.numbers().ok().filter(|_| !from.is_complex() && to != DType::String).ok_or(misfit)?;
    let mut numbers = numbers.into_iter().map(storing::Number::Real);
    match from.is_float() {
        true => storing::stored(new, &mut numbers),
        false => {
            let plain = storing::stored(Tensor { quantization: None, ..new.clone() }, &mut numbers)?;
            Ok(Tensor { data: plain.data, ..new })
        }
    }
}

fn reshaped(tensor: &Tensor, shape: Vec<i32>) -> Outcome<Tensor> {
    if let Some(quantization) = tensor.effective_quantization().filter(|own| own.uniform().is_none()) {
        let along = |shape: &[i32]| shape.get(quantization.axis_at_rank(shape.len())).copied();
        if shape != tensor.shape && (quantization.details.is_some() || along(&shape) != along(&tensor.shape))
        {
            let (own, new) = (quantization.summary(), shape_text(&shape));
            return Err(format!("It is quantized with {own}, which does not fit the shape {new}."));
        }
    }
    let keeps_signature = shape == tensor.shape && !tensor.shape_signature.contains(&-1);
    let shape_signature = if keeps_signature { tensor.shape_signature.clone() } else { Vec::new() };
    Ok(Tensor { shape, shape_signature, data: None, ..tensor.clone() })
}

fn put(editor: &mut Editor, (subgraph, id): Located, new: Tensor, (verb, how): (&str, &str)) {
    let twins = twins(&editor.model, (subgraph, id))
        .into_iter()
        .map(|(subgraph, id)| qualified(subgraph, id))
        .join(", ");
    if !twins.is_empty() {
        let name = editor.model.subgraphs[subgraph].describe_tensor(id);
        editor.warn(format!("Other subgraphs share the old values of {name}, and keep them unless you change them too: {twins}."));
    }
    let graph = &mut editor.model.subgraphs[subgraph];
    let mut summary = format!("{verb} {} {how}", graph.describe_tensor(id));
    if new.shape != graph.tensor(id).shape {
        summary += &format!(", which makes its shape {}", shape_text(&new.shape));
    }
    let readers = graph.readers(id).to_vec();
    if readers.len() > 1 {
        summary += &format!(", for all {} operators that read it", readers.len());
    }
    for reader in readers {
        // Some delegates go by the option that repeats a RESHAPE's operand.
        let node = graph.node(reader);
        let repeats =
            node.op == Op::RESHAPE && node.input(1) == Some(id) && !node.get(Reshape::NEW_SHAPE).is_empty();
        if let Some(sizes) = repeats.then(|| new.ints().ok()).flatten() {
            graph.replace_node(reader, with_new_shape(node.clone(), &sizes));
        }
    }
    graph.replace_tensor(id, new);
    editor.step(subgraph, summary);
}

/// The same weights in other subgraphs. Converters also store small constants once that are equal by chance.
fn twins(model: &Model, (subgraph, id): Located) -> Vec<Located> {
    let own = model.subgraphs[subgraph].tensor(id);
    let Some(data) = &own.data else { return Vec::new() };
    let is_large = own.element_count().is_some_and(|count| count > MAX_TYPED);
    let is_twin = |other: &Tensor| {
        other.data.as_ref().is_some_and(|other| other.identity() == data.identity())
            && (is_large || (other.name == own.name && !own.name.is_empty()))
    };
    let others = model.subgraphs.iter().enumerate().filter(|(at, _)| *at != subgraph);
    let tensors = others.flat_map(|(at, graph)| graph.tensors().map(move |(id, tensor)| ((at, id), tensor)));
    tensors.filter(|(_, tensor)| is_twin(tensor)).map(|found| found.0).collect()
}

fn shape_text(shape: &[i32]) -> String {
    if shape.is_empty() { "scalar".into() } else { shape.iter().join("×") }
}
