//! One left-to-right order of all tracks, so that tracks never cross each other.
//!
//! Tracks are added longest first, each right beside a track that it is linked to, on the side where it crosses
//! the fewest links. Shorter branches thus nest inside longer ones. The track that another is put beside is
//! its *parent*.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::lists::Lists;
use super::skeleton::Skeleton;
use super::tracks::Tracks;

/// These bound the work of placing one track. Past them a choice may cost crossings, but is still valid.
const MAX_PARENTS: usize = 4;
const MAX_CROSSINGS: usize = 16;
const MAX_HOPS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

impl Side {
    fn opposite(self) -> Side {
        match self {
            Side::Left => Side::Right,
            Side::Right => Side::Left,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Placement {
    /// The track that this one was put beside. The first track of a connected part has none.
    pub parent: Option<usize>,
    side: Side,
    /// How many tracks were placed before this one.
    turn: usize,
}

pub struct Order {
    pub left_to_right: Vec<usize>,
    /// The tracks in the order that they were placed, so parents come before their children.
    pub in_placing_order: Vec<usize>,
    pub placements: Vec<Placement>,
}

impl Order {
    pub fn new(skeleton: &Skeleton, tracks: &Tracks) -> Order {
        let count = tracks.all.len();
        let mut placer = Placer::new(skeleton, tracks);
        let lengths = lengths(skeleton, tracks);
        let mut in_placing_order = Vec::with_capacity(count);
        let mut is_queued = vec![false; count];
        let mut queue = BinaryHeap::new();
        for first in 0..count {
            if !std::mem::replace(&mut is_queued[first], true) {
                queue.push((0, 0, Reverse(first)));
            }
            while let Some((_, _, Reverse(track))) = queue.pop() {
                placer.place(track, in_placing_order.len());
                in_placing_order.push(track);
                for (other, _) in placer.neighbours(track) {
                    if !std::mem::replace(&mut is_queued[other], true) {
                        queue.push((
                            lengths[other],
                            placer.offset_from_straight(other).abs(),
                            Reverse(other),
                        ));
                    }
                }
            }
        }
        let placements: Vec<_> = placer.placements.into_iter().flatten().collect();
        Order { left_to_right: flatten(&placements, &in_placing_order), in_placing_order, placements }
    }
}

/// Each track's length in layers. Dead-end branches that overlap beside one track count as ending together. They
/// then nest by where they fork, which crosses nothing, and keep their order when a step shortens one.
fn lengths(skeleton: &Skeleton, tracks: &Tracks) -> Vec<usize> {
    let all = &tracks.all;
    let mut bottoms: Vec<_> = all.iter().map(|track| track.bottom).collect();
    // By track: the first branch of the run of dead ends that it belongs to, and of the latest run that forks from it.
    let (mut leaders, mut latest): (Vec<_>, _) = ((0..all.len()).collect(), vec![None; all.len()]);
    for id in Lists::grouping(skeleton.layer_count, all.iter().map(|track| track.top)).concat() {
        let track = &all[id];
        let Some(fork) = track.fork.filter(|_| skeleton.outgoing[track.tail].is_empty()) else { continue };
        let run = &mut latest[tracks.track_of[skeleton.links[fork].from]];
        let leader = run.filter(|&leader: &usize| bottoms[leader] >= track.top).unwrap_or(id);
        (*run, leaders[id], bottoms[leader]) = (Some(leader), leader, bottoms[leader].max(track.bottom));
    }
    all.iter().zip(leaders).map(|(track, leader)| bottoms[leader] - track.top).collect()
}

struct Placer<'a> {
    skeleton: &'a Skeleton,
    tracks: &'a Tracks,
    /// By track, the links between it and another.
    links: Lists,
    placements: Vec<Option<Placement>>,
    /// Each end of a link between placed tracks, as a `link_end`.
    link_ends: BTreeSet<u64>,
}

/// A key that sorts by track, side and level. One number compares faster than three.
fn link_end(track: usize, side: Side, level: usize) -> u64 {
    (track as u64) << 33 | (side as u64) << 32 | level as u64
}

impl<'a> Placer<'a> {
    fn new(skeleton: &'a Skeleton, tracks: &'a Tracks) -> Placer<'a> {
        let ends = skeleton.links.iter().map(|link| [tracks.track_of[link.from], tracks.track_of[link.to]]);
        let pairs = ends.zip(0..).filter(|([a, b], _)| a != b).flat_map(|([a, b], id)| [(a, id), (b, id)]);
        let count = tracks.all.len();
        let links = Lists::new(count, pairs);
        Placer { skeleton, tracks, links, placements: vec![None; count], link_ends: BTreeSet::new() }
    }

    /// The track at the far end of each link, and the level there: channel `n` has the levels `2n`, where
    /// links leave, and `2n + 1`, where they arrive.
    fn neighbours(&self, track: usize) -> impl Iterator<Item = (usize, usize)> {
        self.links[track].iter().map(move |&link| {
            let link = &self.skeleton.links[link];
            let [from, to] = [link.from, link.to].map(|item| self.tracks.track_of[item]);
            if from == track { (to, 2 * link.channel + 1) } else { (from, 2 * link.channel) }
        })
    }

    fn placed_neighbours(&self, track: usize) -> impl Iterator<Item = (usize, usize)> {
        self.neighbours(track).filter(|&(other, _)| self.placements[other].is_some())
    }

    fn place(&mut self, track: usize, turn: usize) {
        let mut parents = Vec::new();
        for (other, _) in self.placed_neighbours(track) {
            if parents.len() < MAX_PARENTS && !parents.contains(&other) {
                parents.push(other);
            }
        }
        let preferred = if self.offset_from_straight(track) < 0 { Side::Left } else { Side::Right };
        let cost = |parent: usize, side: Side| {
            let out_of_order = usize::from(side != preferred) + self.displaced(track, parent, side);
            // The parent that was placed last is the innermost, so the fewest tracks lie between it and the others.
            (self.crossings(track, parent, side), Reverse(self.turn(parent)), out_of_order)
        };
        let better_side = |&parent: &usize| match cost(parent, preferred) {
            free @ (0, _, 0) => (free, parent, preferred),
            own => match cost(parent, preferred.opposite()) {
                other if other < own => (other, parent, preferred.opposite()),
                _ => (own, parent, preferred),
            },
        };
        let best = parents
            .iter()
            .map(better_side)
            .min_by_key(|choice| choice.0)
            .map(|(_, parent, side)| (parent, side));
        let (parent, side) = best.unzip();
        self.placements[track] = Some(Placement { parent, side: side.unwrap_or(Side::Right), turn });

        let neighbours: Vec<_> = self.placed_neighbours(track).collect();
        let may_be_parent = neighbours.len() < self.links[track].len();
        for (other, level) in neighbours {
            if let Some(side) = self.side_of(other, track) {
                self.link_ends.insert(link_end(other, side.opposite(), level));
                // A track's own link ends matter only if a neighbour that is still to be placed may choose it as
                // parent.
                if may_be_parent {
                    self.link_ends.insert(link_end(track, side, level ^ 1));
                }
            }
        }
    }

    /// Counts the operands still to be placed, such as weights, whose side the track would take by forking off there.
    fn displaced(&self, track: usize, parent: usize, side: Side) -> usize {
        let Skeleton { links, incoming, .. } = self.skeleton;
        let track_of = &self.tracks.track_of;
        let fork =
            self.tracks.all[track].fork.map(|fork| &links[fork]).filter(|fork| track_of[fork.from] == parent);
        let Some(fork) = fork else { return 0 };
        let Some(straight) = self.tracks.link_below[fork.from].map(|link| &links[link]) else { return 0 };
        let operands = incoming[straight.to].iter().take(MAX_CROSSINGS).map(|&link| &links[link]);
        let displaced = operands.filter(|link| {
            let is_waiting = track_of[link.from] != track && self.placements[track_of[link.from]].is_none();
            is_waiting
                && link.channel == fork.channel
                && (link.operand < straight.operand) == (side == Side::Left)
        });
        displaced.count()
    }

    fn turn(&self, track: usize) -> usize {
        self.placements[track].map_or(0, |placement| placement.turn)
    }

    /// Counts the parent's links that the track would cross, and the track's links that would cross the parent.
    fn crossings(&self, track: usize, parent: usize, side: Side) -> usize {
        let (own, beside) = (&self.tracks.all[track], &self.tracks.all[parent]);
        let first = 2 * own.top - usize::from(!self.skeleton.incoming[own.head].is_empty());
        let end = 2 * own.bottom + usize::from(!self.skeleton.outgoing[own.tail].is_empty());
        let blocked = self
            .link_ends
            .range(link_end(parent, side, first)..link_end(parent, side, end))
            .take(MAX_CROSSINGS);
        let across = self.placed_neighbours(track).filter(|&(other, level)| {
            let passes_parent = (beside.top.saturating_sub(1)..=beside.bottom).contains(&(level / 2));
            other != parent && passes_parent && self.side_of(other, parent) == Some(side.opposite())
        });
        blocked.count() + across.take(MAX_CROSSINGS).count()
    }

    /// Which side of `reference` a track is on, found by climbing to the parent that they share.
    fn side_of(&self, mut track: usize, mut reference: usize) -> Option<Side> {
        let mut answer = None;
        for _ in 0..MAX_HOPS {
            if track == reference {
                return answer;
            }
            // Of two children, the one placed first lies further out, so its side decides. It is also the last to
            // climb.
            let (own, other) = (self.placements[track]?, self.placements[reference]?);
            if own.turn > other.turn {
                (track, answer) = (own.parent?, Some(own.side));
            } else {
                (reference, answer) = (other.parent?, Some(other.side.opposite()));
            }
        }
        None
    }

    /// How many outputs or operands to the right of the straight path the track is; negative to the left.
    fn offset_from_straight(&self, track: usize) -> isize {
        let Skeleton { links, outgoing, .. } = self.skeleton;
        let fork = self.tracks.all[track].fork.and_then(|own| {
            let straight = self.tracks.link_below[links[own].from]?;
            Some((links[own].net as isize - links[straight].net as isize, own as isize - straight as isize))
        });
        let join = outgoing[self.tracks.all[track].tail].last().map(|&own| {
            let straight = self.tracks.link_above[links[own].to].map_or(0, |link| links[link].operand);
            links[own].operand as isize - straight as isize
        });
        match (fork, join) {
            (Some((outputs, _)), _) if outputs != 0 => outputs,
            (_, Some(operands)) => operands,
            (fork, None) => fork.map_or(0, |(_, sinks)| sinks),
        }
    }
}

/// The left-to-right order. A track and its descendants take a run of positions, which its children fill from the
/// outside in.
fn flatten(placements: &[Placement], in_placing_order: &[usize]) -> Vec<usize> {
    let mut sizes = vec![1; placements.len()];
    for &track in in_placing_order.iter().rev() {
        if let Some(parent) = placements[track].parent {
            sizes[parent] += sizes[track];
        }
    }
    let mut free = vec![0..0; placements.len()];
    let mut taken = 0;
    for &track in in_placing_order {
        let size = sizes[track];
        let start = match (placements[track].parent, placements[track].side) {
            (None, _) => {
                taken += size;
                taken - size
            }
            (Some(parent), Side::Left) => {
                free[parent].start += size;
                free[parent].start - size
            }
            (Some(parent), Side::Right) => {
                free[parent].end -= size;
                free[parent].end
            }
        };
        free[track] = start..start + size;
    }
    let mut left_to_right = vec![0; placements.len()];
    free.iter().enumerate().for_each(|(track, left_over)| left_to_right[left_over.start] = track);
    left_to_right
}
