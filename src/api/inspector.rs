use std::cell::OnceCell;
use std::io::{self, Write};
use std::rc::Rc;

use super::edited::Edited;
use super::timeline::Timeline;
use super::{
    DeviceInfo, Error, Fit, Format, Optimization, Overview, PassInfo, Report, Settings, SideFileContent,
    Snapshot, Source, TensorId, Written, cached,
};
use crate::edit::resize::{self, ModelInput};
use crate::edit::{Edit, Refusal};
use crate::format::file::{self, ModelFile, Shortfall, SideFileFinder};
use crate::format::{TENSORFLOW_JS, is_tensorflow_js};
use crate::graph::Model;
use crate::infer::Assumptions;
use crate::passes::{self, Plan, State};
use crate::view::groups::GroupTree;
use crate::view::summary::{ModelStructure, ModelSummary};

/// An open model.
///
/// ```no_run
/// use fuselens::{Inspector, Settings};
///
/// let mut model = Inspector::open(std::fs::read("model.tflite")?)?;
/// for step in model.optimize(&Settings::default())?.steps {
///     println!("{}", step.summary);
/// }
/// model.save(&mut std::fs::File::create("optimized.tflite")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Inspector {
    pub(crate) file: ModelFile,
    pub(crate) timeline: Timeline,
    /// By subgraph, computed on first use.
    groups: Vec<OnceCell<GroupTree>>,
}

/// The public API.
impl Inspector {
    /// Reads a model's structure and infers its shapes. Weights stay in `source` until they are needed.
    ///
    /// Of a zip or tar archive, a `.task` bundle, a `.litertlm` file or C source, gzipped or not, it takes the
    /// first model.
    pub fn open(source: impl Source + 'static) -> Result<Inspector, Error> {
        Inspector::open_model(source, None, &mut |_| SideFileContent::Missing)
    }

    /// The format that the model was read from.
    pub fn format(&self) -> Format {
        self.model().format
    }

    /// Every pass, in the order that they are tried.
    pub fn passes() -> Vec<PassInfo> {
        passes::catalog().map(PassInfo::of).collect()
    }

    /// Every device that `fit` and `Settings::device` take.
    pub fn devices() -> Vec<DeviceInfo> {
        crate::devices::DEVICES.into_iter().map(DeviceInfo::of).collect()
    }

