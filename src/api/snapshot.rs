//! Questions about a model at one step.

use std::rc::Rc;

use super::{
    Constant, Cut, Error, Folding, GivenSizes, Inspector, Match, OpenWeights, Part, SceneMode, Subject,
    WeightsSummary, Written, device,
};
use crate::analysis::cost::CostCounter;
use crate::analysis::cost::sheet::{CostSheet, LiveTensor};
use crate::analysis::fit::{Fit, Placed, Trial};
use crate::analysis::history::History;
use crate::analysis::overview::changes::{self, OverviewChange};
use crate::analysis::problems;
use crate::analysis::search::{self, Hit, place};
use crate::analysis::weights::constants::{self, ConstantOperand};
use crate::edit::metadata::follow_cut;
use crate::edit::{cut, resize};
use crate::format::bundle::Around;
use crate::graph::{Graph, Model};
use crate::infer::Facts;
use crate::passes::State;
use crate::view::details::{self, Details};
use crate::view::problems::Problems;
use crate::view::scene::{self, Scene, SceneRequest};

/// A model at one step. Taking a snapshot copies no graph: it borrows a state that the timeline keeps.
pub struct Snapshot<'a> {
    pub(super) inspector: &'a Inspector,
    pub step: usize,
    pub(super) state: Rc<State>,
    /// The model that the passes up to this step started from.
    pub(super) start: Rc<State>,
}

impl<'a> Snapshot<'a> {
    pub(super) fn new(inspector: &'a Inspector, step: usize) -> Snapshot<'a> {
        let timeline = &inspector.timeline;
        Snapshot { inspector, step, state: timeline.state_at(step), start: timeline.passes_until(step).0 }
    }

    /// What this step is compared with: the step `since` if that is earlier, and otherwise the step before.
    pub fn before(&self, since: usize) -> Snapshot<'a> {
        Snapshot::new(self.inspector, since.min(self.step.saturating_sub(1)))
    }

    /// The picture of a subgraph, compared with `before(since)`. Without `folding`, every operator is drawn.
    pub fn scene(&self, since: usize, subgraph: usize, mode: SceneMode, folding: Option<&Folding>) -> Scene {
        let before = self.before(since);
        let step_summary =
            self.inspector.timeline.summary(self.step).filter(|_| before.step + 1 == self.step);
        scene::build(SceneRequest {
            states: [&before.state, &self.state],
            step_summary,
            subgraph,
            mode,
            groups: folding.and_then(|folding| Some((self.inspector.groups(subgraph)?, folding))),
        })
    }

    /// What differs from `before(since)` outside the graph.
    pub fn overview_changes(&self, since: usize) -> Vec<OverviewChange> {
        changes::between([&self.before(since).state, &self.state], &self.inspector.file)
    }

    pub fn inputs(&self) -> Vec<resize::ModelInput> {
        resize::inputs(&self.state)
    }

    pub fn details(&self, subgraph: usize, subject: Subject) -> Option<Details> {
        details::describe(self.history(), subgraph, subject)
    }

    pub fn problems(&self) -> Problems {
        let timeline = &self.inspector.timeline;
        Problems::of(
            self.state.candidate(self.inspector.source(), timeline.plan.target),
            timeline.plan.device,
        )
    }

    /// It tries no steps out, since the timeline shows where they lead.
    pub fn fit(&self, device: &str) -> Result<Fit, Error> {
        Ok(self.trial().fit(device::named(device)?, None))
    }

    pub fn placed(&self, device: &str, subgraph: usize) -> Result<Placed, Error> {
        Ok(self.trial().placed(device::named(device)?, subgraph))
    }

    /// A C++ header with TFLite Micro's operator resolver and arena size, for the C array named after `stem`.
    pub fn micro_header(&self, stem: &str) -> Written {
        self.trial().micro_header(&self.inspector.file.c_name_beside(stem, "resolver"))
    }

