//! Keeps a port's entry in `TFLITE_METADATA` true when its axes move or change their sizes.

use super::classes::class_axis_size;
use super::document::Document;
use super::follow::Port;
use crate::edit::{Channels, Outcome, Side};
use crate::format::container::zip::Entry;
use crate::format::metadata::labels::{AXIS_LABELS, LabelText, label_kind};
use crate::format::{put_records, record_mut, take_records};
use crate::graph::Tensor;
use crate::schema::{Record, Text, Value};

/// Holds a detector's anchors, one for each box.
const DETECTOR: &str = "DETECTOR_METADATA";

pub fn move_channels(entry: &mut Record, at: Channels, tensor: &Tensor) {
    let rank = tensor.shape.len();
    let first = rank.saturating_sub(3);
    if let Some(Value::Texts(names)) = entry.get_mut("dimension_names")
        && names.len() == rank
        && rank > 0
    {
        match at {
            Channels::First => names[first..].rotate_right(1),
            Channels::Last => names[first..].rotate_left(1),
        }
    }
    // A range of just the height and width moves with them.
    if let Some(range) = record_mut(entry, "content").and_then(|content| record_mut(content, "range")) {
        let (start, shift) = if at == Channels::First { (first as i64, 1) } else { (first as i64 + 1, -1) };
        if (range.int("min"), range.int("max")) == (start, start + 1) {
            range.set("min", start + shift);
            range.set("max", start + 1 + shift);
        }
    }
}

/// Gives a warning if the entry loses files.
pub fn resize(
    document: &Document,
    entry: &mut Record,
    port: &Port,
    attached: &[Entry],
) -> Outcome<Option<String>> {
    let (old, new) = (&port.old.shape, &port.new.shape);
    // The first axis is a batch, unless it is the only one and could hold classes.
    if old == new || old.get(1..) == new.get(1..) && !matches!(old[..], [(2..)]) {
        return Ok(None);
    }
    if old.len() != new.len() {
        entry.take("dimension_names");
    }
    let properties = record_mut(entry, "content").and_then(|own| record_mut(own, "content_properties"));
    let is_fixed = port.new.shape_signature.iter().skip(1).all(|&size| size >= 0);
    if let Some(size) = properties.and_then(|own| record_mut(own, "default_size")).filter(|_| is_fixed)
        && let [_, height, width, ..=4] | [_, _, height, width] = new[..]
    {
        size.set("height", i64::from(height));
        size.set("width", i64::from(width));
    }
    if port.side == Side::Input {
        return Ok(None);
    }
    if document.subgraph.records("custom_metadata").iter().any(|own| own.text("name") == DETECTOR) {
        return Err(format!(
            "{} would change its shape, but {DETECTOR} holds anchors for the old one.",
            port.name
        ));
    }
    if keeps_classes(entry, port, attached) {
        return Ok(None);
    }
    let mut files = take_records(entry, "associated_files");
    let is_by_class = |file: &mut Record| {
        matches!(file.member("type"), Some(AXIS_LABELS | "TENSOR_AXIS_SCORE_CALIBRATION"))
    };
    let stale: Vec<Text> = files.extract_if(.., is_by_class).map(|file| file.text("name")).collect();
    put_records(entry, "associated_files", files);
    let mut units = take_records(entry, "process_units");
    units.retain(|unit| unit.record("options").is_none_or(|own| own.table.name != "ScoreCalibrationOptions"));
    put_records(entry, "process_units", units);
    Ok((!stale.is_empty())
        .then(|| format!("{} has another number of classes now, so it loses {stale:?}.", port.name)))
}

/// The classes lie along the axis that the labels fit, which need not be the one where loaders look.
fn keeps_classes(entry: &Record, Port { old, new, .. }: &Port, attached: &[Entry]) -> bool {
    let file = entry.records("associated_files").iter().find(|own| label_kind(own) == Some(AXIS_LABELS));
    let labels = file.and_then(|file| LabelText::attached(attached, file));
    let sizes = Vec::from_iter(old.shape.iter().map(|&size| i64::from(size)));
    let labelled = labels.and_then(|labels| sizes.iter().rposition(|&size| labels.fits(size as usize)));
    let usual = class_axis_size(&sizes).filter(|_| sizes.len() > 1);
    let Some(axis) = labelled.or(sizes.iter().rposition(|&size| Some(size) == usual)) else { return true };
    let is_rearranged = old.element_count() == new.element_count() && new.shape.contains(&old.shape[axis]);
    is_rearranged || old.shape.len() == new.shape.len() && old.shape[axis] == new.shape[axis]
}
