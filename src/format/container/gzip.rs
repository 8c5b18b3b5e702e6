//! Gzipped files.

use std::io::Seek;

use flate2::bufread::GzDecoder;

use super::inflate;
use crate::data::{Concatenation, Data, Stream};
use crate::format::error::{Cause, ReadError};

type Result<T> = std::result::Result<T, ReadError>;

pub const MAGIC: &[u8] = b"\x1f\x8b\x08";

/// Up to `len` of the first bytes. No more is unpacked.
pub fn head(file: &Data, len: usize) -> Result<Vec<u8>> {
    inflate::read_up_to(&mut GzDecoder::new(inflate::start_of(file, len)), len as u64)
}

/// Unpacks up to `limit` bytes. The size that gzip states is ignored, since it wraps at 4 GB.
pub fn unpack(file: &Data, limit: u64) -> Result<Data> {
    let (mut content, mut packed) = (Concatenation::default(), Stream::buffered(file));
    // Parallel packers write one member after another. `MultiGzDecoder` would refuse the padding after the last.
    while file.read_up_to(packed.stream_position()?, MAGIC.len())? == MAGIC {
        if !inflate::unpack_onto(&mut content, &mut GzDecoder::new(&mut packed), limit)? {
            return Err(Cause::UnpacksTooLarge.into());
        }
    }
    Ok(Data::new(content))
}
