//! Checked access to a FlatBuffer's tables and vectors, by position.
//!
//! The `flatbuffers` crate reads only from a slice, and a model may be too large to hold in memory.

use std::collections::HashSet;
use std::ops::Range;

use crate::data::Data;
use crate::format::error::{Cause, ReadError};
use crate::schema::{Field, Table};

type Result<T> = std::result::Result<T, ReadError>;

const PAGE: u64 = 4096;
const PAGES: u64 = 64;
/// Half of what `Cached` holds, so that reading ahead does not evict what it has just read.
const MAX_READ_AHEAD: u64 = 8 << 20;

/// Tables may share vectors, so a small file can describe a huge model. Decoding may therefore allocate only this
/// many times the bytes that it has read, within the bounds below. Weights and padding are not read, so do not count.
const BUDGET_PER_BYTE: u64 = 32;
const MIN_BUDGET: u64 = 16 << 20;
const MAX_BUDGET: u64 = 1 << 30;

pub struct Reader<'a> {
    file: &'a Data,
    /// Recent pages with their numbers, so that reading a field is rarely a call to the source.
    pages: Vec<(u64, Vec<u8>)>,
    /// The last bytes that were asked for and lie on more than one page.
    spanning: Vec<u8>,
    /// The table that a field holds, by the field and its union tag. Finding one by name is slow.
    pub(super) children: Vec<(&'static Field, u8, Option<&'static Table>)>,
    memory_used: u64,
    /// The numbers of the pages that have been read.
    seen: HashSet<u64>,
    extent: u64,
}

/// The position of a table whose vtable lies within the file.
#[derive(Clone, Copy)]
pub struct TableRef {
    start: u64,
    vtable: u64,
    pub slots: u16,
    /// A bit for each of the first slots that holds a value.
    filled: u32,
}

impl TableRef {
    /// Whether the slot may have a value. False is certain, and takes no read.
    #[inline]
    pub fn may_hold(self, slot: u16) -> bool {
        self.filled.checked_shr(slot.into()).map_or(slot < self.slots, |bits| bits & 1 == 1)
    }

