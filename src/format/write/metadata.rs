//! Metadata that rewrites make stale: corrected where that is sound, and otherwise dropped with a warning.

use super::Result;
use super::buffers::Buffers;
use super::edit::{look_up, new_record, put_ints, put_records, put_text, records_mut, take_records};
use super::numbering::Numbering;
use super::versions::Release;
use crate::graph::{Metadata, Model};
use crate::schema::Record;

/// The corrected bytes, or `None` if there are none that can be trusted.
type Correction = fn(&[u8], &[Numbering]) -> Option<Vec<u8>>;

const ORIGINS: &str = "ONE_op_table";
const ORIGIN_NAMES: &str = "ONE_source_table";

/// Each entry that holds indices, what it is, and how to correct it.
const INDEXED: [(&str, &str, Correction); 4] = [
    ("OfflineMemoryAllocation", "a memory plan", memory_plan),
    ("model_control_dependencies", "constraints on the order of operators", control_dependencies),
    (ORIGINS, "the operators' origins", origins),
    ("ONE_execution_plan_table", "an execution plan", |_, _| None),
];

/// The model's entries in order, with `None` for those that are dropped.
pub fn revise(
    model: &Model,
    numberings: &[Numbering],
    has_lost_subgraphs: bool,
    release: Option<Release>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Option<Metadata>>> {
    let is_rewritten = numberings.iter().any(Numbering::is_rewritten);
    let (mut entries, mut has_lost_origins) = (Vec::new(), false);
    for Metadata { name, data } in &model.metadata {
        let data = match (INDEXED.iter().find(|indexed| *name == indexed.0), release) {
            (Some((_, what, correct)), _) if is_rewritten => {
                let corrected = correct(&data.read()?, numberings).filter(|_| !has_lost_subgraphs);
                if corrected.is_none() {
                    warnings.push(format!(
                        "Metadata {name} was dropped: it holds {what} for the graph as it was."
                    ));
                    has_lost_origins |= *name == ORIGINS;
                }
                corrected.map(Into::into)
            }
            (_, Some(release)) if *name == "min_runtime_version" => {
                Some(raised(&data.read()?, release).map_or_else(|| data.clone(), Into::into))
            }
            _ => Some(data.clone()),
        };
        entries.push(data.map(|data| Metadata { name: name.clone(), data }));
    }
    for entry in entries.iter_mut().filter(|_| has_lost_origins) {
        if entry.take_if(|entry| entry.name == ORIGIN_NAMES).is_some() {
            warnings.push(format!("Metadata {ORIGIN_NAMES} was dropped with {ORIGINS}."));
        }
    }
    Ok(entries)
}

pub fn store(root: &mut Record, entries: Vec<Option<Metadata>>, buffers: &mut Buffers) {
    let mut records = take_records(root, "metadata");
    records.resize(entries.len(), new_record(root.table.format, "Metadata"));
    let kept = records.into_iter().zip(entries).filter_map(|(mut record, entry)| {
        let entry = entry?;
        put_text(&mut record, "name", &entry.name);
        buffers.assign(&mut record, Some(&entry.data));
        Some(record)
    });
    put_records(root, "metadata", kept.collect());
}

/// Removes what points into the entries that a stripped model no longer has.
pub fn forget_debug_data(root: &mut Record, model: &Model) {
    for subgraph in records_mut(root, "subgraphs") {
        subgraph.take("debug_metadata_index");
        records_mut(subgraph, "operators").iter_mut().for_each(|own| _ = own.take("debug_metadata_index"));
    }
    let is_gone = |entry: &&Record| model.metadata.iter().all(|kept| kept.name != entry.text("name"));
    let gone = Vec::from_iter(root.records("metadata").iter().filter(is_gone).map(|own| own.int("buffer")));
    let mut legacy = root.ints("metadata_buffer").to_vec();
    legacy.retain(|buffer| !gone.contains(buffer));
    put_ints(root, "metadata_buffer", legacy);
}

/// A NUL-padded version, if `needed` is later than `stored`.
fn raised(stored: &[u8], needed: Release) -> Option<Vec<u8>> {
    let stored = Release::parse(std::str::from_utf8(stored).ok()?.trim_end_matches('\0'))?;
    (needed > stored).then(|| format!("{:\0<16}", needed.to_string()).into_bytes())
}

/// The entry is 32-bit words: a version, a subgraph, a count, and an arena offset for each tensor of the model.
/// Removing operators only shortens lifetimes, so the plan then holds. Another change may make tensors overlap.
fn memory_plan(bytes: &[u8], numberings: &[Numbering]) -> Option<Vec<u8>> {
    let words = words(bytes)?;
    let (&[version, subgraph, count], offsets) = words.split_first_chunk()?;
    let tensors = || numberings.iter().flat_map(|numbering| &numbering.tensors[..numbering.old_tensors]);
    let is_whole = count as usize == offsets.len() && offsets.len() == tensors().count();
    if !is_whole || numberings.iter().any(|numbering| numbering.is_edited) {
        return None;
    }
    let kept: Vec<u32> =
        offsets.iter().zip(tensors()).filter_map(|(&offset, new)| new.map(|_| offset)).collect();
    Some([version, subgraph, kept.len() as u32].into_iter().chain(kept).flat_map(u32::to_le_bytes).collect())
}

/// The entry is varints: version 1, the number of subgraphs, and for each a count and that many pairs of operator
/// indices, zigzag-coded. An edge to a removed operator may have implied others, so then all must go.
fn control_dependencies(mut bytes: &[u8], numberings: &[Numbering]) -> Option<Vec<u8>> {
    let mut next = || i64::try_from(leb128::read::unsigned(&mut bytes).ok()?).ok();
    let mut numbers = vec![next().filter(|&version| version == 1)?, next()?];
    for numbering in numberings.get(..usize::try_from(numbers[1]).ok()?)? {
        let edges = next()?;
        numbers.push(edges);
        for _ in 0..edges {
            let mut node = || look_up(&numbering.nodes, next().filter(|zigzag| zigzag % 2 == 0)? / 2);
            let (first, then) = node().zip(node()).filter(|(first, then)| first <= then)?;
            numbers.extend([first * 2, then * 2]);
        }
    }
    let mut corrected = Vec::new();
    for number in numbers {
        leb128::write::unsigned(&mut corrected, number as u64).ok()?;
    }
    bytes.is_empty().then_some(corrected)
}

/// The entry is 32-bit words: a count, and for each operator its index, a count and that many origins. It names
/// no subgraph.
fn origins(bytes: &[u8], numberings: &[Numbering]) -> Option<Vec<u8>> {
    let [numbering] = numberings else {
        return numberings.iter().all(Numbering::keeps_node_indices).then(|| bytes.to_vec());
    };
    let words = words(bytes)?;
    let (mut rest, mut corrected) = (words.get(1..)?, vec![0]);
    while !rest.is_empty() {
        let (&[old, count], later) = rest.split_first_chunk()?;
        let (origins, later) = later.split_at_checked(count as usize)?;
        if let Some(new) = *numbering.nodes.get(old as usize)? {
            corrected[0] += 1;
            corrected.extend([new, count].iter().chain(origins));
        }
        rest = later;
    }
    Some(corrected.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn words(bytes: &[u8]) -> Option<Vec<u32>> {
    let (words, []) = bytes.as_chunks() else { return None };
    Some(words.iter().copied().map(u32::from_le_bytes).collect())
}
