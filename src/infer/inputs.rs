//! The shapes of a graph's inputs, from the file or from the user. Each dynamic size becomes a symbol.

use std::collections::{BTreeMap, BTreeSet};

use super::dim::{Symbol, SymbolOrigin};
use super::{Basis, Condition, Dim, Engine, Fact};
use crate::graph::{Tensor, TensorId};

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

/// The facts of a subgraph's inputs, as the user gives them or else as the file does.
pub(super) fn input_facts(engine: &Engine, aliases: &Aliases, subgraph: usize) -> Vec<Fact> {
    let graph = &engine.model.subgraphs[subgraph];
    let given = |id| engine.assumptions.input_shapes.get(&(subgraph, id)).cloned();
    let shape = |&id| given(id).unwrap_or_else(|| Size::stored(graph.tensor(id)));
    let shapes: Vec<Vec<Size>> = graph.inputs().iter().map(shape).collect();
    let taken: Vec<_> = shapes.iter().flatten().filter(|size| matches!(size, Size::Named(_))).collect();
    // Each entry point starts again at `N`, and skips the names that the user gave.
    let (mut by_name, mut unused) = (BTreeMap::new(), BTreeMap::new());
    let mut fresh = |stem| {
        let names = unused.entry(stem).or_insert_with(|| numbered(stem));
        names.find(|name| !taken.contains(&&Size::Named(name.clone()))).expect("endless names")
    };
    let fact = |(&id, shape): (&TensorId, &Vec<Size>)| {
        let Tensor { shape: stored, dtype, .. } = graph.tensor(id);
        let dim = |(axis, size): (usize, &Size)| {
            let name = match size {
                Size::Fixed(size) => return Dim::Int((*size).into()),
                Size::Named(name) => name.clone(),
                Size::Dynamic => fresh(customary_name(axis, shape.len())),
            };
            let origin = SymbolOrigin::Input { subgraph, number: by_name.len() };
            let placeholder = stored.get(axis).filter(|&&size| size >= 0 && stored.len() == shape.len());
            let new = Symbol::new(origin, Some(name.clone()), placeholder.map_or(1, |&size| size.into()));
            aliases.resolve(by_name.entry(name).or_insert(new)).clone().into()
        };
        Fact::new(*dtype, Some(shape.iter().enumerate().map(dim).collect()), Basis::Declared)
    };
    graph.inputs().iter().zip(&shapes).map(fact).collect()
}

/// `N`, `N2`, `N3` and so on.
fn numbered(stem: &str) -> impl Iterator<Item = String> {
    std::iter::once(stem.to_owned()).chain((2..).map(move |number| format!("{stem}{number}")))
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
