//! Finds a sequence of parts that repeats back to back. Two parts are alike if their operators and names are.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Builder, Part, span_of};
use crate::graph::NodeId;
use crate::schema::Op;

/// The longest pattern that is looked for, in parts, each of which may be a whole scope.
const LONGEST_PERIOD: usize = 400;
/// Without names to go by, fewer operators than this repeat by chance.
const MIN_UNNAMED: usize = 12;

/// After `lead` parts, `period` parts come `count` times.
pub struct Repeat {
    pub lead: usize,
    pub period: usize,
    pub count: usize,
}

impl Builder<'_> {
    /// The repeat that covers the most of `parts`, among those whose pattern starts with the first.
    pub(super) fn find_repeat(&self, parts: &[Part]) -> Option<Repeat> {
        let (period, count) = self.widest_period(parts)?;
        if period == 1 {
            return Some(Repeat { lead: 0, period, count });
        }
        let lead = self.narrowest_border(parts, period);
        // A converter may write a block's parallel branches in any order.
        let mut instances = parts[lead..].chunks_exact(period).map(|instance| self.unordered_hash(instance));
        let first = instances.next()?;
        let count = 1 + instances.take_while(|&hash| hash == first).count();
        (count > 1).then_some(Repeat { lead, period, count })
    }

    fn widest_period(&self, parts: &[Part]) -> Option<(usize, usize)> {
        let longest = LONGEST_PERIOD.min(parts.len() / 2);
        // Named blocks that follow each other are instances already, so several of them are not taken as one pattern.
        let name = self.name(parts.first()?);
        let namesakes =
            parts[..longest].iter().take_while(|part| name.is_some() && self.name(part) == name).count();
        let mut best: Option<(usize, usize)> = None;
        for period in (1..=longest).filter(|&period| period == 1 || period > namesakes) {
            let covered = best.map_or(0, |(period, count)| period * count);
            // A multiple of the best period covers no more.
            if best.is_some_and(|(shorter, _)| period % shorter == 0 && period < covered) {
                continue;
            }
            let count = self.count(parts, period);
            let operators = count * span_of(&parts[..period]).len();
            let is_telling = (period == 1 && name.is_some()) || operators >= MIN_UNNAMED;
            if count > 1 && is_telling && period * count > covered {
                best = Some((period, count));
            }
        }
        best
    }

    fn count(&self, parts: &[Part], period: usize) -> usize {
        let is_alike = |(a, b): &(&Part, &Part)| {
            a.span.len() == b.span.len() && self.kinds(a).eq(self.kinds(b)) && self.name(a) == self.name(b)
        };
        1 + parts.iter().zip(&parts[period..]).take_while(is_alike).count() / period
    }

    /// A pattern may start anywhere in a block. The block itself starts where the fewest tensors cross.
    fn narrowest_border(&self, parts: &[Part], period: usize) -> usize {
        let (graph, span) = (self.graph, span_of(&parts[..2 * period]));
        // How many more tensors are alive before each position than before the last.
        let mut rises = vec![0isize; span.len() + 1];
        for (offset, &node) in self.placed[span.clone()].iter().enumerate() {
            for &output in &graph.node(node).outputs {
                let readers = graph.readers(output).iter().map(|reader| self.tree.positions[reader.index()]);
                // What is read much later says nothing of where a block ends.
                let near = span.start..span.end + span.len() / 2;
                if let Some(last) = readers.filter(|reader| near.contains(reader)).max() {
                    rises[offset + 1] += 1;
                    rises[span.len().min(last - span.start + 1)] -= 1;
                }
            }
        }
        (1..rises.len()).for_each(|offset| rises[offset] += rises[offset - 1]);
        // Live tensors are counted in the second instance, where those from the first count too.
        let alive = |lead: usize| rises[parts[period + lead].span.start - span.start];
        (0..period).min_by_key(|&lead| alive(lead)).unwrap_or(0)
    }

    fn unordered_hash(&self, parts: &[Part]) -> u64 {
        let hash = |kind| {
            let mut hasher = DefaultHasher::new();
            Hash::hash(&kind, &mut hasher);
            hasher.finish()
        };
        parts.iter().flat_map(|part| self.kinds(part)).map(hash).fold(0, u64::wrapping_add)
    }

    /// Each operator's code, and a custom one's name.
    fn kinds(&self, part: &Part) -> impl Iterator<Item = (Op, &[u8])> {
        let node = |&id: &NodeId| self.graph.node(id);
        self.placed[part.span.clone()].iter().map(node).map(|node| (node.op, node.custom_code.as_bytes()))
    }

    fn name(&self, part: &Part) -> Option<&str> {
        part.group.map(|group| stem(&self.tree.groups[group].name))
    }
}

/// `block` for `block_12`.
pub fn stem(name: &str) -> &str {
    match name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(['_', '.', '-', ' ']) {
        "" => "block",
        stem => stem,
    }
}
