//! Removing the names and debug data that no caller or runtime needs.

use std::rc::Rc;

use crate::devices::accelerator;
use crate::edit::{Editor, Outcome};
use crate::graph::{Graph, Quantization, Tensor, TensorId, qualified};
use crate::schema::{Format, Op, Text};

const DEBUG_ENTRIES: [&str; 4] =
    ["debug_metadata", "CONVERSION_METADATA", "ONE_op_table", "ONE_source_table"];

pub fn strip(editor: &mut Editor) -> Outcome {
    let before = &editor.before.model;
    let mut nodes =
        before.subgraphs.iter().flat_map(|graph| graph.order().into_iter().map(|id| graph.node(id)));
    let has_flex =
        nodes.any(|node| node.op == Op::CUSTOM && node.custom_code.as_bytes().starts_with(b"Flex"));
    let (mut names, mut ranges, mut bound) = (0, 0, 0);
    for (subgraph, old) in before.subgraphs.iter().enumerate() {
        let graph = &mut editor.model.subgraphs[subgraph];
        // The Flex delegate calls subgraphs by name, and LiteRT tells by a prefix which ones not to delegate.
        if !has_flex && old.name != "main" && !old.name.as_bytes().starts_with(b"VALIDATION:") {
            graph.name = Text::default();
        }
        let is_port = old.flags(&[old.inputs(), old.outputs()].concat());
        for (id, tensor) in old.tensors() {
            if before.is_entry(subgraph) && (is_port[id.index()] || old.is_exposed(id)) {
                continue;
            }
            if is_bound_by_name(old, id) {
                bound += 1;
                continue;
            }
            // ONE's tools want every tensor to have a name of its own.
            let name = if editor.target == Format::Circle { qualified(subgraph, id) } else { String::new() };
            let is_calibrated = |own: &Rc<Quantization>| !own.min.is_empty() || !own.max.is_empty();
            let is_calibrated = tensor.quantization.as_ref().is_some_and(is_calibrated);
            let is_named = tensor.name != name.as_str();
            let mut stripped = Tensor { name: name.as_str().into(), ..tensor.clone() };
            if let Some(own) = stripped.quantization.take_if(|_| is_calibrated) {
                let own = Quantization { min: Vec::new(), max: Vec::new(), ..Quantization::clone(&own) };
                stripped.quantization = (own != Quantization::default()).then(|| own.into());
            }
            if is_named || is_calibrated {
                graph.replace_tensor(id, stripped);
            }
            names += usize::from(is_named);
            ranges += usize::from(is_calibrated);
        }
    }
    let model = &mut editor.model;
    let counts = [(names, "tensor name"), (ranges, "calibration range")].into_iter().filter(|own| own.0 > 0);
    let mut removed = Vec::from_iter(
        counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" })),
    );
    removed.extend((!std::mem::take(&mut model.description).is_empty()).then(|| "the description".into()));
    let entries = model.metadata.extract_if(.., |entry| DEBUG_ENTRIES.iter().any(|name| entry.name == *name));
    removed.extend(entries.map(|entry| entry.name.to_string()));
    model.is_stripped = true;
    if has_flex {
        editor
            .warn("Subgraphs keep their names, and Flex operators their options, which may hold names too.");
    }
    if bound > 0 {
        editor.warn(format!("{bound} of the tensors keep their names, since compiled code may go by them."));
    }
    let summary = match removed.split_last() {
        None => "Found no names or debug data to strip".into(),
        Some((only, [])) => format!("Stripped {only}"),
        Some((last, others)) => format!("Stripped {} and {last}", others.join(", ")),
    };
    editor.step(0, summary);
    Ok(())
}

/// An accelerator's driver may match an operator's tensors with its compiled code by their names.
fn is_bound_by_name(graph: &Graph, id: TensorId) -> bool {
    let mut users = graph.readers(id).iter().copied().chain(graph.producer(id));
    users.any(|user| accelerator(graph.node(user)).is_some())
}
