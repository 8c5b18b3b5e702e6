//! Keeps `TFLITE_METADATA` true of ports that an edit or a cut has changed.

use std::collections::VecDeque;

use super::classes::describe_detections;
use super::document::{Document, content, new_entry, set_text};
use super::loaders::{is_looked_up, may_go_by_position};
use super::normalization::{self, holds_pixels, in_words, of_bytes, stated, suits_bytes};
use super::shapes::{move_channels, resize};
use crate::edit::{Edit, Editor, Outcome, SIDES, Scaling, Side};
use crate::format::file::ModelFile;
use crate::format::metadata::MODEL_METADATA;
use crate::format::record_mut;
use crate::graph::{Graph, Model, Tensor, TensorId};
use crate::schema::{DType, Record, Text, Value};

/// Updates the entries of the first subgraph's ports, after `edit` has been made.
pub fn follow_ports(editor: &mut Editor, edit: &Edit) -> Outcome {
    let before = &editor.before.model;
    let (Some(old), Some(new)) = (before.subgraphs.first(), editor.model.subgraphs.first()) else {
        return Ok(());
    };
    let target = match edit {
        Edit::Channels { port, .. } | Edit::FoldNormalization { port, .. } => {
            editor.ports(port, &[Side::Input])?
        }
        _ => Vec::new(),
    };
    // A folded normalization need not show in the port, and moved channels do not if all its sides are equal.
    let is_folded = matches!(edit, Edit::FoldNormalization { .. });
    let is_rewired = |id| old.readers(id).iter().any(|&own| old.get_node(own) != new.get_node(own));
    let is_changed = |id: TensorId| {
        old.get_tensor(id) != new.get_tensor(id)
            || !before.port_names(0, id).eq(editor.model.port_names(0, id))
            || target.contains(&(0, id)) && (is_folded || is_rewired(id))
    };
    let ports = SIDES.map(|side| side.of(new).iter().map(|&id| (id, is_changed(id))).collect::<Vec<_>>());
    if SIDES.iter().all(|side| side.of(old) == side.of(new)) && !ports.iter().flatten().any(|port| port.1) {
        return Ok(());
    }
    let mut document = match Document::of(&editor.model) {
        Ok(Some(document)) => document,
        unread => {
            unread.err().into_iter().for_each(|cause| editor.warn(format!("{cause} It stays as it is.")));
            return Ok(());
        }
    };
    let (files, attached) = (document.files(), editor.file.attachments(before).unwrap_or_default());
    rearrange(&mut document, old, &editor.model);
    let mut warnings = dropped(&files, &document);
    if old.outputs() != new.outputs() && may_go_by_position(&document) {
        warnings.push(
            "MediaPipe's tasks for faces, hands, poses and segmentation find outputs by position.".into(),
        );
    }
    for (side, ports) in SIDES.into_iter().zip(ports) {
        for (position, (id, is_changed)) in ports.into_iter().enumerate() {
            let entry = document.entries[side as usize].get(position);
            let Some(mut entry) = entry.filter(|_| is_changed && side.of(old).contains(&id)).cloned() else {
                continue;
            };
            let port =
                Port { side, id, old: old.tensor(id), new: new.tensor(id), name: new.describe_tensor(id) };
            match edit {
                Edit::Rename { to, .. } => warnings.extend(rename(&document, &mut entry, to)),
                Edit::PortType { quantization, .. } => {
                    warnings.extend(retype(editor.source, &mut entry, &port, quantization.is_some())?);
                }
                Edit::FoldNormalization { scaling, .. } if side == Side::Input => {
                    normalization::restate_stats(&mut entry, port.old, port.new, Some(scaling));
                    fold(editor.source, &mut entry, &port, scaling);
                }
                Edit::Channels { at, .. } if side == Side::Input => move_channels(&mut entry, *at, port.new),
                _ => warnings.extend(resize(&document, &mut entry, &port, &attached)?),
            }
            document.entries[side as usize][position] = entry;
        }
    }
    warnings.into_iter().for_each(|warning| editor.warn(warning));
    document.store(editor.file, editor.source, &mut editor.model)
}

