//! Replaces a file in a tar archive. In its header, only the size and the checksum change.

use super::{Result, between, damaged, padding, with_file};
use crate::data::Data;
use crate::format::container::tar::files;
use crate::format::error::WriteError;
use crate::format::flatbuffer::Parts;

const BLOCK: u64 = 512;

pub fn replace(archive: &Data, index: usize, content: Parts) -> Result<Parts> {
    let listed = files(archive)?;
    let own = listed.get(index).and_then(|(_, file)| file.range_in(archive)).ok_or_else(damaged)?;
    let (header_start, size) = (own.start.checked_sub(BLOCK).ok_or_else(damaged)?, content.size());
    let mut header = tar::Header::new_old();
    archive.read_at(header_start, header.as_mut_bytes())?;
    header.set_size(size);
    header.set_cksum();

    let mut pieces = vec![between(archive, 0, header_start)?, header.as_bytes().to_vec().into()];
    pieces.extend(content.into_vec());
    pieces.push(vec![0; padding(size, 0, BLOCK)].into());
    pieces.push(between(archive, own.end.next_multiple_of(BLOCK).min(archive.len()), archive.len())?);
    let (parts, written) = with_file(pieces);
    // A pax header before the file's own may state the old size too.
    match files(&written) {
        Ok(again) if again.len() == listed.len() && again[index].1.len() == size => Ok(parts),
        _ => Err(WriteError::Refused(
            "its tar archive states its size in an extended header. Save it as a file of its own".into(),
        )),
    }
}
