//! Turns layers and columns into rectangles and curves.

use super::ports::{LABEL_INDENT, Ports};
use super::skeleton::{Role, Skeleton};
use super::tracks::Tracks;
use super::{Block, Curve, Layout, Net, Point, Rect, Route};

const LABEL_DROP: i32 = 6;
const LABEL_HEIGHT: i32 = 14;
/// An edge runs straight for this long at its end, to carry an arrowhead.
const ARROW_ROOM: i32 = 8;
const ARROW_GAP: i32 = 16;
const CORNER_ROOM: i32 = 10;

/// A channel deepens with the widest turn in it, so that turns stay distinct.
fn channel_depth(widest_turn: i32) -> i32 {
    if widest_turn == 0 { 5 } else { (15 + widest_turn / 9).min(120) }
}

/// The y at which a layer's boxes start, and at which the channel below them starts and ends.
struct LayerHeights {
    top: i32,
    bend_top: i32,
    bend_bottom: i32,
}

pub fn draw(
    blocks: &[Block],
    nets: &[Net],
    gaps: &[i32],
    ports: &Ports,
    skeleton: &Skeleton,
    tracks: &Tracks,
    columns: &[i32],
) -> Layout {
    let Skeleton { items, links, .. } = skeleton;
    let mut xs: Vec<_> = tracks.track_of.iter().map(|&track| columns[track]).collect();
    let left_edge = items.iter().zip(&xs).map(|(item, x)| x - item.left).min().unwrap_or(0);
    xs.iter_mut().for_each(|x| *x -= left_edge);

    let is_lane = |item: usize| items[item].role == Role::Lane;
    let starts: Vec<_> = links
        .iter()
        .map(|link| xs[link.from] + if is_lane(link.from) { 0 } else { ports.offsets[link.net] })
        .collect();
    let ends = link_ends(skeleton, tracks, &xs, &starts);
    let turns = starts.iter().zip(&ends).map(|(start, end)| (start - end).abs());
    let (layers, gap_tops, height) = layer_heights(blocks, gaps, skeleton, turns);

    let place = |(id, block): (usize, &Block)| Rect {
        x: xs[id] - items[id].left,
        y: layers[items[id].bottom].top,
        width: 2 * items[id].left,
        height: block.height,
    };
    let boxes: Vec<_> = blocks.iter().enumerate().map(place).collect();
    let start_route = |(net, offset): (&Net, &i32)| {
        let port = Point { x: xs[net.source] + offset, y: boxes[net.source].bottom() };
        let (x, y) = (port.x + LABEL_INDENT, port.y + LABEL_DROP);
        let label = Rect { x, y, width: net.label_width, height: LABEL_HEIGHT };
        Route { port, label, feed: None, taps: Vec::with_capacity(net.sinks.len()) }
    };
    let mut routes: Vec<_> = nets.iter().zip(&ports.offsets).map(start_route).collect();
    for (link, &end) in links.iter().zip(&ends) {
        let route = &mut routes[link.net];
        let LayerHeights { bend_top, bend_bottom, .. } = layers[link.channel];
        let from = match route.feed {
            // An edge that closes a cycle starts where the lane is fed, and climbs it.
            Some(feed) if is_lane(link.from) => Point { x: feed.to.x, y: bend_top.max(feed.to.y) },
            _ => route.port,
        };
        let curve = |y: i32| Curve { from, bend_top, bend_bottom, to: Point { x: end, y } };
        if is_lane(link.to) {
            route.feed = Some(curve(bend_bottom));
        } else {
            route.taps.push(curve(boxes[link.to].y));
        }
    }
    let width = items.iter().zip(&xs).map(|(item, x)| x + item.right).max().unwrap_or(0);
    Layout { width, height, boxes, routes, gap_tops }
}

/// The x at which each link arrives. The arrows into a block keep the order of their starts, with the straight
/// one at the block's centre.
fn link_ends(skeleton: &Skeleton, tracks: &Tracks, xs: &[i32], starts: &[i32]) -> Vec<i32> {
    let mut ends = vec![0; skeleton.links.len()];
    let mut arrivals = Vec::<usize>::new();
    for (id, item) in skeleton.items.iter().enumerate() {
        if let [link] = skeleton.incoming[id] {
            ends[link] = xs[id];
            continue;
        }
        arrivals.clear();
        arrivals.extend(&skeleton.incoming[id]);
        let stem = skeleton.stem(id);
        arrivals.sort_by_key(|&link| if Some(link) == stem { xs[id] } else { starts[link] });
        // Positions count in half gaps, since the middle of an even number of arrows lies between two of them.
        let last = 2 * (arrivals.len() as i64 - 1);
        let straight = arrivals.iter().position(|&link| Some(link) == stem.or(tracks.link_above[id]));
        let middle = straight.map_or(last / 2, |position| 2 * position as i64);
        let halves = middle.max(last - middle).max(1);
        let reach = i64::from((item.left - CORNER_ROOM).max(0)).min(halves * i64::from(ARROW_GAP) / 2);
        for (position, &link) in (0..).zip(&arrivals) {
            ends[link] = xs[id] + ((2 * position - middle) * reach / halves) as i32;
        }
    }
    ends
}

/// Each layer's heights, where each gap starts, and the whole height. `turns` is how far each link moves sideways.
fn layer_heights(
    blocks: &[Block],
    gaps: &[i32],
    skeleton: &Skeleton,
    turns: impl Iterator<Item = i32>,
) -> (Vec<LayerHeights>, Vec<i32>, i32) {
    let (mut heights, mut widest) = (vec![0; skeleton.layer_count], vec![0; skeleton.layer_count]);
    let mut sections = vec![0; skeleton.layer_count];
    for (block, item) in blocks.iter().zip(&skeleton.items) {
        heights[item.bottom] = heights[item.bottom].max(block.height + LABEL_DROP + LABEL_HEIGHT);
        sections[item.bottom] = block.section;
    }
    for (link, turn) in skeleton.links.iter().zip(turns) {
        widest[link.channel] = widest[link.channel].max(turn);
    }
    let mut gap_tops = Vec::with_capacity(gaps.len());
    let mut pass_gaps = |mut y: i32, section: usize| {
        for gap in gaps.iter().take(section).skip(gap_tops.len()) {
            gap_tops.push(y);
            y += gap;
        }
        y
    };
    let mut bottom = -ARROW_ROOM;
    let mut layers = Vec::with_capacity(skeleton.layer_count);
    for ((height, turn), section) in heights.into_iter().zip(widest).zip(sections) {
        let top = pass_gaps(bottom, section) + ARROW_ROOM;
        bottom = top + height + channel_depth(turn);
        layers.push(LayerHeights { top, bend_top: top + height, bend_bottom: bottom });
    }
    let height = pass_gaps(bottom.max(0), gaps.len());
    (layers, gap_tops, height)
}
