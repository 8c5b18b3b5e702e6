//! Indices that a file stores. One that is out of range is noted as damage, so that the rest can be shown.

use crate::graph::{Damage, DamageSite, TensorId};

#[derive(Default)]
pub struct References {
    pub subgraph: usize,
    pub damage: Vec<Damage>,
}

impl References {
    /// `index` as a position among `count` things. `claim` completes a sentence about the site, up to the index.
    pub fn resolve(&mut self, site: DamageSite, claim: &str, index: i64, count: usize) -> Option<usize> {
        let position = usize::try_from(index).ok().filter(|&position| position < count);
        let is_noted =
            || self.damage.last().is_some_and(|last| (last.subgraph, last.site) == (self.subgraph, site));
        // A list may be all nonsense, and one note will do for it.
        if position.is_none() && !is_noted() {
            let predicate = format!("{claim} {index}, which is out of range (there are {count})");
            self.damage.push(Damage { subgraph: self.subgraph, site, predicate });
        }
        position
    }

    pub fn tensor(&mut self, site: DamageSite, claim: &str, index: i64, count: usize) -> Option<TensorId> {
        self.resolve(site, claim, index, count).map(|index| TensorId(index as u32))
    }

    /// The tensors at `indices`, without those that are out of range.
    pub fn tensors(&mut self, site: DamageSite, claim: &str, indices: &[i64], count: usize) -> Vec<TensorId> {
        indices.iter().filter_map(|&index| self.tensor(site, claim, index, count)).collect()
    }
}
