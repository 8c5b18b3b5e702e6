//! Turns many small reads into a few large ones. In a browser, a read costs about the same at any size.

use std::cell::RefCell;
use std::io;
use std::ops::Range;

use crate::data::{Source, changed_on_disk};

const BLOCK: u64 = 16 << 10;
const LONGEST_CACHED: u64 = 4 * BLOCK;
const LONGEST_FETCHED_WHOLE: u64 = 8 << 20;
/// A walk fetches twice as much each time, up to this.
const LONGEST_RUN: u64 = 4 << 20;
/// A walk may skip this much, which costs less to read than another read does.
const LONGEST_STRIDE: u64 = 128 << 10;
const MOST_HELD: usize = 16 << 20;

/// A source that remembers about 16 MB of its small reads. Large reads pass through.
pub struct Cached<S> {
    source: S,
    size: u64,
    runs: RefCell<Runs>,
}

#[derive(Default)]
struct Runs {
    /// Each run's offset and bytes, sorted. None is empty, and they do not overlap.
    held: Vec<(u64, Vec<u8>)>,
    total: usize,
}

impl Runs {
    /// The bytes from `offset` to the end of its run, or else the gap between runs that it lies in.
    fn find(&self, offset: u64) -> Result<&[u8], Range<u64>> {
        let next = self.held.partition_point(|(start, _)| *start <= offset);
        let gap_end = self.held.get(next).map_or(u64::MAX, |(start, _)| *start);
        let Some((start, bytes)) = self.held[..next].last() else { return Err(0..gap_end) };
        match start + bytes.len() as u64 {
            end if offset < end => Ok(&bytes[(offset - start) as usize..]),
            end => Err(end..gap_end),
        }
    }

    fn hold(&mut self, start: u64, bytes: Vec<u8>) {
        self.total += bytes.len();
        self.held.insert(self.held.partition_point(|(other, _)| *other < start), (start, bytes));
    }

    fn make_room(&mut self, len: usize) {
        if self.total + len > MOST_HELD {
            (self.held, self.total) = (Vec::new(), 0);
        }
    }
}

impl<S: Source> Cached<S> {
    pub fn new(source: S) -> Cached<S> {
        Cached { size: source.size(), source, runs: RefCell::default() }
    }

    fn fetch(&self, runs: &mut Runs, offset: u64, gap: Range<u64>) -> io::Result<()> {
        let next = runs.held.partition_point(|(start, _)| *start <= offset);
        // Several walks take turns, so each goes by the run beside it.
        let doubled = |run: Option<&(u64, Vec<u8>)>, stride: u64| match run {
            Some((_, bytes)) if stride < LONGEST_STRIDE => (2 * bytes.len() as u64).clamp(BLOCK, LONGEST_RUN),
            _ => BLOCK,
        };
        // FlatBuffers are built back to front, so a walk goes down as often as up.
        let up = doubled(runs.held[..next].last(), offset - gap.start);
        let down = doubled(runs.held.get(next), gap.end - offset);
        let block = offset - offset % BLOCK;
        let wanted = match self.size {
            ..=LONGEST_FETCHED_WHOLE => 0..self.size,
            _ => block.saturating_sub(down - BLOCK)..block.saturating_add(up),
        };
        let run = wanted.start.max(gap.start)..wanted.end.min(gap.end).min(self.size);
        let mut bytes = vec![0; (run.end - run.start) as usize];
        self.source.read_at(run.start, &mut bytes)?;
        runs.make_room(bytes.len());
        runs.hold(run.start, bytes);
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
        let runs = &mut *self.runs.borrow_mut();
        while !buffer.is_empty() {
            match runs.find(offset) {
                Ok(available) => {
                    let (now, later) = buffer.split_at_mut(available.len().min(buffer.len()));
                    now.copy_from_slice(&available[..now.len()]);
                    offset += now.len() as u64;
                    buffer = later;
                }
                Err(_) if buffer.len() as u64 > LONGEST_CACHED => return self.source.read_at(offset, buffer),
                Err(gap) => self.fetch(runs, offset, gap)?,
            }
        }
        Ok(())
    }

    /// Some sources notice a change only when they are read, and some not even then.
    fn confirm_unchanged(&self) -> io::Result<()> {
        self.source.confirm_unchanged()?;
        let held = &self.runs.borrow().held;
        let ranges: Vec<_> = held.iter().map(|(start, bytes)| *start..start + bytes.len() as u64).collect();
        let mut fresh = &self.source.read_ranges(&ranges)?[..];
        let mut is_same = |bytes: &Vec<u8>| fresh.split_off(..bytes.len()) == Some(bytes);
        if held.iter().all(|(_, bytes)| is_same(bytes)) { Ok(()) } else { Err(changed_on_disk()) }
    }

    /// Remembers them too, which is how a reader asks ahead for what it will need.
    fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        let bytes = self.source.read_ranges(ranges)?;
        let (runs, mut rest) = (&mut *self.runs.borrow_mut(), &bytes[..]);
        runs.make_room(bytes.len());
        for range in ranges {
            let (own, later) = rest.split_at((range.end - range.start) as usize);
            rest = later;
            if let Err(gap) = runs.find(range.start) {
                runs.hold(range.start, own[..(range.end.min(gap.end) - range.start) as usize].to_vec());
            }
        }
        Ok(bytes)
    }
}
