//! The x of each track: packed outwards from the main path, as tightly as its neighbours allow.

use std::collections::BTreeMap;

use super::lists::Lists;
use super::order::Order;
use super::skeleton::{Item, Role, Skeleton};
use super::tracks::Tracks;

const BLOCK_GAP: i32 = 22;
const LANE_GAP: i32 = 12;

/// Two tracks that are neighbours in some layer, and the least distance between their centre lines.
struct Spacing {
    left: usize,
    right: usize,
    distance: i32,
}

/// The x of each track. The main path is at 0.
pub fn assign(skeleton: &Skeleton, tracks: &Tracks, order: &Order) -> Vec<i32> {
    let count = tracks.all.len();
    let mut ranks = vec![0; count];
    order.left_to_right.iter().enumerate().for_each(|(rank, &track)| ranks[track] = rank);
    let spacings = spacings(skeleton, tracks, &ranks);
    let on_left = Lists::grouping(count, spacings.iter().map(|spacing| spacing.right));
    let on_right = Lists::grouping(count, spacings.iter().map(|spacing| spacing.left));
    let leftmost = |xs: &[i32], track: usize, limit: i32| {
        on_left[track].iter().map(|&id| xs[spacings[id].left] + spacings[id].distance).fold(limit, i32::max)
    };
    let rightmost = |xs: &[i32], track: usize, limit: i32| {
        on_right[track].iter().map(|&id| xs[spacings[id].right] - spacings[id].distance).fold(limit, i32::min)
    };

    // By track: its nearest ancestor on the left, and on the right.
    let mut anchors = vec![(None, None); count];
    for &track in &order.in_placing_order {
        let Some(parent) = order.placements[track].parent else { continue };
        let (left, right) = anchors[parent];
        anchors[track] = match ranks[track] < ranks[parent] {
            true => (left.filter(|&left: &usize| ranks[left] < ranks[track]), Some(parent)),
            false => (Some(parent), right.filter(|&right: &usize| ranks[right] > ranks[track])),
        };
    }

    let mut xs = vec![0; count];
    let (left_half, right_half) = order.left_to_right.split_at(ranks.first().map_or(0, |main| main + 1));
    for &track in left_half.iter().rev() {
        xs[track] = rightmost(&xs, track, anchors[track].1.map_or(0, |anchor| xs[anchor]));
    }
    for &track in right_half {
        xs[track] = leftmost(&xs, track, anchors[track].0.map_or(0, |anchor| xs[anchor]));
    }
    // A track that lies between its parent and the main path moves back next to its parent.
    for &track in left_half {
        if let Some(anchor) = anchors[track].0 {
            xs[track] = leftmost(&xs, track, xs[anchor].min(xs[track]));
        }
    }
    for &track in right_half.iter().rev() {
        if let Some(anchor) = anchors[track].1 {
            xs[track] = rightmost(&xs, track, xs[anchor].max(xs[track]));
        }
    }
    xs
}

/// Sweeps down the layers, looking only where an item starts or widens. Lanes that become neighbours because
/// an item between them ended were already kept apart by it.
fn spacings(skeleton: &Skeleton, tracks: &Tracks, ranks: &[usize]) -> Vec<Spacing> {
    let items = &skeleton.items;
    let starting = Lists::grouping(skeleton.layer_count, items.iter().map(|item| item.top));
    let ending = Lists::grouping(skeleton.layer_count, items.iter().map(|item| item.bottom));
    let rank = |item: usize| ranks[tracks.track_of[item]];
    let mut present = BTreeMap::new();
    let mut spacings = Vec::new();
    for layer in 0..skeleton.layer_count {
        present.extend(starting[layer].iter().map(|&item| (rank(item), item)));
        let spacing = |left: usize, right: usize| Spacing {
            left: tracks.track_of[left],
            right: tracks.track_of[right],
            distance: distance(&items[left], &items[right], layer),
        };
        let widening = ending[layer].iter().filter(|&&item| items[item].has_stem());
        for &item in starting[layer].iter().chain(widening) {
            // A left neighbour that starts in this layer too adds the same spacing itself.
            let left = present.range(..rank(item)).next_back().filter(|&(_, &left)| items[left].top < layer);
            spacings.extend(left.map(|(_, &left)| spacing(left, item)));
            spacings.extend(present.range(rank(item) + 1..).next().map(|(_, &right)| spacing(item, right)));
        }
        // An item whose track goes on is replaced by the next item, so only a track's last item is removed.
        for &item in ending[layer].iter().filter(|&&item| tracks.link_below[item].is_none()) {
            present.remove(&rank(item));
        }
    }
    spacings
}

fn distance(left: &Item, right: &Item, layer: usize) -> i32 {
    let is_box = |item: &Item| item.role != Role::Lane && item.bottom == layer;
    match (is_box(left), is_box(right)) {
        (true, true) => left.right + BLOCK_GAP + right.left,
        (true, false) => left.right + BLOCK_GAP,
        (false, true) => BLOCK_GAP + right.left,
        (false, false) => LANE_GAP,
    }
}