/// Leaves a part, cut from a subgraph of `whole`, with what still applies to it. Returns warnings.
pub fn follow_cut(file: &ModelFile, whole: &Model, subgraph: usize, part: &mut Model) -> Vec<String> {
    let ports = |model: &Model| {
        let graph = &model.subgraphs[0];
        SIDES
            .map(|side| Vec::from_iter(side.of(graph).iter().map(|&id| (id, graph.tensor(id).shape.clone()))))
    };
    if subgraph == 0 && ports(whole) == ports(part) {
        return Vec::new();
    }
    let kept = Document::of(whole).and_then(|document| {
        let Some(mut document) = document else { return Ok(Vec::new()) };
        let (old, new, files) = (&whole.subgraphs[0], &part.subgraphs[0], document.files());
        if subgraph == 0 {
            rearrange(&mut document, old, part);
        } else {
            document.forget_subgraphs();
        }
        let mut warnings = dropped(&files, &document);
        let (mut entries, attached) = (document.entries.clone(), file.attachments(whole).unwrap_or_default());
        for (side, entries) in SIDES.into_iter().zip(&mut entries) {
            for (entry, &id) in
                entries.iter_mut().zip(side.of(new)).filter(|own| side.of(old).contains(own.1))
            {
                let port = Port {
                    side,
                    id,
                    old: old.tensor(id),
                    new: new.tensor(id),
                    name: new.describe_tensor(id),
                };
                warnings.extend(resize(&document, entry, &port, &attached)?);
            }
        }
        document.entries = entries;
        document.store(file, whole, part).map(|()| warnings)
    });
    kept.unwrap_or_else(|cause| {
        part.metadata.retain(|entry| entry.name != MODEL_METADATA);
        vec![format!("Metadata {MODEL_METADATA} is dropped. {cause}")]
    })
}

/// A port ahead of a change and after it.
pub struct Port<'a> {
    pub side: Side,
    id: TensorId,
    pub old: &'a Tensor,
    pub new: &'a Tensor,
    pub name: String,
}

/// Gives each port of `model` the entry that it had in `old`, or a new one.
fn rearrange(document: &mut Document, old: &Graph, model: &Model) {
    let new = &model.subgraphs[0];
    for side in SIDES.into_iter().filter(|side| side.of(old) != side.of(new)) {
        let entries = &mut document.entries[side as usize];
        if entries.is_empty() {
            continue;
        }
        let surplus = entries.split_off(entries.len().min(side.of(old).len()));
        let mut left: VecDeque<_> = side.of(old).iter().zip(std::mem::take(entries)).collect();
        let count = left.len();
        entries.extend(side.of(new).iter().map(|id| {
            let kept = left.iter().position(|own| own.0 == id).and_then(|position| left.remove(position));
            kept.map_or_else(|| new_entry(model, *id), |own| own.1)
        }));
        // Without these names, loaders take a detector's outputs in the operator's order.
        let is_reordered = left.is_empty() && entries.len() == count;
        if is_reordered && entries.iter().any(|entry| content(entry, "BoundingBoxProperties").is_some()) {
            describe_detections(new, entries);
        }
        entries.extend(surplus);
        // What applies to a whole side goes once none of its ports is left.
        if left.len() == count {
            let fields: &[_] = match side {
                Side::Input => &["input_process_units"],
                Side::Output => &["output_process_units", "custom_metadata"],
            };
            fields.iter().for_each(|field| _ = document.subgraph.take(field));
        }
    }
}

/// A warning for each of `files` that the document no longer refers to.
fn dropped(files: &[Text], document: &Document) -> Vec<String> {
    let used = document.files();
    let gone = files.iter().filter(|name| !used.contains(name));
    gone.map(|name| format!("The attached file {name:?} is dropped with what it belongs to.")).collect()
}

