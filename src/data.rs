//! Bytes that stay where they are until someone needs them.

use std::io::{self, Write};
use std::ops::Range;
use std::rc::Rc;

/// Random access to a model's bytes, such as a file or a browser's `Blob`.
pub trait Source {
    /// The number of bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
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
}

impl Data {
    pub fn new(source: impl Source + 'static) -> Data {
        Data { len: source.size(), source: Rc::new(source), offset: 0 }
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
        })
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        match offset.checked_add(buffer.len() as u64) {
            Some(end) if end <= self.len => self.source.read_at(self.offset + offset, buffer),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        let len = usize::try_from(self.len).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).map_err(|_| io::ErrorKind::OutOfMemory)?;
        bytes.resize(len, 0);
        self.read_at(0, &mut bytes)?;
        Ok(bytes)
    }

    /// Copies in pieces, so that gigabytes of weights never sit in memory.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        const PIECE: u64 = 1 << 20;
        let mut buffer = vec![0; self.len.min(PIECE) as usize];
        for start in (0..self.len).step_by(PIECE as usize) {
            let piece = &mut buffer[..(self.len - start).min(PIECE) as usize];
            self.read_at(start, piece)?;
            out.write_all(piece)?;
        }
        Ok(())
    }

    /// Where these bytes lie in `whole`, if they were sliced from it.
    pub fn range_in(&self, whole: &Data) -> Option<Range<u64>> {
        let start = self.offset.checked_sub(whole.offset)?;
        let inside = Rc::ptr_eq(&self.source, &whole.source) && start + self.len <= whole.len;
        inside.then(|| start..start + self.len)
    }

    /// Equal for the same range of the same source. Says nothing about content.
    pub fn identity(&self) -> Identity {
        (Rc::as_ptr(&self.source).addr(), self.offset, self.len)
    }
}

impl From<Vec<u8>> for Data {
    fn from(bytes: Vec<u8>) -> Data {
        Data::new(bytes)
    }
}

/// By content. Bytes that cannot be read equal only themselves.
impl PartialEq for Data {
    fn eq(&self, other: &Data) -> bool {
        self.identity() == other.identity()
            || (self.len == other.len && matches!((self.read(), other.read()), (Ok(a), Ok(b)) if a == b))
    }
}

impl std::fmt::Debug for Data {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} bytes at {}", self.len, self.offset)
    }
}
