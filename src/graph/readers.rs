//! The nodes that read one tensor.

use std::rc::Rc;

use super::NodeId;

/// Sorted, and each reader once. Most tensors have one reader, which takes no allocation, and a clone
/// shares a longer list until it changes.
#[derive(Clone, Default)]
pub(super) enum Readers {
    #[default]
    None,
    One(NodeId),
    Many(Rc<Vec<NodeId>>),
}

impl Readers {
    pub fn as_slice(&self) -> &[NodeId] {
        match self {
            Readers::None => &[],
            Readers::One(id) => std::slice::from_ref(id),
            Readers::Many(ids) => ids,
        }
    }

    pub fn insert(&mut self, id: NodeId) {
        let Err(at) = self.as_slice().binary_search(&id) else { return };
        match self {
            Readers::None => *self = Readers::One(id),
            Readers::One(other) => *self = Readers::Many(Rc::new(vec![id.min(*other), id.max(*other)])),
            Readers::Many(ids) => Rc::make_mut(ids).insert(at, id),
        }
    }

    pub fn remove(&mut self, id: NodeId) {
        let Ok(at) = self.as_slice().binary_search(&id) else { return };
        match self {
            Readers::Many(ids) => _ = Rc::make_mut(ids).remove(at),
            _ => *self = Readers::None,
        }
    }
}
