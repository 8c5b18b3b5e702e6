//! Numbers for symbolic costs, to sort and chart by.

use std::collections::HashMap;

use crate::analysis::cost::{CostCounter, Peak};
use crate::infer::{Dim, Symbol, SymbolOrigin};

/// A dynamic size that is not the batch, and is stored as 1, takes the first of these at which the model runs.
const USUAL_SIZES: [i64; 9] = [256, 224, 128, 64, 32, 16, 8, 4, 1];

/// The user's numbers for symbols, by name.
#[derive(Default, serde::Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct GivenSizes(
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, number>"))] HashMap<String, i32>,
);

/// Gives every symbol a number.
pub struct Sizing<'a> {
    given: GivenSizes,
    batches: Vec<&'a Symbol>,
    usual: i64,
}

impl<'a> Sizing<'a> {
    pub fn new(counter: &CostCounter<'a>, given: GivenSizes) -> Sizing<'a> {
        let shapes = counter.graph.inputs().iter().filter_map(|&id| counter.fact(id).shape.as_deref());
        let batches = shapes.filter_map(|shape| shape.first()?.as_symbol()).collect();
        let mut sizing = Sizing { given: GivenSizes::default(), batches, usual: 1 };
        let usual = USUAL_SIZES.into_iter().find(|&usual| {
            sizing.usual = usual;
            sizing.runs(counter)
        });
        Sizing { given, usual: usual.unwrap_or(USUAL_SIZES[0]), ..sizing }
    }

    pub(super) fn runs(&self, counter: &CostCounter) -> bool {
        let is_own = |symbol: &Symbol| matches!(symbol.origin(), SymbolOrigin::Input { subgraph, .. } if subgraph == counter.index);
        counter.facts.conditions.iter().all(|condition| {
            !condition.symbols().into_iter().all(is_own) || condition.holds(&|symbol| self.size(symbol))
        })
    }

    fn size(&self, symbol: &Symbol) -> i64 {
        match symbol.name().and_then(|name| self.given.0.get(name)) {
            Some(&number) => number.into(),
            None if symbol.placeholder() > 1 => symbol.placeholder(),
            None if !symbol.is_input() || self.batches.contains(&symbol) => 1,
            None => self.usual,
        }
    }

    pub fn exact(&self, dim: &Dim) -> Option<i64> {
        dim.evaluate(&|symbol| self.size(symbol)).filter(|&number| number >= 0 && dim.is_expressible())
    }

    pub(super) fn number(&self, dim: &Dim) -> f64 {
        self.exact(dim).map_or(f64::NAN, |number| number as f64)
    }

    pub(super) fn peak(&self, Peak(candidates): &Peak) -> f64 {
        let larger = |a: f64, b: f64| if a.is_nan() || a > b { a } else { b };
        candidates.iter().map(|sum| self.number(sum)).fold(0.0, larger)
    }

    /// The name and number of each symbol in `dims`, starting with those of the inputs.
    pub(super) fn sizes(&self, dims: &[Dim]) -> Vec<(String, f64)> {
        let mut symbols: Vec<_> = dims.iter().flat_map(Dim::symbols).collect();
        symbols.sort_by_key(|symbol| symbol.origin());
        symbols.dedup();
        symbols.iter().filter_map(|symbol| Some((symbol.name()?.into(), self.size(symbol) as f64))).collect()
    }
}
