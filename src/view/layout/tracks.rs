//! Splits the items into tracks: paths that are drawn as straight vertical lines, the longest first.

use super::lists::{Lists, sort_by_keys};
use super::skeleton::{Item, Role, Skeleton};

pub struct Track {
    pub head: usize,
    pub tail: usize,
    /// The link by which it branches off another.
    pub fork: Option<usize>,
    pub top: usize,
    pub bottom: usize,
}

pub struct Tracks {
    /// The main path is the first.
    pub all: Vec<Track>,
    /// By item.
    pub track_of: Vec<usize>,
    /// By item: the links along its track.
    pub link_above: Vec<Option<usize>>,
    pub link_below: Vec<Option<usize>>,
}

const UNASSIGNED: usize = usize::MAX;

/// A lane outweighs any run of minor blocks beside it, and a major block outweighs lanes. A stem outweighs
/// the lane that it adds to the branches beside it.
fn weight(item: &Item) -> i64 {
    match item.role {
        Role::Major if item.has_stem() => (1 << 20) + (1 << 7),
        Role::Major => 1 << 20,
        Role::Lane => 1 << 6,
        Role::Minor => 1,
    }
}

impl Tracks {
    pub fn new(skeleton: &Skeleton) -> Tracks {
        let Skeleton { items, links, incoming, outgoing, .. } = skeleton;
        let mut seeds = Lists::grouping(skeleton.layer_count, items.iter().map(|item| item.top)).concat();
        let Paths { above, below, ends } = Paths::new(skeleton, &seeds);
        let lightness: Vec<_> =
            (0..items.len()).map(|id| weight(&items[id]) - above[id] - below[id]).collect();
        sort_by_keys(&mut seeds, &lightness);

        let sources = |item: usize| incoming[item].iter().filter(|&&link| skeleton.is_end_to_end(link));
        let heaviest_source: Vec<_> = (0..items.len())
            .map(|item| sources(item).map(|&link| links[link].from).max_by_key(|&source| above[source]))
            .collect();

        let mut all = Vec::new();
        let mut track_of = vec![UNASSIGNED; items.len()];
        let (mut link_above, mut link_below) = (vec![None; items.len()], vec![None; items.len()]);
        let mut join = |link: usize| {
            link_below[links[link].from] = Some(link);
            link_above[links[link].to] = Some(link);
        };
        for seed in seeds {
            if track_of[seed] != UNASSIGNED {
                continue;
            }
            track_of[seed] = all.len();
            let (mut head, mut tail) = (seed, seed);
            while let Some(link) = way_down(&outgoing[tail], |link| {
                let next = links[link].to;
                // An item waits for its heaviest source, as long as that is free.
                let is_promised = heaviest_source[next]
                    .is_some_and(|source| track_of[source] == UNASSIGNED && above[source] > above[tail]);
                (track_of[next] == UNASSIGNED && skeleton.is_end_to_end(link) && !is_promised)
                    .then_some((below[next], ends[next]))
            }) {
                join(link);
                tail = links[link].to;
                track_of[tail] = all.len();
            }
            while let Some(link) = middle_of_best(&incoming[head], |link| {
                let previous = links[link].from;
                // A branch starts where it forks, and not at its first block's weights.
                let is_aside = items[head].role == Role::Major && items[previous].role == Role::Minor;
                (track_of[previous] == UNASSIGNED && skeleton.is_end_to_end(link) && !is_aside)
                    .then_some(above[previous])
            }) {
                join(link);
                head = links[link].from;
                track_of[head] = all.len();
            }
            let fork = skeleton.stem(head).or(incoming[head].first().copied());
            all.push(Track { head, tail, fork, top: items[head].top, bottom: items[tail].bottom });
        }
        Tracks { all, track_of, link_above, link_below }
    }
}

/// By item.
struct Paths {
    /// The weight of the heaviest path that ends there, and of the heaviest that starts there.
    above: Vec<i64>,
    below: Vec<i64>,
    /// The item where the one that starts there ends.
    ends: Vec<usize>,
}

impl Paths {
    fn new(skeleton: &Skeleton, downwards: &[usize]) -> Paths {
        let Skeleton { items, links, incoming, outgoing, .. } = skeleton;
        let (mut above, mut below) = (vec![0; items.len()], vec![0; items.len()]);
        let mut ends = vec![0; items.len()];
        let can_align = |link: &&usize| skeleton.is_end_to_end(**link);
        for &item in downwards {
            let best = incoming[item].iter().filter(can_align).map(|&link| above[links[link].from]).max();
            above[item] = best.unwrap_or(0) + weight(&items[item]);
        }
        for &item in downwards.iter().rev() {
            let next = outgoing[item].iter().filter(can_align).map(|&link| links[link].to);
            let (best, end) = next.map(|next| (below[next], ends[next])).max().unwrap_or((0, item));
            (below[item], ends[item]) = (best + weight(&items[item]), end);
        }
        Paths { above, below, ends }
    }
}

/// `path` gives a link's weight and end. Heads that end apart count as equal if they nearly are, so that the
/// main path does not jump to another when one of them loses a block.
fn way_down(links: &[usize], path: impl Fn(usize) -> Option<(i64, usize)>) -> Option<usize> {
    if let [link] = *links {
        return path(link).map(|_| link);
    }
    let (best, best_end) = links.iter().filter_map(|&link| path(link)).max()?;
    middle_of_best(links, |link| {
        let (weight, end) = path(link)?;
        Some(if end != best_end && weight >= best - best / 8 { best } else { weight })
    })
}

/// The middle one of equals, so that like branches spread to both sides.
fn middle_of_best(links: &[usize], score: impl Fn(usize) -> Option<i64>) -> Option<usize> {
    let best = links.iter().filter_map(|&link| score(link)).max()?;
    let mut equals = links.iter().copied().filter(|&link| score(link) == Some(best));
    let count = equals.clone().count();
    equals.nth((count - 1) / 2)
}
