//! Gzip, as RFC 1952 has it.

use super::inflate::Inflater;
use super::joined::Joined;
use super::zip::number;
use crate::data::Data;
use crate::format::error::{Cause, ReadError};

type Result<T> = std::result::Result<T, ReadError>;

pub const MAGIC: &[u8] = b"\x1f\x8b\x08";
const CUT_SHORT: Cause = Cause::Container("is cut short: its packed bytes end too soon");

/// Up to `len` of the first bytes. No more is unpacked.
pub fn head(file: &Data, len: usize) -> Result<Vec<u8>> {
    Inflater::head(&packed(file, 0)?.1, len)
}

/// Only unpacking tells the size, since the stated one wraps at 4 GB.
pub fn unpack(file: &Data, most: u64) -> Result<Data> {
    let (mut content, mut at) = (Joined::default(), 0);
    // Parallel packers write one member after another.
    while file.read_some(at, MAGIC.len())? == MAGIC {
        let (start, packed) = packed(file, at)?;
        let mut inflater = Inflater::new(packed);
        let checksum = inflater.finish(&mut content, most)?.ok_or(Cause::UnpacksTooLarge)?;
        at = start + inflater.consumed();
        if number(&file.read_some(at, 4)?, 0, 4).ok_or(CUT_SHORT)? != u64::from(checksum) {
            return Err(Cause::Container("is damaged: it does not unpack to its stated checksum").into());
        }
        at += 8;
    }
    Ok(Data::new(content))
}

/// Where the header at `at` ends, and all from there on.
fn packed(file: &Data, at: u64) -> Result<(u64, Data)> {
    let len = match header_len(&file.read_some(at, 256)?) {
        Some(len) => len,
        None => header_len(&file.read_some(at, 128 << 10)?).ok_or(CUT_SHORT)?,
    };
    let start = at + len as u64;
    Ok((start, file.slice(start, file.len().saturating_sub(start)).ok_or(CUT_SHORT)?))
}

fn header_len(header: &[u8]) -> Option<usize> {
    let [has_checksum, has_extra, has_name, has_comment] =
        header.get(3).map(|flags| [2, 4, 8, 16].map(|bit| flags & bit != 0))?;
    let mut len = 10;
    if has_extra {
        len += 2 + number(header, len, 2)? as usize;
    }
    for _ in 0..u8::from(has_name) + u8::from(has_comment) {
        len += 1 + header.get(len..)?.iter().position(|&byte| byte == 0)?;
    }
    Some(len + 2 * usize::from(has_checksum))
}
