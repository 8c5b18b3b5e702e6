//! An order of operators that follows from the edges alone, so that it is the same however a file lists them.

use super::hash;
use super::side::{Side, Source};

/// Sorts depth first from the outputs, by operand. `side` must still be in the order of execution.
pub fn canonical(side: &Side) -> Vec<usize> {
    let count = side.order.len();
    let mut walk = Walk { side, is_seen: vec![false; count], order: Vec::with_capacity(count) };
    side.graph.outputs().iter().filter_map(|&id| side.producer(id)).for_each(|root| walk.visit(root));

    // Operators that no output needs are sorted by a hash of what they are and of what they read.
    let mut hashes = vec![0; count];
    (1..).zip(&walk.order).for_each(|(place, &operator)| hashes[operator] = place);
    let mut rest: Vec<_> = (0..count).filter(|&operator| !walk.is_seen[operator]).collect();
    for &operator in &rest {
        let mut parts = vec![side.traits[operator].exact];
        for id in side.node(operator).reads() {
            parts.extend(match side.source(id) {
                Source::Result(producer, result) => [hashes[producer], result as u64],
                Source::Input(position) => [0, position as u64],
                Source::Stored => [0, u64::MAX],
            });
        }
        hashes[operator] = hash::of_all(&parts);
    }
    let is_read = |operator| side.node(operator).outputs.iter().any(|&id| !side.graph.readers(id).is_empty());
    rest.sort_by_key(|&operator| (is_read(operator), hashes[operator]));
    rest.into_iter().for_each(|root| walk.visit(root));
    walk.order
}

struct Walk<'a> {
    side: &'a Side<'a>,
    is_seen: Vec<bool>,
    order: Vec<usize>,
}

impl Walk<'_> {
    fn visit(&mut self, root: usize) {
        let mut stack = vec![(root, false)];
        while let Some((operator, is_done)) = stack.pop() {
            if is_done {
                self.order.push(operator);
            } else if !std::mem::replace(&mut self.is_seen[operator], true) {
                stack.push((operator, true));
                let operands = self.side.node(operator).inputs.iter().rev().flatten();
                stack.extend(operands.filter_map(|&id| Some((self.side.producer(id)?, false))));
            }
        }
    }
}
