//! A run whose tensors can all be looked at afterwards.

use std::collections::HashMap;
use std::rc::Rc;

use serde::Serialize;

use super::{Error, Fed, Feed, OpenWeights, Runner, Running, Snapshot, Subject, WeightsSummary};
use crate::analysis::values::{Class, Finding, Labels, Measure, Preview, Survey};
use crate::analysis::weights::constants::{self, Constant, ConstantOperand, Values};
use crate::graph::{Encoding, Graph, Referent, Tensor, TensorId};
use crate::ops::definition;
use crate::tensor::Array;

/// The tensors that a run keeps may take this much. Any other is computed again when it is asked for.
const KEPT_BYTES: usize = 256 << 20;
const FIRST_VALUES: u64 = 6;

pub struct Recording {
    running: Running,
    inputs: Vec<Fed>,
    /// By the outputs' positions.
    labels: Vec<Labels>,
    survey: Survey,
    kept: HashMap<TensorId, Array>,
    /// The bytes that more tensors may take.
    room: usize,
    /// The tensor that was last asked for, as a constant.
    shown: Option<(TensorId, Tensor)>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RunStart {
    pub inputs: Vec<FedInput>,
    pub operators: usize,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FedInput {
    /// Absent for seeded values.
    pub file: Option<String>,
    /// What was done to the file.
    pub notes: Vec<String>,
    /// Present if the file was a picture.
    pub preview: Option<Preview>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RunReport {
    /// Those that the run reached.
    pub outputs: Vec<ComputedOutput>,
    /// Why the run ended early, and at which operator.
    pub stopped: Option<String>,
    pub stopped_at: Option<u32>,
    pub findings: Vec<Finding>,
    pub tensors: Vec<Measured>,
    /// How many of them there was no room to keep.
    pub dropped: usize,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ComputedOutput {
    pub tensor: Constant,
    pub classes: Vec<Class>,
    /// The first few values, dequantized.
    pub first: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Measured {
    pub tensor: u32,
    /// An input has none.
    pub operator: Option<u32>,
    pub measure: Measure,
}

impl FedInput {
    pub(crate) fn all(graph: &Graph, inputs: &[Fed]) -> Vec<FedInput> {
        let describe = |fed: &Fed| FedInput {
            file: fed.file.clone(),
            notes: fed.notes.clone(),
            preview: fed.frame.and_then(|frame| Preview::of(graph.tensor(fed.tensor), &fed.array, frame)),
        };
        inputs.iter().map(describe).collect()
    }
}

impl Snapshot<'_> {
    /// `earlier` if it runs this very subgraph, and otherwise a new runner.
    pub fn runner_or(&self, earlier: Option<Runner>, subgraph: usize) -> Result<Runner, Error> {
        let is_same = |runner: &Runner| runner.subgraph == subgraph && Rc::ptr_eq(&runner.state, &self.state);
        earlier.filter(is_same).map_or_else(|| self.runner(subgraph), Ok)
    }

    /// Begins a run that measures every tensor, and keeps those that it has room for.
    pub fn record(&self, runner: &Runner, feeds: &[Feed]) -> Result<(Recording, RunStart), Error> {
        let (graph, inputs) = (runner.graph(), runner.feed(feeds)?);
        let running = runner.begin(&inputs, &runner.activations())?;
        let start = RunStart { inputs: FedInput::all(graph, &inputs), operators: running.total() };
        let labelled = if runner.subgraph == 0 { graph.outputs().len() } else { 0 };
        let labels =
            (0..labelled).map(|output| Labels::of(&self.inspector.file, &self.state.model, output)).collect();
        let (survey, kept) = Default::default();
        Ok((Recording { running, inputs, labels, survey, kept, room: KEPT_BYTES, shown: None }, start))
    }
}

impl Recording {
    /// Runs the next operator, and says whether there was one. `record` must follow.
    pub fn step(&mut self) -> bool {
        self.running.step().is_some()
    }

    pub fn record(&mut self) {
        for (id, array) in std::mem::take(&mut self.running.kept) {
            let graph = self.running.runner.graph();
            self.survey.add(graph, id, &array);
            let room = self.room.checked_sub(array.bytes().len());
            self.room = room.unwrap_or(self.room);
            if room.is_some() || graph.is_exposed(id) || graph.is_input(id) {
                self.kept.insert(id, array);
            }
        }
    }

    pub fn report(&self) -> RunReport {
        let (graph, stopped) = (self.graph(), self.running.stopped.as_ref());
        let output = |(position, &id): (usize, &TensorId)| {
            let (array, none) = (self.kept.get(&id)?, Labels::default());
            let values = Values { graph, id, tensor: &as_constant(graph.tensor(id), array) };
            let opened = constants::open(values, true).or_else(|_| constants::open(values, false));
            Some(ComputedOutput {
                tensor: Constant { dtype: array.dtype().short_name().into(), ..Constant::of(values) },
                classes: self.labels.get(position).unwrap_or(&none).top_classes(graph.tensor(id), array),
                first: opened
                    .and_then(|opened| opened.texts(&opened.whole(), FIRST_VALUES, 80))
                    .unwrap_or_default(),
            })
        };
        let measured = |(id, measure): &(TensorId, Measure)| Measured {
            tensor: id.0,
            operator: graph.producer(*id).map(|node| node.0),
            measure: measure.clone(),
        };
        RunReport {
            outputs: graph.outputs().iter().enumerate().filter_map(output).collect(),
            stopped: stopped.map(|stop| stop.reason.clone()),
            stopped_at: stopped.and_then(|stop| stop.node).map(|node| node.0),
            findings: self.survey.findings(graph),
            tensors: self.survey.measures().iter().map(measured).collect(),
            dropped: self.survey.measures().len() - self.kept.len(),
        }
    }

    /// The tensor itself, or an operator's outputs and then those of its operands that are not weights.
    pub fn tensors_at(&self, subject: Subject) -> Vec<ConstantOperand> {
        let graph = self.graph();
        let operand = |id: TensorId, role| ConstantOperand { index: id.0, role };
        let node = match subject.referent() {
            Some(Referent::Node(id)) => graph.get_node(id),
            Some(Referent::Tensor(id)) => {
                return Vec::from_iter(graph.get_tensor(id).map(|_| operand(id, String::new())));
            }
            None => None,
        };
        let Some(node) = node else { return Vec::new() };
        let output =
            |position| if node.outputs.len() == 1 { "output".into() } else { format!("output {position}") };
        let mut found: Vec<_> =
            (0..).zip(&node.outputs).map(|(position, &id)| operand(id, output(position))).collect();
        for (position, id) in node.inputs.iter().enumerate() {
            let is_new = |id: &TensorId| found.iter().all(|other| other.index != id.0);
            if let Some(id) = id.filter(|&id| self.survey.get(id).is_some()).filter(is_new) {
                found.push(operand(id, definition(node).operand_name(position)));
            }
        }
        found
    }

    pub fn summary(&mut self, index: u32) -> Result<WeightsSummary, Error> {
        self.values(TensorId(index)).map(constants::summary)
    }

    pub fn open(&mut self, index: u32, dequantize: bool) -> Result<OpenWeights, Error> {
        constants::open(self.values(TensorId(index))?, dequantize)
    }

    fn values(&mut self, id: TensorId) -> Result<Values<'_>, Error> {
        if self.shown.as_ref().is_none_or(|(shown, _)| *shown != id) {
            self.shown = None;
            self.shown = Some((id, self.as_constant(id)?));
        }
        let graph = self.graph();
        Ok(Values { graph, id, tensor: self.shown.as_ref().map_or(graph.tensor(id), |(_, tensor)| tensor) })
    }

    fn as_constant(&self, id: TensorId) -> Result<Tensor, Error> {
        let graph = self.graph();
        let tensor =
            graph.get_tensor(id).ok_or_else(|| Error::wrong_call(format!("There is no tensor {id}.")))?;
        if graph.is_constant(id) {
            return Ok(tensor.clone());
        }
        let array = self.kept.get(&id).cloned().map_or_else(|| self.compute_again(id), Ok)?;
        Ok(as_constant(tensor, &array))
    }

    fn compute_again(&self, id: TensorId) -> Result<Array, Error> {
        let runner = &self.running.runner;
        if self.survey.get(id).is_none() && runner.activations().contains(&id) {
            return Err(Error::wrong_call("The run stopped before it reached this tensor."));
        }
        let mut running = runner.begin(&self.inputs, &[id])?;
        while running.kept.is_empty() && running.step().is_some() {}
        running
            .kept
            .pop()
            .map(|(_, array)| array)
            .ok_or_else(|| Error::wrong_call("The run gives this tensor no value."))
    }

    fn graph(&self) -> &Graph {
        self.running.runner.graph()
    }
}

/// The viewer reads a computed value as it reads a constant.
fn as_constant(tensor: &Tensor, array: &Array) -> Tensor {
    Tensor {
        dtype: array.dtype(),
        shape: array.shape().iter().map(|&size| size as i32).collect(),
        data: Some(array.to_bytes().into()),
        encoding: Encoding::Dense,
        ..tensor.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Inspector;

    fn recorded(model: &str, room: usize) -> Recording {
        let inspector = Inspector::open(crate::assemble(model).unwrap()).unwrap();
        let model = inspector.latest();
        let mut recording = Recording { room, ..model.record(&model.runner(0).unwrap(), &[]).unwrap().0 };
        while (recording.step(), recording.record()).0 {}
        recording
    }

    fn numbers(recording: &mut Recording, name: &str) -> Result<Vec<f64>, String> {
        let (id, _) = recording.graph().tensors().find(|(_, tensor)| tensor.name == name).unwrap();
        let values = recording.open(id.0, true).map_err(|error| error.to_string())?;
        Ok(values.window(&[0], &[9]).unwrap().numbers)
    }

    #[test]
    fn a_tensor_that_was_not_kept_is_computed_again() {
        for (room, dropped) in [(KEPT_BYTES, 0), (8, 1), (0, 2)] {
            let mut recording = recorded("a = NEG([1.0,2.0]); b = MUL(a, 3.0); c = ADD(a, b); out c", room);
            let report = recording.report();
            assert_eq!((report.dropped, report.tensors.len()), (dropped, 3));
            assert_eq!(numbers(&mut recording, "b"), Ok(vec![-3.0, -6.0]));
            assert_eq!(numbers(&mut recording, "a"), Ok(vec![-1.0, -2.0]));
            assert_eq!(report.outputs[0].classes[0].score, Some(-4.0));
        }
    }

    #[test]
    fn a_run_that_stops_keeps_what_it_has() {
        let mut recording = recorded("a = NEG([1.0,2.0]); b: f32[2] = CUSTOM:Mine(a); out b", KEPT_BYTES);
        assert_eq!(recording.report().stopped_at, Some(1));
        assert_eq!(numbers(&mut recording, "a"), Ok(vec![-1.0, -2.0]));
        assert_eq!(
            numbers(&mut recording, "b"),
            Err("The run stopped before it reached this tensor.".into())
        );
    }
}
