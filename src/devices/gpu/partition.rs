//! Which of the operators that it takes the delegate goes on to run.

use std::cmp::Reverse;

use itertools::Itertools;

use super::tensors::unpacks_halves;
use crate::devices::partition::{Offer, in_turns};

/// The delegate keeps only its largest partition, the first among equals. Float16 weights are unpacked on the CPU as
/// soon as anything else is left there, and that splits partitions like any other operator.
pub fn largest(offer: &Offer) -> Vec<Option<u32>> {
    if offer.operators.iter().all(|&(_, is_accepted)| is_accepted) {
        return vec![Some(0); offer.operators.len()];
    }
    let unpacks = |id| unpacks_halves(&offer.candidate.operator(offer.subgraph, id));
    let operators =
        offer.operators.iter().map(|&(id, is_accepted)| (id, is_accepted && !unpacks(id))).collect_vec();
    let turns = in_turns(&Offer { operators: &operators, ..*offer });
    let sizes = turns.iter().flatten().copied().counts();
    let kept = sizes.into_iter().max_by_key(|&(turn, size)| (size, Reverse(turn))).map(|(turn, _)| turn);
    turns.into_iter().map(|turn| turn.filter(|&turn| Some(turn) == kept)).collect()
}
