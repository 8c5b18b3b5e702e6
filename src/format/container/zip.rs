//! A zip's directory, and the files that it lists. Anything may come before the zip, such as a model.

use std::io;

use super::inflate::{Inflater, MOST_UNPACKED, crc32};
use super::joined::Joined;
use crate::data::{Data, Source};
use crate::format::error::{Cause, ReadError};

type Result<T> = std::result::Result<T, ReadError>;

const END_SIZE: usize = 22;
/// ZIP64's own end record, and the locator between that and the usual one.
const WIDE_END_SIZE: usize = 56 + 20;
const RECORD_SIZE: usize = 46;
const HEADER_SIZE: usize = 30;
const LARGEST_DIRECTORY: u64 = 64 << 20;
const STORED: u64 = 0;
const DEFLATED: u64 = 8;

/// The files of the zip that ends `file`, without its folders. `None` if no zip does. Nothing is unpacked.
pub fn entries(file: &Data) -> Result<Option<Vec<Entry>>> {
    let Some(directory) = Directory::find(file, 0)? else { return Ok(None) };
    let mut entries = Vec::new();
    for &at in &directory.records {
        let entry = Entry::parse(file, &directory, &directory.bytes[at..]);
        let entry = entry.ok_or(Cause::Container("is damaged: its zip directory is malformed"))?;
        if !entry.name.ends_with('/') {
            entries.push(entry);
        }
    }
    Ok(Some(entries))
}

pub struct Directory {
    /// Where it starts in the file.
    pub start: u64,
    /// Where it says that it starts. Offsets count from the start of the file or of the zip.
    pub stated_start: u64,
    /// From there to the end of the file.
    pub bytes: Vec<u8>,
    /// Where each file's record, and the end record, stand in `bytes`.
    pub records: Vec<usize>,
    pub end: usize,
    pub is_zip64: bool,
}

impl Directory {
    /// Of the zip that ends `file`, if its end record starts no sooner than `earliest`.
    pub fn find(file: &Data, earliest: u64) -> io::Result<Option<Directory>> {
        let longest = WIDE_END_SIZE + END_SIZE + 0xffff;
        let tail = file.read_some(file.len().saturating_sub(longest as u64).max(earliest), longest)?;
        let Some((size, stated_start, end_len, wide_len)) = end_records(&tail) else { return Ok(None) };
        if size > LARGEST_DIRECTORY {
            return Err(io::Error::other("its zip directory is over the limit of 64 MB"));
        }
        let len = size as usize + wide_len + end_len;
        let Some(start) = file.len().checked_sub(len as u64) else { return Ok(None) };
        let bytes = file.read_some(start, len)?;
        let (end, is_zip64) = (len - end_len, wide_len > 0);
        let records = records(&bytes[..size as usize]);
        Ok(records.map(|records| Directory { start, stated_start, bytes, records, end, is_zip64 }))
    }
}

/// The directory's size and stated start, and the lengths of the end record and of ZIP64's before it.
fn end_records(tail: &[u8]) -> Option<(u64, u64, usize, usize)> {
    let is_end = |end: &[u8]| {
        end.starts_with(b"PK\x05\x06") && number(end, 20, 2) == Some((end.len() - END_SIZE) as u64)
    };
    let at = (0..=tail.len().checked_sub(END_SIZE)?).rfind(|&at| is_end(&tail[at..]))?;
    let end = &tail[at..];
    let wide = at.checked_sub(WIDE_END_SIZE).map(|start| &tail[start..at]);
    match wide.filter(|wide| wide.starts_with(b"PK\x06\x06") && wide[56..].starts_with(b"PK\x06\x07")) {
        Some(wide) => Some((number(wide, 40, 8)?, number(wide, 48, 8)?, end.len(), WIDE_END_SIZE)),
        None => Some((number(end, 12, 4)?, number(end, 16, 4)?, end.len(), 0)),
    }
}

fn records(directory: &[u8]) -> Option<Vec<usize>> {
    let (mut records, mut at) = (Vec::new(), 0);
    while at != directory.len() {
        let record = directory.get(at..).filter(|record| record.starts_with(b"PK\x01\x02"))?;
        records.push(at);
        at +=
            RECORD_SIZE + (number(record, 28, 2)? + number(record, 30, 2)? + number(record, 32, 2)?) as usize;
    }
    Some(records)
}

