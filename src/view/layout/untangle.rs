//! Moves single tracks to where they cross the fewest lines, and among such places, keep operands in order.
//!
//! `order` places a track knowing only those placed before it. This stage sees all, and moves a track only for a
//! strict gain.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::lists::Lists;
use super::skeleton::Skeleton;
use super::tracks::Tracks;

/// A graph with more pairs of lines that share a channel keeps the order that it has.
const MAX_PAIRS: u64 = 200_000;
const MAX_ROUNDS: usize = 4;
/// A crossing costs as much as this many pairs of operands that are out of order.
const CROSSING_COST: i64 = 1 << 20;
/// The distance between neighbouring tracks' positions at first, so that others fit between without renumbering.
const SPACING: i64 = 1 << 32;

/// A line through one channel, from one track to another or along one.
#[derive(Clone, Copy)]
struct Segment {
    channel: usize,
    tracks: [usize; 2],
    net: usize,
    operand: usize,
}

struct Tangle {
    segments: Vec<Segment>,
    by_channel: Lists,
    by_track: Lists,
    /// Each track's position, which only orders the tracks.
    positions: Vec<i64>,
}

pub fn improve(skeleton: &Skeleton, tracks: &Tracks, left_to_right: &mut [usize]) {
    if pair_count(skeleton) > MAX_PAIRS {
        return;
    }
    let mut tangle = Tangle::new(skeleton, tracks, left_to_right);
    for _ in 0..MAX_ROUNDS {
        // The main path stays, and the others move around it.
        if (1..left_to_right.len()).filter(|&track| tangle.sift(track)).count() == 0 {
            break;
        }
    }
    left_to_right.sort_by_key(|&track| tangle.positions[track]);
}

fn pair_count(skeleton: &Skeleton) -> u64 {
    let mut changes = vec![0i64; skeleton.layer_count + 1];
    let links = skeleton.links.iter().map(|link| (link.channel, link.channel + 1));
    for (top, bottom) in links.chain(skeleton.items.iter().map(|item| (item.top, item.bottom))) {
        changes[top] += 1;
        changes[bottom] -= 1;
    }
    let mut width = 0;
    let pairs = changes.iter().map(|change| {
        width += change;
        (width * width) as u64
    });
    pairs.sum()
}

impl Tangle {
    fn new(skeleton: &Skeleton, tracks: &Tracks, left_to_right: &[usize]) -> Tangle {
        let mut segments = Vec::new();
        for link in &skeleton.links {
            let (net, operand) = (link.net, link.operand);
            let [from, to] = [link.from, link.to].map(|item| tracks.track_of[item]);
            segments.push(Segment { channel: link.channel, tracks: [from, to], net, operand });
            let item = &skeleton.items[link.to];
            // A lane has one link into it, and a stem one at its top.
            if !item.has_stem() || link.channel < item.top {
                let along = |channel| Segment { channel, tracks: [to, to], net, operand };
                segments.extend((item.top..item.bottom).map(along));
            }
        }
        let ends = segments.iter().zip(0..).flat_map(|(&Segment { tracks: [from, to], .. }, id)| {
            std::iter::once((from, id)).chain((from != to).then_some((to, id)))
        });
        let mut positions = vec![0; left_to_right.len()];
        (0..).zip(left_to_right).for_each(|(rank, &track)| positions[track] = rank * SPACING);
        Tangle {
            by_channel: Lists::grouping(skeleton.layer_count, segments.iter().map(|segment| segment.channel)),
            by_track: Lists::new(positions.len(), ends),
            segments,
            positions,
        }
    }

    /// Visits each pair of segments in one channel whose cost depends on where the track is.
    fn for_each_pair(&self, track: usize, mut visit: impl FnMut(&Segment, &Segment)) {
        for &own in &self.by_track[track] {
            for &other in &self.by_channel[self.segments[own].channel] {
                if other > own || !self.segments[other].tracks.contains(&track) {
                    visit(&self.segments[own], &self.segments[other]);
                }
            }
        }
    }

    /// What two segments would cost if `track` were at `position`.
    fn cost(&self, a: &Segment, b: &Segment, track: usize, position: i64) -> i64 {
        let at = |other: usize| if other == track { position } else { self.positions[other] };
        // A block's nets leave it in their order.
        let above = (at(a.tracks[0]), a.net).cmp(&(at(b.tracks[0]), b.net));
        match at(a.tracks[1]).cmp(&at(b.tracks[1])) {
            _ if a.net == b.net => 0,
            Ordering::Equal => i64::from(a.operand.cmp(&b.operand) == above.reverse()),
            below => CROSSING_COST * i64::from(below != above),
        }
    }

    /// Moves a track to its cheapest position, and says whether it moved.
    fn sift(&mut self, track: usize) -> bool {
        let (current, mut least) = (self.positions[track], 0);
        self.for_each_pair(track, |a, b| least += self.cost(a, b, track, current));
        if least == 0 {
            return false;
        }
        // The cost on the far left, and how it changes on passing each track.
        let (mut cost, mut steps) = (0, BTreeMap::new());
        self.for_each_pair(track, |a, b| {
            cost += self.cost(a, b, track, i64::MIN);
            let others = [a.tracks[0], a.tracks[1], b.tracks[0], b.tracks[1]];
            for (index, other) in others.iter().enumerate() {
                if *other != track && !others[..index].contains(other) {
                    let at = self.positions[*other];
                    *steps.entry(at).or_insert(0) +=
                        self.cost(a, b, track, at + 1) - self.cost(a, b, track, at - 1);
                }
            }
        });
        let (mut best, mut left) = (current, None);
        for right in steps.iter().map(Some).chain([None]) {
            let position = match (left, right) {
                (Some(left), Some((right, _))) => left + (right - left) / 2,
                (Some(left), None) => left + SPACING / 2,
                (None, right) => right.map_or(current, |(right, _)| right - SPACING / 2),
            };
            let has_room = left.is_none_or(|left| position > left + 1);
            if has_room && (cost, position.abs_diff(current)) < (least, best.abs_diff(current)) {
                (least, best) = (cost, position);
            }
            if let Some((&at, step)) = right {
                (left, cost) = (Some(at), cost + step);
            }
        }
        self.positions[track] = best;
        best != current
    }
}
