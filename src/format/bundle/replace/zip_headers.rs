//! A zip's headers with new sizes and offsets. Any other field stays, which no library's writer offers. The
//! positions of fields are those of PKWARE's APPNOTE.TXT.

use super::{Result, between, damaged, padding, put};
use crate::data::Data;
use crate::format::container::zip_directory::{Directory, number};

/// In a field of four bytes, this says that the value is in ZIP64's extra field.
const ELSEWHERE: u64 = u32::MAX as u64;
const ZIP64: u64 = 1;
const ZIP64_VERSION: u8 = 45;
/// The extra field that Android's tools pad with. It holds the alignment, and then zeros.
const PADDING: u64 = 0xd935;
/// The flag that says that the sizes and the checksum follow the data.
const HAS_DESCRIPTOR: u8 = 8;

/// A file's record in the directory.
#[derive(Clone)]
pub struct Record {
    /// The fixed fields, and the name.
    head: Vec<u8>,
    extra: Vec<u8>,
    comment: Vec<u8>,
    pub size: u64,
    pub packed_size: u64,
    /// Where its local header is said to be, and where in the file that is.
    offset: u64,
    pub position: u64,
    pub checksum: u32,
    pub is_stored: bool,
}

impl Record {
    const NAME: usize = 46;
    /// The size, the packed size and the offset, in the order that ZIP64's field has them.
    const WIDENED: [usize; 3] = [24, 20, 42];

    pub fn read(directory: &Directory, at: usize) -> Option<Record> {
        let mut bytes = directory.bytes.get(at..)?;
        let [name, extra, comment] = [28, 30, 32].map(|at| number(bytes, at, 2).map(|len| len as usize));
        let (head, extra) = (bytes.split_off(..Self::NAME + name?)?, bytes.split_off(..extra?)?);
        let mut wide = around_zip64(extra).1.unwrap_or_default();
        let [size, packed_size, offset] = Self::WIDENED.map(|at| match number(head, at, 4)? {
            ELSEWHERE => number(wide.split_off(..8)?, 0, 8),
            narrow => Some(narrow),
        });
        Some(Record {
            head: head.into(),
            extra: extra.into(),
            comment: bytes.get(..comment?)?.into(),
            size: size?,
            packed_size: packed_size?,
            offset: offset?,
            position: offset?.checked_add(directory.start)?.checked_sub(directory.stated_start)?,
            checksum: number(head, 16, 4)? as u32,
            is_stored: number(head, 10, 2)? == 0,
        })
    }

    pub fn name(&self) -> &[u8] {
        &self.head[Self::NAME..]
    }

    pub fn describe(&mut self, size: u64, packed_size: u64, checksum: u32) {
        (self.size, self.packed_size, self.checksum) = (size, packed_size, checksum);
        self.head[8] &= !HAS_DESCRIPTOR;
    }

    /// The record for a file that has moved by `shift`, which wraps.
    pub fn write(&self, shift: u64) -> Result<Vec<u8>> {
        let (before, old, after) = around_zip64(&self.extra);
        let (mut head, mut wide, mut unread) = (self.head.clone(), Vec::new(), old.unwrap_or_default());
        let values = [self.size, self.packed_size, self.offset.wrapping_add(shift)];
        for (at, value) in Self::WIDENED.into_iter().zip(values) {
            let was_wide = number(&head, at, 4) == Some(ELSEWHERE);
            if was_wide {
                unread = unread.get(8..).unwrap_or_default();
            } else if value >= ELSEWHERE {
                head[6] = head[6].max(ZIP64_VERSION);
            }
            let is_wide = was_wide || value >= ELSEWHERE;
            wide.extend(value.to_le_bytes().into_iter().filter(|_| is_wide));
            put(&mut head, at, 4, if is_wide { ELSEWHERE } else { value })?;
        }
        wide.extend(unread);
        let wide = if wide.is_empty() && old.is_none() { wide } else { extra_field(ZIP64, &wide) };
        let extra = [before, &wide, after].concat();
        put(&mut head, 16, 4, self.checksum.into())?;
        put(&mut head, 30, 2, extra_length(&extra)?)?;
        Ok([head, extra, self.comment.clone()].concat())
    }
}

