//! The cost of each operator, and of each type of operator.

use indexmap::IndexSet;
use serde::Serialize;

use super::summary::{figure, peak_figure};
use super::{Cost, CostCounter, SubgraphCost};
use crate::analysis::dimension::Dimension;
use crate::graph::NodeId;
use crate::infer::Dim;

/// The names of a row's cells in JSON and CSV. The last does not add up, so only an operator has it.
pub const MEASURES: [&str; 6] =
    ["macs", "flops", "parameters", "parameter_bytes", "written_bytes", "live_bytes"];

/// The table is stored in columns, since the page may get 100,000 rows at each step. Each cell indexes `figures`.
#[derive(Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CostTable {
    pub figures: Vec<Dimension>,
    /// The operators, in the order that they run.
    pub ids: Vec<usize>,
    /// The name of each operator's first output.
    pub names: Vec<String>,
    /// Each operator's index in `types`.
    pub kinds: Vec<usize>,
    /// Six cells for each operator, in the order of `MEASURES`.
    pub cells: Vec<usize>,
    pub types: Vec<CostOfType>,
    /// Six cells, of which the last is the peak.
    pub total: Vec<usize>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CostOfType {
    pub title: String,
    pub count: usize,
    /// Whether its MACs and parameters are not counted.
    pub is_left_out: bool,
    /// Five cells, since live bytes do not add up.
    pub cells: Vec<usize>,
}

impl CostTable {
    /// The table, and the dimension behind each of its figures but the last, which is the peak.
    pub(crate) fn of(counter: &CostCounter, costs: &SubgraphCost) -> (CostTable, Vec<Dim>) {
        let (graph, mut distinct) = (counter.graph, IndexSet::new());
        let mut table = CostTable { notes: counter.omissions(costs), ..CostTable::default() };
        for ((&id, cost), live) in costs.order.iter().zip(&costs.operators).zip(&costs.live) {
            let name = graph.node(id).outputs.first().map(|&output| graph.tensor(output).name.to_str());
            table.ids.push(id.index());
            table.names.push(name.unwrap_or_default().into());
            table.cells.extend(cells(cost, &mut distinct));
            table.cells.push(distinct.insert_full(live.bytes().clone()).0);
        }
        table.sum_by_type(counter, costs, &mut distinct);
        table.total = cells(&costs.total, &mut distinct);
        table.total.push(distinct.len());
        table.figures = distinct.iter().map(figure).collect();
        table.figures.push(peak_figure(&costs.peak));
        (table, distinct.into_iter().collect())
    }

    /// Types come in the order of their titles.
    fn sum_by_type(&mut self, counter: &CostCounter, costs: &SubgraphCost, distinct: &mut IndexSet<Dim>) {
        let node = |id: NodeId| counter.graph.node(id);
        let titles: Vec<_> = costs.order.iter().map(|&id| node(id).title()).collect();
        let mut rows: Vec<_> = (0..titles.len()).collect();
        rows.sort_by_key(|&row| &titles[row]);
        self.kinds = vec![0; rows.len()];
        for alike in rows.chunk_by(|&a, &b| titles[a] == titles[b]) {
            let (mut sum, mut is_left_out) = (Cost::NOTHING, false);
            for &row in alike {
                self.kinds[row] = self.types.len();
                sum.add(&costs.operators[row]);
                is_left_out |= counter.is_left_out(node(costs.order[row]));
            }
            let title = titles[alike[0]].as_ref().into();
            self.types.push(CostOfType {
                title,
                count: alike.len(),
                is_left_out,
                cells: cells(&sum, distinct),
            });
        }
    }

    /// Each operator's type, name and cells.
    pub fn operators(&self) -> impl Iterator<Item = (&CostOfType, &str, &[usize])> {
        let rows = self.kinds.iter().zip(&self.names).zip(self.cells.chunks(MEASURES.len()));
        rows.map(|((&kind, name), cells)| (&self.types[kind], name.as_str(), cells))
    }
}

/// The figures that add up, in the order of `MEASURES`.
pub(super) fn sums(cost: &Cost) -> [Dim; 5] {
    let Cost { macs, parameters, parameter_bytes, written_bytes } = cost.clone();
    [macs, cost.flops(), parameters, parameter_bytes, written_bytes]
}

/// A large model has few distinct figures, so each is spelled once, and a cell is its index among them.
fn cells(cost: &Cost, distinct: &mut IndexSet<Dim>) -> Vec<usize> {
    sums(cost).into_iter().map(|dim| distinct.insert_full(dim).0).collect()
}