fn rename(document: &Document, entry: &mut Record, to: &str) -> Option<String> {
    let name = entry.text("name").to_string();
    let is_rival = |other: &Record| other.text("name") == to && is_looked_up(document, to);
    if name != to && (is_looked_up(document, &name) || document.entries.iter().flatten().any(is_rival)) {
        return Some(format!(
            "The metadata still calls it {name:?}, since MediaPipe and the Task Library go by that."
        ));
    }
    set_text(entry, "name", to);
    None
}

/// Loaders normalize a float32 picture, and put the pixels into a uint8 one as they are. Either way the model
/// must get what it got before. `is_chosen` says that the user gave the quantization.
fn retype(source: &Model, entry: &mut Record, port: &Port, is_chosen: bool) -> Outcome<Option<String>> {
    let Port { side, old, new, name, .. } = port;
    normalization::restate_stats(entry, old, new, None);
    let (scaling, is_picture) = (stated(entry), content(entry, "ImageProperties").is_some());
    match (old.dtype, new.dtype, scaling) {
        _ if *side == Side::Output || !is_picture => Ok(None),
        (DType::U8, DType::I8, Some(scaling)) if suits_bytes(&scaling, old) => Ok(None),
        // An earlier edit made the bytes, so the normalization was never one that loaders ignored.
        (DType::U8, _, Some(_)) if opened_bytes(source, port).is_none() => Ok(None),
        (DType::U8, DType::F32 | DType::I8, scaling) => {
            let applied = of_bytes(old);
            if is_stated_by_edit(source, entry, port) || scaling.as_ref() == Some(&applied) {
                return Ok(None);
            }
            normalization::state(entry, &applied);
            let instead = scaling.map(|own| format!(", in place of {}", in_words(&own))).unwrap_or_default();
            Ok(Some(format!(
                "The metadata now states {}{instead}, which is what the uint8 input made of pixels.",
                in_words(&applied)
            )))
        }
        (DType::F32, DType::U8, Some(scaling)) if !is_chosen && !suits_bytes(&scaling, new) => Err(format!(
            "As uint8, {name} would get wrong values from MediaPipe and the Task Library. They put pixels into it \
             as they are, and its quantization amounts to {}, where the metadata states {}. Fold that \
             normalization into the graph first, or give a scale and zero point.",
            in_words(&of_bytes(new)),
            in_words(&scaling)
        )),
        _ => Ok(None),
    }
}

fn fold(source: &Model, entry: &mut Record, port: &Port, folded: &Scaling) {
    let Some(scaling) = stated(entry) else { return };
    let is_picture = content(entry, "ImageProperties").is_some();
    // Some models state a normalization that is at odds with their bytes, which loaders never notice. Bytes that
    // were made raw pixels on the way to this fold are another matter.
    let is_ignored = |opened: &&Tensor| {
        let is_what_was_folded = holds_pixels(opened) && scaling == *folded;
        is_picture
            && !(suits_bytes(&scaling, opened)
                || is_stated_by_edit(source, entry, port)
                || is_what_was_folded)
    };
    let ignored = opened_bytes(source, port).filter(|_| port.old.dtype == DType::U8).filter(is_ignored);
    let left = normalization::remainder(&ignored.map_or(scaling, of_bytes), folded);
    normalization::state(entry, &left);
    let takes_pixels = is_picture && holds_pixels(port.new) && suits_bytes(&left, port.new);
    if let Some(stats) = record_mut(entry, "stats").filter(|_| takes_pixels) {
        // The change of type may have clamped them.
        stats.set("min", Value::Floats(vec![0.0]));
        stats.set("max", Value::Floats(vec![255.0]));
    }
}

/// The port in the opened model, if it was uint8 there.
fn opened_bytes<'a>(source: &'a Model, port: &Port) -> Option<&'a Tensor> {
    source.subgraphs[0].get_tensor(port.id).filter(|own| own.dtype == DType::U8)
}

fn is_stated_by_edit(source: &Model, entry: &Record, port: &Port) -> bool {
    let opened = Document::of(source).ok().flatten();
    let opened = opened.and_then(|own| stated(own.entry(&source.subgraphs[0], port.side, port.id)?));
    stated(entry).is_some_and(|own| Some(own) != opened)
}
