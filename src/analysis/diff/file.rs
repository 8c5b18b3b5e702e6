//! What differs outside the graph, and what could not be compared.

use std::collections::{HashMap, hash_map};
use std::io;

use super::ComparedModel;
use super::options::{self, Setting};
use super::report::{DiffAspect, DiffChange, DiffPart, Difference};
use crate::format::container::zip::Entry;
use crate::format::metadata::{Decoded, decode};
use crate::graph::{Encoding, Metadata, Model};
use crate::schema::Op;

/// Longer metadata is compared by its hash, and decoded only if that differs.
const LONGEST_TEXT: u64 = 64;
/// How many values and letters are decoded in all. Entries may share their bytes, so a small file could otherwise
/// unfold without end.
const MAX_DECODED: usize = 4 << 20;
const MAX_FIELDS: usize = 100;

pub fn differences(subjects: [ComparedModel; 2]) -> io::Result<Vec<Difference>> {
    let models = subjects.map(|subject| subject.model);
    let mut raised = differing(models.map(versions));
    raised.retain(|change| change.a != "none" && change.b != "none");
    let parts = [
        ("Operator versions", raised),
        ("Metadata", changed_metadata(models)?),
        ("Attached files", differing(subjects.map(attachments))),
    ];
    let changed = parts.into_iter().filter(|(_, changes)| !changes.is_empty());
    Ok(changed.map(|(word, changes)| Difference::new(DiffPart::File, word, [None, None], changes)).collect())
}

fn differing([a, b]: [Vec<Setting>; 2]) -> Vec<DiffChange> {
    options::differences(DiffAspect::File, [&a, &b])
}

/// An entry that can be decoded is given by the fields that differ.
fn changed_metadata(models: [&Model; 2]) -> io::Result<Vec<DiffChange>> {
    let settings = [metadata(models[0])?, metadata(models[1])?];
    // Entries are taken from the end, since the description may come first.
    let entries: [HashMap<&str, &Metadata>; 2] = [0, 1].map(|side| {
        let names = settings[side].iter().rev().map(|setting| &*setting.name);
        names.zip(models[side].metadata.iter().rev()).collect()
    });
    let (mut found, mut spent) = (Vec::new(), 0);
    for whole in options::differences(DiffAspect::File, [&settings[0], &settings[1]]) {
        let sides = entries.each_ref().map(|entries| match entries.get(whole.of.as_str()) {
            None => Some(None),
            Some(_) if spent > MAX_DECODED => None,
            Some(entry) => {
                let decoded = decode(entry).ok()??;
                spent += decoded.weight();
                Some(Some(decoded))
            }
        });
        match sides {
            [Some(a), Some(b)] => found.extend(changed_fields(whole, [a, b])),
            _ => found.push(whole),
        }
    }
    Ok(found)
}

/// The fields that make up the change `whole`, which stands for them if they are none, or too many. `None` is a
/// side that lacks it all.
pub(super) fn changed_fields(whole: DiffChange, sides: [Option<Decoded>; 2]) -> Vec<DiffChange> {
    let name = &whole.of;
    let mut changed = differing(sides.map(|side| side.map_or(Vec::new(), |decoded| fields(name, &decoded))));
    let is_whole = (1..=MAX_FIELDS).contains(&changed.len());
    let more = changed.len().saturating_sub(MAX_FIELDS);
    changed.truncate(MAX_FIELDS);
    if !is_whole {
        let of = if more > 0 { format!("{name}, in {more} more places") } else { name.clone() };
        changed.push(DiffChange { of, ..whole });
    }
    changed
}

fn fields(name: &str, decoded: &Decoded) -> Vec<Setting> {
    match decoded {
        Decoded::Text(text) if text.trim_end().contains('\n') => {
            let line = |(line, number): (&str, usize)| setting(format!("{name} line {number}"), line.into());
            text.lines().zip(1..).map(line).collect()
        }
        Decoded::Text(text) => vec![setting(name.into(), text.clone())],
        _ => {
            // A list's only item has no index, so the first of several has none either.
            let field =
                |(path, text)| setting(format!("{name}.{path}").replace(".[0]", "").replace(".[", "["), text);
            decoded.paths().into_iter().map(field).collect()
        }
    }
}

