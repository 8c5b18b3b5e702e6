//! The steps found so far, and the model at any of them.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::task::Poll;

use super::edited::Edited;
use crate::analysis::cost::SavingsTracker;
use crate::api::{self, Blocked, Savings};
use crate::passes::{self, Driver, Plan, State, Step};

/// Steps count from 1: first those of the edits, then those of the passes. Step 0 is the model before any.
pub struct Timeline {
    pub(super) plan: Plan,
    pub(super) edited: Rc<Edited>,
    /// The passes' steps. Cursors count in these too.
    steps: Vec<Step>,
    /// What each step saved.
    savings: Vec<Savings>,
    /// Finds the steps, on a copy of the model of its own.
    driver: Option<Driver>,
    tracker: Option<SavingsTracker>,
    /// Whether the driver has found the last step.
    is_settled: bool,
    /// The cache behind `state_at`. It has as many cursors as states were ever in use at once.
    cursors: RefCell<Vec<Cursor>>,
    /// The cursor of `check_next`. Checks run far from the step on screen, so they do not share one.
    checked: Cursor,
    checked_steps: usize,
}

/// A model that moves between steps by redoing and undoing them, so a move costs only what those steps changed.
#[derive(Clone)]
struct Cursor {
    /// Copied before a move only if something else shares it.
    state: Rc<State>,
    step: usize,
}

impl Cursor {
    fn move_to(&mut self, steps: &[Step], to: usize) {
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
    pub(super) fn new(edited: Rc<Edited>, plan: Plan) -> Timeline {
        Timeline {
            plan,
            checked: Cursor { state: edited.end.clone(), step: 0 },
            checked_steps: 0,
            edited,
            steps: Vec::new(),
            savings: Vec::new(),
            driver: None,
            tracker: None,
            is_settled: false,
            cursors: RefCell::default(),
        }
    }

    /// The same edits, and no step of a pass.
    pub(super) fn with_plan(&self, plan: Plan) -> Timeline {
        Timeline::new(self.edited.clone(), plan)
    }

    /// The number of the last step of an edit.
    pub fn edit_steps(&self) -> usize {
        self.edited.steps.len()
    }

    /// The number of the last step found so far.
    pub(super) fn last(&self) -> usize {
        self.edit_steps() + self.steps.len()
    }

    /// What the passes did up to `step`, and the model that they started from. Among the edits, that is the step's own.
    pub(super) fn passes_until(&self, step: usize) -> (Rc<State>, &[Step]) {
        (self.edited.state_at(step), &self.steps[..step.saturating_sub(self.edit_steps())])
    }

    pub(super) fn summary(&self, step: usize) -> Option<&str> {
        let of_edits = self.edited.steps.iter().map(|step| &*step.summary);
        of_edits.chain(self.steps.iter().map(|step| &*step.summary)).nth(step.checked_sub(1)?)
    }

    /// The model at a step that has been found. It stays at that step for as long as it is held.
    pub(super) fn state_at(&self, step: usize) -> Rc<State> {
        if step <= self.edit_steps() {
            return self.edited.state_at(step);
        }
        let step = step - self.edit_steps();
        let mut cursors = self.cursors.borrow_mut();
        let is_usable = |cursor: &Cursor| cursor.step == step || Rc::strong_count(&cursor.state) == 1;
        let usable = (0..cursors.len()).filter(|&index| is_usable(&cursors[index]));
        let nearest = usable.min_by_key(|&index| cursors[index].step.abs_diff(step)).unwrap_or(cursors.len());
        if nearest == cursors.len() {
            let last = cursors.last().cloned();
            cursors.push(last.unwrap_or_else(|| Cursor { state: self.edited.end.clone(), step: 0 }));
        }
        cursors[nearest].move_to(&self.steps, step);
        cursors[nearest].state.clone()
    }

    /// Steps by index, where index 0 is step 1. The range is cut to the steps found so far.
    pub fn describe(&self, range: Range<usize>) -> Vec<api::Step> {
        let describe = |index: usize| match index.checked_sub(self.edit_steps()) {
            Some(index) => api::Step::of(&self.steps[index], self.savings[index].clone()),
            None => api::Step::of_edit(&self.edited, index),
        };
        (range.start..range.end.min(self.last())).map(describe).collect()
    }

    /// The rewrites that are blocked in the final graph. Empty until the last step has been found.
    pub fn blocked(&self) -> Vec<Blocked> {
        let Some(driver) = self.driver.as_ref().filter(|_| self.is_settled) else { return Vec::new() };
        driver.blocked().iter().map(|blocked| Blocked::of(blocked, &driver.state().model)).collect()
    }

    /// Does the work of `limit` more steps, which in a large model may yield none yet. Says whether there are no others.
    pub fn find_steps(&mut self, limit: usize) -> bool {
        let driver =
            self.driver.get_or_insert_with(|| Driver::new(State::clone(&self.edited.end), self.plan.clone()));
        for _ in 0..limit {
            let Poll::Ready(step) = driver.poll() else { continue };
            let Some(step) = step else {
                self.is_settled = true;
                break;
            };
            let tracker = self.tracker.get_or_insert_with(|| SavingsTracker::new(&self.edited.end));
            self.savings.push(tracker.follow(driver.state(), &step));
            self.steps.push(step);
        }
        self.is_settled
    }

    /// Finds the steps up to `step`. Gives that step, or the last if there are fewer.
    pub(super) fn reach(&mut self, step: usize) -> usize {
        while step > self.last() && !self.find_steps(step - self.last()) {}
        step.min(self.last())
    }

    /// The number of steps that `check_next` has seen.
    pub fn checked_steps(&self) -> usize {
        self.checked_steps
    }

    /// Checks the first step that has been found but not checked, and gives it. If it fails, the timeline starts
    /// again without it, and the error tells the user what was wrong.
    pub fn check_next(&mut self) -> Result<Option<api::Step>, String> {
        let index = self.checked_steps();
        self.checked_steps = self.last().min(index + 1);
        self.checked.move_to(&self.steps, self.checked_steps.saturating_sub(self.edited.steps.len()));
        self.check(index, &self.checked.state.clone())
    }

    /// Like `check_next`, out of turn.
    pub fn check_step(&mut self, step: usize) -> Result<Option<api::Step>, String> {
        let step = self.reach(step);
        step.checked_sub(1).map_or(Ok(None), |index| self.check(index, &self.state_at(step)))
    }

    fn check(&mut self, index: usize, after: &State) -> Result<Option<api::Step>, String> {
        // An edit changes the results on purpose.
        let of_pass = index.checked_sub(self.edit_steps()).and_then(|index| self.steps.get_mut(index));
        let Some(step) = of_pass.filter(|step| step.verdict.is_none()) else {
            return Ok(self.describe(index..index + 1).pop());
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
                *self = self.with_plan(self.plan.clone());
                return Err(message);
            }
        }
        Ok(self.describe(index..index + 1).pop())
    }
}

