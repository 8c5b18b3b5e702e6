//! Replaces a section of a LiteRT-LM file. In the header, only offsets change.

use std::ops::Range;

use super::{Result, between, damaged, padding, put, shared, with_file};
use crate::data::Data;
use crate::format::bundle::{MAX_METADATA_BYTES, header};
use crate::format::container::litertlm;
use crate::format::flatbuffer::Parts;

/// The runtime maps each section into memory, so sections start at multiples of this.
const BLOCK: u64 = 16 << 10;

pub fn replace(file: &Data, index: usize, content: Parts) -> Result<Parts> {
    let mut ranges = ranges_in(file)?;
    let own = ranges.get(index).ok_or_else(damaged)?.clone();
    let others = || ranges.iter().enumerate().filter(|(at, _)| *at != index).map(|(_, range)| range);
    if others().any(|other| other.start < own.end && own.start < other.end) {
        return Err(shared());
    }
    let next = others().map(|other| other.start).filter(|&start| start >= own.end).min();
    let block_end = own.end.next_multiple_of(BLOCK).min(file.len());
    let padding_end = next.filter(|next| next - own.end < BLOCK).unwrap_or(block_end);
    let is_padding = between(file, own.end, padding_end)?.read()?.iter().all(|&byte| byte == 0);
    // From here on, the old file is copied.
    let rest = if is_padding { padding_end } else { own.end };
    let end = own.start + content.size();
    let gap = if own.end == file.len() && next.is_none() { 0 } else { padding(end, rest, BLOCK) };
    let moved = |position: u64| position - rest + end + gap as u64;
    for later in ranges.iter_mut().filter(|other| other.start >= own.end) {
        *later = moved(later.start)..moved(later.end);
    }
    ranges[index] = own.start..end;

    let old =
        Some(litertlm::header(file)?).filter(|old| old.len() <= MAX_METADATA_BYTES).ok_or_else(damaged)?;
    let mut new = old.read()?;
    for (section, range) in litertlm::sections(file)?.iter().zip(&ranges) {
        for (at, offset) in section.offsets_at.into_iter().zip([range.start, range.end]) {
            at.map(|at| put(&mut new, at as usize, 8, offset)).transpose()?;
        }
    }
    let mut pieces = vec![new.into(), between(file, old.len(), own.start)?];
    pieces.extend(content.into_vec());
    pieces.extend([vec![0; gap].into(), between(file, rest, file.len())?]);
    let (parts, written) = with_file(pieces);
    // In a damaged header, an offset may be left out, or share its bytes with another field.
    let is_sound =
        ranges_in(&written)? == ranges && header::decode(&written)?.rows() == header::decode(file)?.rows();
    if is_sound { Ok(parts) } else { Err(damaged()) }
}

fn ranges_in(file: &Data) -> Result<Vec<Range<u64>>> {
    let sections = litertlm::sections(file)?.into_iter();
    sections.map(|section| section.bytes?.range_in(file).ok_or_else(damaged)).collect()
}
