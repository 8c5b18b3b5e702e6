//! Pairs the operators of two subgraphs: first those that are beyond doubt, then outwards from each pair along the
//! edges, the likeliest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::hash;
use super::pairs::{Key, Pairs, Ties};
use super::side::{Side, Source};
use crate::graph::TensorId;

/// How many operators are looked through for a partner. A tensor with more readers is not followed downwards.
const REACH: usize = 32;
/// A neighbour that scores less than this waits until those further away have been looked at.
const CONVINCING: i32 = 14;
/// The points that a candidate gains if its neighbours are partners, and loses if they have other partners.
const NEIGHBOUR: i32 = 4;
/// The penalty for one of several equally good candidates, so that it waits until nothing else can decide.
const DOUBT: i32 = 20;

pub struct Matching<'a> {
    pub sides: [&'a Side<'a>; 2],
    /// The paired operators, by rank.
    pub operators: Pairs,
    /// The paired inputs and the paired outputs, by position.
    pub ports: [Pairs; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Candidate {
    /// Pair two operators, which were found this far from a pair.
    Join { pair: [usize; 2], distance: i32, doubt: i32 },
    /// Look past the nearest operators from two tensors that correspond.
    Widen { from: [TensorId; 2], is_upwards: bool },
}

struct Matcher<'a> {
    matching: Matching<'a>,
    candidates: BinaryHeap<(i32, Reverse<Candidate>)>,
}

impl<'a> Matching<'a> {
    pub fn of(sides: [&'a Side<'a>; 2]) -> Matching<'a> {
        let is_identical = sides[0].fingerprint == sides[1].fingerprint;
        let ports = [false, true].map(|is_output| pair_ports(sides, is_output, is_identical));
        let mut matching =
            Matching { sides, operators: Pairs::new(sides.map(|side| side.order.len())), ports };
        if is_identical {
            (0..sides[0].order.len()).for_each(|rank| _ = matching.operators.join([rank; 2]));
            return matching;
        }
        let mut matcher = Matcher { matching, candidates: BinaryHeap::new() };
        matcher.run();
        matcher.matching
    }

    /// A tensor's source, in A's numbering. `None` if only one side has that source.
    pub fn common_source(&self, side: usize, id: TensorId) -> Option<Source> {
        let in_a = |pairs: &Pairs, own| pairs.partner(side, own).map(|other| [own, other][side]);
        match self.sides[side].source(id) {
            Source::Input(position) => in_a(&self.ports[0], position).map(Source::Input),
            Source::Result(rank, result) => in_a(&self.operators, rank).map(|a| Source::Result(a, result)),
            Source::Stored => None,
        }
    }

    /// The tensor before any conversions that only its side has.
    pub fn unconverted(&self, side: usize, id: TensorId) -> TensorId {
        self.sides[side].unconverted(id, &|rank| self.operators.is_free(side, rank))
    }

    fn likeness(&self, [a, b]: [usize; 2]) -> i32 {
        let (a, b) = (&self.sides[0].traits[a], &self.sides[1].traits[b]);
        let points = [
            (true, 1),
            (a.options == b.options, 2),
            (a.shapes == b.shapes, 3),
            (a.constant_shape == b.constant_shape, if a.has_weights { 5 } else { 1 }),
            (a.constants.is_some() && a.constants == b.constants || a.signs.agree(b.signs), 4),
            (a.has_weights && a.signs.agree(b.signs), 4),
            (a.exact == b.exact, 1),
            (a.name.is_some() && a.name == b.name, 3),
            (a.context[0] == b.context[0], 1),
            (a.context[1] == b.context[1], 1),
            (a.context[2] == b.context[2], 2),
        ];
        points.iter().map(|&(holds, points)| i32::from(holds) * points).sum()
    }

    /// The points that the pairs made so far give a candidate: for its producers, and for its readers.
    fn evidence(&self, pair: [usize; 2]) -> [i32; 2] {
        let mut above = [Vec::new(), Vec::new()];
        let mut below = [Vec::new(), Vec::new()];
        for (index, side) in self.sides.into_iter().enumerate() {
            let node = side.node(pair[index]);
            for id in node.reads().take(REACH) {
                above[index].extend(self.common_source(index, self.unconverted(index, id)));
            }
            for &id in node.outputs.iter().take(REACH) {
                for &reader in side.graph.readers(id).iter().take(REACH) {
                    let reader = side.rank(reader);
                    let in_a = self.operators.partner(index, reader).map(|other| [reader, other][index]);
                    below[index].extend(in_a.map(|a| Source::Result(a, 0)));
                }
            }
        }
        [above, below].map(|[a, b]| match a.iter().filter(|source| b.contains(source)).count() {
            0 if a.is_empty() || b.is_empty() => 0,
            0 => -NEIGHBOUR,
            1 => NEIGHBOUR,
            _ => NEIGHBOUR + 2,
        })
    }

    fn score(&self, pair: [usize; 2], distance: i32) -> i32 {
        let [above, below] = self.evidence(pair);
        self.likeness(pair) + above + below - (distance + 1) / 2
    }

    /// The unpaired operators that are reached from a tensor through unpaired ones, each with its distance.
    fn free_near(&self, index: usize, from: TensorId, is_upwards: bool, is_wide: bool) -> Vec<(usize, i32)> {
        let (side, mut found) = (self.sides[index], Vec::new());
        let visit = |found: &mut Vec<(usize, i32)>, id: TensorId, distance| {
            let producer = side.graph.producer(id);
            let nodes = if is_upwards { producer.as_slice() } else { side.graph.readers(id) };
            for rank in nodes.iter().take_while(|_| nodes.len() <= REACH).map(|&node| side.rank(node)) {
                let is_new = self.operators.is_free(index, rank) && found.iter().all(|known| known.0 != rank);
                if is_new && found.len() < REACH {
                    found.push((rank, distance));
                }
            }
        };
        visit(&mut found, from, 0);
        let mut next = 0;
        while let Some(&(rank, distance)) = found.get(next) {
            next += 1;
            let (node, step) = (side.node(rank), i32::from(!side.is_conversion(rank)));
            if is_wide || step == 0 {
                let onward =
                    if is_upwards { node.reads().take(REACH).collect() } else { node.outputs.clone() };
                onward.into_iter().take(REACH).for_each(|id| visit(&mut found, id, distance + step));
            }
        }
        found
    }
}

