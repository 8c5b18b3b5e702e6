//! Views of a row-major buffer, and copies between them. Slices, transposes and broadcasts are all such copies.

use super::{element_count, unsigned_shape};

/// Below this length, going along a longer axis is faster than going through memory in order.
const SHORT_ROW: i64 = 8;

/// Some of a buffer's elements, as a tensor. Each method gives `None` if the result would leave the buffer.
#[derive(Clone, Debug)]
pub struct StridedView {
    start: i64,
    /// Each axis's size, and the distance between neighbours along it.
    axes: Vec<(i64, i64)>,
}

/// `len` elements to copy. Each end is a first index, and the step from one to the next.
#[derive(Clone, Copy)]
pub struct Row {
    pub from: (i64, i64),
    pub to: (i64, i64),
    pub len: i64,
}

impl StridedView {
    /// A whole tensor.
    pub fn of(shape: &[i64]) -> Option<StridedView> {
        let (mut axes, mut step) = (vec![(0, 0); shape.len()], 1i64);
        for (axis, &size) in axes.iter_mut().zip(shape).rev() {
            *axis = (size, step);
            step = step.checked_mul(size.max(1)).filter(|_| size >= 0)?;
        }
        Some(StridedView { start: 0, axes })
    }

    pub fn shape(&self) -> Vec<i64> {
        self.axes.iter().map(|&(size, _)| size).collect()
    }

    /// `count` positions along an axis, from `first` on, `stride` apart.
    pub fn slice(mut self, axis: usize, first: i64, count: i64, stride: i64) -> Option<StridedView> {
        let (size, step) = *self.axes.get(axis)?;
        if count != 0 {
            let last = first.checked_add(count.checked_sub(1)?.checked_mul(stride)?)?;
            (count > 0 && (0..size).contains(&first) && (0..size).contains(&last)).then_some(())?;
            self.start += first * step;
        }
        self.axes[axis] = (count, if count > 1 { step * stride } else { 0 });
        Some(self)
    }

    /// The box of this shape whose first corner is at `begins`.
    pub fn cropped(self, begins: impl IntoIterator<Item = i64>, shape: &[i64]) -> Option<StridedView> {
        let mut begins = begins.into_iter();
        (shape.len() == self.axes.len()).then_some(())?;
        shape
            .iter()
            .enumerate()
            .try_fold(self, |view, (axis, &size)| view.slice(axis, begins.next()?, size, 1))
    }

    /// Axis `i` of the result is axis `order[i]`.
    pub fn permuted(self, order: &[usize]) -> Option<StridedView> {
        let mut unused: Vec<_> = self.axes.into_iter().map(Some).collect();
        let axes = order.iter().map(|&axis| unused.get_mut(axis)?.take()).collect::<Option<Vec<_>>>()?;
        (axes.len() == unused.len()).then_some(StridedView { start: self.start, axes })
    }

    /// Repeats the elements along new leading axes, and along those of size 1.
    pub fn broadcast(self, shape: &[i64]) -> Option<StridedView> {
        let own = std::iter::repeat_n((1, 0), shape.len().checked_sub(self.axes.len())?).chain(self.axes);
        let stretched = |((own, step), &size)| {
            if own == size { Some((size, step)) } else { (own == 1).then_some((size, 0)) }
        };
        Some(StridedView { start: self.start, axes: own.zip(shape).map(stretched).collect::<Option<_>>()? })
    }

    /// Visits rows that together copy this view to `target`. The two shapes may differ in axes of size 1.
    pub fn rows_to(&self, target: &StridedView, visit: &mut dyn FnMut(Row) -> Option<()>) -> Option<()> {
        let [own, theirs] = [self, target].map(|view| view.axes.iter().filter(|(size, _)| *size != 1));
        own.clone().map(|axis| axis.0).eq(theirs.clone().map(|axis| axis.0)).then_some(())?;
        // Neighbouring axes that are contiguous in both views act as one.
        let mut axes: Vec<[i64; 3]> = Vec::new();
        for (&(size, from), &(_, to)) in own.zip(theirs) {
            match axes.last_mut() {
                _ if size == 0 => return Some(()),
                Some(outer) if outer[1..] == [from.saturating_mul(size), to.saturating_mul(size)] => {
                    *outer = [outer[0].checked_mul(size)?, from, to];
                }
                _ => axes.push([size, from, to]),
            }
        }
        let along = (0..axes.len()).max_by_key(|&axis| axes[axis][0].min(SHORT_ROW));
        let [len, from_step, to_step] = along.map_or([1, 1, 1], |axis| axes.remove(axis));
        let (mut row, mut place) =
            (Row { from: (self.start, from_step), to: (target.start, to_step), len }, vec![0; axes.len()]);
        'rows: loop {
            visit(row)?;
            for (at, &[size, from, to]) in place.iter_mut().zip(&axes).rev() {
                let moved = if *at + 1 < size { 1 } else { -*at };
                (*at, row.from.0, row.to.0) = (*at + moved, row.from.0 + moved * from, row.to.0 + moved * to);
                if moved == 1 {
                    continue 'rows;
                }
            }
            return Some(());
        }
    }
}

