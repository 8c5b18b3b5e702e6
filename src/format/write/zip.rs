//! The zip of labels and vocabularies that may end a model's file. Its directory holds offsets, which change
//! when the model before it does.

use std::io;
use std::ops::Range;

use crate::data::Data;
use crate::format::flat::Parts;

const END_SIZE: usize = 22;
const ENTRY_SIZE: usize = 46;
const LARGEST_DIRECTORY: u64 = 64 << 20;

pub struct Zip {
    pub range: Range<u64>,
    members: Data,
    /// The directory and the end record.
    index: Vec<u8>,
    /// Where each offset stands in `index`, and its value counted from the first member.
    offsets: Vec<(usize, u32)>,
}

impl Zip {
    /// The zip that ends `file` and starts no earlier than `earliest`.
    pub fn find(file: &Data, earliest: u64) -> io::Result<Option<Zip>> {
        let from =
            |start: u64| file.slice(start, file.len() - start).map_or(Ok(Vec::new()), |rest| rest.read());
        let tail = from(file.len().saturating_sub(END_SIZE as u64 + 0xffff).max(earliest))?;
        let is_end =
            |end: &[u8]| end.starts_with(b"PK\x05\x06") && short(end, 20) == end.len().checked_sub(END_SIZE);
        let Some(end) =
            (0..tail.len()).rev().map(|at| &tail[at..]).find(|end| end.len() >= END_SIZE && is_end(end))
        else {
            return Ok(None);
        };
        let size = long(end, 12).map(u64::from).filter(|&size| size <= LARGEST_DIRECTORY);
        let Some(directory) = size.and_then(|size| file.len().checked_sub(size + end.len() as u64)) else {
            return Ok(None);
        };
        let index = from(directory)?;
        let end = index.len() - end.len();
        Ok(Zip::parse(file, directory, index, end).filter(|zip| zip.range.start >= earliest))
    }

    fn parse(file: &Data, directory: u64, index: Vec<u8>, end: usize) -> Option<Zip> {
        let (mut offsets, mut at) = (Vec::new(), 0);
        while at < end {
            let entry = index.get(at..).filter(|entry| entry.starts_with(b"PK\x01\x02"))?;
            offsets.push((at + 42, long(entry, 42)?));
            at += ENTRY_SIZE + short(entry, 28)? + short(entry, 30)? + short(entry, 32)?;
        }
        let stored_directory = long(&index, end + 16).filter(|_| at == end)?;
        offsets.push((end + 16, stored_directory));
        // Offsets count from the start of the file or of the zip, so only their differences are certain.
        let first = offsets.iter().map(|entry| entry.1).min()?;
        offsets.iter_mut().for_each(|entry| entry.1 -= first);
        let start = directory.checked_sub((stored_directory - first).into())?;
        Some(Zip { range: start..file.len(), members: file.slice(start, directory - start)?, index, offsets })
    }

    pub fn append_to(mut self, parts: &mut Parts) {
        // Past 4 GB the offsets count from the zip's own start, which readers accept too.
        let last = self.offsets.iter().map(|entry| u64::from(entry.1)).max().unwrap_or(0);
        let base = if parts.size() + last < u32::MAX.into() { parts.size() as u32 } else { 0 };
        for (at, offset) in self.offsets {
            self.index[at..at + 4].copy_from_slice(&(base + offset).to_le_bytes());
        }
        parts.push(self.members);
        parts.push(self.index.into());
    }
}

fn short(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

fn long(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}
