//! Where the items of a batch lie in a tensor.
//!
//! The element at row-major index `i` belongs to item `i // run % batch`. A reshape keeps the order of the
//! elements, so it keeps `run`, whatever it does to the axes.

use std::ops::Range;

use crate::infer::Dim;

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub shape: &'a [Dim],
    pub batch: &'a Dim,
    /// How many elements in a row belong to one item.
    pub run: &'a Dim,
}

/// The elements in one position of the axis before `axis`.
pub fn elements_from(shape: &[Dim], axis: usize) -> Dim {
    shape[axis..].iter().product()
}

impl Layout<'_> {
    /// The axes along which the item changes. There are several only where a reshape has cut through items.
    pub fn axes(self) -> Option<Range<usize>> {
        let round = self.run * self.batch;
        let crosses_items = |&axis: &usize| {
            self.shape[axis] != 1
                && !elements_from(self.shape, axis).divides(self.run)
                && !round.divides(&elements_from(self.shape, axis + 1))
        };
        let mut axes = (0..self.shape.len()).filter(crosses_items);
        let first = axes.next()?;
        Some(first..axes.next_back().unwrap_or(first) + 1)
    }

    /// The axis that has one position for each item.
    pub fn own_axis(self) -> Option<usize> {
        (0..self.shape.len())
            .find(|&axis| self.shape[axis] == *self.batch && elements_from(self.shape, axis + 1) == *self.run)
    }

    /// Whether all of one item comes before all of the next.
    pub fn is_in_order(self) -> bool {
        self.run * self.batch == elements_from(self.shape, 0)
    }
}