impl Row {
    /// A run of neighbouring elements.
    pub fn contiguous(from: i64, to: i64, len: i64) -> Row {
        Row { from: (from, 1), to: (to, 1), len }
    }

    /// Each element's index in the source, and in the target.
    pub fn indices(self) -> impl Iterator<Item = (usize, usize)> {
        let index =
            |(first, step): (i64, i64), at: i64| usize::try_from(first + at * step).unwrap_or(usize::MAX);
        (0..self.len).map(move |at| (index(self.from, at), index(self.to, at)))
    }

    /// Copies elements of `width` bytes. `None` if one lies outside its buffer.
    pub fn copy(self, source: &[u8], target: &mut [u8], width: usize) -> Option<()> {
        let bytes = |first: i64| {
            let [first, len] = [first, self.len].map(|count| usize::try_from(count).ok()?.checked_mul(width));
            Some(first?..first?.checked_add(len?)?)
        };
        match width {
            _ if (self.from.1, self.to.1) == (1, 1) => {
                target.get_mut(bytes(self.to.0)?)?.copy_from_slice(source.get(bytes(self.from.0)?)?);
                Some(())
            }
            1 => self.copy_each::<1>(source, target),
            2 => self.copy_each::<2>(source, target),
            4 => self.copy_each::<4>(source, target),
            8 => self.copy_each::<8>(source, target),
            16 => self.copy_each::<16>(source, target),
            _ => None,
        }
    }

    fn copy_each<const WIDTH: usize>(self, source: &[u8], target: &mut [u8]) -> Option<()> {
        let (source, target) = (source.as_chunks::<WIDTH>().0, target.as_chunks_mut::<WIDTH>().0);
        let [mut from, mut to] =
            [self.from.0, self.to.0].map(|first| usize::try_from(first).unwrap_or(usize::MAX));
        for _ in 0..self.len {
            *target.get_mut(to)? = *source.get(from)?;
            from = from.wrapping_add_signed(self.from.1 as isize);
            to = to.wrapping_add_signed(self.to.1 as isize);
        }
        Some(())
    }
}

/// The elements of a view of `bytes`, in row-major order.
fn gathered(bytes: &[u8], width: usize, view: StridedView) -> Option<Vec<u8>> {
    let shape = view.shape();
    let length = element_count(&unsigned_shape(&shape).ok()?).ok()?.checked_mul(width)?;
    let mut result = bytemuck::try_zeroed_vec(length).ok()?;
    view.rows_to(&StridedView::of(&shape)?, &mut |row| row.copy(bytes, &mut result, width))?;
    Some(result)
}

fn widened(shape: &[i32]) -> Vec<i64> {
    shape.iter().map(|&size| size.into()).collect()
}

/// The floats of shape `small`, repeated to fill the shape `large`. `None` if they do not broadcast.
pub fn broadcast_floats(values: &[f32], small: &[i32], large: &[i32]) -> Option<Vec<f32>> {
    let view = StridedView::of(&widened(small))?.broadcast(&widened(large))?;
    Some(bytemuck::pod_collect_to_vec(&gathered(bytemuck::cast_slice(values), 4, view)?))
}

/// The data of a tensor whose elements are `width` bytes each, with its axes in another order.
pub fn transposed_bytes(bytes: &[u8], width: usize, shape: &[i32], order: &[usize]) -> Option<Vec<u8>> {
    gathered(bytes, width, StridedView::of(&widened(shape))?.permuted(order)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn elements(view: Option<StridedView>) -> Option<Vec<u8>> {
        gathered(&Vec::from_iter(0..24), 1, view?)
    }

    #[test]
    fn views_pick_elements_in_order() {
        let matrix = || StridedView::of(&[2, 3]).unwrap();
        assert_eq!(elements(matrix().permuted(&[1, 0])), Some(vec![0, 3, 1, 4, 2, 5]));
        assert_eq!(elements(matrix().slice(1, 2, 2, -2)), Some(vec![2, 0, 5, 3]));
        assert_eq!(
            elements(matrix().slice(1, 1, 1, i64::MAX).unwrap().broadcast(&[2, 2, 2])),
            Some(vec![1, 1, 4, 4, 1, 1, 4, 4])
        );
        assert_eq!(elements(matrix().slice(0, 9, 0, 1)), Some(vec![]));
    }

    #[test]
    fn a_view_cannot_leave_its_buffer() {
        let matrix = || StridedView::of(&[2, 3]).unwrap();
        assert!(matrix().slice(1, 1, 3, 1).is_none());
        assert!(matrix().slice(1, 1, 2, i64::MAX).is_none());
        assert!(matrix().permuted(&[0, 0]).is_none());
        assert_eq!(elements(StridedView::of(&[5, 5])), None);
    }
}
