//! Finds a sequence of parts that follows itself. Two parts are alike if their operators and names are.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Group, Kind, Part, span_of};

/// In parts, each of which may be a whole scope.
const LONGEST_PERIOD: usize = 400;
/// Without names to go by, fewer operators than this repeat by chance.
const LEAST_UNNAMED: usize = 12;

/// The period and the count of the repeat that covers the most of `parts`, from the first on.
pub fn at_start(parts: &[Part], ops: &[Kind], groups: &[Group]) -> Option<(usize, usize)> {
    let name = |part: &Part| part.group.map(|group| stem(&groups[group].name));
    let is_alike = |(a, b): &(&Part, &Part)| ops[a.span.clone()] == ops[b.span.clone()] && name(a) == name(b);
    let longest = LONGEST_PERIOD.min(parts.len() / 2);
    // Where the names say what a block is, several do not make a larger one.
    let first_name = name(parts.first()?);
    let namesakes =
        parts[..longest].iter().take_while(|part| first_name.is_some() && name(part) == first_name).count();
    let mut best: Option<(usize, usize)> = None;
    for period in (1..=longest).filter(|&period| period == 1 || period > namesakes) {
        let covered = best.map_or(0, |(period, count)| period * count);
        // A multiple of the best period covers no more.
        if best.is_some_and(|(shorter, _)| period % shorter == 0 && period < covered) {
            continue;
        }
        let count = 1 + parts.iter().zip(&parts[period..]).take_while(is_alike).count() / period;
        let operators = count * span_of(&parts[..period]).len();
        let is_telling = (period == 1 && first_name.is_some()) || operators >= LEAST_UNNAMED;
        if count > 1 && is_telling && period * count > covered {
            best = Some((period, count));
        }
    }
    let (period, count) = best?;
    // A converter may write a block's parallel branches in any order.
    let contents = |instance: &[Part]| unordered_hash(&ops[span_of(instance)]);
    let first = contents(&parts[..period]);
    let later = parts.chunks_exact(period).skip(count);
    Some((period, count + later.take_while(|instance| period > 1 && contents(instance) == first).count()))
}

fn unordered_hash(ops: &[Kind]) -> u64 {
    let hash = |op: &Kind| {
        let mut hasher = DefaultHasher::new();
        op.hash(&mut hasher);
        hasher.finish()
    };
    ops.iter().map(hash).fold(0, u64::wrapping_add)
}

/// `block` for `block_12`.
pub fn stem(name: &str) -> &str {
    match name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(['_', '.', '-', ' ']) {
        "" => "block",
        stem => stem,
    }
}
