//! What `run` prints, as JSON or for people.

use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::api::command::{Class, Finding, Labels, Measure, qualified, short};
use crate::api::{Array, Runner, TensorId};
use crate::cli::tables::{aligned, count, printable, table};

const FIRST_VALUES: usize = 8;
const LONGEST_STRING: usize = 80;
/// `--json` has them all.
const MOST_FINDINGS: usize = 12;

/// With a folder, all but `samples`, `time` and `stopped` is of the first sample.
#[derive(Default, Serialize)]
pub struct Report {
    pub subgraph: usize,
    pub inputs: Vec<Input>,
    #[serde(flatten)]
    pub results: Results,
    pub samples: Vec<Sample>,
    pub time: Time,
}

#[derive(Serialize)]
pub struct Input {
    #[serde(flatten)]
    pub values: Values,
    pub file: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Default, Serialize)]
pub struct Results {
    pub stopped: Option<String>,
    pub outputs: Vec<Values>,
    pub kept: Vec<Values>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Sample {
    pub file: String,
    #[serde(flatten)]
    pub results: Results,
}

/// A glimpse of one tensor.
#[derive(Clone, Serialize)]
pub struct Values {
    tensor: u32,
    name: String,
    display_name: String,
    dtype: String,
    shape: Vec<usize>,
    #[serde(flatten)]
    measure: Measure,
    first_values: Vec<Value>,
    classes: Vec<Class>,
}

#[derive(Default, Serialize)]
pub struct Time {
    runs: usize,
    first_ms: f64,
    /// Of the runs after the first, if there are any.
    median_ms: f64,
}

impl Time {
    /// There is at least one.
    pub fn of(mut times: Vec<Duration>) -> Time {
        let milliseconds = |time: Duration| time.as_nanos() as f64 / 1e6;
        let (runs, first_ms) = (times.len(), milliseconds(times[0]));
        let later = &mut times[usize::from(runs > 1)..];
        later.sort_unstable();
        let median = (later[(later.len() - 1) / 2] + later[later.len() / 2]) / 2;
        Time { runs, first_ms, median_ms: milliseconds(median) }
    }

    fn text(&self) -> String {
        let (first, median) = (short(self.first_ms), short(self.median_ms));
        match self.runs {
            1 => format!("Ran in {first} ms, which includes reading and packing the weights.\n"),
            runs => format!(
                "Ran {runs} times: the first in {first} ms, and the others in a median of {median} ms.\n"
            ),
        }
    }
}

impl Values {
    /// Only an output has `labels`, and so classes.
    pub fn of(runner: &Runner, id: TensorId, array: &Array, labels: Option<&Labels>) -> Values {
        let graph = runner.graph();
        Values {
            tensor: id.0,
            name: graph.tensor(id).name.to_string(),
            display_name: graph.display_name(id),
            dtype: array.dtype().to_string(),
            shape: array.shape().to_vec(),
            measure: Measure::of(graph, id, array),
            first_values: first_values(runner, id, array).unwrap_or_default(),
            classes: labels.map(|labels| labels.top_classes(graph.tensor(id), array)).unwrap_or_default(),
        }
    }

    fn heading(&self, role: &str, subgraph: usize) -> String {
        let Values { dtype, shape, display_name, .. } = self;
        let range = self.measure.range.map(|(low, high)| format!(", from {} to {}", bound(low), bound(high)));
        let (id, name) = (qualified(subgraph, TensorId(self.tensor)), printable(display_name));
        format!(
            "{role} {}: {dtype} {shape:?}{}\n",
            format!("{id} {name}").trim_end(),
            range.unwrap_or_default()
        )
    }

    fn first(&self) -> String {
        let text = |value: &Value| match value {
            Value::Number(number) if number.is_f64() => short(number.as_f64().unwrap_or_default()),
            Value::String(text) if self.dtype != "STRING" => text.clone(),
            other => other.to_string(),
        };
        let more = (self.measure.count > FIRST_VALUES).then(|| "…".to_owned());
        self.first_values.iter().map(text).chain(more).join(" ")
    }

    fn text(&self, role: &str, subgraph: usize) -> String {
        let row = |class: &Class| {
            let label = class.label.clone().unwrap_or_default();
            [format!(" class {}", class.index), class.score.map(short).unwrap_or_default(), label]
        };
        let first = if self.first_values.is_empty() {
            String::new()
        } else {
            format!("  {}\n", printable(&self.first()))
        };
        self.heading(role, subgraph) + &first + &aligned(self.classes.iter().map(row), 3)
    }