const NOT_AS_STATED: &str = "is damaged: it does not unpack to its stated size and checksum";

#[derive(Clone)]
pub struct Entry {
    /// With its folders. It comes from the file, so it is no safe path.
    pub name: String,
    /// Once unpacked, by the directory's word.
    pub size: u64,
    pub packed_size: u64,
    file: Data,
    header: u64,
    method: u64,
    is_encrypted: bool,
    pub checksum: u32,
}

impl Entry {
    fn parse(file: &Data, directory: &Directory, record: &[u8]) -> Option<Entry> {
        let (name, rest) = record.get(RECORD_SIZE..)?.split_at_checked(number(record, 28, 2)? as usize)?;
        let mut wide = zip64_field(rest.get(..number(record, 30, 2)? as usize)?).unwrap_or_default();
        // ZIP64's field holds, in this order, those that did not fit.
        let mut field = |at| match number(record, at, 4)? {
            0xffff_ffff if !wide.is_empty() => number(wide.split_off(..8)?, 0, 8),
            narrow => Some(narrow),
        };
        let (size, packed_size, offset) = (field(24)?, field(20)?, field(42)?);
        Some(Entry {
            name: String::from_utf8_lossy(name).into_owned(),
            size,
            packed_size,
            file: file.clone(),
            header: directory.start.checked_sub(directory.stated_start.checked_sub(offset)?)?,
            method: number(record, 10, 2)?,
            is_encrypted: number(record, 8, 2)? & 1 == 1,
            checksum: number(record, 16, 4)? as u32,
        })
    }

    /// Whether `content` is a range of the zip, and so costs nothing.
    pub fn is_stored(&self) -> bool {
        self.method == STORED
    }

    /// Up to `len` of the first bytes. No more is unpacked.
    pub fn head(&self, len: usize) -> Result<Vec<u8>> {
        let packed = self.packed()?;
        if self.is_stored() { Ok(packed.read_some(0, len)?) } else { Inflater::head(&packed, len) }
    }

    /// A range of the zip if it is stored. Otherwise it is unpacked into memory, on each call, and checked.
    pub fn content(&self) -> Result<Data> {
        let packed = self.packed()?;
        if self.is_stored() {
            return Ok(packed);
        }
        if self.size > MOST_UNPACKED {
            return Err(Cause::UnpacksTooLarge.into());
        }
        let mut content = Joined::default();
        let checksum = Inflater::new(packed).finish(&mut content, self.size)?;
        if checksum != Some(self.checksum) || content.size() != self.size {
            return Err(Cause::Container(NOT_AS_STATED).into());
        }
        Ok(Data::new(content))
    }

    /// Like `content`, but a stored entry is checked too, which reads it.
    pub fn checked_content(&self) -> Result<Data> {
        let (content, mut sum) = (self.content()?, 0);
        content.each_piece(&mut |_, piece| {
            sum = crc32(sum, piece);
            Ok(())
        })?;
        if sum == self.checksum { Ok(content) } else { Err(Cause::Container(NOT_AS_STATED).into()) }
    }

    fn packed(&self) -> Result<Data> {
        if self.is_encrypted {
            return Err(Cause::Container("is encrypted. Unpack it first").into());
        }
        if ![STORED, DEFLATED].contains(&self.method) {
            return Err(Cause::Container("is packed by a method other than deflate. Unpack it first").into());
        }
        let header = self.file.read_some(self.header, HEADER_SIZE)?;
        let packed = || {
            let skipped = HEADER_SIZE as u64 + number(&header, 26, 2)? + number(&header, 28, 2)?;
            self.file
                .slice(self.header + skipped, self.packed_size)
                .filter(|_| header.starts_with(b"PK\x03\x04"))
        };
        packed()
            .ok_or_else(|| Cause::Container("is damaged: it is not where the zip's directory says").into())
    }
}

fn zip64_field(mut fields: &[u8]) -> Option<&[u8]> {
    loop {
        let (content, rest) = fields.get(4..)?.split_at_checked(number(fields, 2, 2)? as usize)?;
        if number(fields, 0, 2)? == 1 {
            return Some(content);
        }
        fields = rest;
    }
}

/// The little-endian number of `width` bytes at `at`.
pub fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..)?.get(..width)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
}
