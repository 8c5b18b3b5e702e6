//! The named ways to call a model.

use std::ops::Deref;
use std::rc::Rc;

use super::TensorId;
use crate::schema::Text;

#[derive(Clone, Debug)]
pub struct Signature {
    pub key: Text,
    pub subgraph: usize,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub name: Text,
    pub tensor: TensorId,
}

/// A model's signatures in the file's order, and quick to look up, since a file may have any number.
#[derive(Clone)]
pub struct Signatures {
    all: Rc<[Signature]>,
    /// Sorted by subgraph and tensor. Each signature has one more entry, for no tensor.
    index: Rc<[Entry]>,
}

#[derive(Clone)]
struct Entry {
    subgraph: usize,
    tensor: Option<TensorId>,
    signature: usize,
    name: Text,
}

impl Signatures {
    pub fn of(&self, subgraph: usize) -> impl Iterator<Item = &Signature> {
        self.entries(subgraph, None).iter().map(|entry| &self.all[entry.signature])
    }

    /// Each signature that has the tensor, with its name for it.
    pub fn naming(&self, subgraph: usize, tensor: TensorId) -> impl Iterator<Item = (&Signature, &Text)> {
        self.entries(subgraph, Some(tensor)).iter().map(|entry| (&self.all[entry.signature], &entry.name))
    }

    fn entries(&self, subgraph: usize, tensor: Option<TensorId>) -> &[Entry] {
        let start = self.index.partition_point(|entry| (entry.subgraph, entry.tensor) < (subgraph, tensor));
        let rest = &self.index[start..];
        &rest[..rest.partition_point(|entry| (entry.subgraph, entry.tensor) == (subgraph, tensor))]
    }
}

impl From<Vec<Signature>> for Signatures {
    fn from(all: Vec<Signature>) -> Signatures {
        let mut index = Vec::new();
        for (signature, Signature { key, subgraph, inputs, outputs }) in all.iter().enumerate() {
            let entry =
                |tensor, name: &Text| Entry { subgraph: *subgraph, tensor, signature, name: name.clone() };
            index.push(entry(None, key));
            index.extend(inputs.iter().chain(outputs).map(|port| entry(Some(port.tensor), &port.name)));
        }
        index.sort_by_key(|entry| (entry.subgraph, entry.tensor));
        Signatures { all: all.into(), index: index.into() }
    }
}

impl Deref for Signatures {
    type Target = [Signature];

    fn deref(&self) -> &[Signature] {
        &self.all
    }
}
