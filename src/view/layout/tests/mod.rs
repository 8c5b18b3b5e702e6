mod network;
mod stability;
mod tangles;

use super::*;

const BLOCK: Block = Block { width: 80, height: 30, is_minor: false, section: 0 };

/// Block `n` reads the blocks in `operands[n]`, each of which has one output.
fn nets_of(operands: &[Vec<usize>]) -> Vec<Net> {
    let mut nets: Vec<_> =
        (0..operands.len()).map(|source| Net { source, label_width: 70, sinks: Vec::new() }).collect();
    for (block, sources) in operands.iter().enumerate() {
        for (operand, &source) in sources.iter().enumerate() {
            nets[source].sinks.push(Sink { block, operand });
        }
    }
    nets
}

fn lay_out_operands(operands: &[Vec<usize>]) -> Layout {
    lay_out(&vec![BLOCK; operands.len()], &nets_of(operands), &[])
}

fn checked(operands: &[&[usize]]) -> Layout {
    let operands: Vec<_> = operands.iter().map(|sources| sources.to_vec()).collect();
    let layout = lay_out_operands(&operands);
    check_invariants(&nets_of(&operands), &layout);
    layout
}

fn centre(layout: &Layout, block: usize) -> i32 {
    layout.boxes[block].x + layout.boxes[block].width / 2
}

fn curves(route: &Route) -> impl Iterator<Item = Curve> {
    route.trunk(0..route.taps.len()).into_iter().chain(route.taps.iter().copied())
}

fn spanning(x: [i32; 2], y: [i32; 2]) -> Rect {
    Rect { x: x[0].min(x[1]), y: y[0].min(y[1]), width: (x[0] - x[1]).abs(), height: (y[0] - y[1]).abs() }
}

/// Rectangles that hold the first vertical, the bend and the second vertical.
fn pieces(curve: Curve) -> [Rect; 3] {
    [
        spanning([curve.from.x; 2], [curve.from.y, curve.bend_top]),
        spanning([curve.from.x, curve.to.x], [curve.bend_top, curve.bend_bottom]),
        spanning([curve.to.x; 2], [curve.bend_bottom, curve.to.y]),
    ]
}