/// Describes the attached files by what the zip's directory says, so that nothing is unpacked.
fn attachments(subject: ComparedModel) -> Vec<Setting> {
    let text = |entry: &Entry| format!("{} bytes, CRC-32 {:08x}", entry.size, entry.checksum);
    numbered(subject.attachments.iter().map(|entry| setting(entry.name.clone(), text(entry))).collect())
}

/// The highest version of each kind of operator, which is what a runtime must have.
fn versions(model: &Model) -> Vec<Setting> {
    let mut highest: Vec<(Op, i32)> = Vec::new();
    for graph in &model.subgraphs {
        for node in graph.order().into_iter().map(|id| graph.node(id)).filter(|node| node.op.name().is_some())
        {
            match highest.iter_mut().find(|(op, _)| *op == node.op) {
                Some((_, version)) => *version = node.version.max(*version),
                None => highest.push((node.op, node.version)),
            }
        }
    }
    highest.iter().map(|(op, version)| setting(op.to_string(), version.to_string())).collect()
}

fn metadata(model: &Model) -> io::Result<Vec<Setting>> {
    let mut settings = Vec::new();
    if !model.description.is_empty() {
        settings.push(setting("description".into(), model.description.to_string()));
    }
    let mut hashes = HashMap::new();
    for entry in &model.metadata {
        let bytes = if entry.data.len() <= LONGEST_TEXT { entry.data.read()? } else { Vec::new() };
        let text = String::from_utf8_lossy(&bytes);
        let text = match text.trim_end_matches('\0') {
            text if !text.is_empty() && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) => text.into(),
            _ => match hashes.entry(entry.data.identity()) {
                hash_map::Entry::Occupied(known) => String::clone(known.get()),
                hash_map::Entry::Vacant(place) => place.insert(options::bytes_text(&entry.data)?).clone(),
            },
        };
        settings.push(setting(entry.name.to_string(), text));
    }
    Ok(numbered(settings))
}

/// Tells apart the settings that share a name.
fn numbered(mut settings: Vec<Setting>) -> Vec<Setting> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for Setting { name, .. } in &mut settings {
        let count = counts.entry(name.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            *name += &format!(" ({count})");
        }
    }
    settings
}

fn setting(name: String, text: String) -> Setting {
    Setting { name, text, is_default: false }
}

pub fn not_compared(models: [&Model; 2]) -> Vec<String> {
    let mut lines = Vec::new();
    let [a, b] = models.map(|model| {
        model.metadata.iter().find(|entry| entry.name == "COMPRESSION_METADATA").map(|entry| &entry.data)
    });
    let has_other_metadata = a != b;
    for (model, letter) in models.into_iter().zip(["A", "B"]) {
        let (mut absent, mut is_compressed, mut has_bytecode) = (0, false, false);
        for graph in &model.subgraphs {
            for (_, tensor) in graph.tensors() {
                absent += usize::from(tensor.encoding == Encoding::External);
                is_compressed |= tensor.encoding == Encoding::Compressed;
            }
            has_bytecode |= graph.order().into_iter().any(|id| graph.node(id).custom_code == "DISPATCH_OP");
        }
        if is_compressed && has_other_metadata {
            lines.push(format!("the tables of {letter}'s compressed constants, which are in the metadata"));
        }
        if has_bytecode {
            lines.push(format!("the NPU bytecode that {letter}'s DISPATCH_OP runs"));
        }
        if absent > 0 {
            lines.push(format!("the values of {letter}'s constants that are in another file ({absent})"));
        }
        if !model.damage.is_empty() {
            lines.push(format!(
                "what {letter}'s damaged indices were meant to refer to ({})",
                model.damage.len()
            ));
        }
        lines.extend(model.unknown.iter().map(|what| format!("in {letter}, newer than Fuselens: {what}")));
    }
    lines
}
