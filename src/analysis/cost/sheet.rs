//! What the page needs beside the table: numbers to sort and chart by, and the tensors alive at a moment.

use serde::Serialize;

use super::sizing::{Sizing, Stated};
use super::summary::figure;
use super::table::{CostTable, sums};
use crate::analysis::cost::{Subject, bytes};
use crate::api::{Dimension, Error, Inspector};
use crate::graph::NodeId;
use crate::infer::Dim;

/// A number that is not known is NaN.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CostSheet {
    pub subgraph: usize,
    pub table: CostTable,
    /// Of each operator in the table.
    pub display_names: Vec<String>,
    /// The number that each symbol is taken to be.
    pub sizes: Vec<(String, f64)>,
    /// Whether the model runs at those.
    pub runs: bool,
    /// Each of the table's figures, at those.
    pub numbers: Vec<f64>,
    /// While each operator runs, the bytes of the live tensors whose size is known.
    pub memory: Vec<f64>,
    /// Like the table's total, at step 0. Empty if that is the step shown.
    pub at_start: Vec<f64>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LiveTensor {
    pub id: usize,
    pub name: String,
    /// The short name that every panel shows.
    pub display_name: String,
    pub shape: String,
    pub bytes: Dimension,
    pub number: f64,
}

impl Inspector {
    pub(crate) fn cost_sheet(&self, subgraph: usize, stated: Stated) -> Result<CostSheet, Error> {
        let subject = self.cost_subject(subgraph)?;
        let (survey, sizing) = (subject.survey(), Sizing::new(&subject, stated));
        let (mut table, dims) = CostTable::of(&subject, &survey);
        let numbers = |dims: &[Dim], peak| {
            let mut numbers: Vec<_> = dims.iter().map(|dim| sizing.number(dim)).collect();
            numbers.push(sizing.peak(peak));
            numbers
        };
        let start = Subject::of(self.timeline.start(), subgraph).filter(|_| self.shown_step() > 0);
        if start.is_some_and(|start| start.left_out_count() > subject.left_out_count()) {
            table
                .notes
                .push("Step 0 left out more operators, so a change since then may only seem one.".into());
        }
        let start = start.map(|start| start.survey());
        Ok(CostSheet {
            subgraph,
            table,
            display_names: survey.order.iter().map(|&id| subject.graph.node_display_name(id)).collect(),
            sizes: sizing.sizes(&dims),
            runs: sizing.runs(&subject),
            numbers: numbers(&dims, &survey.peak),
            memory: survey.live.iter().map(|live| sizing.number(&live.known)).collect(),
            at_start: start
                .as_ref()
                .map(|start| numbers(&sums(&start.total), &start.peak))
                .unwrap_or_default(),
        })
    }

    /// The table with the sheet's numbers in place of its expressions, in every row.
    pub(crate) fn cost_table_at(&self, subgraph: usize, stated: Stated) -> Result<CostTable, Error> {
        let subject = self.cost_subject(subgraph)?;
        let sizing = Sizing::new(&subject, stated);
        let (mut table, dims) = CostTable::of(&subject, &subject.survey());
        for (figure, dim) in table.figures.iter_mut().zip(&dims) {
            *figure = sizing.exact(dim).map_or(Dimension::Unknown, Dimension::Size);
        }
        Ok(table)
    }

    /// Those alive while the operator at `position` runs.
    pub(crate) fn live_tensors(
        &self,
        subgraph: usize,
        position: usize,
        stated: Stated,
    ) -> Result<Vec<LiveTensor>, Error> {
        let subject = self.cost_subject(subgraph)?;
        let (sizing, mut tensors) = (Sizing::new(&subject, stated), Vec::new());
        for life in subject.lifetimes(&subject.graph.order()) {
            if (life.first..=life.last).contains(&position) {
                let fact = subject.fact(life.tensor);
                let bytes = bytes(fact);
                tensors.push(LiveTensor {
                    id: life.tensor.index(),
                    name: subject.graph.tensor(life.tensor).name.to_string(),
                    display_name: subject.graph.display_name(life.tensor),
                    shape: format!("{} {}", fact.shape_text(), fact.dtype.short_name()),
                    number: sizing.number(&bytes),
                    bytes: figure(&bytes),
                });
            }
        }
        Ok(tensors)
    }
}

/// One operator's, with every weight that it uses.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NodeCost {
    /// As in the table, without the last.
    pub figures: Vec<Dimension>,
    pub is_left_out: bool,
}

impl NodeCost {
    pub(crate) fn of(subject: &Subject, id: NodeId) -> Option<NodeCost> {
        let node = subject.graph.get_node(id)?;
        let figures = sums(&subject.cost(node, &mut |_| true)).iter().map(figure).collect();
        Some(NodeCost { figures, is_left_out: subject.is_left_out(node) })
    }
}
