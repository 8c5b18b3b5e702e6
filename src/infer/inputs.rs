//! The dialect of graph inputs: their shapes come from the file or the user, and are where symbols start.

use std::collections::BTreeMap;

use super::dim::{Birthplace, Symbol};
use super::{Basis, Dim, Fact};
use crate::graph::{Graph, TensorId};

/// One dimension of a shape that the user gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    Fixed(i32),
    Named(String),
    Dynamic,
}

/// Shapes that replace the stored ones, by subgraph and input.
pub type InputShapes = BTreeMap<(usize, TensorId), Vec<Size>>;

/// Hands out the symbols of one model's inputs.
pub(super) struct InputSymbols<'a> {
    given: &'a InputShapes,
    /// Of the subgraph being named: each entry point starts again at `N`.
    by_name: BTreeMap<String, Symbol>,
    count: usize,
}

impl<'a> InputSymbols<'a> {
    pub fn new(given: &'a InputShapes) -> InputSymbols<'a> {
        InputSymbols { given, by_name: BTreeMap::new(), count: 0 }
    }

    pub fn facts(&mut self, subgraph: usize, graph: &Graph) -> Vec<Fact> {
        let stored = |id| {
            let size = |dim: Dim| dim.as_int().map_or(Size::Dynamic, |size| Size::Fixed(size as i32));
            Fact::stored_dims(graph.tensor(id)).into_iter().map(size).collect()
        };
        let shapes: Vec<Vec<Size>> = graph
            .inputs()
            .iter()
            .map(|&id| self.given.get(&(subgraph, id)).cloned().unwrap_or_else(|| stored(id)))
            .collect();
        self.by_name.clear();
        let mut facts = Vec::new();
        for (&id, shape) in graph.inputs().iter().zip(&shapes) {
            let tensor = graph.tensor(id);
            let dim = |(axis, size): (usize, &Size)| {
                let placeholder =
                    tensor.shape.get(axis).filter(|&&size| size >= 0 && tensor.shape.len() == shape.len());
                let name = match size {
                    Size::Fixed(size) => return Dim::Int((*size).into()),
                    Size::Named(name) => name.clone(),
                    Size::Dynamic => self.unused_name(customary_name(axis, shape.len()), &shapes),
                };
                self.symbol(name, placeholder.map_or(1, |&size| size.into())).into()
            };
            facts.push(Fact::new(
                tensor.dtype,
                Some(shape.iter().enumerate().map(dim).collect()),
                Basis::Declared,
            ));
        }
        facts
    }

    fn unused_name(&self, stem: &str, shapes: &[Vec<Size>]) -> String {
        let is_given = |name: &String| {
            shapes.iter().flatten().any(|size| matches!(size, Size::Named(given) if given == name))
        };
        let mut candidates =
            std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}{number}")));
        candidates.find(|name| !self.by_name.contains_key(name) && !is_given(name)).unwrap_or_default()
    }

    fn symbol(&mut self, name: String, placeholder: i64) -> Symbol {
        self.count += 1;
        let fresh = Symbol::new(Birthplace::Input(self.count), Some(name.clone()), placeholder);
        self.by_name.entry(name).or_insert(fresh).clone()
    }
}

/// Batch, sequence, depth, height, width and channels, by where they usually stand.
fn customary_name(axis: usize, rank: usize) -> &'static str {
    let names: &[&str] = match rank {
        ..=3 => &["N", "S", "C"],
        4 => &["N", "H", "W", "C"],
        _ => &["N", "D", "H", "W", "C"],
    };
    names.get(axis).copied().unwrap_or("X")
}
