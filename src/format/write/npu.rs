//! A model compiled for an NPU keeps its bytecode after the FlatBuffer. No buffer points to it: its offset
//! stands in an operator's FlexBuffers options or, in older files, in a metadata entry.

use std::ops::Range;

use super::Result;
use super::edit::{in_subgraphs, records_mut};
use crate::data::Data;
use crate::format::error::WriteError;
use crate::format::storage::{BUFFER, CUSTOM_OPTIONS, Storage};
use crate::schema::{Record, flex};

/// Both kinds of pointer are far shorter, so longer options need not be read.
const MAX_HOLDER_BYTES: u64 = 64 << 10;
const MARK: &[u8] = b"<npu_byte_code>";

/// Gives `place` the range of each piece of bytecode, and stores the offset that it returns.
pub fn relocate(root: &mut Record, mut place: impl FnMut(Range<u64>) -> Result<u64>) -> Result<()> {
    let mut correct = |storage: &Storage, record: &mut Record, find: fn(&[u8]) -> Option<Pointer>| {
        let holder = storage.inside(record).filter(|data| data.len() <= MAX_HOLDER_BYTES);
        let Some(mut bytes) = holder.map(Data::read).transpose()? else { return Ok(()) };
        let Some(pointer) = find(&bytes).filter(|pointer| !pointer.bytecode.is_empty()) else {
            return Ok(());
        };
        let offset = place(pointer.bytecode)?;
        (pointer.store)(&mut bytes[pointer.field], offset).ok_or_else(|| {
            WriteError::Refused(format!("its NPU bytecode moves to {offset}, which its field cannot hold"))
        })?;
        let goes_after = storage.goes_after(record);
        storage.stage(record, Some(bytes.into()), goes_after);
        Ok::<(), WriteError>(())
    };
    in_subgraphs(root, "operators")
        .try_for_each(|operator| correct(&CUSTOM_OPTIONS, operator, in_options))?;
    let mut buffers: Vec<_> =
        root.records("metadata").iter().map(|entry| entry.int("buffer") as usize).collect();
    buffers.sort_unstable();
    buffers.dedup();
    for index in buffers {
        if let Some(buffer) = records_mut(root, "buffers").get_mut(index) {
            correct(&BUFFER, buffer, in_metadata)?;
        }
    }
    Ok(())
}

struct Pointer {
    bytecode: Range<u64>,
    /// Where the offset stands in its holder.
    field: Range<usize>,
    store: fn(&mut [u8], u64) -> Option<()>,
}

/// The mark, then the offset and the size in decimal, each padded with NULs.
fn in_metadata(bytes: &[u8]) -> Option<Pointer> {
    let text = std::str::from_utf8(bytes.strip_prefix(MARK)?).ok()?;
    let (offset, rest) = text.split_once('\0')?;
    let rest = rest.trim_start_matches('\0');
    let (offset, size): (u64, u64) = (offset.parse().ok()?, rest.split('\0').next()?.parse().ok()?);
    let store = |field: &mut [u8], offset: u64| {
        let padded = format!("{offset:\0<0$}\0", field.len() - 1);
        (padded.len() == field.len()).then(|| field.copy_from_slice(padded.as_bytes()))
    };
    Some(Pointer {
        bytecode: offset..offset.checked_add(size)?,
        field: MARK.len()..bytes.len() - rest.len(),
        store,
    })
}

fn in_options(bytes: &[u8]) -> Option<Pointer> {
    let (offset, field) = flex::integer_field(bytes, "bytecode_offset")?;
    let (size, _) = flex::integer_field(bytes, "bytecode_size")?;
    // The top bit stays clear, since the field may be signed.
    let store = |field: &mut [u8], offset: u64| {
        (offset >> (field.len() * 8 - 1) == 0)
            .then(|| field.copy_from_slice(&offset.to_le_bytes()[..field.len()]))
    };
    Some(Pointer { bytecode: offset..offset.checked_add(size)?, field, store })
}
