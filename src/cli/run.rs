//! `fuselens run`: runs a model on files or seeded values, and shows or saves what it computes.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use serde::Serialize;

use super::arguments::ModelArguments;
use super::feeding::{FeedArguments, Samples};
use super::{Failure, naming, open, print};
use crate::api::command::NpzWriter;
use crate::api::{Runner, TensorId};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    feeding: FeedArguments,
    /// Show and save this tensor too, or `all` to save every one
    #[arg(long, value_name = "all|TENSOR")]
    keep: Vec<String>,
    /// Run this many times, and give the first and the median time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    repeat: Option<u32>,
    /// Write the outputs and the kept tensors to a NumPy file, each under # and its index
    #[arg(short, long, value_name = "VALUES.npz")]
    output: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    stopped: Option<String>,
    time: Time,
}

#[derive(Serialize)]
struct Time {
    runs: usize,
    first_ms: f64,
    /// Of the runs after the first, if there are any.
    median_ms: f64,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<(), Failure> {
    let inspector = open(&arguments.model)?;
    let model = inspector.latest();
    let runner = arguments.feeding.runner(&model)?;
    let samples = arguments.feeding.samples(&runner)?;
    let mut kept = runner.graph().outputs().to_vec();
    for name in &arguments.keep {
        match &name[..] {
            "all" => kept.extend(runner.all_tensors()),
            _ => kept.extend(naming::tensors(&model, runner.subgraph, name)?.into_iter().map(TensorId)),
        }
    }
    let job =
        Job { runner, samples, kept: kept.into_iter().collect(), repeat: arguments.repeat.unwrap_or(1) };
    let text = |report: &Report| format!("{}\n", report.stopped.as_deref().unwrap_or("Ran to the end."));
    let Some(path) = &arguments.output else { return print(&job.run(&mut |_, _| Ok(()))?, json, text) };
    let (output, mut outcome) = (arguments.model.output(path, &inspector), None);
    let saved = output.stream(&mut |out| {
        let mut npz = NpzWriter::new(out);
        let mut save =
            |name: &str, array: &_| npz.add(name, array).map_err(|cause| output.not_written(cause));
        match outcome.insert(job.run(&mut save)) {
            Ok(_) => npz.finish(),
            Err(_) => Err(io::ErrorKind::Other.into()),
        }
    });
    match (outcome, saved) {
        (Some(Err(failure)), _) | (_, Err(failure)) => Err(failure),
        (Some(Ok(report)), _) => output.report(&report, json, text),
        (None, _) => Ok(()),
    }
}

struct Job {
    runner: Runner,
    samples: Samples,
    kept: HashSet<TensorId>,
    repeat: u32,
}

type Save<'a> = &'a mut dyn FnMut(&str, &crate::api::Array) -> Result<(), Failure>;

impl Job {
    fn run(&self, save: Save) -> Result<Report, Failure> {
        let (mut times, mut stopped) = (Vec::new(), None);
        let wanted: Vec<_> = self.kept.iter().copied().collect();
        for sample in 0..self.samples.count() {
            let inputs = self.runner.feed(&self.samples.feeds(sample)?)?;
            let folder = self.samples.name(sample).map(|name| name + "/").unwrap_or_default();
            for round in 0..self.repeat {
                let mut running = self.runner.begin(&inputs, if round == 0 { &wanted } else { &[] })?;
                let (mut time, mut goes_on) = (Duration::ZERO, true);
                while goes_on {
                    let start = Instant::now();
                    goes_on = running.step().is_some();
                    time += start.elapsed();
                    for (id, array) in running.kept.drain(..) {
                        save(&format!("{folder}#{}", id.0), &array)?;
                    }
                }
                times.push(time.as_secs_f64() * 1e3);
                stopped = stopped.or(running.stopped.map(|stop| stop.reason));
            }
        }
        let (runs, first_ms) = (times.len(), times[0]);
        let later = &mut times[usize::from(runs > 1)..];
        later.sort_by(f64::total_cmp);
        Ok(Report { stopped, time: Time { runs, first_ms, median_ms: later[later.len() / 2] } })
    }
}