fn overlap(a: &Rect, b: &Rect) -> bool {
    a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

fn check_invariants(nets: &[Net], layout: &Layout) {
    let labels = layout.routes.iter().map(|route| route.label).filter(|label| label.width > 0);
    let solids: Vec<_> = layout.boxes.iter().copied().chain(labels).collect();
    for (index, a) in solids.iter().enumerate() {
        assert!(a.x >= 0 && a.y >= 0 && a.right() <= layout.width && a.bottom() <= layout.height);
        assert!(!solids[..index].iter().any(|b| overlap(a, b)), "{a:?} overlaps a box or a label");
    }
    let mut lanes: Vec<Rect> = Vec::new();
    for (net, route) in nets.iter().zip(&layout.routes) {
        let source = layout.boxes[net.source];
        assert!(route.port.y == source.bottom() && (source.x..source.right()).contains(&route.port.x));
        assert_eq!(route.taps.len(), net.sinks.len());
        let lane = route.trunk(0..net.sinks.len()).map(|trunk| pieces(trunk)[2]);
        for (sink, tap) in net.sinks.iter().zip(&route.taps) {
            let target = layout.boxes[sink.block];
            assert!(tap.to.y == target.y && (target.x..target.right()).contains(&tap.to.x));
            let on_lane = |lane: Rect| lane.x == tap.from.x && (lane.y..=lane.bottom()).contains(&tap.from.y);
            assert!(tap.from == route.port || lane.is_some_and(on_lane), "{tap:?} starts nowhere");
        }
        for piece in curves(route).flat_map(pieces) {
            assert!(!solids.iter().any(|solid| overlap(solid, &piece)), "{piece:?} is not clear");
        }
        let passes_box =
            |line: &Rect| solids.iter().any(|solid| line.y <= solid.y && solid.y < line.bottom());
        let stems = route.taps.iter().map(|&tap| pieces(tap)[2]).filter(passes_box);
        for lane in stems.chain(lane).map(|lane| Rect { width: 4, ..lane }) {
            assert!(!lanes.iter().any(|other| overlap(other, &lane)), "two nets share {lane:?}");
            lanes.push(lane);
        }
    }
}

/// Pairs of lines of different nets that swap sides within a channel.
fn crossings(layout: &Layout) -> usize {
    let all = layout.routes.iter().enumerate().flat_map(|(net, route)| curves(route).map(move |c| (net, c)));
    let all: Vec<_> = all.collect();
    let crosses = |a: &Curve, b: &Curve| {
        let swaps = |from: i32, to: i32| (a.from.x - from) * (a.to.x - to) < 0;
        let passes = b.bend_bottom <= a.bend_top && a.bend_bottom <= b.to.y;
        (a.bend_top == b.bend_top && a.from.x < b.from.x && swaps(b.from.x, b.to.x))
            || (passes && swaps(b.to.x, b.to.x))
    };
    all.iter().map(|(net, a)| all.iter().filter(|(other, b)| net != other && crosses(a, b)).count()).sum()
}

fn random_graph(seed: u64, allow_cycles: bool) -> (Vec<Block>, Vec<Net>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let count = rng.usize(1..60);
    let (mut blocks, mut nets) = (Vec::new(), Vec::new());
    for source in 0..count {
        let (width, height) = (rng.i32(30..220), rng.i32(20..120));
        blocks.push(Block { width, height, is_minor: rng.u8(..5) == 0, section: 0 });
        for _ in 0..[0, 1, 1, 1, 1, 1, 2, 4][rng.usize(..8)] {
            let first = if allow_cycles && rng.u8(..6) == 0 { 0 } else { source + 1 };
            let end = count.min(source + [3, 6, 60][rng.usize(..3)]);
            let sink_count = if first < end { rng.usize(..4) } else { 0 };
            let sinks = (0..sink_count)
                .map(|_| Sink { block: rng.usize(first..end), operand: rng.usize(..3) })
                .collect();
            nets.push(Net { source, label_width: rng.i32(0..150), sinks });
        }
    }
    (blocks, nets)
}

#[test]
fn random_graphs_are_drawn_clear_and_downwards() {
    for seed in 0..400 {
        let (blocks, nets) = random_graph(seed, false);
        let layout = lay_out(&blocks, &nets, &[]);
        check_invariants(&nets, &layout);
        assert!(layout.routes.iter().all(|route| route.taps.iter().all(|tap| tap.to.y > route.port.y)));
    }
}

#[test]
fn random_graphs_with_cycles_are_drawn_clear() {
    for seed in 0..400 {
        let (blocks, nets) = random_graph(seed, true);
        check_invariants(&nets, &lay_out(&blocks, &nets, &[]));
    }
}

#[test]
fn an_empty_graph_has_no_size() {
    let layout = lay_out(&[], &[], &[]);
    assert_eq!((layout.width, layout.height), (0, 0));
}

#[test]
fn the_main_path_is_straight_through_nested_skips() {
    let layout = checked(&[&[], &[0], &[1], &[2], &[3], &[4, 2], &[5, 1], &[6, 0]]);
    assert!((1..8).all(|block| centre(&layout, block) == centre(&layout, 0)));
    assert_eq!(crossings(&layout), 0);
}

#[test]
fn interleaved_skips_take_opposite_sides() {
    assert_eq!(crossings(&checked(&[&[], &[0], &[1], &[2], &[3, 0], &[4], &[5, 2]])), 0);
}

#[test]
fn a_lane_avoids_the_side_that_the_next_block_is_fed_from() {
    // The mean (1) of a normalization starts its lane just where the input's lane feeds block 2.
    assert_eq!(crossings(&checked(&[&[], &[0], &[0, 1], &[2], &[3], &[1, 4], &[5], &[0, 6]])), 0);
}

#[test]
fn branches_start_side_by_side_in_operand_order() {
    let layout = checked(&[&[], &[0], &[0], &[0], &[0], &[2], &[3], &[6], &[1, 5, 7, 4]]);
    assert!((1..4).all(|block| layout.boxes[block].y == layout.boxes[block + 1].y));
    assert!((1..4).all(|block| centre(&layout, block) < centre(&layout, block + 1)));
    assert_eq!(crossings(&layout), 0);
}

#[test]
fn a_source_sits_just_above_its_first_reader() {
    let layout = checked(&[&[], &[], &[0], &[2], &[3, 1], &[4, 1]]);
    assert_eq!(layout.boxes[1].y, layout.boxes[3].y);
}

#[test]
fn the_main_path_passes_minor_blocks_by() {
    let operands = [vec![], vec![0], vec![1], vec![0, 2]];
    let minor = Block { is_minor: true, ..BLOCK };
    let layout = lay_out(&[BLOCK, minor, minor, BLOCK], &nets_of(&operands), &[]);
    assert_eq!(layout.routes[0].trunk([1]).unwrap().to.x, centre(&layout, 0));
    assert_eq!(centre(&layout, 3), centre(&layout, 0));
}

#[test]
fn an_input_that_feeds_thousands_of_blocks_takes_one_lane() {
    let mut operands = vec![vec![], vec![]];
    for _ in 0..3000 {
        let entry = operands.len() - 1;
        operands.push(vec![0]);
        operands.push(vec![entry]);
        for step in 0..30 {
            let last = operands.len() - 1;
            operands.push(if step == 15 { vec![last, entry + 1] } else { vec![last] });
        }
        operands.push(vec![operands.len() - 1, entry]);
    }
    let layout = lay_out_operands(&operands);
    assert!(layout.width < 5 * BLOCK.width, "{}", layout.width);
    assert_eq!(centre(&layout, 1), centre(&layout, operands.len() - 1));
}

#[test]
fn a_gap_parts_the_sections_before_it_from_those_after() {
    for seed in 0..200 {
        let (mut blocks, nets) = random_graph(seed, seed % 2 == 0);
        // Odd sections stay empty.
        (0..).zip(&mut blocks).for_each(|(index, block)| block.section = index / 10 * 2);
        let gaps = [30; 12];
        let layout = lay_out(&blocks, &nets, &gaps);
        check_invariants(&nets, &layout);
        assert_eq!(layout.gap_tops.len(), gaps.len());
        for (gap, &top) in layout.gap_tops.iter().enumerate() {
            for (block, rect) in blocks.iter().zip(&layout.boxes) {
                assert!(if block.section <= gap { rect.bottom() <= top } else { rect.y >= top + 30 });
            }
        }
    }
}