/// The header that comes just before a file's data.
pub struct LocalHeader {
    /// The fixed fields, and the name.
    head: Vec<u8>,
    extra: Vec<u8>,
    pub position: u64,
    pub data_start: u64,
}

impl LocalHeader {
    const NAME: u64 = 30;

    pub fn read(file: &Data, position: u64) -> Result<LocalHeader> {
        let fixed = file.slice(position, Self::NAME).ok_or_else(damaged)?.read()?;
        if !fixed.starts_with(b"PK\x03\x04") {
            return Err(damaged());
        }
        let [name, extra] = [26, 28].map(|at| number(&fixed, at, 2).unwrap_or(0));
        let (extra_start, data_start) = (position + Self::NAME + name, position + Self::NAME + name + extra);
        let (head, extra) = (between(file, position, extra_start)?, between(file, extra_start, data_start)?);
        Ok(LocalHeader { head: head.read()?, extra: extra.read()?, position, data_start })
    }

    /// Where the file's data ends, or else the descriptor after it.
    pub fn end_of_entry(&self, file: &Data, record: &Record) -> Result<u64> {
        let end =
            self.data_start + file.slice(self.data_start, record.packed_size).ok_or_else(damaged)?.len();
        if self.head[6] & HAS_DESCRIPTOR == 0 {
            return Ok(end);
        }
        // The signature is optional, and writers disagree on when the sizes take 8 bytes.
        let after = file.read_up_to(end, 24)?;
        let sizes_at = if after.starts_with(b"PK\x07\x08") { 8 } else { 4 };
        let fits = |width: &usize| {
            [sizes_at, sizes_at + width].map(|at| number(&after, at, *width))
                == [Some(record.packed_size), Some(record.size)]
        };
        Ok(end + [4, 8].into_iter().find(fits).map_or(0, |width| sizes_at + 2 * width) as u64)
    }

    /// States all in the header itself, so that no descriptor need follow.
    pub fn describe(&mut self, size: u64, packed_size: u64, checksum: u32) -> Result<()> {
        let (before, old, after) = around_zip64(&self.extra);
        let is_wide = old.is_some() || size.max(packed_size) >= ELSEWHERE;
        if is_wide {
            let wide = extra_field(ZIP64, &[size.to_le_bytes(), packed_size.to_le_bytes()].concat());
            self.extra = [&wide, before, after].concat();
            self.head[4] = self.head[4].max(ZIP64_VERSION);
        }
        self.head[6] &= !HAS_DESCRIPTOR;
        put(&mut self.head, 14, 4, checksum.into())?;
        put(&mut self.head, 18, 4, if is_wide { ELSEWHERE } else { packed_size })?;
        put(&mut self.head, 22, 4, if is_wide { ELSEWHERE } else { size })
    }

    /// The header for that position, padded so that the data is aligned as before. A gap between files would
    /// do for MediaPipe, but would stop the readers that go through a zip from its start.
    pub fn write(&self, position: u64, alignment: u64) -> Result<Vec<u8>> {
        let lacking =
            |extra: usize| padding(position + (self.head.len() + extra) as u64, self.data_start, alignment);
        let mut extra = self.extra.clone();
        if lacking(extra.len()) > 0 {
            let kept = extra_fields(&self.extra).filter(|(id, _)| ![0, PADDING].contains(id));
            extra = kept.flat_map(|(_, field)| field).copied().collect();
        }
        if lacking(extra.len()) > 0 {
            let own = 1u16 << (self.data_start | alignment).trailing_zeros();
            let content = [own.to_le_bytes().to_vec(), vec![0; lacking(extra.len() + 6)]].concat();
            extra.extend(extra_field(PADDING, &content));
        }
        let mut head = self.head.clone();
        put(&mut head, 28, 2, extra_length(&extra)?)?;
        Ok([head, extra].concat())
    }
}

