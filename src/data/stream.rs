//! `Data` as the `Read` and `Seek` that libraries ask for.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use super::Data;

pub struct Stream {
    data: Data,
    position: u64,
}

impl Stream {
    pub fn new(data: &Data) -> Stream {
        Stream { data: data.clone(), position: 0 }
    }

    /// A stream for reading all of the data, in few reads: in a browser, each read of a file is slow to start.
    pub fn buffered(data: &Data) -> BufReader<Stream> {
        BufReader::with_capacity(data.len().min(1 << 20) as usize, Stream::new(data))
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.data.len().saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if len > 0 {
            self.data.read_at(self.position, &mut buffer[..len])?;
        }
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Stream {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.data.len().checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
