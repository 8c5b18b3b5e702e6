//! Several ranges, read as one.

use std::io;

use super::{Data, Source};

#[derive(Default)]
pub struct Concatenation {
    /// Each part with its offset. No part is empty.
    parts: Vec<(u64, Data)>,
    size: u64,
}

impl Concatenation {
    pub fn push(&mut self, part: Data) {
        let start = self.size;
        self.size += part.len();
        if !part.is_empty() {
            self.parts.push((start, part));
        }
    }
}

impl Source for Concatenation {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        let first = self.parts.partition_point(|(start, part)| start + part.len() <= offset);
        for (start, part) in &self.parts[first..] {
            if buffer.is_empty() {
                break;
            }
            let available = start + part.len() - offset;
            let (now, later) = buffer.split_at_mut(available.min(buffer.len() as u64) as usize);
            part.read_at(offset - start, now)?;
            offset += now.len() as u64;
            buffer = later;
        }
        if buffer.is_empty() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
