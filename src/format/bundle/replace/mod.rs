//! Gives one member of a container new content. The rest stays as ranges of the original, so none of it is read.

mod sections;
mod tar;
mod zip;
mod zip_headers;

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;

use crate::data::{Concatenation, Data};
use crate::format::Written;
use crate::format::container::member::{Holder, Member, Place};
use crate::format::error::WriteError;
use crate::format::flatbuffer::Parts;

type Result<T> = std::result::Result<T, WriteError>;

/// The container at `place`, with `new` in the stead of `member`.
pub fn member(member: &Member, place: &Place, new: Written) -> Result<Written> {
    if let Some(array) = &member.array {
        return Ok(array.with_model(new)?);
    }
    let Written { parts, mut warnings } = new;
    let mut content = Parts::default();
    parts.into_iter().for_each(|part| content.push(part));
    let container = || place.container.content.unpacked();
    let parts = match place.holder {
        Holder::Zip => zip::replace(&container()?, place.index, content, &mut warnings)?,
        Holder::Tar => tar::replace(&container()?, place.index, content)?,
        Holder::Litertlm => sections::replace(&container()?, place.index, content)?,
        Holder::Gzip => gzip(content)?,
        Holder::Source => return Err(damaged()),
    };
    Ok(Written { parts: parts.into_vec(), warnings })
}

fn gzip(content: Parts) -> io::Result<Parts> {
    let size = content.size() as u32;
    let (packed, checksum) = pack(content, true)?;
    let mut file = Parts::default();
    file.push(b"\x1f\x8b\x08\0\0\0\0\0\0\xff".to_vec().into());
    file.append(packed);
    file.push([checksum.to_le_bytes(), size.to_le_bytes()].concat().into());
    Ok(file)
}

/// The content, deflated into memory or as it is, and its CRC-32.
fn pack(content: Parts, deflates: bool) -> io::Result<(Parts, u32)> {
    let (mut packed, mut checksum) = (Parts::default(), crc32fast::Hasher::new());
    let mut encoder = deflates.then(|| DeflateEncoder::new(Vec::new(), Compression::default()));
    for part in content.into_vec() {
        part.for_each_chunk(|_, chunk| {
            checksum.update(chunk);
            let Some(encoder) = &mut encoder else { return Ok(()) };
            encoder.write_all(chunk)?;
            packed.push(std::mem::take(encoder.get_mut()).into());
            Ok(())
        })?;
        if !deflates {
            packed.push(part);
        }
    }
    packed.push(encoder.map(DeflateEncoder::finish).transpose()?.unwrap_or_default().into());
    Ok((packed, checksum.finalize()))
}

/// The parts, and the file that they make, so that it can be read back.
fn with_file(pieces: Vec<Data>) -> (Parts, Data) {
    let (mut parts, mut file) = (Parts::default(), Concatenation::default());
    for piece in pieces {
        parts.push(piece.clone());
        file.push(piece);
    }
    (parts, Data::new(file))
}

fn between(file: &Data, start: u64, end: u64) -> Result<Data> {
    end.checked_sub(start).and_then(|len| file.slice(start, len)).ok_or_else(damaged)
}

/// How far `at` is from the next position that lies as `like` does, relative to multiples of a power of two.
fn padding(at: u64, like: u64, alignment: u64) -> usize {
    (like.wrapping_sub(at) % alignment) as usize
}

/// Writes the little-endian number of `width` bytes at `at`.
fn put(bytes: &mut [u8], at: usize, width: usize, value: u64) -> Result<()> {
    let field = bytes.get_mut(at..).and_then(|rest| rest.get_mut(..width)).ok_or_else(damaged)?;
    field.copy_from_slice(&value.to_le_bytes()[..width]);
    Ok(())
}

fn damaged() -> WriteError {
    WriteError::Refused("its bundle is damaged. Save it as a file of its own".into())
}

fn shared() -> WriteError {
    WriteError::Refused("another part of its bundle shares its bytes. Save it as a file of its own".into())
}
