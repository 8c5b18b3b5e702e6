//! Putting things in order with little code.
//!
//! The standard sort is compiled anew for each element type and each key, and every copy adds a kilobyte to the
//! page. It is for where speed counts.

use std::cmp::Ordering;

/// A stable sort that all callers share.
pub fn sort_by_key<Item, Key: Ord>(items: &mut [Item], key: impl Fn(&Item) -> Key) {
    let swaps = sorting_swaps(items.len(), &|a, b| key(&items[a]).cmp(&key(&items[b])));
    for (position, other) in swaps.into_iter().enumerate() {
        items.swap(position, other);
    }
}

/// For each position in turn, where the item that belongs there is by then.
#[inline(never)]
fn sorting_swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<_> = (0..count).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    let (mut places, mut occupants): (Vec<_>, Vec<_>) = (0..count).zip(0..count).unzip();
    for (position, source) in sources.iter_mut().enumerate() {
        let (place, displaced) = (places[*source], occupants[position]);
        (places[displaced], occupants[place], *source) = (place, displaced, place);
    }
    sources
}

pub trait CollectTree: Iterator + Sized {
    /// `collect` for a B-tree map or set, whose own begins with a sort.
    fn collect_tree<Tree: Default + Extend<Self::Item>>(self) -> Tree {
        let mut tree = Tree::default();
        tree.extend(self);
        tree
    }
}

impl<Items: Iterator> CollectTree for Items {}

#[cfg(test)]
mod tests {
    #[test]
    fn sorting_agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..100 {
            let mut items: Vec<_> = (0..count).map(|index| (random.u8(..8), index)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
