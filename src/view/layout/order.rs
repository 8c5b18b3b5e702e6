//! One left-to-right order of all tracks, so that tracks never cross each other.
//!
//! Tracks are added longest first, each right beside a track that it is linked to, on the side where it cuts
//! the fewest links. Shorter branches thus nest inside longer ones.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::lists::Lists;
use super::skeleton::Skeleton;
use super::tracks::Tracks;

/// Bounds on the work for one track. Past them a choice may cost crossings, but is still valid.
const MOST_HOSTS: usize = 4;
const MOST_CUTS: usize = 16;
const MOST_HOPS: usize = 32;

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
pub struct Seat {
    /// The track that it was put beside. The first of a connected part has none.
    pub host: Option<usize>,
    side: Side,
    turn: usize,
}

pub struct Order {
    pub left_to_right: Vec<usize>,
    /// Hosts come before their guests.
    pub by_turn: Vec<usize>,
    /// By track.
    pub seats: Vec<Seat>,
}

impl Order {
    pub fn new(skeleton: &Skeleton, tracks: &Tracks) -> Order {
        let count = tracks.all.len();
        let mut seating = Seating::new(skeleton, tracks);
        let lengths = lengths(skeleton, tracks);
        let mut by_turn = Vec::with_capacity(count);
        let mut is_queued = vec![false; count];
        let mut queue = BinaryHeap::new();
        for first in 0..count {
            if !std::mem::replace(&mut is_queued[first], true) {
                queue.push((0, 0, Reverse(first)));
            }
            while let Some((_, _, Reverse(track))) = queue.pop() {
                seating.seat(track, by_turn.len());
                by_turn.push(track);
                for (other, _) in seating.neighbours(track) {
                    if !std::mem::replace(&mut is_queued[other], true) {
                        queue.push((lengths[other], seating.lean(other).abs(), Reverse(other)));
                    }
                }
            }
        }
        let seats: Vec<_> = seating.seats.into_iter().flatten().collect();
        Order { left_to_right: flatten(&seats, &by_turn), by_turn, seats }
    }
}

/// Dead ends that overlap along one track count as ending together. They then nest by where they fork, which
/// crosses nothing, and keep their order when one shrinks.
fn lengths(skeleton: &Skeleton, tracks: &Tracks) -> Vec<usize> {
    let all = &tracks.all;
    let mut bottoms: Vec<_> = all.iter().map(|track| track.bottom).collect();
    // By track: the first of its run of dead ends, and that of the latest run which forks from it.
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

struct Seating<'a> {
    skeleton: &'a Skeleton,
    tracks: &'a Tracks,
    /// By track, the links between it and another.
    links: Lists,
    seats: Vec<Option<Seat>>,
    /// Each end of a link between seated tracks, as a `link_end`.
    link_ends: BTreeSet<u64>,
}

/// Ordered by track, side and level. One number compares faster than three.
fn link_end(track: usize, side: Side, level: usize) -> u64 {
    (track as u64) << 33 | (side as u64) << 32 | level as u64
}

impl<'a> Seating<'a> {
    fn new(skeleton: &'a Skeleton, tracks: &'a Tracks) -> Seating<'a> {
        let ends = skeleton.links.iter().map(|link| [tracks.track_of[link.from], tracks.track_of[link.to]]);
        let pairs = ends.zip(0..).filter(|([a, b], _)| a != b).flat_map(|([a, b], id)| [(a, id), (b, id)]);
        let count = tracks.all.len();
        let links = Lists::new(count, pairs);
        Seating { skeleton, tracks, links, seats: vec![None; count], link_ends: BTreeSet::new() }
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

    fn seated_neighbours(&self, track: usize) -> impl Iterator<Item = (usize, usize)> {
        self.neighbours(track).filter(|&(other, _)| self.seats[other].is_some())
    }

