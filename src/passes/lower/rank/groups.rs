//! Which axes of an operator become one.

use crate::passes::prelude::*;

/// For each new axis, the neighbouring old ones that it stands for. A new axis of size 1 has none.
pub struct Groups(Vec<Vec<usize>>);

impl Groups {
    /// `rank` groups for the axes of `full`, with as few changes as that takes. An axis that `is_pinned` stays by
    /// itself. Each of `others` broadcasts to `full`, so two axes join only if it spans both or neither.
    pub fn find(
        site: &Site,
        full: &[Dim],
        others: &[Vec<Dim>],
        is_pinned: impl Fn(usize) -> bool,
        rank: usize,
    ) -> Attempt<Groups> {
        let joins = |a: usize, b: usize| {
            let treats_alike = |shape: &Vec<Dim>| {
                (shape[a] == 1 && shape[b] == 1) || (shape[a] == full[a] && shape[b] == full[b])
            };
            !is_pinned(a) && !is_pinned(b) && others.iter().all(treats_alike)
        };
        let mut groups: Vec<_> = (0..full.len()).map(|axis| vec![axis]).collect();
        while groups.len() > rank {
            if let Some(unit) = groups.iter().position(|group| full[group[0]] == 1 && !is_pinned(group[0])) {
                groups.remove(unit);
            } else if let Some(at) = groups.windows(2).position(|pair| joins(pair[0][0], pair[1][0])) {
                let next = groups.remove(at + 1);
                groups[at].extend(next);
            } else {
                return blocked(site.anchor.id, format_args!("treats more than {rank} axes differently"));
            }
        }
        groups.splice(..0, vec![Vec::new(); rank - groups.len()]);
        Ok(Groups(groups))
    }

    pub fn shape(&self, old: &[Dim]) -> Vec<Dim> {
        self.0.iter().map(|group| group.iter().map(|&axis| &old[axis]).product()).collect()
    }

    /// The new axis that an old one has gone into, unless it was dropped.
    pub fn place(&self, old: usize) -> Option<usize> {
        self.0.iter().position(|group| group.contains(&old))
    }

    /// For each new axis, the old one, if it stands for just one.
    pub fn sources(&self) -> impl Iterator<Item = Option<usize>> {
        self.0.iter().map(|group| group.iter().copied().exactly_one().ok())
    }
}
