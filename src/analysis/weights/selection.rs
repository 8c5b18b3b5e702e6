//! Which elements of a tensor are meant.

/// Evenly spaced indices along one axis, all below its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub size: u64,
    pub start: u64,
    /// At least 1.
    pub step: u64,
    pub count: u64,
    /// A single index drops its axis from the result's shape.
    pub is_kept: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub spans: Vec<Span>,
}

impl Selection {
    pub(super) fn whole(shape: &[u64]) -> Selection {
        let span = |&size| Span { size, start: 0, step: 1, count: size, is_kept: true };
        Selection { spans: shape.iter().map(span).collect() }
    }

    /// A box within a whole tensor, cut to fit it. An axis that the lists leave out stays whole.
    pub fn window(mut self, starts: &[u32], counts: &[u32]) -> Selection {
        for (span, (&start, &count)) in self.spans.iter_mut().zip(starts.iter().zip(counts)) {
            span.start = span.size.min(start.into());
            span.count = (span.size - span.start).min(count.into());
        }
        self
    }

    /// Takes evenly spaced indices, so that no axis has more than `most`.
    pub fn thinned(mut self, most: u64) -> Selection {
        for span in &mut self.spans {
            let step = span.count.div_ceil(most.max(1)).max(1);
            (span.step, span.count) = (span.step * step, span.count.div_ceil(step));
        }
        self
    }

    pub fn count(&self) -> u64 {
        self.spans.iter().map(|span| span.count).product()
    }

    pub fn shape(&self) -> Vec<u64> {
        self.spans.iter().filter(|span| span.is_kept).map(|span| span.count).collect()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.spans.iter().all(|span| span.count == span.size)
    }

    /// The places of `count` selected elements from the `first`, which ascend.
    pub(super) fn places(&self, first: u64, count: u64) -> Vec<u64> {
        let (mut next, end) = (first, first + count);
        let Some(last) = self.spans.last().filter(|_| !self.is_whole()) else {
            return (first..end).collect();
        };
        let mut places = Vec::with_capacity(count as usize);
        while next < end {
            let (mut rest, mut place, mut stride) = (next, 0, 1);
            for span in self.spans.iter().rev() {
                place += (span.start + rest % span.count * span.step) * stride;
                rest /= span.count;
                stride *= span.size;
            }
            let in_row = (last.count - next % last.count).min(end - next);
            places.extend((0..in_row).map(|index| place + index * last.step));
            next += in_row;
        }
        places
    }

    pub(super) fn contains(&self, mut place: u64) -> bool {
        self.spans.iter().rev().all(|span| {
            let from_start = (place % span.size).checked_sub(span.start);
            place /= span.size;
            from_start.is_some_and(|index| index.is_multiple_of(span.step) && index / span.step < span.count)
        })
    }
}
