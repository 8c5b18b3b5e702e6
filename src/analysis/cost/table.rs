//! The cost of each operator, and of each type of operator.

use serde::Serialize;

use super::summary::{figure, peak_figure};
use crate::analysis::cost::{Cost, Distinct, Subject, Survey};
use crate::api::Dimension;
#[cfg(not(target_arch = "wasm32"))]
use crate::api::{Error, Inspector};
use crate::graph::NodeId;
use crate::infer::Dim;

/// The names of a row's cells in JSON and CSV. The last does not add up, so only an operator has it.
pub const MEASURES: [&str; 6] =
    ["macs", "flops", "parameters", "parameter_bytes", "written_bytes", "live_bytes"];

/// In columns, since the page may get 100,000 rows at each step. Each cell indexes `figures`.
#[derive(Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CostTable {
    pub figures: Vec<Dimension>,
    /// The operators, in the order that they run.
    pub ids: Vec<usize>,
    /// Of each one's first output.
    pub names: Vec<String>,
    /// Each one's place in `types`.
    pub kinds: Vec<usize>,
    /// Six for each.
    pub cells: Vec<usize>,
    pub types: Vec<CostOfType>,
    /// Six, of which the last is the peak.
    pub total: Vec<usize>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CostOfType {
    pub title: String,
    pub count: usize,
    /// Its MACs and parameters are not counted.
    pub is_left_out: bool,
    /// Five.
    pub cells: Vec<usize>,
}

#[cfg(not(target_arch = "wasm32"))]
impl Inspector {
    pub(crate) fn cost_table(&self, subgraph: usize) -> Result<CostTable, Error> {
        let subject = self.cost_subject(subgraph)?;
        Ok(CostTable::of(&subject, &subject.survey()).0)
    }
}

impl CostTable {
    /// With the dimension behind each figure but the last, which is the peak.
    pub(super) fn of(subject: &Subject, survey: &Survey) -> (CostTable, Vec<Dim>) {
        let (graph, mut distinct) = (subject.graph, Distinct::default());
        let mut table = CostTable { notes: subject.omissions(survey), ..CostTable::default() };
        for ((&id, cost), live) in survey.order.iter().zip(&survey.operators).zip(&survey.live) {
            let name = graph.node(id).outputs.first().map(|&output| graph.tensor(output).name.to_str());
            table.ids.push(id.index());
            table.names.push(name.unwrap_or_default().into());
            table.cells.extend(cells(cost, &mut distinct));
            table.cells.push(distinct.number(live.bytes()));
        }
        table.sum_by_type(subject, survey, &mut distinct);
        table.total = cells(&survey.total, &mut distinct);
        table.total.push(distinct.dims.len());
        table.figures = distinct.dims.iter().map(figure).collect();
        table.figures.push(peak_figure(&survey.peak));
        (table, distinct.dims)
    }

    /// Types come in the order of their titles.
    fn sum_by_type(&mut self, subject: &Subject, survey: &Survey, distinct: &mut Distinct) {
        let node = |id: NodeId| subject.graph.node(id);
        let titles: Vec<_> = survey.order.iter().map(|&id| node(id).title()).collect();
        let mut rows: Vec<_> = (0..titles.len()).collect();
        rows.sort_by_key(|&row| &titles[row]);
        self.kinds = vec![0; rows.len()];
        for alike in rows.chunk_by(|&a, &b| titles[a] == titles[b]) {
            let (mut sum, mut is_left_out) = (Cost::NOTHING, false);
            for &row in alike {
                self.kinds[row] = self.types.len();
                sum.add(&survey.operators[row]);
                is_left_out |= subject.is_left_out(node(survey.order[row]));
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

/// What adds up, in the order of `MEASURES`.
pub(super) fn sums(cost: &Cost) -> [Dim; 5] {
    let Cost { macs, parameters, parameter_bytes, written_bytes } = cost.clone();
    [macs, cost.flops(), parameters, parameter_bytes, written_bytes]
}

fn cells(cost: &Cost, distinct: &mut Distinct) -> Vec<usize> {
    sums(cost).iter().map(|dim| distinct.number(dim)).collect()
}
