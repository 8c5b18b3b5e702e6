//! Finds single elements of a sparse tensor, without expanding it.

use super::Result;
use crate::schema::Record;
use crate::tensor::sparse::{Level, levels, list};

pub(super) struct SparseIndex {
    /// The levels in the order of traversal, with `None` where a level is dense.
    levels: Vec<(Level, Option<Listed>)>,
    stored_count: u64,
}

/// A level that lists which of its indices are there.
struct Listed {
    /// Where each parent's indices start, and where the last one's end.
    segments: Vec<i64>,
    indices: Vec<i64>,
    /// The positions in `indices`, sorted by index within each segment.
    sorted: Vec<u32>,
}

impl SparseIndex {
    /// `layout` is the tensor's `SparsityParameters`.
    pub fn new(shape: &[u64], layout: &Record) -> Result<SparseIndex> {
        SparseIndex::checked(shape, layout).ok_or("has sparse indices that do not fit its shape".into())
    }

    fn checked(shape: &[u64], layout: &Record) -> Option<SparseIndex> {
        let shape: Vec<_> = shape.iter().map(|&size| size as i64).collect();
        let mut index = SparseIndex { levels: Vec::new(), stored_count: 1 };
        for (level, metadata) in levels(&shape, layout)?.into_iter().zip(layout.records("dim_metadata")) {
            if metadata.member("format")? == "DENSE" {
                (metadata.int("dense_size") == level.size).then_some(())?;
                index.stored_count *= level.size as u64;
                index.levels.push((level, None));
            } else {
                let listed = Listed::checked(metadata, index.stored_count, level.size)?;
                index.stored_count = listed.sorted.len() as u64;
                index.levels.push((level, Some(listed)));
            }
        }
        Some(index)
    }

    pub fn stored_count(&self) -> u64 {
        self.stored_count
    }

    /// `None` for an element that is not stored.
    pub fn position_of(&self, place: u64) -> Option<u64> {
        self.levels.iter().try_fold(0, |parent, (level, listed)| {
            let index = place as i64 / level.step % level.size;
            match listed {
                Some(listed) => listed.find(parent as usize, index),
                None => Some(parent * level.size as u64 + index as u64),
            }
        })
    }

    pub fn place_of(&self, position: u64) -> u64 {
        let (mut position, mut place) = (position as i64, 0);
        for (level, listed) in self.levels.iter().rev() {
            let (parent, index) = match listed {
                Some(Listed { segments, indices, .. }) => (
                    segments.partition_point(|&start| start <= position) as i64 - 1,
                    indices[position as usize],
                ),
                None => (position / level.size, position % level.size),
            };
            place += index * level.step;
            position = parent;
        }
        place as u64
    }
}

impl Listed {
    /// `None` unless each parent has a segment of distinct indices below `size`.
    fn checked(metadata: &Record, parents: u64, size: i64) -> Option<Listed> {
        let (mut segments, indices) = (list(metadata, "array_segments")?, list(metadata, "array_indices")?);
        let parents = usize::try_from(parents).ok()?;
        let count = usize::try_from(*segments.get(parents)?).ok()?;
        segments.truncate(parents + 1);
        let is_in_range = indices.get(..count)?.iter().all(|index| (0..size).contains(index));
        (is_in_range && segments[0] == 0 && segments.is_sorted()).then_some(())?;
        let mut sorted: Vec<_> = (0..count as u32).collect();
        let index_at = |&position: &u32| indices[position as usize];
        let ascends = |segment: &[u32]| segment.is_sorted_by(|a, b| index_at(a) < index_at(b));
        for bounds in segments.windows(2) {
            let segment = &mut sorted[bounds[0] as usize..bounds[1] as usize];
            if !ascends(segment) {
                segment.sort_by_key(index_at);
                ascends(segment).then_some(())?;
            }
        }
        Some(Listed { segments, indices, sorted })
    }

    fn find(&self, parent: usize, index: i64) -> Option<u64> {
        let segment = &self.sorted[self.segments[parent] as usize..self.segments[parent + 1] as usize];
        let at = segment.binary_search_by_key(&index, |&position| self.indices[position as usize]).ok()?;
        Some(segment[at].into())
    }
}