    pub fn min_values(self) -> usize {
        self.filled.count_ones() as usize
    }
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a Data) -> Reader<'a> {
        let pages = vec![(u64::MAX, Vec::new()); PAGES as usize];
        Reader {
            file,
            pages,
            spanning: Vec::new(),
            children: Vec::new(),
            memory_used: 0,
            seen: HashSet::new(),
            extent: 0,
        }
    }

    /// The end of the furthest range that has been asked for, even if that lies past the end of the file.
    pub fn extent(&self) -> u64 {
        self.extent
    }

    pub fn root(&mut self) -> Result<TableRef> {
        self.table(0)
    }

    /// The table that the offset stored at `at` points to.
    pub fn table(&mut self, at: u64) -> Result<TableRef> {
        let start = self.follow(at)?;
        let back = i32::from_le_bytes(self.array(start)?);
        let vtable = start.checked_add_signed(-i64::from(back));
        let vtable = vtable.ok_or(Cause::Damaged("has its list of fields before the start of the file"))?;
        let size = u16::from_le_bytes(self.array(vtable)?);
        if size < 4 || size % 2 == 1 {
            return Err(Cause::Damaged("has a list of fields of an impossible size").into());
        }
        self.check_range(vtable, size.into())?;
        self.spend(64 + 4 * u64::from(size))?;
        let (slots, mut filled) = (size / 2 - 2, 0);
        for offset in self.bytes(vtable + 4, 2 * u64::from(slots.min(32)))?.as_chunks::<2>().0.iter().rev() {
            filled = filled << 1 | u32::from(u16::from_le_bytes(*offset) != 0);
        }
        Ok(TableRef { start, vtable, slots, filled })
    }

    /// Where a field's value is, if it is present.
    #[inline]
    pub fn field(&mut self, table: TableRef, slot: u16) -> Result<Option<u64>> {
        if !table.may_hold(slot) {
            return Ok(None);
        }
        let offset = u16::from_le_bytes(self.array(table.vtable + 4 + 2 * u64::from(slot))?);
        Ok((offset != 0).then(|| table.start + u64::from(offset)))
    }

    /// The value of a scalar field, if it is present.
    pub fn scalar<T: bytemuck::Pod>(&mut self, table: TableRef, slot: u16) -> Result<Option<T>> {
        let Some(at) = self.field(table, slot)? else { return Ok(None) };
        Ok(Some(bytemuck::pod_read_unaligned(self.bytes(at, size_of::<T>() as u64)?)))
    }

    /// Where each element of a field's vector of tables is, for `table`. An absent vector has none.
    pub fn elements(&mut self, table: TableRef, slot: u16) -> Result<impl Iterator<Item = u64> + use<>> {
        let (start, count) = match self.field(table, slot)? {
            Some(at) => self.vector(at, 4)?,
            None => (0, 0),
        };
        Ok((0..count).map(move |index| start + 4 * index))
    }

    /// Fetches at once the starts of a vector's tables, which may lie far apart, with weights between them.
    pub fn read_ahead(&mut self, table: TableRef, slot: u16) -> Result<()> {
        let (mut ranges, mut total) = (Vec::<Range<u64>>::new(), 0);
        for element in self.elements(table, slot)? {
            // A table's own vtable lies just before it, and the length of its vector just after.
            let start = self.follow(element)?;
            let end = (start + 64).next_multiple_of(PAGE).min(self.file.len());
            let mut near = start.saturating_sub(64) / PAGE * PAGE..end;
            if let Some(last) = ranges.pop_if(|last| near.start <= last.end && last.start <= near.end) {
                total -= last.end - last.start;
                near = near.start.min(last.start)..near.end.max(last.end);
            }
            total += near.end.saturating_sub(near.start);
            if near.is_empty() || total > MAX_READ_AHEAD {
                break;
            }
            ranges.push(near);
        }
        if ranges.len() > 1 && self.file.len() > MAX_READ_AHEAD {
            self.file.read_ahead(ranges)?;
        }
        Ok(())
    }

    /// The start and the element count of the vector that the offset stored at `at` points to.
    pub fn vector(&mut self, at: u64, width: usize) -> Result<(u64, u64)> {
        let start = self.follow(at)?;
        let count = u64::from(u32::from_le_bytes(self.array(start)?));
        self.check_range(start + 4, count * width as u64)?;
        Ok((start + 4, count))
    }

    /// A range of the file, unread.
    pub fn range(&mut self, start: u64, len: u64) -> Result<Data> {
        self.check_range(start, len)?;
        self.file.slice(start, len).ok_or_else(|| Cause::CutShort(len).into())
    }

    #[inline]
    pub fn array<const N: usize>(&mut self, at: u64) -> Result<[u8; N]> {
        Ok(*self.bytes(at, N as u64)?.first_chunk().expect("as many bytes as were asked for"))
    }

    /// A `len` that came from the file must first be charged to the memory budget, with `spend`.
    pub fn bytes(&mut self, at: u64, len: u64) -> Result<&[u8]> {
        self.check_range(at, len)?;
        let (number, within) = (at / PAGE, at % PAGE);
        if within + len > PAGE {
            return self.load_spanning(at, len);
        }
        let index = (number % PAGES) as usize;
        if self.pages[index].0 != number {
            self.load(index, number)?;
        }
        Ok(&self.pages[index].1[within as usize..][..len as usize])
    }

    /// Charges the memory budget for an allocation, and fails once the budget is spent.
    pub fn spend(&mut self, bytes: u64) -> Result<()> {
        self.memory_used = self.memory_used.saturating_add(bytes);
        let limit = (self.seen.len() as u64 * PAGE * BUDGET_PER_BYTE).clamp(MIN_BUDGET, MAX_BUDGET);
        if self.memory_used > limit {
            return Err(Cause::TooLarge(limit).into());
        }
        Ok(())
    }

    /// Like `spend`, for holding a range of the file that is about to be read.
    pub fn spend_on(&mut self, at: u64, len: u64, bytes: u64) -> Result<()> {
        if len > PAGE && bytes <= MAX_BUDGET {
            self.seen.extend(at / PAGE..(at + len) / PAGE);
        }
        self.spend(bytes)
    }

    #[cold]
    fn load_spanning(&mut self, at: u64, len: u64) -> Result<&[u8]> {
        self.spanning = self.range(at, len)?.read()?;
        Ok(&self.spanning)
    }

    #[cold]
    fn load(&mut self, index: usize, number: u64) -> Result<()> {
        let (held, bytes) = &mut self.pages[index];
        *held = u64::MAX;
        bytes.resize((self.file.len() - number * PAGE).min(PAGE) as usize, 0);
        self.file.read_at(number * PAGE, bytes)?;
        *held = number;
        self.seen.insert(number);
        Ok(())
    }

    fn follow(&mut self, at: u64) -> Result<u64> {
        match u32::from_le_bytes(self.array(at)?) {
            offset @ 1..0x8000_0000 => Ok(at + u64::from(offset)),
            _ => Err(Cause::Damaged("has an impossible offset").into()),
        }
    }

    #[inline]
    fn check_range(&mut self, start: u64, len: u64) -> Result<()> {
        let end = start.saturating_add(len);
        self.extent = self.extent.max(end);
        if end > self.file.len() {
            return Err(Cause::CutShort(end - self.file.len()).into());
        }
        Ok(())
    }
}
