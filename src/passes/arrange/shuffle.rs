//! Where a chain of reshapes and transposes takes each element, and the shortest way to get it there.

use crate::passes::prelude::*;

/// A factor of one of the source's axes. None has size 1.
#[derive(Clone)]
struct Factor {
    size: Dim,
    /// The source's axis, then 0 or 1 for each split. Sorted by it, factors are in the source's order.
    path: Vec<usize>,
}

pub struct Shuffle<'a> {
    source: &'a [Dim],
    axes: Vec<Vec<Factor>>,
}

pub enum Move {
    Reshape(Vec<i64>),
    Transpose(Vec<usize>),
}

impl Move {
    pub fn node(&self, draft: &mut Draft, input: TensorId) -> Node {
        match self {
            Move::Reshape(sizes) => reshape(draft, input, sizes),
            Move::Transpose(order) => transpose(draft, input, order),
        }
    }
}

fn quotient(whole: &Dim, part: &Dim) -> Option<Dim> {
    Some(whole.floor_div(part)).filter(|quotient| (quotient * part).equals(whole))
}

fn size_of(factors: &[Factor]) -> Dim {
    factors.iter().map(|factor| &factor.size).product()
}

impl<'a> Shuffle<'a> {
    pub fn of(source: &'a [Dim]) -> Shuffle<'a> {
        let factors = |(axis, size): (usize, &Dim)| {
            Vec::from_iter((*size != 1).then(|| Factor { size: size.clone(), path: vec![axis] }))
        };
        Shuffle { source, axes: source.iter().enumerate().map(factors).collect() }
    }

    pub fn transpose(&mut self, order: &[usize]) -> Option<()> {
        (order.len() == self.axes.len()).then(|| self.axes = permuted(&self.axes, order))
    }

    /// Fails if a new axis would end in the middle of a factor that it does not divide.
    pub fn reshape(&mut self, shape: &[Dim]) -> Option<()> {
        let mut pending: Vec<_> = self.axes.drain(..).flatten().rev().collect();
        for size in shape {
            let (mut axis, mut missing) = (Vec::new(), size.clone());
            while missing != 1 {
                let factor = pending.pop()?;
                if let Some(rest) = quotient(&missing, &factor.size) {
                    axis.push(factor);
                    missing = rest;
                } else {
                    let half = |size, side| Factor { size, path: [&factor.path[..], &[side]].concat() };
                    pending.push(half(quotient(&factor.size, &missing)?, 1));
                    axis.push(half(std::mem::replace(&mut missing, 1.into()), 0));
                }
            }
            self.axes.push(axis);
        }
        pending.is_empty().then_some(())
    }

    /// At least one move, and three at most.
    pub fn fewest_moves(&self, highest_rank: usize) -> Option<Vec<Move>> {
        let factors = self.axes.concat();
        let follows = |a: &Factor, b: &Factor| {
            a.path < b.path && !factors.iter().any(|other| a.path < other.path && other.path < b.path)
        };
        let result: Vec<_> = self.axes.iter().map(|axis| size_of(axis)).collect();
        let runs: Vec<_> = factors.chunk_by(follows).collect();
        if runs.len() <= 1 {
            return Some(vec![Move::Reshape(reshape_target(&result)?)]);
        }

        // The axes of the one TRANSPOSE can be the result's, the source's, or the longest runs of factors.
        let mut choices = vec![runs];
        let is_run = |group: &&[Factor]| group.chunk_by(follows).count() <= 1;
        let of_result = self.axes.iter().map(Vec::as_slice).collect();
        let mut of_source: Vec<_> = factors.chunk_by(|a, b| a.path[0] == b.path[0]).collect();
        of_source.extend(self.source.iter().filter(|size| **size == 1).map(|_| &[][..]));
        choices.extend([of_result, of_source].into_iter().filter(|groups| groups.iter().all(is_run)));
        let usable = choices.iter().filter(|groups| groups.len() <= highest_rank);
        usable.filter_map(|groups| self.moves_through(groups, &result)).min_by_key(Vec::len)
    }

    /// The moves around a TRANSPOSE whose output has these groups of factors as its axes.
    fn moves_through(&self, groups: &[&[Factor]], result: &[Dim]) -> Option<Vec<Move>> {
        // A unit axis can come from anywhere, so it comes from where the source has one.
        let mut units = (0..self.source.len()).filter(|&axis| self.source[axis] == 1);
        let origin = |group: &&[Factor]| match group.first() {
            Some(factor) => factor.path.clone(),
            None => units.next().into_iter().collect(),
        };
        let origins: Vec<_> = groups.iter().map(origin).collect();
        let back = (0..groups.len()).sorted_by_key(|&axis| &origins[axis]).collect_vec();

        let after: Vec<_> = groups.iter().map(|group| size_of(group)).collect();
        let before = permuted(&after, &back);
        let mut moves = Vec::new();
        if before != self.source {
            moves.push(Move::Reshape(reshape_target(&before)?));
        }
        moves.push(Move::Transpose(inverse(&back)));
        if after != result {
            moves.push(Move::Reshape(reshape_target(result)?));
        }
        Some(moves)
    }
}