    /// The top class, or else the first values.
    fn in_brief(&self) -> String {
        let Some(Class { index, label, score }) = self.classes.first() else { return self.first() };
        [Some(format!("class {index}")), label.clone(), score.map(|score| format!("({})", short(score)))]
            .into_iter()
            .flatten()
            .join(" ")
    }
}

/// An index or a count is not rounded.
fn bound(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < 1e15 { format!("{}", number + 0.0) } else { short(number) }
}

/// Dequantized. What JSON has no number for is text: NaN, infinities and complex numbers.
fn first_values(runner: &Runner, id: TensorId, array: &Array) -> Option<Vec<Value>> {
    if let Some(strings) = array.strings() {
        let text = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_STRING)]).into();
        return Some(strings.iter().take(FIRST_VALUES).map(|bytes| text(bytes)).collect());
    }
    let tensor = runner.graph().tensor(id);
    // With a scale for each channel, a value depends on where it lies in the whole.
    let is_uniform =
        tensor.effective_quantization().is_none_or(|quantization| quantization.uniform().is_some());
    let mut head = array.clone();
    if is_uniform {
        head = Array::zeroed(array.dtype(), &[array.len().min(FIRST_VALUES)]).ok()?;
        let length = head.bytes().len();
        head.bytes_mut().copy_from_slice(&array.bytes()[..length]);
    }
    if let Ok(values) = head.values::<u64>() {
        return Some(values.iter().map(|&value| value.into()).collect());
    }
    if let Some(doubles) = head.values::<f64>().ok().filter(|doubles| doubles.len() == head.len()) {
        let typed = |&real: &f64| if real.is_finite() { real.into() } else { real.to_string().into() };
        return Some(doubles.iter().map(typed).collect());
    }
    if let Some(integers) = head.integers().ok().filter(|_| !tensor.is_quantized()) {
        return Some(integers.into_iter().map(Value::from).collect());
    }
    let reals = head.reals(tensor).ok()?;
    if reals.len() > head.len() {
        let complex = |[real, imaginary]: &[f32; 2]| format!("{real:?}{imaginary:+?}j").into();
        return Some(reals.as_chunks().0.iter().map(complex).collect());
    }
    let typed = |real: &f32| format!("{real:?}").parse().unwrap_or_else(|_| real.to_string().into());
    Some(reals.iter().take(FIRST_VALUES).map(typed).collect())
}

impl Report {
    pub fn text(&self) -> String {
        let (Results { stopped, outputs, kept, findings }, subgraph) = (&self.results, self.subgraph);
        let mut sections = Vec::new();
        for Input { values, file, notes } in &self.inputs {
            let lines = file.iter().map(|file| format!("From {file}.")).chain(notes.iter().cloned());
            let lines: String = lines.map(|line| format!("  {}\n", printable(&line))).collect();
            sections.push(values.heading("Input", subgraph) + &lines);
        }
        sections.extend(kept.iter().map(|values| values.text("Kept", subgraph)));
        sections.extend(outputs.iter().map(|values| values.text("Output", subgraph)));
        if !findings.is_empty() {
            let row = |found: &Finding| {
                [qualified(subgraph, TensorId(found.tensor)), found.subject.clone(), found.message.clone()]
            };
            let more = match findings.len().saturating_sub(MOST_FINDINGS) {
                0 => String::new(),
                more => format!("--json lists {}.\n", count(more, "more finding")),
            };
            sections.push(
                table(["TENSOR", "OF", "FINDING"], findings.iter().take(MOST_FINDINGS).map(row)) + &more,
            );
        }
        if !self.samples.is_empty() {
            let row = |Sample { file, results }: &Sample| {
                let output =
                    results.stopped.clone().or_else(|| results.outputs.first().map(Values::in_brief));
                [file.clone(), results.findings.len().to_string(), output.unwrap_or_default()]
            };
            let table = table(["FILE", "FINDINGS", "FIRST OUTPUT"], self.samples.iter().map(row));
            sections.push(format!("That was the first of {}.\n{table}", count(self.samples.len(), "sample")));
        }
        sections.push(match stopped {
            Some(reason) => format!("Stopped early. {}\n", printable(reason)),
            None => self.time.text(),
        });
        sections.join("\n")
    }
}
