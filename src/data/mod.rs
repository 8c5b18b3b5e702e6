//! Lazy byte ranges. Weights stay in their file until they are read, so opening a model copies none of them.

mod cache;
mod concatenation;
mod stream;

use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;

pub use cache::Cached;
pub use concatenation::Concatenation;
pub use stream::Stream;
use xxhash_rust::xxh3::Xxh3Default;

const _: () = assert!(cfg!(target_endian = "little"), "a model's numbers are read in place");

/// Long ranges are read this many bytes at a time, which bounds the memory that gigabytes of weights take.
const CHUNK: u64 = 1 << 20;

/// Random access to a model's bytes, such as a file or a browser's `Blob`.
pub trait Source {
    /// The number of bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// The bytes of several ranges, none of them empty, one after another. A source whose reads are
    /// slow to start can make this one read.
    #[doc(hidden)]
    fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for range in ranges {
            let start = bytes.len();
            bytes.resize(start + (range.end - range.start) as usize, 0);
            self.read_at(range.start, &mut bytes[start..])?;
        }
        Ok(bytes)
    }

    /// Fails if the bytes are known to have changed since the source was opened.
    #[doc(hidden)]
    fn confirm_unchanged(&self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn changed_on_disk() -> io::Error {
    io::Error::other("The file has changed on disk since it was opened, or is gone. Open it again.")
}

impl Source for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let bytes = usize::try_from(offset).ok().and_then(|start| self.get(start..)?.get(..buffer.len()));
        buffer.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}

/// The source's address, the offset and the length.
pub(crate) type Identity = (usize, u64, u64);

/// A range of a source. Cloning and slicing read nothing.
#[derive(Clone)]
pub(crate) struct Data {
    source: Rc<dyn Source>,
    offset: u64,
    len: u64,
    depth: u8,
}

impl Data {
    pub fn new(source: impl Source + 'static) -> Data {
        Data::computed(source, 0)
    }

    /// Data whose source computes its bytes from other data on every read.
    pub fn computed(source: impl Source + 'static, depth: u8) -> Data {
        Data { len: source.size(), source: Rc::new(source), offset: 0, depth }
    }

    /// How many computed sources a read goes through before it reaches stored bytes.
    pub fn depth(&self) -> u8 {
        self.depth
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// `None` if the range reaches past the end.
    pub fn slice(&self, offset: u64, len: u64) -> Option<Data> {
        (offset.checked_add(len)? <= self.len).then(|| Data {
            source: self.source.clone(),
            offset: self.offset + offset,
            len,
            depth: self.depth,
        })
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match offset.checked_add(buffer.len() as u64) {
            Some(end) if end <= self.len => self.source.read_at(self.offset + offset, buffer),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Lets a caching source fetch at once what will soon be read. The ranges lie within this data.
    pub fn read_ahead(&self, ranges: Vec<Range<u64>>) -> io::Result<()> {
        self.source.read_ranges(&self.in_source(ranges)).map(drop)
    }

    /// The bytes of several ranges, one after another.
    pub fn read_ranges(&self, mut ranges: Vec<Range<u64>>) -> io::Result<Vec<u8>> {
        ranges.retain(|range| !range.is_empty());
        if ranges.iter().any(|range| range.end > self.len) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match &ranges[..] {
            [] => Ok(Vec::new()),
            [one] => self.slice(one.start, one.end - one.start).ok_or(io::ErrorKind::UnexpectedEof)?.read(),
            _ => self.source.read_ranges(&self.in_source(ranges)),
        }
    }

    fn in_source(&self, mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
        ranges.iter_mut().for_each(|range| *range = self.offset + range.start..self.offset + range.end);
        ranges
    }

    pub fn confirm_unchanged(&self) -> io::Result<()> {
        self.source.confirm_unchanged()
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        self.read_as()
    }

    /// Up to `most` bytes from `offset` on: fewer near the end, and none past it.
    pub fn read_up_to(&self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        let len = self.len.saturating_sub(offset).min(most as u64);
        self.slice(offset, len).map_or(Ok(Vec::new()), |some| some.read())
    }

    /// The bytes as little-endian numbers. An incomplete number at the end is left out.
    pub fn read_as<Number: bytemuck::Pod>(&self) -> io::Result<Vec<Number>> {
        let len = usize::try_from(self.len).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let mut numbers =
            bytemuck::try_zeroed_vec(len / size_of::<Number>()).map_err(|()| io::ErrorKind::OutOfMemory)?;
        self.read_at(0, bytemuck::cast_slice_mut(&mut numbers))?;
        Ok(numbers)
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.for_each_chunk(|_, chunk| out.write_all(chunk))
    }

    /// Calls `visit` with each chunk of the bytes and its offset.
    pub fn for_each_chunk(&self, mut visit: impl FnMut(u64, &[u8]) -> io::Result<()>) -> io::Result<()> {
        let mut buffer = vec![0; self.len.min(CHUNK) as usize];
        for start in (0..self.len).step_by(CHUNK as usize) {
            let chunk = &mut buffer[..(self.len - start).min(CHUNK) as usize];
            self.read_at(start, chunk)?;
            visit(start, chunk)?;
        }
        Ok(())
    }

    /// A hash of the content, which is the same on every run and every target.
    pub fn digest(&self) -> io::Result<u64> {
        let mut hasher = Xxh3Default::new();
        self.for_each_chunk(|_, chunk| {
            hasher.update(chunk);
            Ok(())
        })?;
        Ok(hasher.digest())
    }

    /// Where these bytes lie in `whole`, if they were sliced from it.
    pub fn range_in(&self, whole: &Data) -> Option<Range<u64>> {
        let start = self.offset.checked_sub(whole.offset)?;
        let inside = Rc::ptr_eq(&self.source, &whole.source) && start + self.len <= whole.len;
        inside.then(|| start..start + self.len)
    }

    /// A key that is equal for the same range of the same source, whatever its content.
    pub fn identity(&self) -> Identity {
        (Rc::as_ptr(&self.source).addr(), self.offset, self.len)
    }
}

impl From<Vec<u8>> for Data {
    fn from(bytes: Vec<u8>) -> Data {
        Data::new(bytes)
    }
}

/// Data compares by content. Bytes that cannot be read equal only themselves.
impl PartialEq for Data {
    fn eq(&self, other: &Data) -> bool {
        let mut theirs = Vec::new();
        let compare = |start, chunk: &[u8]| {
            theirs.resize(chunk.len(), 0);
            other.read_at(start, &mut theirs)?;
            // In wasm, `==` on slices goes byte by byte, so this compares eight at a time.
            let ((words, rest), (their_words, their_rest)) =
                (chunk.as_chunks::<8>(), theirs.as_chunks::<8>());
            if words.iter().eq(their_words) && rest == their_rest {
                Ok(())
            } else {
                Err(io::ErrorKind::InvalidData.into())
            }
        };
        self.identity() == other.identity() || (self.len == other.len && self.for_each_chunk(compare).is_ok())
    }
}

impl std::fmt::Debug for Data {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} bytes at {}", self.len, self.offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_in_the_last_piece_counts() {
        let ending_in = |last| Data::from([vec![1; 2 * CHUNK as usize], vec![last]].concat());
        assert_eq!(ending_in(2), ending_in(2));
        assert_ne!(ending_in(2), ending_in(3));
        assert_ne!(ending_in(2).digest().unwrap(), ending_in(3).digest().unwrap());
    }
}
