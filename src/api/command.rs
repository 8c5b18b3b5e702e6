//! The part of the facade that only the command uses.

use std::collections::HashSet;
use std::rc::Rc;

use super::edited::Edited;
use super::timeline::Timeline;
use super::{Error, Inspector, Snapshot};
pub use crate::analysis::cost::table::{CostOfType, CostTable, MEASURES};
pub use crate::analysis::diff::Diff;
pub use crate::analysis::diff::bundle::{BundleDiff, ModelPair, PairStatus};
pub use crate::analysis::diff::report::{DiffChange, DiffPart, DiffPlace, DiffStatus, Difference};
pub use crate::analysis::layers::{EXACT_DB, LayerError};
pub use crate::analysis::overview::bundle::BundleView;
pub use crate::analysis::overview::entries::Content;
pub use crate::analysis::values::{Class, Finding, Labels, Measure, Survey};
pub use crate::analysis::weights::Selection;
pub use crate::analysis::weights::statistics::Histogram;
pub use crate::edit::cut::DroppedOutput;
pub use crate::edit::flags::FLAGS as EDIT_FLAGS;
use crate::edit::lookup;
pub use crate::edit::lookup::stated_subgraph;
pub use crate::edit::port_view::PortView;
pub use crate::feed::npz::NpzWriter;
pub use crate::feed::{ChannelOrder, Layout, Normalization, Resize, short, some_of};
pub use crate::format::bundle::BundleKind;
pub use crate::format::container::c_array::is_header;
pub use crate::format::file::{SAVED_UNPACKED, quoted};
pub use crate::format::metadata::OutlineRow;
pub use crate::graph::naming::display_name;
pub use crate::graph::qualified;
pub(crate) use crate::schema::{is_control_or_bidi, printable};
pub use crate::view::svg::Svg;

impl Inspector {
    /// Keeps only the model after the last step, which frees all that led there.
    pub(crate) fn forget_steps(&mut self) {
        self.timeline = Timeline::new(Rc::new(Edited::none(self.latest().state)), self.timeline.plan.clone());
    }

    pub(crate) fn side_file_names(&self) -> Vec<String> {
        self.model().side_files.iter().map(|file| file.name.to_str().into()).collect()
    }

    pub(crate) fn has_custom_operator_among(&self, names: &[String]) -> bool {
        let names: HashSet<_> = names.iter().map(String::as_str).collect();
        self.model().subgraphs.iter().any(|graph| {
            graph.order().into_iter().any(|id| names.contains(&*graph.node(id).custom_code.to_str()))
        })
    }

    /// The labels of the output at this position. Metadata describes only the first subgraph.
    pub(crate) fn labels(&self, subgraph: usize, output: usize) -> Labels {
        if subgraph == 0 { Labels::of(&self.file, self.model(), output) } else { Labels::default() }
    }

    /// What to say when `name` is one input's name and another's index.
    pub(crate) fn input_ambiguity(&self, name: &str) -> Option<String> {
        lookup::input_ambiguity(self.model(), name)
    }
}

impl Snapshot<'_> {
    pub fn ensure_subgraph(&self, subgraph: usize) -> Result<(), Error> {
        self.graph(subgraph).map(drop)
    }

    /// The tensor that `name` means, with a note for the user if the name could be read in another way too.
    pub fn find_tensor(&self, subgraph: usize, name: &str) -> Result<(u32, Option<String>), Error> {
        self.ensure_subgraph(subgraph)?;
        let id = lookup::tensor(&self.state.model, subgraph, name)?;
        Ok((id.0, lookup::ambiguity(&self.state.model, subgraph, name, id)))
    }

    /// The results of the operator that `name` means, if it has several.
    pub fn find_results(&self, subgraph: usize, name: &str) -> Option<Vec<u32>> {
        self.ensure_subgraph(subgraph).ok()?;
        Some(lookup::results(&self.state.model, subgraph, name)?.iter().map(|id| id.0).collect())
    }

    pub fn cost_table(&self, subgraph: usize) -> Result<CostTable, Error> {
        let counter = self.costs(subgraph)?;
        Ok(CostTable::of(&counter, &counter.count()).0)
    }
}
