//! The offsets that Micro's greedy planner gives: the largest buffer first, each in the lowest gap that holds it.
//!
//! Micro scans every placed buffer for each new one. Here a segment tree over time finds the memory in use, so that a
//! long chain takes O(n log n).

use std::cmp::Reverse;
use std::ops::Range;

use super::lifetimes::Lifetime;

/// How many steps the search for gaps may take: this many for each buffer, and `SPARE_STEPS` more.
const STEPS_PER_BUFFER: usize = 64;
const SPARE_STEPS: usize = 1 << 21;

pub struct Request {
    pub bytes: u64,
    pub lifetime: Lifetime,
    /// The offset that an offline plan gives it.
    pub fixed: Option<u64>,
}

/// Once the steps are spent, the remaining buffers are stacked on top. That takes no less than Micro's own plan.
pub fn offsets(requests: &[Request]) -> Vec<u64> {
    let mut order: Vec<usize> = (0..requests.len()).collect();
    order.sort_unstable_by_key(|&index| {
        (requests[index].fixed.is_none(), Reverse((requests[index].bytes, index)))
    });
    let moments = requests.iter().map(|request| moments(request).end).max().unwrap_or(0);
    let mut usage = Usage::new(moments);
    let (mut offsets, mut top) = (vec![0; requests.len()], 0);
    let most_steps = requests.len().saturating_mul(STEPS_PER_BUFFER).saturating_add(SPARE_STEPS);
    for index in order {
        let request = &requests[index];
        offsets[index] = match usage.steps < most_steps {
            true => usage.place(request),
            false => request.fixed.unwrap_or(top),
        };
        top = top.max(offsets[index] + request.bytes);
    }
    offsets
}

/// Counted from -1.
fn moments(Request { lifetime, .. }: &Request) -> Range<usize> {
    (lifetime.first + 1) as usize..(lifetime.last.max(lifetime.first) + 2) as usize
}

/// Ranges of bytes in order, no two of which touch.
#[derive(Clone, Default)]
struct Ranges(Vec<Range<u64>>);

/// Node 1 is all of time, and node `n` has its halves in `2n` and `2n + 1`. A buffer is entered at the fewest nodes
/// that make up its lifetime.
struct Usage {
    /// What is entered at each node, and so in use all through its time.
    throughout: Vec<Ranges>,
    /// What is entered at or below each node.
    at_some_time: Vec<Ranges>,
    steps: usize,
}

impl Usage {
    fn new(moments: usize) -> Usage {
        let nodes = vec![Ranges::default(); 2 * moments.next_power_of_two()];
        Usage { throughout: nodes.clone(), at_some_time: nodes, steps: 0 }
    }

    fn place(&mut self, request: &Request) -> u64 {
        let (leaves, moments) = (self.throughout.len() / 2, moments(request));
        let (first, last) = (leaves + moments.start, leaves + moments.end - 1);
        let parts = nodes_between(first, last);
        let offset = request.fixed.unwrap_or_else(|| {
            let above = (1..=leaves.ilog2()).flat_map(|level| [first >> level, last >> level]);
            let sets = parts
                .iter()
                .map(|&node| &self.at_some_time[node])
                .chain(above.map(|node| &self.throughout[node]));
            let sets = sets.map(|set| &set.0[..]).filter(|set| !set.is_empty()).collect();
            lowest_gap(sets, request.bytes, &mut self.steps)
        });
        let taken = offset..offset + request.bytes;
        for mut node in parts.into_iter().filter(|_| !taken.is_empty()) {
            self.throughout[node].add(&taken, &mut self.steps);
            // What a node has already, all above it have too.
            while node > 0 && self.at_some_time[node].add(&taken, &mut self.steps) {
                node /= 2;
            }
        }
        offset
    }
}

/// The fewest nodes that cover just these leaves and those between them.
fn nodes_between(first: usize, last: usize) -> Vec<usize> {
    let (mut start, mut end, mut nodes) = (first, last + 1, Vec::new());
    while start < end {
        nodes.extend((start % 2 == 1).then_some(start));
        nodes.extend((end % 2 == 1).then_some(end - 1));
        (start, end) = (start.div_ceil(2), end / 2);
    }
    nodes
}

fn lowest_gap(mut sets: Vec<&[Range<u64>]>, bytes: u64, steps: &mut usize) -> u64 {
    let mut offset = 0;
    loop {
        let before = offset;
        for set in &mut sets {
            while let Some(taken) = set.split_first().filter(|(taken, _)| taken.start < offset + bytes) {
                (offset, *set) = (offset.max(taken.0.end), taken.1);
                *steps += 1;
            }
        }
        if offset == before {
            return offset;
        }
    }
}

impl Ranges {
    /// Whether any of it is new.
    fn add(&mut self, new: &Range<u64>, steps: &mut usize) -> bool {
        let from = self.0.partition_point(|range| range.end < new.start);
        let to = self.0.partition_point(|range| range.start <= new.end);
        let touched = &self.0[from..to];
        if touched.first().is_some_and(|range| range.start <= new.start && new.end <= range.end) {
            return false;
        }
        let start = touched.first().map_or(new.start, |range| range.start.min(new.start));
        let end = touched.last().map_or(new.end, |range| range.end.max(new.end));
        *steps += (self.0.len() - to) / 16;
        self.0.splice(from..to, std::iter::once(start..end));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The definition: each buffer is compared with all before it.
    fn plain_offsets(requests: &[Request]) -> Vec<u64> {
        let mut order: Vec<usize> = (0..requests.len()).rev().collect();
        order.sort_by_key(|&index| (requests[index].fixed.is_none(), Reverse(requests[index].bytes)));
        let mut offsets = vec![0; requests.len()];
        for (done, &index) in order.iter().enumerate() {
            let Request { bytes, lifetime, fixed } = requests[index];
            let collides = |offset: u64, other: usize| {
                let theirs = &requests[other];
                (theirs.lifetime.first <= lifetime.last && lifetime.first <= theirs.lifetime.last)
                    && (offsets[other] < offset + bytes && offset < offsets[other] + theirs.bytes)
            };
            let is_free = |&offset: &u64| !order[..done].iter().any(|&other| collides(offset, other));
            offsets[index] = fixed.or_else(|| (0..).find(is_free)).unwrap();
        }
        offsets
    }

    #[test]
    fn each_buffer_takes_the_lowest_gap() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let request = |_| {
                let (first, longest) = (random.i32(-1..20), random.i32(1..20));
                let lifetime = Lifetime { first, last: first + random.i32(0..longest) };
                Request {
                    bytes: random.u64(1..6),
                    lifetime,
                    fixed: Some(random.u64(0..200)).filter(|&at| at < 20),
                }
            };
            let requests: Vec<_> = (0..30).map(request).collect();
            assert_eq!(offsets(&requests), plain_offsets(&requests));
        }
    }
}