    /// Gives inputs new shapes, such as `1x96x96x3` or `N,96,96,3`, and infers everything again.
    ///
    /// An input goes by its tensor's name, by its name in a signature, by its tensor's index as in `t23` or
    /// `1:t23`, or by `#0` for the first.
    /// Steps that were taken are forgotten.
    pub fn resize<'a>(&mut self, shapes: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<(), Error> {
        let mut assumptions = self.assumptions().clone();
        for (name, shape) in shapes {
            for input @ (subgraph, id) in resize::named(self.source(), name)? {
                if !self.model().subgraphs[subgraph].inputs().contains(&id) {
                    return Err(Error::wrong_call(format!(
                        "{name:?} can have no other shape, since an edit removes it."
                    )));
                }
                resize::by_id(self.model(), &mut assumptions, input, Some(shape))?;
            }
        }
        if assumptions.input_shapes != self.assumptions().input_shapes {
            self.assume(&assumptions)?;
        }
        Ok(())
    }

    /// Adds the rules of a JSON file for custom operators, infers everything again, and returns the
    /// operators' names. `docs/guides/custom-operators.md` describes the file.
    ///
    /// A rule replaces an earlier or built-in one of its name. Steps that were taken are forgotten.
    /// After an error, nothing has changed.
    pub fn add_rules(&mut self, json: &[u8]) -> Result<Vec<String>, Error> {
        let mut assumptions = self.assumptions().clone();
        let names = assumptions.rules.add(json).map_err(|cause| match is_tensorflow_js(json) {
            true => Error::wrong_call(format!("This is not a rules file. It is {TENSORFLOW_JS}.")),
            false => Error::wrong_call(cause),
        })?;
        self.assume(&assumptions)?;
        Ok(names)
    }

    /// Applies passes to the model as it was opened, until none applies.
    pub fn optimize(&mut self, settings: &Settings) -> Result<Optimization, Error> {
        self.optimize_with_progress(settings, &mut |_| {})
    }

    /// The model as it would be saved now, with every tensor's inferred shape and type.
    ///
    /// The diagnostics are for the device that `optimize` was given, or else for the format's usual runtime.
    pub fn report(&self) -> Report {
        let Timeline { edited, plan, .. } = &self.timeline;
        Report::of(&self.latest().state, &edited.source, plan.target, plan.device)
    }

    /// Like `report`, with the diagnostics for this device.
    pub fn report_for(&self, device: &str) -> Result<Report, Error> {
        let Timeline { edited, plan, .. } = &self.timeline;
        Ok(Report::of(&self.latest().state, &edited.source, plan.target, Some(super::device::named(device)?)))
    }

    /// What a device makes of the model as it would be saved now. A dynamic input is taken at its stored size.
    pub fn fit(&self, device: &str) -> Result<Fit, Error> {
        Ok(self.latest().trial().fit(super::device::named(device)?, Some(self.timeline.plan.file_size)))
    }

    /// Writes the model, as resized and optimized so far, in the target format. Returns warnings.
    pub fn save(&self, out: &mut impl Write) -> Result<Vec<String>, Error> {
        let Written { parts, warnings } = self.latest().write()?;
        let result = parts.iter().try_for_each(|part| part.write_to(out)).and_then(|()| out.flush());
        result.map_err(Error::unsavable)?;
        Ok(warnings)
    }
}

/// The model ahead of the passes. Whatever changes that model forgets the steps.
impl Inspector {
    /// Like `open`, for the model of that name. Side files that the container lacks are asked of `beside`.
    pub(crate) fn open_model(
        source: impl Source + 'static,
        name: Option<&str>,
        beside: SideFileFinder,
    ) -> Result<Inspector, Error> {
        let (file, model) = ModelFile::open(cached(source), name, beside)?;
        let plan = Settings::default().plan(model.format, file.stored_size(&model))?;
        let groups = model.subgraphs.iter().map(|_| OnceCell::new()).collect();
        let facts = crate::ops::infer(&model, Assumptions::default());
        Ok(Inspector {
            file,
            timeline: Timeline::new(Rc::new(Edited::none(Rc::new(State { model, facts }))), plan),
            groups,
        })
    }

    pub(crate) fn summary(&self) -> ModelSummary {
        ModelSummary::of(self.source())
    }

    pub(crate) fn structure(&self) -> ModelStructure {
        let groups = (0..).map_while(|subgraph| self.groups(subgraph));
        ModelStructure::of(&self.timeline.edited.end, groups.map(|groups| !groups.roots.is_empty()).collect())
    }

    pub(crate) fn overview(&self) -> Overview {
        Overview::of(&self.timeline.edited.end, &self.file)
    }

    pub(crate) fn inputs(&self) -> Vec<ModelInput> {
        resize::inputs(&self.timeline.edited.end)
    }

    pub(crate) fn shortfalls(&self) -> Vec<Shortfall> {
        file::shortfalls(self.model())
    }

    pub(crate) fn confirm_unchanged(&self) -> io::Result<()> {
        self.file.confirm_unchanged(self.model())
    }

    /// Like `resize`, by id, since names may repeat. No shape means the stored one.
    pub(crate) fn resize_input(
        &mut self,
        subgraph: usize,
        id: u32,
        shape: Option<&str>,
    ) -> Result<(), Error> {
        let mut assumptions = self.assumptions().clone();
        resize::by_id(self.model(), &mut assumptions, (subgraph, TensorId(id)), shape)?;
        self.assume(&assumptions)
    }

