//! Turns many small reads into a few large ones. In a browser, a read costs about the same at any size.

use std::cell::RefCell;
use std::io;
use std::ops::Range;

use super::{Source, changed_on_disk};

const BLOCK: u64 = 16 << 10;
const MAX_CACHED_READ: u64 = 4 * BLOCK;
const MAX_FETCHED_WHOLE: u64 = 8 << 20;
/// While reads are sequential, each fetch is twice as long as the last, up to this.
const MAX_SPAN: u64 = 4 << 20;
/// Reads still count as sequential if they skip this much, which is cheaper to read than a separate read is.
const MAX_STRIDE: u64 = 128 << 10;
const CAPACITY: usize = 16 << 20;

/// A source that remembers about 16 MB of its small reads. Large reads pass through.
pub struct Cached<S> {
    source: S,
    size: u64,
    spans: RefCell<Spans>,
}

#[derive(Default)]
struct Spans {
    /// Each span's offset and bytes, sorted. No span is empty, and they do not overlap.
    held: Vec<(u64, Vec<u8>)>,
    total: usize,
}

impl Spans {
    /// The bytes from `offset` to the end of its span, or else the gap between spans that it lies in.
    fn find(&self, offset: u64) -> Result<&[u8], Range<u64>> {
        let next = self.held.partition_point(|(start, _)| *start <= offset);
        let gap_end = self.held.get(next).map_or(u64::MAX, |(start, _)| *start);
        let Some((start, bytes)) = self.held[..next].last() else { return Err(0..gap_end) };
        match start + bytes.len() as u64 {
            end if offset < end => Ok(&bytes[(offset - start) as usize..]),
            end => Err(end..gap_end),
        }
    }

    fn insert(&mut self, start: u64, bytes: Vec<u8>) {
        self.total += bytes.len();
        self.held.insert(self.held.partition_point(|(other, _)| *other < start), (start, bytes));
    }

    fn make_room(&mut self, len: usize) {
        if self.total + len > CAPACITY {
            (self.held, self.total) = (Vec::new(), 0);
        }
    }
}

impl<S: Source> Cached<S> {
    pub fn new(source: S) -> Cached<S> {
        Cached { size: source.size(), source, spans: RefCell::default() }
    }

    fn fetch(&self, spans: &mut Spans, offset: u64, gap: Range<u64>) -> io::Result<()> {
        let next = spans.held.partition_point(|(start, _)| *start <= offset);
        // Several sequences of reads may interleave, so each takes its length from the span beside it.
        let doubled = |span: Option<&(u64, Vec<u8>)>, stride: u64| match span {
            Some((_, bytes)) if stride < MAX_STRIDE => (2 * bytes.len() as u64).clamp(BLOCK, MAX_SPAN),
            _ => BLOCK,
        };
        // FlatBuffers are built back to front, so reads go backwards as often as forwards.
        let up = doubled(spans.held[..next].last(), offset - gap.start);
        let down = doubled(spans.held.get(next), gap.end - offset);
        let block = offset - offset % BLOCK;
        let wanted = match self.size {
            ..=MAX_FETCHED_WHOLE => 0..self.size,
            _ => block.saturating_sub(down - BLOCK)..block.saturating_add(up),
        };
        let span = wanted.start.max(gap.start)..wanted.end.min(gap.end).min(self.size);
        let mut bytes = vec![0; (span.end - span.start) as usize];
        self.source.read_at(span.start, &mut bytes)?;
        spans.make_room(bytes.len());
        spans.insert(span.start, bytes);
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
        let spans = &mut *self.spans.borrow_mut();
        while !buffer.is_empty() {
            match spans.find(offset) {
                Ok(available) => {
                    let (now, later) = buffer.split_at_mut(available.len().min(buffer.len()));
                    now.copy_from_slice(&available[..now.len()]);
                    offset += now.len() as u64;
                    buffer = later;
                }
                Err(_) if buffer.len() as u64 > MAX_CACHED_READ => {
                    return self.source.read_at(offset, buffer);
                }
                Err(gap) => self.fetch(spans, offset, gap)?,
            }
        }
        Ok(())
    }

    /// Some sources notice a change only when they are read, and some not even then.
    fn confirm_unchanged(&self) -> io::Result<()> {
        self.source.confirm_unchanged()?;
        let held = &self.spans.borrow().held;
        let ranges: Vec<_> = held.iter().map(|(start, bytes)| *start..start + bytes.len() as u64).collect();
        let mut fresh = &self.source.read_ranges(&ranges)?[..];
        let mut is_same = |bytes: &Vec<u8>| fresh.split_off(..bytes.len()) == Some(bytes);
        if held.iter().all(|(_, bytes)| is_same(bytes)) { Ok(()) } else { Err(changed_on_disk()) }
    }

    /// Caches the ranges too, so that a reader can fetch ahead what it will need.
    fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        let bytes = self.source.read_ranges(ranges)?;
        let (spans, mut rest) = (&mut *self.spans.borrow_mut(), &bytes[..]);
        spans.make_room(bytes.len());
        for range in ranges {
            let (own, later) = rest.split_at((range.end - range.start) as usize);
            rest = later;
            if let Err(gap) = spans.find(range.start) {
                spans.insert(range.start, own[..(range.end.min(gap.end) - range.start) as usize].to_vec());
            }
        }
        Ok(bytes)
    }
}
