//! Fetches scattered elements of a buffer in one read.

use std::ops::Range;

use super::{Result, require};
use crate::data::Data;
use crate::graph::{Coding, Encoding, Tensor, Unreadable};

/// A gap of this many bytes costs less to read than another range does.
const LONGEST_GAP: u64 = 128;
const BAD_STRINGS: &str = "has a table of strings that does not fit its shape or its data";

/// A buffer of codes, one after another.
#[derive(Clone)]
pub(super) struct Store {
    pub data: Data,
    pub coding: Coding,
}

impl Store {
    pub fn of_sparse(tensor: &Tensor, count: u64, coding: Coding) -> Result<Store> {
        let data = tensor.data.clone().ok_or(Unreadable::NoData)?;
        let needed = (count * tensor.dtype.bits().unwrap_or(0)).div_ceil(8);
        require(needed <= data.len(), "has fewer values than its sparse indices call for")?;
        Ok(Store { data, coding })
    }

    /// The data holds the number of strings, the offset of each, the offset of their end, and then their bytes.
    pub fn of_strings(tensor: &Tensor, count: u64) -> Result<Store> {
        let data = match (&tensor.encoding, &tensor.data) {
            (Encoding::Dense, _) if count == 0 => vec![0; 8].into(),
            (Encoding::Dense, Some(data)) => data.clone(),
            _ => tensor.dense_data()?,
        };
        let store = Store { data, coding: Coding::Unsigned(32) };
        require((count + 2) * 4 <= store.data.len() && store.codes(&[0])? == [count], BAD_STRINGS)?;
        Ok(store)
    }

    pub fn codes(&self, positions: &[u64]) -> Result<Vec<u64>> {
        let bits = self.coding.bits();
        let mut ranges: Vec<Range<u64>> = Vec::new();
        let (mut range, mut joined) = (0..0, 0);
        // `codes` first holds the bit at which each element will lie once the ranges are joined.
        let mut codes = Vec::with_capacity(positions.len());
        for &position in positions {
            let bit = position * bits;
            let start = bit / 8;
            if range.is_empty() || start < range.start || start > range.end + LONGEST_GAP {
                joined += range.end - range.start;
                ranges.push(std::mem::replace(&mut range, start..start));
            }
            range.end = range.end.max((bit + bits).div_ceil(8));
            codes.push(bit - range.start * 8 + joined * 8);
        }
        ranges.push(range);
        let bytes = self.data.read_ranges(ranges)?;
        codes.iter_mut().for_each(|code| *code = self.coding.code_at(&bytes, *code));
        Ok(codes)
    }

    /// For each position, the two consecutive codes that start at `position × stride + offset`.
    pub fn pairs(&self, positions: &[u64], stride: u64, offset: u64) -> Result<Vec<u64>> {
        let mut both = Vec::with_capacity(2 * positions.len());
        for position in positions {
            both.extend_from_slice(&[position * stride + offset, position * stride + offset + 1]);
        }
        self.codes(&both)
    }

    /// Where each string starts and ends.
    pub fn string_bounds(&self, positions: &[u64]) -> Result<Vec<u64>> {
        let bounds = self.pairs(positions, 1, 1)?;
        // The bounds must be in order, so that strings cannot overlap and add up to more than the data.
        require(bounds.is_sorted() && bounds.last().is_none_or(|&end| end <= self.data.len()), BAD_STRINGS)?;
        Ok(bounds)
    }

    /// Passes `visit` at most `longest` bytes of each string, and whether it has more.
    pub fn each_string(
        &self,
        bounds: &[u64],
        longest: u64,
        mut visit: impl FnMut(&[u8], bool),
    ) -> Result<()> {
        let bounds: &[[u64; 2]] = bounds.as_chunks().0;
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for &[start, end] in bounds {
            let end = start + (end - start).min(longest);
            match ranges.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => ranges.push(start..end),
            }
        }
        let bytes = self.data.read_ranges(ranges)?;
        let mut rest = &bytes[..];
        for &[start, end] in bounds {
            let (own, later) = rest.split_at((end - start).min(longest) as usize);
            visit(own, end - start > longest);
            rest = later;
        }
        Ok(())
    }
}
