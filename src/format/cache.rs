//! Turns many small reads into a few large ones. In a browser, a read costs about the same at any size.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::io;
use std::ops::Range;

use crate::data::Source;

const BLOCK: u64 = 16 << 10;
const MOST_BLOCKS: usize = 1024;
/// A walk through neighbouring blocks fetches twice as many each time, up to this.
const LONGEST_RUN: u64 = 64;

/// A source that remembers up to 16 MB of its small reads. Large reads pass through.
pub struct Cached<S> {
    source: S,
    size: u64,
    blocks: RefCell<Blocks>,
}

#[derive(Default)]
struct Blocks {
    by_number: HashMap<u64, Box<[u8]>>,
    oldest_first: VecDeque<u64>,
    last_run: Range<u64>,
}

impl<S: Source> Cached<S> {
    pub fn new(source: S) -> Cached<S> {
        Cached { size: source.size(), source, blocks: RefCell::default() }
    }

    fn fetch(&self, blocks: &mut Blocks, number: u64) -> io::Result<()> {
        let last = &blocks.last_run;
        let longer = ((last.end - last.start) * 2).clamp(1, LONGEST_RUN);
        // FlatBuffers are built back to front, so a walk goes down as often as up.
        let run = match number {
            _ if number == last.end => number..number + longer,
            _ if number + 1 == last.start => last.start.saturating_sub(longer)..last.start,
            _ => number..number + 1,
        };
        let mut bytes = vec![0; (run.end.saturating_mul(BLOCK).min(self.size) - run.start * BLOCK) as usize];
        self.source.read_at(run.start * BLOCK, &mut bytes)?;
        while blocks.oldest_first.len() > MOST_BLOCKS - LONGEST_RUN as usize {
            blocks.oldest_first.pop_front().map(|oldest| blocks.by_number.remove(&oldest));
        }
        for (number, block) in run.clone().zip(bytes.chunks(BLOCK as usize)) {
            if blocks.by_number.insert(number, block.into()).is_none() {
                blocks.oldest_first.push_back(number);
            }
        }
        blocks.last_run = run;
        Ok(())
    }
}

impl<S: Source> Source for Cached<S> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        if offset.checked_add(buffer.len() as u64).is_none_or(|end| end > self.size) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if buffer.len() as u64 > 4 * BLOCK {
            return self.source.read_at(offset, buffer);
        }
        let blocks = &mut *self.blocks.borrow_mut();
        while !buffer.is_empty() {
            let number = offset / BLOCK;
            if !blocks.by_number.contains_key(&number) {
                self.fetch(blocks, number)?;
            }
            let available = &blocks.by_number[&number][(offset % BLOCK) as usize..];
            let (now, later) = buffer.split_at_mut(available.len().min(buffer.len()));
            now.copy_from_slice(&available[..now.len()]);
            offset += now.len() as u64;
            buffer = later;
        }
        Ok(())
    }
}