/// What follows the records of a directory that now has this size, and has moved by `shift`.
pub fn end_records(directory: &Directory, size: u64, shift: u64) -> Result<Vec<u8>> {
    const ZIP64_SIZE: usize = 76;
    let (start, count) = (directory.stated_start.wrapping_add(shift), directory.records.len() as u64);
    let (before, mut end) = (&directory.bytes[..directory.end], directory.bytes[directory.end..].to_vec());
    let mut zip64 = Vec::new();
    if directory.is_zip64 {
        zip64 = before[before.len() - ZIP64_SIZE..].to_vec();
    } else if start >= ELSEWHERE {
        zip64 = vec![0; ZIP64_SIZE];
        let version = ZIP64_VERSION.into();
        let record = [
            (0, 4, 0x0606_4b50),
            (4, 8, 44),
            (12, 2, version),
            (14, 2, version),
            (24, 8, count),
            (32, 8, count),
        ];
        let locator = [(56, 4, 0x0706_4b50), (72, 4, 1)];
        record
            .iter()
            .chain(&locator)
            .try_for_each(|&(at, width, value)| put(&mut zip64, at, width, value))?;
    }
    if !zip64.is_empty() {
        for (at, value) in [(40, size), (48, start), (64, start.wrapping_add(size))] {
            put(&mut zip64, at, 8, value)?;
        }
    }
    for (at, value) in [(12, size), (16, start)] {
        if zip64.is_empty() || number(&end, at, 4) != Some(ELSEWHERE) {
            put(&mut end, at, 4, value.min(ELSEWHERE))?;
        }
    }
    Ok([zip64, end].concat())
}

/// Each field's id, and its bytes from the id on. Stray bytes at the end are left out.
fn extra_fields(mut extra: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        let (id, len) = (number(extra, 0, 2)?, number(extra, 2, 2)?);
        Some((id, extra.split_off(..4 + len as usize)?))
    })
}

/// The bytes before ZIP64's field, its content, and the bytes after it.
fn around_zip64(extra: &[u8]) -> (&[u8], Option<&[u8]>, &[u8]) {
    let mut start = 0;
    for (id, field) in extra_fields(extra) {
        if id == ZIP64 {
            return (&extra[..start], Some(&field[4..]), &extra[start + field.len()..]);
        }
        start += field.len();
    }
    (&[], None, extra)
}

fn extra_field(id: u64, content: &[u8]) -> Vec<u8> {
    [&(id as u16).to_le_bytes(), &(content.len() as u16).to_le_bytes(), content].concat()
}

fn extra_length(extra: &[u8]) -> Result<u64> {
    u16::try_from(extra.len()).map(u64::from).map_err(|_| damaged())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::container::tests::{STORED, fields, zip_of};

    #[test]
    fn sizes_past_4_gb_move_into_zip64_fields_and_the_data_stays_aligned() {
        let file = Data::from(zip_of(&[("ab", b"data")], STORED));
        let size: u64 = 5 << 30;
        let wide = [fields(&[(1, 2), (16, 2)]), size.to_le_bytes().repeat(2)].concat();

        let mut header = LocalHeader::read(&file, 0).unwrap();
        header.describe(size, size, 7).unwrap();
        let header = header.write(0, 32).unwrap();
        assert_eq!((header[4], &header[18..26], &header[32..52]), (45, &[0xff; 8][..], &wide[..]));
        assert_eq!((header.len(), number(&header, 28, 2)), (64, Some(32)));

        let mut record = Record::read(&Directory::find(&file, 0).unwrap().unwrap(), 0).unwrap();
        record.describe(size, size, 7);
        let record = record.write(0).unwrap();
        assert_eq!((record[6], &record[20..28], &record[48..]), (45, &[0xff; 8][..], &wide[..]));
    }
}