impl Matcher<'_> {
    fn run(&mut self) {
        let sides = self.matching.sides;
        let traits = |side: usize, rank: usize| &sides[side].traits[rank];
        let weights = |side, rank| {
            let own = traits(side, rank);
            own.constants.filter(|_| own.has_weights).map(|constant| hash::of_all(&[own.kind, constant]))
        };
        self.matching.operators.join_alike(&weights, Ties::Skip);
        self.matching.operators.join_alike(&|side, rank| Some(traits(side, rank).upstream), Ties::Skip);
        for row in self.matching.operators.rows() {
            if let [Some(a), Some(b)] = row {
                self.spread([a, b]);
            }
        }
        for is_output in [false, true] {
            for row in self.matching.ports[usize::from(is_output)].rows() {
                if let [Some(a), Some(b)] = row {
                    self.follow([sides[0].ports(is_output)[a], sides[1].ports(is_output)[b]], is_output);
                }
            }
        }
        self.drain();

        // Pair what no edge led to: the readers of a much-read tensor, and islands in a stretch that was rewritten.
        let form = |side, rank| {
            let own = traits(side, rank);
            Some(hash::of_all(&[own.kind, own.options, own.constant_shape, own.context[0], own.context[2]]))
        };
        for key in [&(|side, rank| Some(traits(side, rank).exact)) as Key, &form] {
            for pair in self.matching.operators.alike(key, Ties::Zip) {
                let is_contradicted = self.matching.evidence(pair).iter().any(|&points| points < 0);
                if !is_contradicted && self.matching.operators.join(pair) {
                    self.spread(pair);
                    self.drain();
                }
            }
        }
    }

    fn drain(&mut self) {
        while let Some((priority, Reverse(candidate))) = self.candidates.pop() {
            match candidate {
                Candidate::Widen { from, is_upwards } => self.offer(from, is_upwards, true),
                Candidate::Join { pair, distance, doubt } => {
                    let operators = &self.matching.operators;
                    if !operators.is_free(0, pair[0]) || !operators.is_free(1, pair[1]) {
                        continue;
                    }
                    // Pairs that were made since the offer may speak against it.
                    match self.matching.score(pair, distance) {
                        ..=0 => {}
                        score if score - doubt < priority => {
                            self.candidates.push((score - doubt, Reverse(candidate)))
                        }
                        _ => {
                            self.matching.operators.join(pair);
                            self.spread(pair);
                        }
                    }
                }
            }
        }
    }

    fn spread(&mut self, pair: [usize; 2]) {
        let [a, b] = [0, 1].map(|side| self.matching.sides[side].node(pair[side]));
        for operands in a.inputs.iter().zip(&b.inputs) {
            if let (&Some(a), &Some(b)) = operands {
                self.follow([a, b], true);
            }
        }
        // An operator that commutes may have had its operands swapped.
        if let ([Some(a), Some(other_a)], [Some(b), Some(other_b)]) = (&a.inputs[..], &b.inputs[..]) {
            for from in [[*a, *other_b], [*other_a, *b]] {
                self.offer_with_doubt(from, true, false, DOUBT);
            }
        }
        a.outputs.iter().zip(&b.outputs).for_each(|(&a, &b)| self.follow([a, b], false));
    }

    fn follow(&mut self, from: [TensorId; 2], is_upwards: bool) {
        self.offer(from, is_upwards, false);
        self.candidates.push((CONVINCING, Reverse(Candidate::Widen { from, is_upwards })));
    }

    fn offer(&mut self, from: [TensorId; 2], is_upwards: bool, is_wide: bool) {
        self.offer_with_doubt(from, is_upwards, is_wide, 0);
    }

    fn offer_with_doubt(&mut self, from: [TensorId; 2], is_upwards: bool, is_wide: bool, doubt: i32) {
        let matching = &self.matching;
        let [ours, theirs] = [0, 1].map(|side| matching.free_near(side, from[side], is_upwards, is_wide));
        // By side and place in the search, the best score and how many have it.
        let (mut offers, mut best) = (Vec::new(), [[(0, 0); REACH]; 2]);
        for (row, &(a, above)) in ours.iter().enumerate() {
            for (column, &(b, other)) in theirs.iter().enumerate() {
                if matching.sides[0].traits[a].kind != matching.sides[1].traits[b].kind {
                    continue;
                }
                let score = matching.score([a, b], above + other);
                for (side, place) in [(0, row), (1, column)] {
                    let (top, count) = &mut best[side][place];
                    *count = if score > *top { 1 } else { *count + i32::from(score == *top) };
                    *top = score.max(*top);
                }
                offers.push(([row, column], [a, b], above + other, score));
            }
        }
        for ([row, column], pair, distance, score) in offers.into_iter().filter(|offer| offer.3 > 0) {
            let is_clear = best[0][row] == (score, 1) && best[1][column] == (score, 1);
            let doubt = if is_clear { doubt } else { DOUBT };
            self.candidates.push((score - doubt, Reverse(Candidate::Join { pair, distance, doubt })));
        }
    }
}

/// Pairs inputs or outputs by what signatures call them, then by name, by shape, and in order.
fn pair_ports(sides: [&Side; 2], is_output: bool, by_position: bool) -> Pairs {
    let mut pairs = Pairs::new(sides.map(|side| side.ports(is_output).len()));
    if !by_position {
        let port = |side: usize, position: usize| (sides[side], sides[side].ports(is_output)[position]);
        type PortKey = fn((&Side, TensorId)) -> Option<u64>;
        let keys: [PortKey; 3] = [
            |(side, id)| hash::of_name(side.subject.model.port_names(side.index, id).next()?.as_bytes()),
            |(side, id)| hash::of_name(side.graph.tensor(id).name.as_bytes()),
            |(side, id)| Some(hash::of_text(&side.shape(id))),
        ];
        keys.iter().for_each(|key| pairs.join_alike(&|side, position| key(port(side, position)), Ties::Skip));
    }
    pairs.join_alike(&|_, position| Some(position as u64), Ties::Skip);
    pairs.join_alike(&|_, _| Some(0), Ties::Zip);
    pairs
}
