//! Guards the devices in a model that is too large to walk after each step. The driver makes a run of steps, walks
//! the model once, and hands the steps out only if no device is worse off. Otherwise it finds the step to blame, and
//! makes the run again without it.

use std::collections::{HashMap, VecDeque};
use std::task::Poll;

use super::device_guard::DeviceGuard;
use super::{Driver, Growth, Step};
use crate::devices::Device;
use crate::passes::prelude::*;

/// The first run is short, so that the first steps come soon. Each later one is this many times as long.
const FIRST_RUN: usize = 16;
const RUN_GROWTH: usize = 8;
/// Finding a harmful step takes several walks. After this many of one pass, all its further steps are held back.
const MOST_BLAMED: usize = 3;

#[derive(Default)]
pub struct Audit {
    /// Steps that have been made but not audited.
    run: Vec<Step>,
    /// What the driver knew before them.
    checkpoint: Option<(DeviceGuard, Growth)>,
    runs_passed: u32,
    /// Audited steps, which have been undone so that they can be handed out one by one.
    cleared: VecDeque<Step>,
    /// By pass, the keys of its harmful steps, each with its harm.
    blamed: HashMap<&'static str, Vec<(String, String)>>,
}

impl Audit {
    pub fn is_under_way(&self) -> bool {
        !self.run.is_empty()
    }

    pub fn ensure_allowed(&self, pass: &'static Pass, key: &str, anchor: NodeId) -> Result<(), Reason> {
        let blamed = self.blamed.get(pass.name).map_or(&[][..], Vec::as_slice);
        let cause = match (blamed.iter().find(|(own, _)| own == key), blamed.get(MOST_BLAMED - 1)) {
            (Some((_, harm)), _) => harm.clone(),
            (None, Some((_, harm))) => {
                format!("the model is too large to try each step, and after others of its kind {harm}")
            }
            (None, None) => return Ok(()),
        };
        Err(Reason::held_back(anchor, cause).cured_by(Remedy::Insist(pass.name)))
    }
}

impl Driver {
    /// Does about one step's work. `Pending` means that the step is not yet known to be safe.
    pub fn poll(&mut self) -> Poll<Option<Step>> {
        if let Some(step) = self.audit.cleared.pop_front() {
            self.state.redo(&step);
            return Poll::Ready(Some(step));
        }
        // Once lowerings have begun, their rehearsal has judged the outcome.
        if self.guard.walks() || self.lowerings.is_some() {
            return Poll::Ready(self.make_step());
        }
        self.audit.checkpoint.get_or_insert_with(|| (self.guard.clone(), self.growth.clone()));
        let step = self.make_step();
        if self.lowerings.is_some() || (step.is_none() && !self.audit.is_under_way()) {
            return Poll::Ready(step);
        }
        let length = FIRST_RUN.saturating_mul(RUN_GROWTH.saturating_pow(self.audit.runs_passed));
        let is_last = step.is_none();
        self.audit.run.extend(step);
        if is_last || self.audit.run.len() >= length {
            self.end_run();
        }
        Poll::Pending
    }

    fn end_run(&mut self) {
        let Some((guard, growth)) = self.audit.checkpoint.take() else { return };
        let (mut run, mut is_harmful) = (std::mem::take(&mut self.audit.run), false);
        for device in self.guard.audit(&self.state) {
            let Some((at, harm)) = self.blame(&run, &guard, device) else { continue };
            let step = &mut run[at];
            if self.plan.held_back.contains(&step.pass) {
                self.audit.blamed.entry(step.pass.name).or_default().push((step.key.clone(), harm));
                is_harmful = true;
                break;
            }
            step.note_harm(harm);
        }
        run.iter().rev().for_each(|step| self.state.undo(step));
        if !is_harmful {
            (self.audit.cleared, self.audit.runs_passed) = (run.into(), self.audit.runs_passed + 1);
            return;
        }
        *self = Driver {
            growth,
            audit: std::mem::take(&mut self.audit),
            file_tensors: std::mem::take(&mut self.file_tensors),
            ..Driver::with_guard(self.state.clone(), self.plan.clone(), guard)
        };
    }

    /// By bisection, a step of the run after which `device` is worse off than `guard` knew it, though not before.
    fn blame(&self, run: &[Step], guard: &DeviceGuard, device: &'static Device) -> Option<(usize, String)> {
        let mut state = self.state.clone();
        let (mut good, mut bad, mut harm) = (0, run.len(), guard.decline_in(&state, device)?);
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            run[middle..bad].iter().rev().for_each(|step| state.undo(step));
            match guard.decline_in(&state, device) {
                Some(found) => (bad, harm) = (middle, found),
                None => {
                    run[middle..bad].iter().for_each(|step| state.redo(step));
                    good = middle;
                }
            }
        }
        Some((good, harm))
    }
}

impl Iterator for Driver {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            if let Poll::Ready(step) = self.poll() {
                return step;
            }
        }
    }
}
