//! Replaces a file in a zip. The later files move, and those that are stored keep their alignment.

use super::zip_headers::{self, LocalHeader, Record};
use super::{Result, between, damaged, pack, shared};
use crate::data::Data;
use crate::format::container::zip_directory::Directory;
use crate::format::flatbuffer::{ALIGNMENT, Parts};

/// MediaPipe aligns stored files to 4 bytes, and Android's tools to as much as this.
const MAX_ALIGNMENT: u64 = 16 << 10;

pub fn replace(file: &Data, index: usize, content: Parts, warnings: &mut Vec<String>) -> Result<Parts> {
    let directory = Directory::find(file, 0)?.ok_or_else(damaged)?;
    let mut records = Vec::new();
    for &at in &directory.records {
        records.push(Record::read(&directory, at).ok_or_else(damaged)?);
    }
    let own = records.get(index).ok_or_else(damaged)?.clone();
    let mut header = LocalHeader::read(file, own.position)?;
    let end = header.end_of_entry(file, &own)?;
    let others = || records.iter().enumerate().filter(|(at, _)| *at != index).map(|(_, record)| record);
    if others()
        .any(|other| other.position < end && own.position <= other.position.saturating_add(other.packed_size))
    {
        return Err(shared());
    }
    // One padded header moves all the later files by a multiple of the strictest alignment among them.
    let (mut first_mapped, mut alignment) = (None::<LocalHeader>, ALIGNMENT);
    for record in others().filter(|other| other.position >= end && other.is_stored && other.size > 0) {
        let header = LocalHeader::read(file, record.position)?;
        alignment = alignment.max(alignment_of(header.data_start));
        if first_mapped.as_ref().is_none_or(|first| header.position < first.position) {
            first_mapped = Some(header);
        }
    }
    if is_signed(file, &directory, &records)? {
        warnings.push("The archive was signed, and must be signed again.".into());
    }

    // Opening does not check a stored file, and the new checksum would hide that it was damaged.
    let mut old = Parts::default();
    old.push(between(file, header.data_start, header.data_start + own.packed_size)?);
    if own.is_stored && pack(old, false)?.1 != own.checksum {
        warnings.push("The model did not match its checksum in the zip, so it may have been damaged.".into());
    }

    let size = content.size();
    let (packed, checksum) = pack(content, !own.is_stored)?;
    records[index].describe(size, packed.size(), checksum);
    header.describe(size, packed.size(), checksum)?;
    let mut parts = Parts::default();
    parts.push(between(file, 0, own.position)?);
    let own_alignment = if own.is_stored { alignment_of(header.data_start).max(ALIGNMENT) } else { 1 };
    parts.push(header.write(own.position, own_alignment)?.into());
    parts.append(packed);

    // Each is a position in the old file from which on bytes are copied, and where they go.
    let mut moves = vec![(0, 0), (end, parts.size())];
    let mut copied = end;
    if let Some(next) = first_mapped {
        parts.push(between(file, end, next.position)?);
        parts.push(next.write(parts.size(), alignment)?.into());
        copied = next.data_start;
        moves.push((copied, parts.size()));
    }
    parts.push(between(file, copied, directory.start)?);

    let shift = |position: u64| {
        moves.iter().rfind(|(from, _)| *from <= position).map_or(0, |(from, to)| to.wrapping_sub(*from))
    };
    let mut listing = Vec::new();
    for record in &records {
        listing.extend(record.write(shift(record.position))?);
    }
    let end_records = zip_headers::end_records(&directory, listing.len() as u64, shift(directory.start))?;
    parts.push(listing.into());
    parts.push(end_records.into());
    Ok(parts)
}

fn alignment_of(position: u64) -> u64 {
    1 << (position | MAX_ALIGNMENT).trailing_zeros()
}

/// As a JAR is, or an Android app.
fn is_signed(file: &Data, directory: &Directory, records: &[Record]) -> Result<bool> {
    let is_signature = |name: &[u8]| name.starts_with(b"META-INF/") && name.ends_with(b".SF");
    Ok(records.iter().any(|record| is_signature(record.name()))
        || file.read_up_to(directory.start.saturating_sub(16), 16)? == b"APK Sig Block 42")
}
