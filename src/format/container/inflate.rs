//! Deflated bytes, unpacked into memory within a limit.

use std::io::{self, BufReader, Read};

use flate2::bufread::ZlibDecoder;

use crate::data::{Concatenation, Data, Source, Stream};
use crate::format::error::{Cause, ReadError};

type Result<T> = std::result::Result<T, ReadError>;

/// The most that is ever unpacked for one model or attached file.
pub const MAX_UNPACKED: u64 = 1 << 30;
const MAX_CHUNK: u64 = 1 << 20;

/// Enough of `packed` to unpack `len` bytes. The bound stops gigabytes of empty deflate blocks.
pub fn start_of(packed: &Data, len: usize) -> impl io::BufRead {
    // Deflate spends at most 15 bits on a byte, and a gzip header may hold 128 KB.
    let limit = (len as u64).saturating_mul(2).saturating_add(132 << 10);
    BufReader::with_capacity(1024, Stream::new(packed).take(limit))
}

pub fn read_up_to(decoder: &mut impl Read, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decoder.take(len).read_to_end(&mut bytes).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => Cause::Container("is cut short: its packed bytes end too soon"),
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            Cause::Container("is damaged: its packed bytes make no sense, or do not fit their checksum")
        }
        _ => Cause::Io(cause),
    })?;
    Ok(bytes)
}

pub fn zlib_head(packed: &Data, len: usize) -> Result<Vec<u8>> {
    read_up_to(&mut ZlibDecoder::new(Stream::buffered(packed)), len as u64)
}

/// What zlib packed, if that has the stated size.
pub fn zlib(packed: &Data, size: u64) -> Result<Data> {
    if size > MAX_UNPACKED {
        return Err(Cause::UnpacksTooLarge.into());
    }
    let mut content = Concatenation::default();
    let fits = unpack_onto(&mut content, &mut ZlibDecoder::new(Stream::buffered(packed)), size)?;
    if !fits || content.size() != size {
        return Err(Cause::Container("is damaged: it does not unpack to its stated size").into());
    }
    Ok(Data::new(content))
}

/// Unpacks the rest onto the end of `out`. False once `out` would pass `limit` bytes.
pub fn unpack_onto(out: &mut Concatenation, decoder: &mut impl Read, limit: u64) -> Result<bool> {
    // Reading in chunks makes memory follow what really comes out, whatever size was claimed.
    loop {
        let room = limit.saturating_sub(out.size());
        let mut chunk = read_up_to(decoder, room.saturating_add(1).min(MAX_CHUNK))?;
        if chunk.is_empty() || chunk.len() as u64 > room {
            return Ok(chunk.is_empty());
        }
        chunk.shrink_to_fit();
        out.push(chunk.into());
    }
}
