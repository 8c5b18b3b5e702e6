//! The one facade: open, resize, step, query, save. The page and the command are shells over it.

pub(crate) mod diff;
pub(crate) mod error;
pub(crate) mod example;
pub(crate) mod near_miss;
pub(crate) mod opening;
pub(crate) mod port;
pub(crate) mod rules;
pub(crate) mod save;
pub(crate) mod stepping;
pub(crate) mod survey;
pub(crate) mod timeline;
pub(crate) mod views;
pub(crate) mod what_if;

use std::cell::OnceCell;
use std::rc::Rc;

pub use crate::analysis::cost::summary::{Cost, Savings};
pub use crate::analysis::report::{
    Diagnostic, Dimension, OperatorReport, Report, SubgraphReport, TensorReport,
};
pub use error::{Error, ErrorKind};
use timeline::Timeline;
pub use views::{Blocked, Check, Optimization, PassInfo, Settings, Step};

use crate::data::Data;
use crate::format::container::c_array;
use crate::passes::{self, Plan, State};
use crate::schema::Format;
use crate::view::groups::Outline;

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
    /// The model's own bytes, and the file that was opened, which may be a container.
    pub(crate) file: Data,
    pub(crate) whole: Data,
    origin: opening::Origin,
    /// The C array that the model was, if its source declares one.
    array: Option<Rc<c_array::Array>>,
    pub(crate) timeline: Timeline,
    /// By subgraph, once one is drawn folded.
    pub(crate) outlines: Vec<OnceCell<Outline>>,
}

impl Inspector {
    /// The format that the model was read from.
    pub fn format(&self) -> Format {
        self.shown().model.format
    }

    /// Every pass, in the order that they are tried.
    pub fn passes() -> Vec<PassInfo> {
        passes::catalog().map(PassInfo::of).collect()
    }

    /// Applies passes to the model as it was opened, until none applies.
    pub fn optimize(&mut self, settings: &Settings) -> Result<Optimization, Error> {
        self.optimize_with_progress(settings, &mut |_| {})
    }

    /// Like `optimize`, and tells `progress` how many steps have been found so far.
    pub(crate) fn optimize_with_progress(
        &mut self,
        settings: &Settings,
        progress: &mut dyn FnMut(usize),
    ) -> Result<Optimization, Error> {
        self.plan(settings, settings.check)?;
        while !self.timeline.find_steps(1) {
            progress(self.timeline.steps().len());
        }
        self.timeline.finish();
        let [operators_before, operators_after] =
            [self.timeline.start(), self.shown()].map(|state| state.model.operator_count());
        let steps = self.steps(0..self.timeline.steps().len());
        Ok(Optimization { steps, blocked: self.blocked(), operators_before, operators_after })
    }

    /// Keeps only the model that is shown.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn forget_steps(&mut self) {
        self.timeline.forget_steps();
    }

    /// Chooses the passes and the target. The steps are forgotten, and step 0 is shown.
    pub(crate) fn configure(&mut self, settings: &Settings) -> Result<(), Error> {
        self.plan(settings, false)
    }

    /// With `checks`, each step is checked as it is found, rather than later.
    fn plan(&mut self, settings: &Settings, checks: bool) -> Result<(), Error> {
        let target = settings.target.unwrap_or(self.format());
        let plan = Plan {
            checks,
            skipped: settings.skipped.iter().cloned().collect(),
            ..Plan::new(settings.select()?, target, self.timeline.plan.file_size)
        };
        self.timeline = Timeline::new(self.timeline.start().clone(), plan);
        Ok(())
    }

    /// The model at the step shown.
    pub(crate) fn shown(&self) -> &State {
        self.timeline.shown()
    }

    /// Steps by index, where index 0 is step 1. The range is cut to the steps found so far.
    pub(crate) fn steps(&self, range: std::ops::Range<usize>) -> Vec<Step> {
        let steps = self.timeline.steps().iter().zip(self.timeline.savings());
        steps.take(range.end).skip(range.start).map(|(step, saved)| Step::of(step, saved)).collect()
    }

    /// The rewrites that are not safe in the final graph. Empty until the steps have settled.
    pub(crate) fn blocked(&self) -> Vec<Blocked> {
        let Some(driver) = self.timeline.settled_driver() else { return Vec::new() };
        driver.blocked().iter().map(|blocked| Blocked::of(blocked, &driver.state().model)).collect()
    }
}
