//! The steps found so far, and the model at any of them.

use std::rc::Rc;

use crate::passes::{Driver, Pass, State, Step};
use crate::schema::Format;

pub struct Timeline {
    pub passes: Vec<&'static Pass>,
    pub target: Format,
    start: Rc<State>,
    /// Works on a copy of its own, so that finding steps never moves what is shown.
    driver: Option<Driver>,
    is_settled: bool,
    steps: Vec<Step>,
    shown: Cursor,
    previous: Cursor,
}

/// Shares the starting state until it first moves.
struct Cursor {
    state: Rc<State>,
    step: usize,
}

impl Cursor {
    fn seek(&mut self, steps: &[Step], to: usize) {
        for step in steps.get(self.step..to).unwrap_or_default() {
            Rc::make_mut(&mut self.state).redo(step);
        }
        for step in steps.get(to..self.step).unwrap_or_default().iter().rev() {
            Rc::make_mut(&mut self.state).undo(step);
        }
        self.step = to;
    }
}

impl Timeline {
    pub fn new(start: Rc<State>, passes: Vec<&'static Pass>, target: Format) -> Timeline {
        let [shown, previous] = [(); 2].map(|()| Cursor { state: start.clone(), step: 0 });
        Timeline {
            passes,
            target,
            start,
            driver: None,
            is_settled: false,
            steps: Vec::new(),
            shown,
            previous,
        }
    }

    pub fn start(&self) -> &Rc<State> {
        &self.start
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn shown(&self) -> &State {
        &self.shown.state
    }

    pub fn shown_step(&self) -> usize {
        self.shown.step
    }

    /// The model one step before the one that `seek` went to.
    pub fn previous(&self) -> &State {
        &self.previous.state
    }

    pub fn settled_driver(&self) -> Option<&Driver> {
        self.driver.as_ref().filter(|_| self.is_settled)
    }

    /// Finds up to `limit` more steps, and says whether there are no others.
    pub fn find_steps(&mut self, limit: usize) -> bool {
        let driver = self
            .driver
            .get_or_insert_with(|| Driver::new(State::clone(&self.start), self.passes.clone(), self.target));
        let known = self.steps.len();
        self.steps.extend(driver.take(limit));
        self.is_settled |= self.steps.len() - known < limit;
        self.is_settled
    }

    /// Shows `step`, finding the steps up to it first. Past the last one, it shows the last.
    pub fn seek(&mut self, step: usize) {
        if step > self.steps.len() {
            self.find_steps(step - self.steps.len());
        }
        let step = step.min(self.steps.len());
        self.shown.seek(&self.steps, step);
        self.previous.seek(&self.steps, step.saturating_sub(1));
    }

    /// Shows the last step, without the cost of the one before it.
    pub fn finish(&mut self) {
        self.find_steps(usize::MAX);
        self.shown.seek(&self.steps, self.steps.len());
    }
}
