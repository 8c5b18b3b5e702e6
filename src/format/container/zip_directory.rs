//! Where a zip's directory is. The libraries misplace it if the model before the zip has changed its length.

use std::io;

use crate::data::Data;

const END_SIZE: usize = 22;
/// ZIP64's own end record, and the locator between that and the usual one.
const WIDE_END_SIZE: usize = 56 + 20;
const RECORD_SIZE: usize = 46;
const LARGEST_DIRECTORY: u64 = 64 << 20;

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

/// The little-endian number of `width` bytes at `at`.
pub fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..)?.get(..width)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
}
