//! `fuselens run`: runs a model on files or seeded values, and shows or saves what it computes.

mod report;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;

use super::arguments::ModelArguments;
use super::feeding::{FeedArguments, Samples};
use super::files::is_same_file;
use super::progress::Progress;
use super::{Failure, naming, open, print};
use crate::api::command::{Labels, NpzWriter, Survey};
use crate::api::{Array, Fed, Runner, Running, TensorId};
use report::{Input, Report, Results, Sample, Time, Values};

/// The endings of other kinds of file that a user may hope for.
const REFUSED_ENDINGS: [&str; 15] = [
    "npy", "bin", "raw", "json", "csv", "txt", "png", "jpg", "jpeg", "wav", "gz", "tflite", "lite", "tfl",
    "circle",
];

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    feeding: FeedArguments,
    /// A tensor to show and to save, or `all` to save the inputs and all that is computed [default: the outputs]
    #[arg(long, value_name = "all|TENSOR")]
    keep: Vec<String>,
    /// Run this many times, and give the first and the median time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    repeat: Option<u32>,
    /// Write the kept tensors to a NumPy file, each under # and its index
    #[arg(short, long, value_name = "VALUES.npz")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<(), Failure> {
    let inspector = open(&arguments.model)?;
    let model = inspector.latest();
    let runner = arguments.feeding.runner(&model)?;
    let outputs = runner.graph().outputs();
    let (mut shown, mut saved) = (Vec::new(), HashSet::new());
    for name in &arguments.keep {
        match &name[..] {
            "all" => saved.extend(runner.all_tensors()),
            _ => shown.extend(naming::tensors(&model, runner.subgraph, name)?.into_iter().map(TensorId)),
        }
    }
    saved.extend(if arguments.keep.is_empty() { outputs } else { &shown });
    let job = Job {
        samples: arguments.feeding.samples(&runner)?,
        labels: (0..outputs.len()).map(|output| inspector.labels(runner.subgraph, output)).collect(),
        saved: if arguments.output.is_some() { saved } else { HashSet::new() },
        shown,
        repeat: arguments.repeat.unwrap_or(1),
        runner,
    };
    let Some(path) = &arguments.output else {
        return print(&job.run(&mut |_, _| Ok(()))?, json, Report::text);
    };
    check_output(path, &job.samples)?;
    let (output, mut outcome) = (arguments.model.output(path, &inspector), None);
    let written = output.stream(&mut |out| {
        let mut npz = NpzWriter::new(out);
        let mut save = |name: &str, array: &_| match npz.add(name, array) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(output.not_written(cause)),
            _ => Ok(()),
        };
        match outcome.insert(job.run(&mut save)) {
            Ok(_) => npz.finish(),
            Err(_) => Err(io::ErrorKind::Other.into()),
        }
    });
    let report = outcome.transpose()?;
    written?;
    report.map_or(Ok(()), |report| output.report(&report, json, Report::text))
}

fn check_output(path: &Path, samples: &Samples) -> Result<(), Failure> {
    let ending = path.extension().unwrap_or_default();
    let cause = if REFUSED_ENDINGS.iter().any(|refused| ending.eq_ignore_ascii_case(refused)) {
        "The values are written as an .npz, so end the name in that."
    } else if samples.paths().any(|fed| is_same_file(path, fed)) {
        "This file is fed to the model, and would be lost."
    } else {
        return Ok(());
    };
    Err(Failure { status: 2, ..Failure::at(path, format_args!("Not written. {cause}")) })
}

struct Job {
    runner: Runner,
    samples: Samples,
    /// For each output.
    labels: Vec<Labels>,
    /// The tensors that the report has besides the outputs.
    shown: Vec<TensorId>,
    saved: HashSet<TensorId>,
    repeat: u32,
}

/// Takes an array with its name in the `.npz`.
type Save<'a> = &'a mut dyn FnMut(&str, &Array) -> Result<(), Failure>;

impl Job {
    fn run(&self, save: Save) -> Result<Report, Failure> {
        let mut report = Report { subgraph: self.runner.subgraph, ..Report::default() };
        let (mut times, mut progress) = (Vec::new(), Progress::on_standard_error());
        let runs = self.samples.count() * self.repeat as usize;
        // Only the operators are timed, and not what is done with their results.
        let mut finish =
            |mut running: Running, take: &mut dyn FnMut(TensorId, &Array) -> Result<(), Failure>| {
                let (mut time, mut goes_on) = (Duration::ZERO, true);
                while goes_on {
                    let start = Instant::now();
                    goes_on = running.step().is_some();
                    time += start.elapsed();
                    running.kept.drain(..).try_for_each(|(id, array)| take(id, &array))?;
                    let (run, done, total) = (times.len() + 1, running.done, running.total());
                    progress.show(format_args!("  Run {run} of {runs}: operator {done} of {total}"));
                }
                progress.clear();
                times.push(time);
                Ok::<_, Failure>(running.stopped.map(|stopped| stopped.reason))
            };
        let graph = self.runner.graph();
        let activations = self.runner.activations();
        let is_activation = graph.flags(&activations);
        let wanted: Vec<_> = activations.iter().chain(&self.shown).chain(&self.saved).copied().collect();
        for sample in 0..self.samples.count() {
            let (inputs, file) = (self.runner.feed(&self.samples.feeds(sample)?)?, self.samples.name(sample));
            let folder = file.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
            let (mut survey, mut outputs, mut kept) = (Survey::default(), Vec::new(), Vec::new());
            let stopped = finish(self.runner.begin(&inputs, &wanted)?, &mut |id, array| {
                if is_activation[id.index()] {
                    survey.add(graph, id, array);
                }
                if let Some(position) = graph.outputs().iter().position(|&output| output == id) {
                    outputs
                        .push((position, Values::of(&self.runner, id, array, Some(&self.labels[position]))));
                } else if self.shown.contains(&id) {
                    kept.push(Values::of(&self.runner, id, array, None));
                }
                if self.saved.contains(&id) { save(&format!("{folder}#{}", id.0), array) } else { Ok(()) }
            })?;
            for _ in 1..self.repeat {
                finish(self.runner.begin(&inputs, &[])?, &mut |_, _| Ok(()))?;
            }
            outputs.sort_by_key(|&(position, _)| position);
            let outputs = outputs.into_iter().map(|(_, values)| values).collect();
            let results = Results { stopped, outputs, kept, findings: survey.findings(graph) };
            if sample == 0 {
                report.inputs = inputs.iter().map(|fed| self.input(fed)).collect();
                report.results = results.clone();
            }
            report.results.stopped = report.results.stopped.take().or_else(|| results.stopped.clone());
            report.samples.extend(file.map(|file| Sample { file, results }));
        }
        Ok(Report { time: Time::of(times), ..report })
    }

    fn input(&self, fed: &Fed) -> Input {
        let values = Values::of(&self.runner, fed.tensor, &fed.array, None);
        Input { values, file: fed.file.clone(), notes: fed.notes.clone() }
    }
}
