//! The shapes of a graph's inputs, from the file or from the user. Each dynamic size becomes a symbol.

use std::collections::{BTreeMap, BTreeSet};

use super::dim::{Symbol, SymbolOrigin};
use super::{Basis, Condition, Dim, Fact};
use crate::graph::{Graph, Tensor, TensorId};

/// One dimension of a shape that the user gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    Fixed(i32),
    Named(String),
    Dynamic,
}

impl Size {
    pub fn stored(tensor: &Tensor) -> Vec<Size> {
        let size = |dim: Dim| dim.as_int().map_or(Size::Dynamic, |size| Size::Fixed(size as i32));
        Fact::stored_dims(tensor).into_iter().map(size).collect()
    }
}

/// Input dimensions that the graph forces to equal an earlier one, and so go by its name.
#[derive(Default)]
pub(super) struct Aliases(BTreeMap<Symbol, Symbol>);

impl Aliases {
    /// Takes note if the condition holds only when two input dimensions are equal. Says whether it does.
    pub fn learn(&mut self, condition: &Condition) -> bool {
        let Condition::Equal(a, b) = condition else { return false };
        let gap = a - b;
        let symbols: BTreeSet<_> = gap.symbols().into_iter().filter(|symbol| symbol.is_input()).collect();
        let mut pairs = symbols
            .iter()
            .flat_map(|&later| symbols.range::<&Symbol, _>(..later).map(move |&earlier| (earlier, later)));
        let forced = pairs.find(|&(earlier, later)| {
            let difference = Dim::from(earlier.clone()) - Dim::from(later.clone());
            let factor = gap.floor_div(&difference);
            factor.surely_differs(0) && factor * difference == gap
        });
        let Some((a, b)) = forced.map(|(a, b)| (self.resolve(a).clone(), self.resolve(b).clone())) else {
            return false;
        };
        a != b && self.0.insert(a.clone().max(b.clone()), a.min(b)).is_none()
    }

    fn resolve<'a>(&'a self, symbol: &'a Symbol) -> &'a Symbol {
        std::iter::successors(Some(symbol), |symbol| self.0.get(*symbol)).last().unwrap_or(symbol)
    }
}

/// Shapes that replace the stored ones, by subgraph and input.
pub type InputShapes = BTreeMap<(usize, TensorId), Vec<Size>>;

/// Hands out the symbols of one model's inputs.
pub(super) struct InputSymbols<'a> {
    given: &'a InputShapes,
    aliases: &'a Aliases,
    /// The symbols of the subgraph being named: each entry point starts again at `N`.
    by_name: BTreeMap<String, Symbol>,
    count: usize,
}

impl<'a> InputSymbols<'a> {
    pub fn new(given: &'a InputShapes, aliases: &'a Aliases) -> InputSymbols<'a> {
        InputSymbols { given, aliases, by_name: BTreeMap::new(), count: 0 }
    }

    pub fn facts(&mut self, subgraph: usize, graph: &Graph) -> Vec<Fact> {
        let stored = |id| Size::stored(graph.tensor(id));
        let shapes: Vec<Vec<Size>> = graph
            .inputs()
            .iter()
            .map(|&id| self.given.get(&(subgraph, id)).cloned().unwrap_or_else(|| stored(id)))
            .collect();
        self.by_name.clear();
        let mut names = Names::avoiding(&shapes);
        let mut facts = Vec::new();
        for (&id, shape) in graph.inputs().iter().zip(&shapes) {
            let tensor = graph.tensor(id);
            let dim = |(axis, size): (usize, &Size)| {
                let placeholder =
                    tensor.shape.get(axis).filter(|&&size| size >= 0 && tensor.shape.len() == shape.len());
                let name = match size {
                    Size::Fixed(size) => return Dim::Int((*size).into()),
                    Size::Named(name) => name.clone(),
                    Size::Dynamic => names.next(customary_name(axis, shape.len())),
                };
                self.symbol(subgraph, name, placeholder.map_or(1, |&size| size.into())).into()
            };
            facts.push(Fact::new(
                tensor.dtype,
                Some(shape.iter().enumerate().map(dim).collect()),
                Basis::Declared,
            ));
        }
        facts
    }

    fn symbol(&mut self, subgraph: usize, name: String, placeholder: i64) -> Symbol {
        self.count += 1;
        let fresh = Symbol::new(
            SymbolOrigin::Input { subgraph, number: self.count },
            Some(name.clone()),
            placeholder,
        );
        let symbol = &*self.by_name.entry(name).or_insert(fresh);
        self.aliases.resolve(symbol).clone()
    }
}

/// Gives `N`, `N2`, `N3` and so on, without those that the user gave.
struct Names<'a> {
    given: Vec<&'a str>,
    /// For each stem, how many names have been tried.
    counts: BTreeMap<&'static str, usize>,
}

impl Names<'_> {
    fn avoiding(shapes: &[Vec<Size>]) -> Names<'_> {
        let given = shapes.iter().flatten().filter_map(|size| match size {
            Size::Named(name) => Some(name.as_str()),
            _ => None,
        });
        Names { given: given.collect(), counts: BTreeMap::new() }
    }

    fn next(&mut self, stem: &'static str) -> String {
        let count = self.counts.entry(stem).or_default();
        loop {
            *count += 1;
            let name = match *count {
                1 => stem.to_owned(),
                number => format!("{stem}{number}"),
            };
            if !self.given.contains(&name.as_str()) {
                return name;
            }
        }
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
