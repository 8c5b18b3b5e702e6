//! What the Run tab asks. A run goes an operator at a time, and its values are then read as constants are.

use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::feeds::FeedList;
use super::{OpenModel, Refusal, StepSpan, each_to_js};
use crate::api::page::{ConstantOperand, Recording, RunReport, RunStart};
use crate::api::{Runner, Subject};

#[derive(Default)]
pub(super) struct RunWork {
    /// It keeps its packed weights for the next run of the same model.
    runner: Option<Runner>,
    recording: Option<Recording>,
}

impl OpenModel {
    pub(super) fn recording(&mut self) -> Result<&mut Recording, Refusal> {
        Ok(self.run.recording.as_mut().ok_or("no run has begun")?)
    }
}

#[wasm_bindgen]
impl OpenModel {
    /// Begins a run, in place of any earlier one.
    #[wasm_bindgen(js_name = beginRun)]
    pub fn begin_run(
        &mut self,
        subgraph: usize,
        feeds: &FeedList,
        span: Ts<StepSpan>,
    ) -> Result<Ts<RunStart>, Refusal> {
        let earlier = std::mem::take(&mut self.run).runner;
        let model = self.inspector.at(span.to_rust()?.step);
        let runner = self.run.runner.insert(model.runner_or(earlier, subgraph)?);
        let (recording, start) = model.record(runner, &feeds.0)?;
        self.run.recording = Some(recording);
        Ok(start.into_ts()?)
    }

    /// Runs the next operator, and says whether there was one.
    #[wasm_bindgen(js_name = stepRun)]
    pub fn step_run(&mut self) -> Result<bool, Refusal> {
        Ok(self.recording()?.step())
    }

    /// Measures what the last operator gave. It is a call of its own, so that it is not timed with the run.
    #[wasm_bindgen(js_name = recordRun)]
    pub fn record_run(&mut self) -> Result<(), Refusal> {
        self.recording().map(Recording::record)
    }

    #[wasm_bindgen(js_name = runReport)]
    pub fn run_report(&mut self) -> Result<Ts<RunReport>, Refusal> {
        Ok(self.recording()?.report().into_ts()?)
    }

    /// The tensor that is selected, or an operator's outputs and then its computed operands.
    #[wasm_bindgen(js_name = computedAt)]
    pub fn computed_at(&mut self, subject: Ts<Subject>) -> Result<Vec<Ts<ConstantOperand>>, Refusal> {
        each_to_js(&self.recording()?.tensors_at(subject.to_rust()?))
    }
}
