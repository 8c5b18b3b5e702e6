//! Shapes whose fewest crossings are known.

use super::network::Network;
use super::*;

#[test]
fn two_full_layers_cross_once_for_each_two_pairs() {
    for (sources, readers) in [(2, 2), (2, 5), (3, 3), (4, 3)] {
        let mut network = Network::default();
        let all: Vec<_> = (0..sources).map(|_| network.block(&[])).collect();
        (0..readers).for_each(|_| _ = network.block(&all));
        let pairs = |count: usize| count * (count - 1) / 2;
        assert_eq!(crossings(&network.lay_out()), pairs(sources) * pairs(readers));
    }
}

#[test]
fn three_skips_that_all_interleave_cross_once() {
    // The path has two sides, so two of them share one.
    assert_eq!(crossings(&checked(&[&[], &[0], &[1], &[2], &[3, 0], &[4, 1], &[5, 2]])), 1);
}

fn nested(seed: u64, depth: usize) -> Network {
    let mut network = Network::default();
    let input = network.block(&[]);
    network.nest(input, depth, &mut fastrand::Rng::with_seed(seed));
    network
}

#[test]
fn nested_branches_do_not_cross() {
    for seed in 0..60 {
        assert_eq!(crossings(&nested(seed, 3).lay_out()), 0, "seed {seed}");
    }
}

/// Any deeper, a short branch may sink and share a skip's lane, which puts both on one side.
#[test]
fn nested_branches_arrive_in_operand_order() {
    for seed in 0..100 {
        let network = nested(seed, 2);
        assert_eq!(network.out_of_order(&network.lay_out()), [0; 0], "seed {seed}");
    }
}

#[test]
fn a_tree_does_not_cross() {
    for seed in 0..150 {
        let (mut network, mut rng) = (Network::default(), fastrand::Rng::with_seed(seed));
        network.block(&[]);
        (1..40usize).for_each(|count| _ = network.block(&[rng.usize(count.saturating_sub(6)..count)]));
        assert_eq!(crossings(&network.lay_out()), 0, "seed {seed}");
    }
}

#[test]
fn heads_fork_above_their_weights() {
    for count in 2..7 {
        let mut network = Network::default();
        let input = network.block(&[]);
        (0..count).for_each(|_| _ = network.convolution(input));
        let layout = network.lay_out();
        assert_eq!((crossings(&layout), network.out_of_order(&layout)), (0, vec![]), "{count} heads");
    }
}

#[test]
fn a_skip_leaves_the_weights_their_side() {
    let mut network = Network::default();
    let input = network.block(&[]);
    let first = network.convolution(input);
    let second = network.convolution(first);
    let sum = network.block(&[second, input]);
    let layout = network.lay_out();
    assert_eq!((crossings(&layout), network.out_of_order(&layout)), (0, vec![sum]));
}

#[test]
fn a_long_operand_may_lie_inside_a_short_one() {
    let mut network = Network::default();
    let (input, sparse, bias) = (network.block(&[]), network.minor(&[]), network.minor(&[]));
    let filter = network.minor(&[sparse]);
    network.block(&[input, filter, bias]);
    assert_eq!(network.out_of_order(&network.lay_out()), [0; 0]);
}

#[test]
fn the_main_path_passes_a_shape_computation_inside_a_skip() {
    let mut network = Network::default();
    let input = network.block(&[]);
    let shape = network.minor(&[input]);
    let target = network.minor(&[shape]);
    let reshape = network.block(&[input, target]);
    let last = network.chain(reshape, 2);
    let sum = network.block(&[input, last]);
    let layout = network.lay_out();
    assert!([reshape, last, sum].iter().all(|&block| centre(&layout, block) == centre(&layout, input)));
    assert!(layout.boxes[shape].x > centre(&layout, input));
    assert_eq!(crossings(&layout), 0);
}
