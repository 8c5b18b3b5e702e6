//! The zip of labels and vocabularies that may end a model's file. Its directory holds offsets, which change
//! when the model before it does.

use std::io;
use std::ops::Range;

use crate::data::Data;
use crate::format::container::zip_directory::{Directory, number};
use crate::format::flatbuffer::Parts;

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
        let directory = Directory::find(file, earliest)?.filter(|directory| !directory.is_zip64);
        Ok(directory.and_then(|directory| Zip::of(file, directory)).filter(|zip| zip.range.start >= earliest))
    }

    fn of(file: &Data, directory: Directory) -> Option<Zip> {
        let mut offsets = Vec::new();
        for at in directory.records.iter().map(|record| record + 42).chain([directory.end + 16]) {
            offsets.push((at, number(&directory.bytes, at, 4)? as u32));
        }
        // Offsets count from the start of the file or of the zip, so only their differences are certain.
        let first = offsets.iter().map(|entry| entry.1).min()?;
        offsets.iter_mut().for_each(|entry| entry.1 -= first);
        let start = directory.start.checked_sub(directory.stated_start - u64::from(first))?;
        let members = file.slice(start, directory.start - start)?;
        Some(Zip { range: start..file.len(), members, index: directory.bytes, offsets })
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