    /// Looks again for the side files that are missing.
    pub(crate) fn add_side_files(&mut self, find: SideFileFinder) -> Result<(), Error> {
        let mut model = self.source().clone();
        model.link_side_files(find);
        self.timeline.plan.file_size = self.file.stored_size(&model);
        let edits = self.timeline.edited.edits.clone();
        self.restart(model, edits, &self.assumptions().clone()).map_err(stranded)
    }

    /// As it was opened.
    pub(super) fn source(&self) -> &Model {
        &self.timeline.edited.source.model
    }

    /// After the edits.
    pub(super) fn model(&self) -> &Model {
        &self.timeline.edited.end.model
    }

    /// Groups are found before any step, so that they keep their ids through the steps.
    pub(super) fn groups(&self, subgraph: usize) -> Option<&GroupTree> {
        Some(self.groups.get(subgraph)?.get_or_init(|| GroupTree::of(&self.source().subgraphs[subgraph])))
    }

    pub(super) fn assumptions(&self) -> &Assumptions {
        &self.timeline.edited.end.facts.assumptions
    }

    fn assume(&mut self, assumptions: &Assumptions) -> Result<(), Error> {
        self.restart(self.source().clone(), self.timeline.edited.edits.clone(), assumptions).map_err(stranded)
    }

    pub(super) fn restart(
        &mut self,
        source: Model,
        edits: Vec<Edit>,
        assumptions: &Assumptions,
    ) -> Result<(), Refusal> {
        self.restart_with(self.timeline.plan.clone(), source, edits, assumptions)
    }

    fn restart_with(
        &mut self,
        plan: Plan,
        source: Model,
        edits: Vec<Edit>,
        assumptions: &Assumptions,
    ) -> Result<(), Refusal> {
        let edited = Edited::new(&self.file, source, edits, plan.target, assumptions, self.model())?;
        self.timeline = Timeline::new(Rc::new(edited), plan);
        Ok(())
    }
}

fn stranded(Refusal { edit, cause }: Refusal) -> Error {
    Error::wrong_call(format!("Edit {} could then no longer be made. {cause}", edit + 1))
}

/// The steps.
impl Inspector {
    /// The model after `step` rewrites, or after the last if there are fewer. Finds the steps up to it first.
    pub(crate) fn at(&mut self, step: usize) -> Snapshot<'_> {
        let step = self.timeline.reach(step);
        Snapshot::new(self, step)
    }

    /// The model after all the steps found so far: as it was opened, or as `optimize` left it.
    pub(crate) fn latest(&self) -> Snapshot<'_> {
        Snapshot::new(self, self.timeline.last())
    }

    /// Chooses the passes, the target and the device, and forgets the steps. New steps are checked only when that is asked for.
    pub(crate) fn configure(&mut self, settings: &Settings) -> Result<(), Error> {
        let plan = settings.plan(self.format(), self.timeline.plan.file_size)?;
        let edits = &self.timeline.edited.edits;
        if plan.target != self.timeline.plan.target && !edits.is_empty() {
            let (edits, assumptions) = (edits.clone(), self.assumptions().clone());
            return self.restart_with(plan, self.source().clone(), edits, &assumptions).map_err(stranded);
        }
        self.timeline = self.timeline.with_plan(plan);
        Ok(())
    }

    /// Like `optimize`, and tells `progress` how many steps have been found so far.
    pub(crate) fn optimize_with_progress(
        &mut self,
        settings: &Settings,
        progress: &mut dyn FnMut(usize),
    ) -> Result<Optimization, Error> {
        self.configure(settings)?;
        self.timeline.plan.checks = settings.check;
        while !self.timeline.find_steps(1) {
            progress(self.timeline.last());
        }
        let (steps, operators_before) =
            (self.timeline.describe(0..usize::MAX), self.source().operator_count());
        let operators_after = steps.last().map_or(operators_before, |step| step.operators);
        let fit = settings.device.as_ref().map(|device| self.latest().fit(device)).transpose()?;
        Ok(Optimization { steps, blocked: self.timeline.blocked(), operators_before, operators_after, fit })
    }
}
