//! Lays out the file: the FlatBuffer, NPU bytecode, data stored by offset, unexplained bytes, and the zip.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::edit::{in_subgraphs, new_record, put_records, records_mut, take_records};
use super::original::Original;
use super::zip::Zip;
use super::{Result, npu};
use crate::data::{Data, Identity};
use crate::format::error::WriteError;
use crate::format::flatbuffer::{ALIGNMENT, Parts, encode};
use crate::format::read::identifier;
use crate::format::storage::{BUFFER, CUSTOM_OPTIONS, Storage};
use crate::schema::{Record, Value};

/// An NPU driver may memory-map its bytecode, so the bytecode keeps its alignment, up to a page.
const MAX_ALIGNMENT: u64 = 16 << 10;
/// Shorter options stay inside a model that is too large, since not every runtime looks for them after it.
const LONG_OPTIONS: u64 = 1 << 20;

/// `edited_zip` takes the place of the original's.
pub fn place(
    mut root: Record,
    original: &Original,
    edited_zip: Option<&Data>,
    limit: u64,
    warnings: &mut Vec<String>,
) -> Result<Vec<Data>> {
    // Giving each pointer bytes of its own now keeps the FlatBuffer's size from changing later.
    let mut bytecode = Vec::new();
    npu::relocate(&mut root, |range| {
        bytecode.push(range.clone());
        Ok(range.start)
    })?;
    let mut head = flatbuffer(&mut root)?;
    if head.size() > limit {
        move_after(&mut root);
        warnings
            .push("The model is too large for one FlatBuffer, so its weights are stored after it.".into());
        head = flatbuffer(&mut root)?;
    }
    if head.size() > limit {
        return Err(WriteError::Refused("it would pass 2 GB even without its weights".into()));
    }

    let mut tail = Tail { parts: Parts::after(head.size()), starts: HashMap::new() };
    npu::relocate(&mut root, |range| tail.bytecode(range, &original.file))?;
    each_holder(&mut root, |storage, record| {
        if let Some(data) = storage.inside(record).filter(|_| storage.goes_after(record)).cloned() {
            record.take(storage.inside);
            record.set(storage.offset, tail.place(data, ALIGNMENT) as i64);
        }
    });
    // Offsets have a fixed width, so filling them in moves nothing.
    let mut parts = if tail.starts.is_empty() { head } else { flatbuffer(&mut root)? };
    parts.append(tail.parts);

    let zip = Zip::find(&original.file, original.end_of_model())?;
    let unexplained =
        original.unexplained(bytecode.into_iter().chain(zip.iter().map(|zip| zip.range.clone())))?;
    if !unexplained.is_empty() {
        let size: u64 = unexplained.iter().map(Data::len).sum();
        warnings.push(format!(
            "Nothing in the model explains {size} of the bytes after it. They were kept, but may have moved."
        ));
    }
    unexplained.into_iter().for_each(|data| parts.push(data));
    let zip = edited_zip.map_or(Ok(zip), |edited| Zip::find(edited, 0))?;
    zip.into_iter().for_each(|zip| zip.append_to(&mut parts));
    Ok(parts.into_vec())
}

struct Tail {
    parts: Parts,
    starts: HashMap<Identity, u64>,
}

impl Tail {
    fn place(&mut self, data: Data, alignment: u64) -> u64 {
        *self.starts.entry(data.identity()).or_insert_with(|| self.parts.push_aligned(&[], data, alignment))
    }

    fn bytecode(&mut self, range: Range<u64>, file: &Data) -> Result<u64> {
        let data = file.slice(range.start, range.end - range.start).ok_or_else(|| {
            let missing = range.end - file.len();
            WriteError::Refused(format!("its NPU bytecode reaches {missing} bytes past the end of the file"))
        })?;
        Ok(self.place(data, (1 << (range.start | MAX_ALIGNMENT).trailing_zeros()).max(ALIGNMENT)))
    }
}

/// Encodes the model without the bytes that go after it.
fn flatbuffer(root: &mut Record) -> Result<Parts> {
    let mut aside = Vec::new();
    each_holder(root, |storage, record| {
        aside.extend(storage.goes_after(record).then(|| record.take(storage.inside)));
    });
    let parts = encode(root, identifier(root.table.format));
    let mut aside = aside.into_iter();
    each_holder(root, |storage, record| {
        if let Some(value) = storage.goes_after(record).then(|| aside.next()).flatten().flatten() {
            record.set(storage.inside, value);
        }
    });
    parts
}

fn each_holder(root: &mut Record, mut visit: impl FnMut(&Storage, &mut Record)) {
    records_mut(root, "buffers").iter_mut().for_each(|buffer| visit(&BUFFER, buffer));
    in_subgraphs(root, "operators").for_each(|operator| visit(&CUSTOM_OPTIONS, operator));
}

/// Stores the tensors' data and long options after the FlatBuffer, and says so as LiteRT's converter does.
fn move_after(root: &mut Record) {
    const LOCATION: &str = "buffer_location";
    let mut buffers = take_records(root, "buffers");
    // LiteRT looks for metadata only inside the FlatBuffer.
    let staying: HashSet<_> = root.records("metadata").iter().map(|entry| entry.int("buffer")).collect();
    for index in in_subgraphs(root, "tensors").map(|tensor| tensor.int("buffer")) {
        if let Some(buffer) = buffers.get_mut(index as usize).filter(|_| !staying.contains(&index)) {
            BUFFER.stage(buffer, BUFFER.inside(buffer).cloned(), true);
        }
    }
    for operator in in_subgraphs(root, "operators") {
        if let Some(options) =
            CUSTOM_OPTIONS.inside(operator).filter(|data| data.len() > LONG_OPTIONS).cloned()
        {
            CUSTOM_OPTIONS.stage(operator, Some(options), true);
        }
    }
    let mut metadata = take_records(root, "metadata");
    if !metadata.iter().any(|entry| entry.text("name") == LOCATION) {
        let mut buffer = new_record(root.table.format, "Buffer");
        BUFFER.stage(&mut buffer, Some(b"outside flatbuffers".to_vec().into()), false);
        let mut entry = new_record(root.table.format, "Metadata");
        entry.set("name", Value::Text(LOCATION.into()));
        entry.set("buffer", buffers.len() as i64);
        buffers.push(buffer);
        metadata.push(entry);
    }
    put_records(root, "buffers", buffers);
    put_records(root, "metadata", metadata);
}
