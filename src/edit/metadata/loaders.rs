//! What loaders demand of a model that takes a picture.

use itertools::Itertools;

use super::classes::DETECTIONS;
use super::document::{Document, content};
use super::normalization::{pairs, stated, suits_bytes};
use crate::edit::Edit;
use crate::format::metadata::labels::{AXIS_LABELS, label_kind};
use crate::graph::Model;
use crate::schema::{DType, Record};

/// The loaders of text models find entries by these names, and by those that start with one of `TEXT_TASKS`.
const TEXT_ROLES: [&str; 11] = [
    "ids",
    "mask",
    "segment_ids",
    "probability",
    "start_logits",
    "end_logits",
    "inp_text",
    "res_context",
    "res_text",
    "query_encoding",
    "response_encoding",
];
const TEXT_TASKS: [&str; 3] = ["domain_task/", "intent_task/", "slot_task/"];

/// Whether loaders look for an entry of this name in such a model.
pub fn is_looked_up(document: &Document, name: &str) -> bool {
    let [inputs, outputs] = &document.entries;
    let has = |entries: &[Record], kind| entries.iter().any(|entry| content(entry, kind).is_some());
    let may_take_text = !has(inputs, "ImageProperties") && !has(inputs, "AudioProperties");
    DETECTIONS.contains(&name) && has(outputs, "BoundingBoxProperties")
        || may_take_text
            && (TEXT_ROLES.contains(&name) || TEXT_TASKS.iter().any(|task| name.starts_with(task)))
}

/// Whether it describes a model of pictures that is neither a classifier nor an object detector.
pub fn may_go_by_position(document: &Document) -> bool {
    let [inputs, outputs] = &document.entries;
    let is_known = |entry: &Record| {
        let is_labelled = entry.records("associated_files").iter().any(|own| label_kind(own).is_some());
        content(entry, "BoundingBoxProperties").is_some()
            || is_labelled && content(entry, "ImageProperties").is_none()
    };
    inputs.iter().any(|entry| content(entry, "ImageProperties").is_some()) && !outputs.iter().any(is_known)
}

/// Warnings of what keeps loaders from using the edited model: all of it if the edits were made for them, and
/// otherwise what the edits brought about. Only the end result counts, since a later edit may be the cure.
pub fn new_obstacles(source: &Model, edited: &Model, edits: &[Edit]) -> Vec<String> {
    let is_for_loaders =
        edits.iter().any(|edit| matches!(edit, Edit::Labels { .. } | Edit::Normalization { .. }));
    let old = if is_for_loaders { None } else { obstacles(source) }.unwrap_or_default();
    let new = obstacles(edited).into_iter().flatten();
    new.filter(|obstacle| !old.contains(obstacle)).map(Into::into).collect()
}

fn obstacles(model: &Model) -> Option<Vec<&'static str>> {
    let (document, graph) = (Document::of(model).ok()??, model.subgraphs.first()?);
    let ([input], [entry]) = (graph.inputs(), &document.entries[0][..]) else { return None };
    content(entry, "ImageProperties")?;
    let (input, scaling) = (graph.tensor(*input), stated(entry));
    let is_taken = |dtype| matches!(dtype, DType::F32 | DType::U8);
    let has_scores_of_other_type = graph.outputs().iter().zip(&document.entries[1]).any(|(&id, entry)| {
        let is_labelled =
            entry.records("associated_files").iter().any(|own| label_kind(own) == Some(AXIS_LABELS));
        is_labelled && !is_taken(graph.tensor(id).dtype) && graph.tensor(id).is_quantized()
    });
    let obstacles = [
        (
            !is_taken(input.dtype),
            "MediaPipe and the Task Library take a picture only as float32 or uint8. For them, change the input's type.",
        ),
        (
            has_scores_of_other_type,
            "MediaPipe and the Task Library take scores only as float32 or uint8. For them, change the output's type.",
        ),
        (
            !matches!(input.shape[..], [1, _, _, 3 | 4]),
            "MediaPipe and the Task Library take only one colour picture at a time, with its channels last.",
        ),
        (
            input.dtype == DType::F32 && scaling.is_none(),
            "MediaPipe and the Task Library refuse a float32 picture until the metadata states its normalization.",
        ),
        (
            input.dtype == DType::F32 && scaling.as_ref().is_some_and(|own| !pairs(own).all_equal()),
            "MediaPipe refuses a normalization that differs by channel. For it, also fold that into the graph.",
        ),
        (
            input.dtype == DType::U8
                && input.is_quantized()
                && scaling.is_some_and(|own| !suits_bytes(&own, input)),
            "MediaPipe and the Task Library put pixels into a uint8 input as they are, and its quantization does not \
             amount to the stated normalization. For them, make the input float32.",
        ),
    ];
    Some(obstacles.into_iter().filter(|own| own.0).map(|own| own.1).collect())
}
