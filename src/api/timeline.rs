//! The steps found so far, and the model at any of them.

use std::rc::Rc;

use crate::analysis::cost::{Ledger, Savings};
use crate::passes::{self, Driver, Plan, State, Step};

pub struct Timeline {
    pub plan: Plan,
    start: Rc<State>,
    /// Works on a copy of its own, so that finding steps never moves what is shown.
    driver: Option<Driver>,
    /// Follows the driver, from its first step on.
    ledger: Option<Ledger>,
    is_settled: bool,
    steps: Vec<Step>,
    /// For each step.
    savings: Vec<Savings>,
    shown: Cursor,
    previous: Cursor,
    /// At the last step that `check_next` has seen.
    checked: Cursor,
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
    pub fn new(start: Rc<State>, plan: Plan) -> Timeline {
        let [shown, previous, checked] = [(); 3].map(|()| Cursor { state: start.clone(), step: 0 });
        Timeline {
            plan,
            checked,
            start,
            driver: None,
            ledger: None,
            is_settled: false,
            steps: Vec::new(),
            savings: Vec::new(),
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

    pub fn savings(&self) -> &[Savings] {
        &self.savings
    }

    pub fn shown(&self) -> &State {
        &self.shown.state
    }

    pub fn shown_step(&self) -> usize {
        self.shown.step
    }

    pub fn previous_step(&self) -> usize {
        self.previous.step
    }

    /// The model that the one shown is compared with.
    pub fn previous(&self) -> &State {
        &self.previous.state
    }

    pub fn settled_driver(&self) -> Option<&Driver> {
        self.driver.as_ref().filter(|_| self.is_settled)
    }

    /// Finds up to `limit` more steps, and says whether there are no others.
    pub fn find_steps(&mut self, limit: usize) -> bool {
        let driver =
            self.driver.get_or_insert_with(|| Driver::new(State::clone(&self.start), self.plan.clone()));
        for _ in 0..limit {
            let Some(step) = driver.next() else {
                self.is_settled = true;
                break;
            };
            let ledger = self.ledger.get_or_insert_with(|| Ledger::new(&self.start));
            self.savings.push(ledger.follow(driver.state(), &step));
            self.steps.push(step);
        }
        self.is_settled
    }

    /// Shows `step`, finding the steps up to it first. Past the last one, it shows the last.
    /// It is compared with the step `since`, or else the one before it.
    pub fn seek(&mut self, step: usize, since: Option<usize>) {
        if step > self.steps.len() {
            self.find_steps(step - self.steps.len());
        }
        let step = step.min(self.steps.len());
        self.shown.seek(&self.steps, step);
        self.previous.seek(&self.steps, since.unwrap_or(step).min(step.saturating_sub(1)));
    }

    pub fn checked_steps(&self) -> usize {
        self.checked.step
    }

    /// Checks the first step that has been found but not checked. If it fails, the timeline starts again
    /// without it, and the error says what was wrong.
    pub fn check_next(&mut self) -> Result<(), String> {
        let index = self.checked.step;
        self.checked.seek(&self.steps, self.steps.len().min(index + 1));
        self.check(index, &self.checked.state.clone())
    }

    /// Like `check_next`, out of turn.
    pub fn check_shown(&mut self) -> Result<(), String> {
        self.shown.step.checked_sub(1).map_or(Ok(()), |index| self.check(index, &self.shown.state.clone()))
    }

    fn check(&mut self, index: usize, after: &State) -> Result<(), String> {
        let Some(step) = self.steps.get_mut(index).filter(|step| step.verdict.is_none()) else {
            return Ok(());
        };
        match passes::check(after, step) {
            Ok(verdict) => step.verdict = Some(verdict),
            Err(fault) => {
                let message = format!(
                    "Step {} ({}) was rolled back, since {fault}. This is a bug in Fuselens.",
                    index + 1,
                    step.pass.name
                );
                self.plan.failed.insert(step.key.clone(), fault);
                *self = Timeline::new(self.start.clone(), self.plan.clone());
                return Err(message);
            }
        }
        Ok(())
    }

    /// Starts again from the step shown, which frees all that led there.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn forget_steps(&mut self) {
        *self = Timeline::new(self.shown.state.clone(), self.plan.clone());
    }

    /// Shows the last step, without the cost of the one before it.
    pub fn finish(&mut self) {
        self.find_steps(usize::MAX);
        self.shown.seek(&self.steps, self.steps.len());
    }
}