    fn seat(&mut self, track: usize, turn: usize) {
        let mut hosts = Vec::new();
        for (other, _) in self.seated_neighbours(track) {
            if hosts.len() < MOST_HOSTS && !hosts.contains(&other) {
                hosts.push(other);
            }
        }
        let preferred = if self.lean(track) < 0 { Side::Left } else { Side::Right };
        let cost = |host: usize, side: Side| {
            let out_of_order = usize::from(side != preferred) + self.displaced(track, host, side);
            // The latest host is the innermost, with the least between it and the others.
            (self.cuts(track, host, side), Reverse(self.turn(host)), out_of_order)
        };
        let better_side = |&host: &usize| match cost(host, preferred) {
            free @ (0, _, 0) => (free, host, preferred),
            own => match cost(host, preferred.opposite()) {
                other if other < own => (other, host, preferred.opposite()),
                _ => (own, host, preferred),
            },
        };
        let best =
            hosts.iter().map(better_side).min_by_key(|choice| choice.0).map(|(_, host, side)| (host, side));
        let (host, side) = best.unzip();
        self.seats[track] = Some(Seat { host, side: side.unwrap_or(Side::Right), turn });

        let neighbours: Vec<_> = self.seated_neighbours(track).collect();
        let may_host = neighbours.len() < self.links[track].len();
        for (other, level) in neighbours {
            if let Some(side) = self.side_of(other, track) {
                self.link_ends.insert(link_end(other, side.opposite(), level));
                // Only a track with a neighbour yet to come will be a host.
                if may_host {
                    self.link_ends.insert(link_end(track, side, level ^ 1));
                }
            }
        }
    }

    /// Operands yet to be seated, such as weights, whose side the track would take by forking off just there.
    fn displaced(&self, track: usize, host: usize, side: Side) -> usize {
        let Skeleton { links, incoming, .. } = self.skeleton;
        let track_of = &self.tracks.track_of;
        let fork =
            self.tracks.all[track].fork.map(|fork| &links[fork]).filter(|fork| track_of[fork.from] == host);
        let Some(fork) = fork else { return 0 };
        let Some(straight) = self.tracks.link_below[fork.from].map(|link| &links[link]) else { return 0 };
        let operands = incoming[straight.to].iter().take(MOST_CUTS).map(|&link| &links[link]);
        let displaced = operands.filter(|link| {
            let is_waiting = track_of[link.from] != track && self.seats[track_of[link.from]].is_none();
            is_waiting
                && link.channel == fork.channel
                && (link.operand < straight.operand) == (side == Side::Left)
        });
        displaced.count()
    }

    fn turn(&self, track: usize) -> usize {
        self.seats[track].map_or(0, |seat| seat.turn)
    }

    /// The host's links that the track would cross, and its own that would cross the host.
    fn cuts(&self, track: usize, host: usize, side: Side) -> usize {
        let (own, hosts) = (&self.tracks.all[track], &self.tracks.all[host]);
        let first = 2 * own.top - usize::from(!self.skeleton.incoming[own.head].is_empty());
        let end = 2 * own.bottom + usize::from(!self.skeleton.outgoing[own.tail].is_empty());
        let blocked =
            self.link_ends.range(link_end(host, side, first)..link_end(host, side, end)).take(MOST_CUTS);
        let across = self.seated_neighbours(track).filter(|&(other, level)| {
            let passes_host = (hosts.top.saturating_sub(1)..=hosts.bottom).contains(&(level / 2));
            other != host && passes_host && self.side_of(other, host) == Some(side.opposite())
        });
        blocked.count() + across.take(MOST_CUTS).count()
    }

    /// Which side of `reference` a track is on, found by climbing to the host that they share.
    fn side_of(&self, mut track: usize, mut reference: usize) -> Option<Side> {
        let mut answer = None;
        for _ in 0..MOST_HOPS {
            if track == reference {
                return answer;
            }
            // Of two guests, the earlier is the outer one and so decides. It is also the last to climb.
            let (own, other) = (self.seats[track]?, self.seats[reference]?);
            if own.turn > other.turn {
                (track, answer) = (own.host?, Some(own.side));
            } else {
                (reference, answer) = (other.host?, Some(other.side.opposite()));
            }
        }
        None
    }

    /// How many outputs or operands to the right of the straight path the track is; negative to the left.
    fn lean(&self, track: usize) -> isize {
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

/// Each track with its guests takes a run of positions, which the guests fill from the outside in.
fn flatten(seats: &[Seat], by_turn: &[usize]) -> Vec<usize> {
    let mut sizes = vec![1; seats.len()];
    for &track in by_turn.iter().rev() {
        if let Some(host) = seats[track].host {
            sizes[host] += sizes[track];
        }
    }
    let mut free = vec![0..0; seats.len()];
    let mut taken = 0;
    for &track in by_turn {
        let size = sizes[track];
        let start = match (seats[track].host, seats[track].side) {
            (None, _) => {
                taken += size;
                taken - size
            }
            (Some(host), Side::Left) => {
                free[host].start += size;
                free[host].start - size
            }
            (Some(host), Side::Right) => {
                free[host].end -= size;
                free[host].end
            }
        };
        free[track] = start..start + size;
    }
    let mut left_to_right = vec![0; seats.len()];
    free.iter().enumerate().for_each(|(track, left_over)| left_to_right[left_over.start] = track);
    left_to_right
}
