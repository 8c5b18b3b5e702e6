//! Splits the items into tracks: paths that are drawn as straight vertical lines, the longest first.

use super::lists::Lists;
use super::skeleton::{Item, Role, Skeleton};

pub struct Track {
    pub head: usize,
    pub tail: usize,
    /// The link by which this track branches off another.
    pub fork: Option<usize>,
    pub top: usize,
    pub bottom: usize,
}

pub struct Tracks {
    /// The first track is the main path.
    pub all: Vec<Track>,
    pub track_of: Vec<usize>,
    /// By item: the link to the item above it on its track, and to the one below.
    pub link_above: Vec<Option<usize>>,
    pub link_below: Vec<Option<usize>>,
}

const UNASSIGNED: usize = usize::MAX;

/// The heaviest path becomes a track first. A lane outweighs any run of minor blocks beside it, and a major block
/// outweighs lanes. A stem outweighs the lane that it adds to the branches beside it.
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
        // The items on the heaviest paths come first.
        seeds.sort_by_key(|&id| weight(&items[id]) - above[id] - below[id]);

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
                // An item is reserved for its heaviest source, as long as that source has no track yet.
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

/// The heaviest paths through each item.
struct Paths {
    /// The weight of the heaviest path that ends at the item, and of the heaviest that starts at it.
    above: Vec<i64>,
    below: Vec<i64>,
    /// The last item of the heaviest path that starts at the item.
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

/// Chooses the link along which a track goes on. `path` gives the weight and the last item of a link's best path.
/// Paths of nearly equal weight that end apart, such as a model's heads, count as equal, so that the main path
/// does not jump to another head when a step removes a block.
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

/// The link with the best score. Among equals it is the middle one, so that similar branches spread to both sides.
fn middle_of_best(links: &[usize], score: impl Fn(usize) -> Option<i64>) -> Option<usize> {
    let best = links.iter().filter_map(|&link| score(link)).max()?;
    let mut equals = links.iter().copied().filter(|&link| score(link) == Some(best));
    let count = equals.clone().count();
    equals.nth((count - 1) / 2)
}
