//! A small change leaves the rest of the picture as it was.

use super::network::Network;
use super::*;

const STAGES: usize = 5;
const CHANGED_STAGE: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Nothing,
    Shortened,
    Grown,
    BranchGone,
}

/// By stage, the x of each block from the main path.
fn offsets(seed: u64, change: Change) -> Vec<Vec<i32>> {
    let (mut network, mut rng) = (Network::default(), fastrand::Rng::with_seed(seed));
    let mut last = network.block(&[]);
    let mut stages = Vec::new();
    for stage in 0..STAGES {
        let is = |wanted: Change| stage == CHANGED_STAGE && change == wanted;
        let fork = network.chain(last, 1);
        let body = network.nest(fork, 2, &mut rng);
        let body = network.convolution(body);
        let body = network.chain(body, if is(Change::Shortened) { 1 } else { 2 });
        network.blocks[body].width += if is(Change::Grown) { 150 } else { 0 };
        let mut ends = vec![body];
        let position = rng.usize(..2);
        if !is(Change::BranchGone) {
            ends.insert(position, network.chain(fork, 1));
        }
        last = network.block(&ends);
        stages.push(fork..=last);
    }
    let layout = network.lay_out();
    let offset = |block| centre(&layout, block) - centre(&layout, 0);
    stages.into_iter().map(|blocks| blocks.map(offset).collect()).collect()
}

#[test]
fn a_change_in_one_stage_moves_no_other_sideways() {
    for seed in 0..12 {
        let before = offsets(seed, Change::Nothing);
        for change in [Change::Shortened, Change::Grown, Change::BranchGone] {
            let after = offsets(seed, change);
            for stage in (0..STAGES).filter(|&stage| stage != CHANGED_STAGE) {
                assert_eq!(before[stage], after[stage], "seed {seed}, {change:?}, stage {stage}");
            }
        }
    }
}

#[test]
fn heads_keep_their_order_whichever_is_longest() {
    for lengths in 0..3usize.pow(4) {
        let mut network = Network::default();
        let input = network.block(&[]);
        let ends = [1, 3, 9, 27].map(|digit| network.chain(input, 8 + lengths / digit % 3));
        let layout = network.lay_out();
        assert!(ends.is_sorted_by_key(|&end| centre(&layout, end)), "{lengths}");
    }
}
