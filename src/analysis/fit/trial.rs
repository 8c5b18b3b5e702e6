//! A model as a runtime would get it.

use std::borrow::Cow;

use crate::analysis::cost::CostCounter;
use crate::analysis::cost::sizing::{GivenSizes, Sizing};
use crate::devices::{Candidate, Device, micro};
use crate::edit::stored_size::as_loaded;
use crate::format::Written;
use crate::graph::Model;
use crate::infer::{Assumptions, Size};
use crate::passes::{Driver, Plan, State};
use crate::schema::Format;

/// A model at one step as it would be saved, with each dynamic input at its stored size.
pub struct Trial<'a> {
    /// The step as inference knows it, with symbols for dynamic sizes.
    pub(super) symbolic: &'a State,
    pub(super) state: Cow<'a, State>,
    pub(super) original: &'a Model,
    pub(super) format: Format,
}

impl<'a> Trial<'a> {
    /// `original` is the model before any step.
    pub fn new(symbolic: &'a State, original: &'a Model, format: Format) -> Trial<'a> {
        Trial { symbolic, state: as_loaded(symbolic), original, format }
    }

    pub(super) fn candidate(&self) -> Candidate<'_> {
        self.state.candidate(self.original, self.format)
    }

    pub fn micro_header(&self, namespace: &str) -> Written {
        micro::header(self.candidate(), namespace)
    }

    /// What `look` sees after the default passes and the lowerings for `device`. The steps are not checked.
    pub(super) fn after_steps<T>(
        &self,
        start: State,
        device: &'static Device,
        file_size: u64,
        look: impl Fn(&Trial) -> T,
    ) -> Option<T> {
        let plan = Plan::from_names(&["default".into()], Some(device), self.format, file_size).ok()?;
        let mut driver = Driver::new(start, plan);
        driver.by_ref().for_each(drop);
        Some(look(&Trial::new(driver.state(), self.original, self.format)))
    }
}

/// The state with numbers for the first subgraph's dynamic sizes. A stored 1 is too easy a case to advise by.
pub(super) fn at_usual_size(state: &State) -> Option<State> {
    let counter = CostCounter::of(state, 0)?;
    let sizing = Sizing::new(&counter, GivenSizes::default());
    let mut assumptions = Assumptions::clone(&state.facts.assumptions);
    for &id in counter.graph.inputs() {
        let fixed = |dim| Some(Size::Fixed(sizing.exact(dim)?.try_into().ok()?));
        let sizes = counter.fact(id).shape.as_deref()?.iter().map(fixed).collect::<Option<_>>()?;
        assumptions.input_shapes.insert((0, id), sizes);
    }
    Some(State { model: state.model.clone(), facts: crate::ops::infer(&state.model, assumptions) })
}