    /// Like `micro_header`, for the file of `write_part`. The page saves no part as a C array.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn micro_header_of_part(&self, cut: &Cut, stem: &str) -> Result<Written, Error> {
        // Saving a part drops a memory plan.
        let model = Model { metadata: Vec::new(), ..self.cut_out(cut)?.1 };
        let part = State { facts: crate::ops::infer(&model, Default::default()), model };
        let trial = Trial::new(&part, &part.model, self.inspector.timeline.plan.target);
        Ok(trial.micro_header(&self.inspector.file.c_name_beside(stem, "resolver")))
    }

    pub fn find(&self, query: &str) -> Vec<Hit> {
        search::find(self.history(), query)
    }

    pub fn describe_hit(&self, hit: Hit) -> Option<Match> {
        search::describe(&self.state, hit)
    }

    /// A name for a node or tensor that a link can hold.
    pub fn place_name(&self, subgraph: usize, is_node: bool, id: u32) -> Option<String> {
        place::name(self.history(), subgraph, is_node, id)
    }

    pub fn named_place(&self, subgraph: usize, name: &str) -> Option<u32> {
        place::find(self.history(), subgraph, name)
    }

    pub fn cost_sheet(&self, subgraph: usize, sizes: GivenSizes) -> Result<CostSheet, Error> {
        let start =
            CostCounter::of(self.history().start, subgraph).filter(|_| !self.history().steps.is_empty());
        Ok(self.costs(subgraph)?.sheet(start, sizes))
    }

    pub fn cost_csv(&self, subgraph: usize, sizes: GivenSizes) -> Result<String, Error> {
        Ok(self.costs(subgraph)?.table_at(sizes).csv())
    }

    pub fn live_tensors(
        &self,
        subgraph: usize,
        position: usize,
        sizes: GivenSizes,
    ) -> Result<Vec<LiveTensor>, Error> {
        Ok(self.costs(subgraph)?.live_tensors(position, sizes))
    }

    pub fn constants(&self, subgraph: usize) -> Result<Vec<Constant>, Error> {
        self.graph(subgraph).map(constants::list)
    }

    pub fn constants_at(&self, subgraph: usize, subject: Subject) -> Vec<ConstantOperand> {
        let found = self.graph(subgraph).ok().zip(subject.referent());
        found.map(|(graph, item)| constants::behind(graph, item)).unwrap_or_default()
    }

    pub fn weights_summary(&self, subgraph: usize, index: u32) -> Result<WeightsSummary, Error> {
        constants::constant(self.graph(subgraph)?, index).map(constants::summary)
    }

    pub fn weights(&self, subgraph: usize, index: u32, dequantize: bool) -> Result<OpenWeights, Error> {
        constants::open(constants::constant(self.graph(subgraph)?, index)?, dequantize)
    }

    /// The model's file in the target format, with the shapes of any resize stored.
    pub fn write(&self) -> Result<Written, Error> {
        self.write_with(&|model| self.write_model(model, None))
    }

    /// Like `write`, for the model's bundle with the model in its place.
    pub fn write_bundle(&self, bundle: Around) -> Result<Written, Error> {
        self.ensure_finished()?;
        self.write_with(&|model| self.inspector.file.write_bundle(model, bundle))
    }

    fn write_with(&self, write: &dyn Fn(&Model) -> Result<Written, Error>) -> Result<Written, Error> {
        let State { model, facts } = &*self.state;
        let mut written = match facts.assumptions.is_resized().then(|| failure(model, facts)) {
            None => write(model)?,
            Some(None) => write(&resize::with_inferred_shapes(&self.state))?,
            Some(Some(message)) => {
                return Err(Error::unsavable(problems::with_remedy(model, facts, message)));
            }
        };
        written.warnings.extend(self.review_edits()?);
        Ok(written)
    }

    pub fn part(&self, cut: &Cut) -> Result<Part, Error> {
        Ok(self.cut_out(cut)?.0)
    }

    /// The part's file in the target format. Its warnings come on top of those of `part`.
    pub fn write_part(&self, cut: &Cut) -> Result<Written, Error> {
        let (part, model) = self.cut_out(cut)?;
        self.write_model(&model, Some(&part.kept_subgraphs))
    }

    fn cut_out(&self, cut: &Cut) -> Result<(Part, Model), Error> {
        self.graph(cut.subgraph)?;
        let (mut part, mut model) = cut::cut_out(&self.state, &self.start.model, cut, failure)?;
        part.warnings.extend(follow_cut(&self.inspector.file, &self.state.model, cut.subgraph, &mut model));
        Ok((part, model))
    }

    fn write_model(&self, model: &Model, part: Option<&[usize]>) -> Result<Written, Error> {
        self.ensure_finished()?;
        self.inspector.file.write(model, self.inspector.timeline.plan.target, part)
    }

    fn ensure_finished(&self) -> Result<(), Error> {
        self.inspector.timeline.edited.unfinished_at(self.step).map_or(Ok(()), |last| {
            Err(Error::unsavable(format!("An edit is half made at this step. It ends at step {last}.")))
        })
    }

    pub(super) fn trial(&self) -> Trial<'_> {
        let timeline = &self.inspector.timeline;
        Trial::new(&self.state, self.inspector.source(), timeline.plan.target)
    }

    fn history(&self) -> History<'_> {
        let timeline = &self.inspector.timeline;
        let steps = timeline.passes_until(self.step).1;
        History { start: &self.start, edit_steps: self.step - steps.len(), steps, state: &self.state }
    }

    pub(super) fn costs(&self, subgraph: usize) -> Result<CostCounter<'_>, Error> {
        CostCounter::of(&self.state, subgraph).ok_or_else(|| self.no_subgraph(subgraph))
    }

    pub(super) fn graph(&self, subgraph: usize) -> Result<&Graph, Error> {
        self.state.model.subgraphs.get(subgraph).ok_or_else(|| self.no_subgraph(subgraph))
    }

    fn no_subgraph(&self, subgraph: usize) -> Error {
        match self.state.model.subgraphs.len() {
            0 => Error::unreadable("The model has no subgraph."),
            count => Error::wrong_call(format!(
                "There is no subgraph {subgraph}: the model has {count}, counted from 0."
            )),
        }
    }

    #[cfg(test)]
    pub fn state(&self) -> Rc<State> {
        self.state.clone()
    }
}

pub(super) fn failure(model: &Model, facts: &Facts) -> Option<String> {
    problems::first_failure(model, facts).map(|problem| problem.message)
}
