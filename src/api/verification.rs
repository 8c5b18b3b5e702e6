//! The original and a step on their way through LiteRT.js, which the page runs: what to hand it, and what came back.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Error, Fed, Feed, Format, Inspector, Runner, Written};
use crate::analysis::agreement::{self, Agreement};
use crate::edit::port_view::PortView;
use crate::edit::wrap::Wrapped;
use crate::format::file::shortfalls;
use crate::passes::{Role, State};
use crate::tensor::{Array, Evaluated};

/// LiteRT.js has 2 GB of memory, for the file and for its own copy of the weights.
const MAX_BYTES: u64 = 1 << 30;

pub struct Verification {
    /// Of the step.
    pub runner: Runner,
    inputs: Vec<Fed>,
    /// By `ModelSide`. An error says why LiteRT.js cannot take the model.
    copies: [Result<(Wrapped, Written), String>; 2],
    pub caveats: Caveats,
    interpreted: Vec<Evaluated>,
    /// What LiteRT.js gave, by `Accelerator` and `ModelSide`.
    outputs: [[Vec<Evaluated>; 2]; 2],
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum ModelSide {
    Original,
    Step,
}

/// As LiteRT.js calls them.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Accelerator {
    Wasm,
    WebGpu,
}

/// What may explain a difference.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Caveats {
    /// The passes up to the step that change results on purpose.
    pub lossy_passes: Vec<&'static str>,
    /// Whether the model has quantized tensors, which runtimes round differently.
    pub is_quantized: bool,
}

/// One output. An agreement is missing unless both of its runs were made.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct VerifiedOutput {
    pub port: PortView,
    /// Of the step with the original.
    pub on_cpu: Option<Agreement>,
    pub on_gpu: Option<Agreement>,
    /// Of the step on the GPU with the step on the CPU.
    pub across: Option<Agreement>,
    /// Of our interpreter's run of the step with LiteRT's on the CPU, or else with LiteRT's run of the original.
    pub interpreted: Option<Agreement>,
}

impl Inspector {
    pub(crate) fn verification(
        &mut self,
        step: usize,
        subgraph: usize,
        feeds: &[Feed],
    ) -> Result<Verification, Error> {
        let runner = self.at(step).runner(subgraph)?;
        let inputs = runner.feed(feeds)?;
        let arrays: Vec<_> = inputs.iter().map(|fed| fed.array.clone()).collect();
        // Edits change the results on purpose, so the passes are held to the edited model.
        let (start, steps) = self.timeline.passes_until(step.min(self.timeline.last()));
        let copies = [&start, &runner.state].map(|state| self.copy_for_litert(state, subgraph, &arrays));
        let mut lossy_passes = Vec::new();
        for pass in steps.iter().map(|step| step.pass) {
            lossy_passes.extend(
                (pass.role == Role::Lossy && !lossy_passes.contains(&pass.name)).then_some(pass.name),
            );
        }
        let is_quantized = runner
            .state
            .model
            .subgraphs
            .iter()
            .flat_map(|graph| graph.tensors())
            .any(|(_, tensor)| tensor.is_quantized());
        let caveats = Caveats { lossy_passes, is_quantized };
        Ok(Verification {
            runner,
            inputs,
            copies,
            caveats,
            interpreted: Vec::new(),
            outputs: Default::default(),
        })
    }

    fn copy_for_litert(
        &self,
        state: &State,
        subgraph: usize,
        inputs: &[Array],
    ) -> Result<(Wrapped, Written), String> {
        if let Some(shortfall) = shortfalls(&state.model).into_iter().next() {
            return Err(shortfall.message);
        }
        let wrapped = Wrapped::of(state, subgraph, inputs)?;
        let ops = wrapped
            .model
            .subgraphs
            .iter()
            .flat_map(|graph| graph.order().into_iter().map(|id| graph.node(id).op));
        if let Some(op) = { ops }.find(|op| op.name().is_some() && !op.exists_in(Format::Tflite)) {
            return Err(format!("only Circle has the operator {op}"));
        }
        let written = self.file.write(&wrapped.model, Format::Tflite, Some(&wrapped.subgraphs));
        let written = written.map_err(|error| error.to_string())?;
        match written.parts.iter().map(|part| part.len()).sum() {
            ..=MAX_BYTES => Ok((wrapped, written)),
            bytes => Err(format!(
                "it is too large: it takes {} MB, and the limit is {} MB",
                bytes >> 20,
                MAX_BYTES >> 20
            )),
        }
    }
}

impl Verification {
    /// The file to load and the arrays to feed it, which are float32 or int32. The error says why there are none.
    pub fn for_litert(&self, side: ModelSide) -> Result<(&Written, &[Array]), &str> {
        let (wrapped, written) = self.copies[side as usize].as_ref().map_err(String::as_str)?;
        Ok((written, &wrapped.inputs))
    }

    /// Takes the bytes of each output that LiteRT.js gave for that file.
    pub fn record(&mut self, side: ModelSide, accelerator: Accelerator, results: &[Vec<u8>]) {
        if let Ok((wrapped, _)) = &self.copies[side as usize] {
            self.outputs[accelerator as usize][side as usize] = wrapped.unwrap_outputs(results);
        }
    }

    /// Runs the step in our own interpreter, from its first state. The error says why that stopped.
    pub fn interpret(&mut self) -> Result<(), String> {
        let outputs = self.runner.graph().outputs();
        let mut running = self.runner.begin(&self.inputs, outputs).map_err(|error| error.to_string())?;
        while running.step().is_some() {}
        if let Some(stopped) = running.stopped {
            return Err(stopped.reason);
        }
        let kept: HashMap<_, _> = running.kept.into_iter().collect();
        self.interpreted = outputs.iter().map_while(|id| kept.get(id).cloned().map(Ok)).collect();
        Ok(())
    }

    pub fn outputs(&self) -> Vec<VerifiedOutput> {
        let graph = self.runner.graph();
        let compared = |expected: &[Evaluated], found: &[Evaluated]| {
            agreement::of_outputs(graph, expected, found).into_iter()
        };
        let [mut on_cpu, mut on_gpu] =
            self.outputs.each_ref().map(|[original, step]| compared(original, step));
        let [[original, step], [_, step_on_gpu]] = &self.outputs;
        let mut across = compared(step, step_on_gpu);
        let mut interpreted = compared(if step.is_empty() { original } else { step }, &self.interpreted);
        let output = |&id| VerifiedOutput {
            port: PortView::of(&self.runner.state, self.runner.subgraph, id),
            on_cpu: on_cpu.next(),
            on_gpu: on_gpu.next(),
            across: across.next(),
            interpreted: interpreted.next(),
        };
        graph.outputs().iter().map(output).collect()
    }
}
