//! The nodes that read one tensor.

use std::rc::Rc;

use super::NodeId;

/// A sorted set of nodes. Most tensors have one reader, which takes no allocation, and a clone
/// shares a longer list until it changes.
#[derive(Clone, Default)]
pub(super) enum Readers {
    #[default]
    None,
    One(NodeId),
    /// The entries before `start` are no longer readers, so that removing the first reader moves no other.
    Many {
        ids: Rc<Vec<NodeId>>,
        start: u32,
    },
}

impl Readers {
    pub fn as_slice(&self) -> &[NodeId] {
        match self {
            Readers::None => &[],
            Readers::One(id) => std::slice::from_ref(id),
            Readers::Many { ids, start } => &ids[*start as usize..],
        }
    }

    pub fn insert(&mut self, id: NodeId) {
        let Err(at) = self.as_slice().binary_search(&id) else { return };
        match self {
            Readers::None => *self = Readers::One(id),
            Readers::One(other) => {
                *self = Readers::Many { ids: Rc::new(vec![id.min(*other), id.max(*other)]), start: 0 }
            }
            Readers::Many { ids, start } => Rc::make_mut(ids).insert(*start as usize + at, id),
        }
    }

    pub fn remove(&mut self, id: NodeId) {
        let Ok(at) = self.as_slice().binary_search(&id) else { return };
        match self {
            Readers::Many { ids, start } => {
                let (ids, first) = (Rc::make_mut(ids), *start as usize);
                if 2 * at < ids.len() - first {
                    ids.copy_within(first..first + at, first + 1);
                    *start += 1;
                } else {
                    ids.remove(first + at);
                }
            }
            _ => *self = Readers::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn readers_behave_as_a_sorted_set() {
        let (mut readers, mut set, mut rng) = (Readers::None, BTreeSet::new(), fastrand::Rng::with_seed(1));
        for _ in 0..2000 {
            let id = NodeId(rng.u32(..12));
            if rng.bool() {
                readers.insert(id);
                set.insert(id);
            } else {
                readers.remove(id);
                set.remove(&id);
            }
            assert!(readers.as_slice().iter().eq(&set));
        }
    }
}
