//! The files in a tar archive, each as a range of it.

use std::io::{self, Read, Seek, SeekFrom};

use crate::data::{Data, Stream};
use crate::format::error::{Cause, ReadError};

/// The limit on headers and long names, which the library holds in memory.
const MAX_HEADER_BYTES: u64 = 64 << 20;
const CUT_SHORT: Cause = Cause::Container("is a tar archive that is cut short, or damaged");

pub fn begins(head: &[u8]) -> bool {
    // A text file may have "ustar" there too, but has no NUL bytes.
    head.get(257..262) == Some(b"ustar") && head.contains(&0)
}

/// Each file with its path, which must not be trusted. Folders and links are left out.
pub fn files(archive: &Data) -> Result<Vec<(String, Data)>, ReadError> {
    let mut headers = Headers(Stream::new(archive).take(MAX_HEADER_BYTES));
    let listed = list(archive, &mut headers);
    match headers.0.limit() {
        0 => Err(Cause::Container("holds more files than the limit of about 60,000").into()),
        _ => Ok(listed.ok_or(CUT_SHORT)?),
    }
}

fn list(archive: &Data, headers: &mut Headers) -> Option<Vec<(String, Data)>> {
    let mut files = Vec::new();
    for entry in ::tar::Archive::new(headers).entries_with_seek().ok()? {
        let entry = entry.ok()?;
        let kind = entry.header().entry_type();
        if kind.is_file() || kind.is_contiguous() {
            let content = archive.slice(entry.raw_file_position(), entry.size())?;
            files.push((String::from_utf8_lossy(&entry.path_bytes()).into_owned(), content));
        }
    }
    Some(files)
}

/// A stream whose limit counts only the bytes that are read, and not the files' content, which is skipped.
struct Headers(io::Take<Stream>);

impl Read for Headers {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Headers {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.get_mut().seek(to)
    }
}
