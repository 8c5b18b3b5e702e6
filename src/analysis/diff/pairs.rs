//! Which items of one list stand for which of another.

use indexmap::IndexMap;

/// An item's key, or `None` if it takes no part.
pub type Key<'a> = &'a dyn Fn(usize, usize) -> Option<u64>;

/// What to do with items that share a key.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    Skip,
    /// Pair them in order, if both sides have equally many.
    Zip,
}

/// By side, 0 for A and 1 for B, each item's partner.
pub struct Pairs([Vec<Option<usize>>; 2]);

impl Pairs {
    pub fn new([a, b]: [usize; 2]) -> Pairs {
        Pairs([vec![None; a], vec![None; b]])
    }

    pub fn partner(&self, side: usize, item: usize) -> Option<usize> {
        self.0[side].get(item).copied().flatten()
    }

    pub fn is_free(&self, side: usize, item: usize) -> bool {
        self.0[side].get(item) == Some(&None)
    }

    /// Pairs two items if neither has a partner yet, and says whether it did.
    pub fn join(&mut self, [a, b]: [usize; 2]) -> bool {
        let are_free = self.is_free(0, a) && self.is_free(1, b);
        if are_free {
            (self.0[0][a], self.0[1][b]) = (Some(b), Some(a));
        }
        are_free
    }

    /// Every item of A with its partner if it has one, and then those that only B has.
    pub fn rows(&self) -> Vec<[Option<usize>; 2]> {
        let mut rows: Vec<_> = self.0[0].iter().enumerate().map(|(a, &b)| [Some(a), b]).collect();
        rows.extend((0..self.0[1].len()).filter(|&b| self.is_free(1, b)).map(|b| [None, Some(b)]));
        rows
    }

    /// The free items that have equal keys. `key` takes a side and an item.
    pub fn alike(&self, key: Key, ties: Ties) -> Vec<[usize; 2]> {
        let mut classes = IndexMap::<_, [Vec<usize>; 2]>::new();
        for side in 0..2 {
            for item in (0..self.0[side].len()).filter(|&item| self.is_free(side, item)) {
                let Some(key) = key(side, item) else { continue };
                classes.entry(key).or_default()[side].push(item);
            }
        }
        let mut found = Vec::new();
        for [a, b] in classes.values().filter(|[a, b]| a.len() == b.len()) {
            if a.len() == 1 || ties == Ties::Zip {
                found.extend(a.iter().zip(b).map(|(&a, &b)| [a, b]));
            }
        }
        found
    }

    pub fn join_alike(&mut self, key: Key, ties: Ties) {
        for pair in self.alike(key, ties) {
            self.join(pair);
        }
    }
}
