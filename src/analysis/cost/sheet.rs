//! What the page needs beside the table: numbers to sort and chart by, and the tensors alive at a moment.

use serde::Serialize;

use super::sizing::{GivenSizes, Sizing};
use super::summary::figure;
use super::table::{CostTable, sums};
use super::{CostCounter, bytes};
use crate::analysis::dimension::Dimension;
use crate::graph::Node;
use crate::infer::Dim;

/// The cost table with numbers for its expressions. A number that is not known is NaN.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CostSheet {
    pub subgraph: usize,
    pub table: CostTable,
    /// The short name of each operator in the table.
    pub display_names: Vec<String>,
    /// The number that each symbol is taken to be.
    pub sizes: Vec<(String, f64)>,
    /// Whether the model runs at those sizes.
    pub runs: bool,
    /// Each of the table's figures, at those sizes.
    pub numbers: Vec<f64>,
    /// While each operator runs, the bytes of the live tensors whose size is known.
    pub memory: Vec<f64>,
    /// The table's total at step 0. Empty if this sheet is of step 0.
    pub at_start: Vec<f64>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LiveTensor {
    pub id: usize,
    pub name: String,
    pub display_name: String,
    pub shape: String,
    pub bytes: Dimension,
    pub number: f64,
}

/// One operator's cost, with every weight that it uses, even one that other operators share.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NodeCost {
    /// The table's measures, without the live bytes.
    pub figures: Vec<Dimension>,
    pub is_left_out: bool,
}

impl CostCounter<'_> {
    /// `start` counts the same subgraph at step 0. It is `None` if this one is at step 0 itself.
    pub fn sheet(&self, start: Option<CostCounter>, given: GivenSizes) -> CostSheet {
        let (costs, sizing) = (self.count(), Sizing::new(self, given));
        let (mut table, dims) = CostTable::of(self, &costs);
        let numbers = |dims: &[Dim], peak| {
            let mut numbers: Vec<_> = dims.iter().map(|dim| sizing.number(dim)).collect();
            numbers.push(sizing.peak(peak));
            numbers
        };
        if start.is_some_and(|start| start.left_out_count() > self.left_out_count()) {
            table
                .notes
                .push("Step 0 left out more operators, so a change since then may only seem one.".into());
        }
        let start = start.map(|start| start.count());
        CostSheet {
            subgraph: self.index,
            table,
            display_names: costs.order.iter().map(|&id| self.graph.node_display_name(id)).collect(),
            sizes: sizing.sizes(&dims),
            runs: sizing.runs(self),
            numbers: numbers(&dims, &costs.peak),
            memory: costs.live.iter().map(|live| sizing.number(&live.known)).collect(),
            at_start: start
                .as_ref()
                .map(|start| numbers(&sums(&start.total), &start.peak))
                .unwrap_or_default(),
        }
    }

    /// The table with the sheet's numbers in place of its expressions, in every row.
    pub fn table_at(&self, given: GivenSizes) -> CostTable {
        let sizing = Sizing::new(self, given);
        let (mut table, dims) = CostTable::of(self, &self.count());
        for (figure, dim) in table.figures.iter_mut().zip(&dims) {
            *figure = sizing.exact(dim).map_or(Dimension::Unknown, Dimension::Size);
        }
        table
    }

    /// The tensors that are alive while the operator at `position` runs.
    pub fn live_tensors(&self, position: usize, given: GivenSizes) -> Vec<LiveTensor> {
        let (sizing, mut tensors) = (Sizing::new(self, given), Vec::new());
        for life in self.lifetimes(&self.graph.order()) {
            if (life.first..=life.last).contains(&position) {
                let fact = self.fact(life.tensor);
                let bytes = bytes(fact);
                tensors.push(LiveTensor {
                    id: life.tensor.index(),
                    name: self.graph.tensor(life.tensor).name.to_string(),
                    display_name: self.graph.display_name(life.tensor),
                    shape: format!("{} {}", fact.shape_text(), fact.dtype.short_name()),
                    number: sizing.number(&bytes),
                    bytes: figure(&bytes),
                });
            }
        }
        tensors
    }

    pub fn node_cost(&self, node: &Node) -> NodeCost {
        let figures = sums(&self.cost(node, |_| true)).iter().map(figure).collect();
        NodeCost { figures, is_left_out: self.is_left_out(node) }
    }
}