#[cfg(test)]
mod tests {
    use crate::Inspector;
    use crate::api::SceneMode;

    /// Six RELUs to fuse, one at each step.
    fn chain() -> Inspector {
        let layers = (0..6).map(|n| format!("a{n} = ADD(x{n}, x{n}); x{} = RELU(a{n})\n", n + 1));
        let text = format!("in x0: f32[4]\n{}out x6", layers.collect::<String>());
        Inspector::open(crate::assemble(&text).unwrap()).unwrap()
    }

    #[test]
    fn an_answer_does_not_depend_on_the_questions_before_it() {
        let picture = |model: &mut Inspector, step| {
            serde_json::to_string(&model.at(step).scene(step, 0, SceneMode::Step, None)).unwrap()
        };
        let mut used = chain();
        for step in [5, 2, 6, 0, 3, 1, 4] {
            assert_eq!(picture(&mut used, step), picture(&mut chain(), step), "step {step}");
        }
    }

    #[test]
    fn states_that_are_held_stay_at_their_steps() {
        let timeline = &mut chain().timeline;
        assert_eq!(timeline.reach(usize::MAX), 6);
        let states = [4, 1, 6, 0].map(|step| timeline.state_at(step));
        assert_eq!(states.map(|state| state.model.operator_count()), [8, 11, 6, 12]);
    }

    #[test]
    fn stepping_reuses_two_copies_of_the_model() {
        let (mut model, mut copies) = (chain(), std::collections::HashSet::new());
        for step in (2..=6).chain((2..6).rev()) {
            model.timeline.reach(step);
            let states = [step, step - 1].map(|step| model.timeline.state_at(step));
            copies.extend(states.iter().map(std::rc::Rc::as_ptr));
        }
        assert_eq!(copies.len(), 2);
    }
}
