//! Where a zip's directory is. The libraries misplace it if the model before the zip has changed its length.

use std::io;

use crate::data::Data;

const END_SIZE: usize = 22;
/// ZIP64's own end record, and the locator between that and the usual one.
const ZIP64_END_SIZE: usize = 56 + 20;
const RECORD_SIZE: usize = 46;
const MAX_DIRECTORY_BYTES: u64 = 64 << 20;

pub struct Directory {
    /// Where the directory starts in the file.
    pub start: u64,
    /// Where the end record says that it starts. Offsets count from the start of the file or of the zip.
    pub stated_start: u64,
    /// The bytes from `start` to the end of the file.
    pub bytes: Vec<u8>,
    /// Where each file's record, and the end record, stand in `bytes`.
    pub records: Vec<usize>,
    pub end: usize,
    pub is_zip64: bool,
}

impl Directory {
    /// The directory of the zip that ends `file`, if its end record starts no sooner than `earliest`.
    pub fn find(file: &Data, earliest: u64) -> io::Result<Option<Directory>> {
        let longest = ZIP64_END_SIZE + END_SIZE + 0xffff;
        let tail = file.read_up_to(file.len().saturating_sub(longest as u64).max(earliest), longest)?;
        let Some((size, stated_start, end_len, zip64_len)) = end_records(&tail) else { return Ok(None) };
        if size > MAX_DIRECTORY_BYTES {
            return Err(io::Error::other("its zip directory is over the limit of 64 MB"));
        }
        let len = size as usize + zip64_len + end_len;
        let Some(start) = file.len().checked_sub(len as u64) else { return Ok(None) };
        let bytes = file.read_up_to(start, len)?;
        let (end, is_zip64) = (len - end_len, zip64_len > 0);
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
    let zip64 = at.checked_sub(ZIP64_END_SIZE).map(|start| &tail[start..at]);
    match zip64.filter(|zip64| zip64.starts_with(b"PK\x06\x06") && zip64[56..].starts_with(b"PK\x06\x07")) {
        Some(zip64) => Some((number(zip64, 40, 8)?, number(zip64, 48, 8)?, end.len(), ZIP64_END_SIZE)),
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
