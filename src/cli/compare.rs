//! `fuselens compare`: runs two models on the same inputs, and names the layer where they part.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::feeding::FeedArguments;
use super::progress::Progress;
use super::tables::{aligned, count, printable};
use super::{Failure, diff, print, tell};
use crate::api::command::{EXACT_DB, LayerError};
use crate::api::{Comparison, Fed, LayerErrors, Runner, TensorId};

/// A longer name is cut at its start, since its end tells it from its neighbours.
const LONGEST_NAME: usize = 40;

#[derive(Args)]
pub struct Arguments {
    /// The reference, such as the float model
    a: PathBuf,
    /// The model to judge, such as the quantized one
    b: PathBuf,
    /// Which of a container's models to take: once for both files, or twice for one each
    #[arg(long = "model", value_name = "NAME")]
    names: Vec<String>,
    /// Give an input of A another shape, as in image=1x96x96x3. A dynamic input of B follows it
    #[arg(long = "input", value_name = "NAME=SHAPE", value_parser = super::arguments::name_and_shape)]
    shapes: Vec<(String, String)>,
    #[command(flatten)]
    feeding: FeedArguments,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    errors: LayerErrors,
    /// What was done to make the first input.
    inputs: Vec<Input>,
}

#[derive(Serialize)]
struct Input {
    model: &'static str,
    name: String,
    file: Option<String>,
    notes: Vec<String>,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<(), Failure> {
    let mut models = diff::open_both([&arguments.a, &arguments.b], &arguments.names)?;
    models[0].resize(arguments.shapes.iter().map(|(name, shape)| (name.as_str(), shape.as_str())))?;
    let models = Comparison::of(models)?;
    let mut layers = models.layers(arguments.feeding.runner(&models.models[0].latest())?.subgraph)?;
    let samples = arguments.feeding.samples(&layers.runners[0])?;
    let (mut inputs, mut progress) = (None, Progress::on_standard_error());
    for sample in 0..samples.count() {
        let fed = samples.feeds(sample).and_then(|feeds| Ok(layers.begin(&feeds)?));
        let fed = fed.inspect_err(|_| progress.clear())?;
        inputs.get_or_insert_with(|| describe_inputs(&layers.runners, fed));
        while let Some(share) = layers.advance() {
            progress.show(format_args!(
                "  Comparing: {:.0}%",
                100.0 * (sample as f64 + share) / samples.count() as f64
            ));
        }
    }
    progress.clear();
    let errors = layers.report();
    errors.stopped.iter().chain(&errors.notes).for_each(|note| tell("warning", note));
    print(&Report { errors, inputs: inputs.unwrap_or_default() }, json, for_people)
}

fn describe_inputs(runners: &[Runner; 2], fed: [Vec<Fed>; 2]) -> Vec<Input> {
    let mut inputs = Vec::new();
    for ((model, runner), fed) in ["A", "B"].into_iter().zip(runners).zip(fed) {
        for Fed { tensor, file, notes, .. } in fed {
            inputs.push(Input { model, name: runner.graph().display_name(tensor), file, notes });
        }
    }
    inputs
}

fn decibels(ratio: f64) -> String {
    match ratio {
        EXACT_DB.. => "exact".into(),
        _ if ratio <= -EXACT_DB => "no match".into(),
        _ => format!("{ratio:.1} dB"),
    }
}

fn for_people(Report { errors, inputs }: &Report) -> String {
    let mut lines = Vec::new();
    for Input { model, name, file, notes } in inputs {
        let source = file.iter().map(|file| format!("From {file}."));
        let sentences: Vec<_> = source.chain(notes.iter().cloned()).collect();
        lines.push(format!("Input \"{name}\" of {model}: {}", sentences.join(" ")));
    }
    let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
    if errors.layers.is_empty() {
        return text + "\nNo layer of the two models could be compared.\n";
    }
    text + "\n"
        + &table(errors)
        + "\n"
        + &verdict(errors).iter().map(|line| printable(line) + "\n").collect::<String>()
}

fn table(errors: &LayerErrors) -> String {
    let header =
        ["", "A", "B", "Operator", "Name", "     Own", "   Total", "Own error from"].map(String::from);
    let row = |(position, layer): (usize, &LayerError)| {
        let cut = layer.name.char_indices().nth_back(LONGEST_NAME - 2).filter(|&(at, _)| at > 1);
        let cause = layer.cause.as_ref().map_or("", |cause| cause.label);
        [
            if errors.worst == Some(position) { ">" } else { "" }.into(),
            TensorId(layer.tensor_a).to_string(),
            TensorId(layer.tensor_b).to_string(),
            layer.op.clone(),
            cut.map_or_else(|| layer.name.clone(), |(at, _)| format!("…{}", &layer.name[at..])),
            format!("{:>8}", decibels(layer.own_snr_db)),
            format!("{:>8}", decibels(layer.total_snr_db)),
            format!("{cause}{}", if layer.excuse.is_some() { " *" } else { "" }),
        ]
    };
    aligned([header].into_iter().chain(errors.layers.iter().enumerate().map(row)), usize::MAX)
}

fn verdict(errors: &LayerErrors) -> Vec<String> {
    let inputs = count(errors.runs, "input");
    let mut lines = vec![format!(
        "Ratios of signal to noise over {inputs}: higher is better, and 20 dB is an error of 10%."
    )];
    for layer in errors.layers.iter().filter(|layer| layer.excuse.is_some()) {
        let excuse = layer.excuse.unwrap_or_default();
        lines.push(format!("* {} counts for less. {excuse}", TensorId(layer.tensor_b)));
    }
    lines.push(String::new());
    for layer in errors.layers.iter().filter(|layer| layer.is_output) {
        lines.push(format!("Output \"{}\": {}", layer.name, decibels(layer.total_snr_db)));
    }
    match errors.worst.map(|position| &errors.layers[position]) {
        Some(LayerError { op, name, own_snr_db, cause, .. }) => {
            lines.push(format!("Worst layer: {op} \"{name}\", {} by itself", decibels(*own_snr_db)));
            lines.extend(
                cause.iter().map(|cause| format!("Likely cause: {}. {}", cause.label, cause.message)),
            );
        }
        None => lines.push("No layer adds any error.".into()),
    }
    lines
}
