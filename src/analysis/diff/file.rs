//! What differs outside the graph, and what could not be compared.

use std::collections::{HashMap, hash_map};
use std::io;

use super::options::{self, Setting};
use super::report::{DiffAspect, DiffChange, DiffPart, Difference};
use super::{Subject, hash};
use crate::format::container::zip::Entry;
use crate::graph::{Encoding, Model};
use crate::schema::Op;

/// Longer metadata is not shown, even if it is text.
const LONGEST_TEXT: u64 = 64;

pub fn differences(subjects: [Subject; 2]) -> io::Result<Vec<Difference>> {
    let models = subjects.map(|subject| subject.model);
    let mut found = Vec::new();
    let mut add = |word, differing: Vec<(&str, [&str; 2])>| {
        let change =
            |(name, texts): (_, [&str; 2])| DiffChange::new(DiffAspect::File, name, texts.map(Into::into));
        if !differing.is_empty() {
            found.push(Difference::new(
                DiffPart::File,
                word,
                [None, None],
                differing.into_iter().map(change).collect(),
            ));
        }
    };
    let [a, b] = models.map(versions);
    let mut raised = options::differences([&a, &b]);
    raised.retain(|(_, texts)| !texts.contains(&"none"));
    add("Operator versions", raised);
    add("Metadata", options::differences([&metadata(models[0])?, &metadata(models[1])?]));
    let [a, b] = subjects.map(attachments);
    add("Attached files", options::differences([&a, &b]));
    Ok(found)
}

/// By the zip's own word, so that nothing is unpacked.
fn attachments(subject: Subject) -> Vec<Setting> {
    let text = |entry: &Entry| format!("{} bytes, CRC-32 {:08x}", entry.size, entry.checksum);
    numbered(subject.attachments.iter().map(|entry| setting(entry.name.clone(), text(entry))).collect())
}

/// The highest of each kind of operator, which is what a runtime must have.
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

/// Tells those of one name apart.
fn numbered(mut settings: Vec<Setting>) -> Vec<Setting> {
    let mut counts: HashMap<u64, usize> = HashMap::new();
    for Setting { name, .. } in &mut settings {
        let count = counts.entry(hash::of_text(name)).or_insert(0);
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
