//! The `fuselens` command, a thin layer over `api`. It is in the library so that what it uses can stay private.

mod arguments;
mod bundle;
mod compare;
mod cost;
mod destination;
mod diff;
mod draw;
mod edit;
mod extract;
mod feeding;
mod files;
mod find;
mod fit;
mod interrupt;
mod naming;
mod opening;
mod overview;
mod printing;
mod progress;
mod resolver;
mod run;
mod saving;
mod tables;
mod view;
mod weights;

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use crate::api::command::quoted;
use crate::api::{Error, ErrorKind, Inspector, Settings, Severity};
use arguments::{Arguments, Command, ModelArguments, Optimize};
use clap::{CommandFactory, Parser};
use destination::Destination;
use itertools::Itertools;
use printing::{print, tell};
use progress::Progress;
use resolver::Resolver;

/// Why the command fails, with its exit status: 1 for a file's fault, and 2 for a wrong call.
struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    fn wrong_call(message: impl Into<String>) -> Failure {
        Failure { status: 2, message: message.into() }
    }

    fn at(path: &Path, cause: impl Display) -> Failure {
        Failure { status: 1, message: format!("{}: {cause}", path.display()) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure {
            status: if error.kind() == ErrorKind::WrongCall { 2 } else { 1 },
            message: error.to_string(),
        }
    }
}

pub fn run() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    let result = match command {
        Command::Inspect { model, device, strict } => inspect(&model, device.as_deref(), strict, json),
        Command::View(arguments) => view::run(arguments, json),
        Command::Overview(arguments) => overview::run(&arguments, json),
        Command::Extract(arguments) => extract::run(&arguments, json),
        Command::Find(arguments) => find::run(&arguments, json),
        Command::Draw(arguments) => draw::run(&arguments, json),
        Command::Cost(arguments) => cost::run(&arguments, json),
        Command::Fit(arguments) => fit::run(&arguments, json),
        Command::Run(arguments) => run::run(&arguments, json),
        Command::Optimize(arguments) => optimize(arguments, json),
        Command::Edit(arguments) => edit::run(arguments, json),
        Command::Diff { a, b, names } => diff::run([&a, &b], &names, json),
        Command::Compare(arguments) => compare::run(&arguments, json),
        Command::Weights(arguments) => weights::run(&arguments, json),
        Command::Completions { shell } => print(&completions(shell), false, String::clone),
        Command::Passes => print(&Inspector::passes()[..], json, tables::passes),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { status, message }) => {
            tell("error", &message);
            ExitCode::from(status)
        }
    }
}

fn open(arguments: &ModelArguments) -> Result<Inspector, Failure> {
    let inspector = open_as_given(arguments)?;
    opening::warn_of_errors(&arguments.model, &inspector);
    Ok(inspector)
}

fn open_as_given(arguments: &ModelArguments) -> Result<Inspector, Failure> {
    let mut inspector = opening::open_model(&arguments.model, arguments.name.as_deref())?;
    for path in &arguments.rules {
        let wrong_call = |cause: &dyn Display| Failure { status: 2, ..Failure::at(path, cause) };
        let json = std::fs::read(path).map_err(|cause| wrong_call(&cause))?;
        let names = inspector.add_rules(&json).map_err(|cause| wrong_call(&cause))?;
        if !inspector.has_custom_operator_among(&names) {
            let unused = format!("{}: The model has no operator that these rules are for", path.display());
            tell("warning", &format!("{unused}: {}.", quoted(&names)));
        }
    }
    for note in arguments.inputs.iter().filter_map(|(name, _)| inspector.input_ambiguity(name)) {
        tell("note", &note);
    }
    inspector.resize(arguments.inputs.iter().map(|(name, shape)| (name.as_str(), shape.as_str())))?;
    Ok(inspector)
}

fn inspect(
    arguments: &ModelArguments,
    device: Option<&str>,
    strict: bool,
    json: bool,
) -> Result<(), Failure> {
    let model = open_as_given(arguments)?;
    let report = device.map_or_else(|| Ok(model.report()), |device| model.report_for(device))?;
    print(&report, json, tables::report)?;
    match report.diagnostics.iter().find(|found| found.severity == Severity::Error) {
        Some(error) if strict => Err(Failure::at(&arguments.model, &error.message)),
        _ => Ok(()),
    }
}

fn optimize(arguments: Optimize, json: bool) -> Result<(), Failure> {
    let destination = Destination::new(&arguments.output, arguments.target, &arguments.model.model)?;
    let resolver = Resolver::beside(&destination, arguments.device.as_deref(), &arguments.model)?;
    let mut inspector = open(&arguments.model)?;
    let settings = Settings {
        passes: arguments.passes.iter().map(|name| name.trim().to_owned()).collect(),
        device: arguments.device.clone(),
        check: !arguments.no_check,
        target: Some(destination.format(&inspector)?),
        ..Settings::default()
    };
    let mut progress = Progress::on_standard_error();
    let optimization = inspector.optimize_with_progress(&settings, &mut |steps| {
        progress.show(format_args!("  Optimizing: step {steps}"));
    })?;
    progress.clear();
    for bug in optimization.blocked.iter().filter(|blocked| blocked.is_bug) {
        tell("warning", &format!("{}: {}", bug.pass, bug.reason));
    }
    for (pass, harm) in
        optimization.steps.iter().flat_map(|step| step.harms.iter().map(|harm| (step.pass, harm))).unique()
    {
        tell("warning", &format!("{pass}: {harm}"));
    }
    let header = resolver.map(|file| (inspector.latest().micro_header(file.stem), file));
    // Saving can then reuse the steps' memory.
    inspector.forget_steps();
    let output = arguments.model.output(destination.path, &inspector);
    output.save_model(&destination)?;
    if let Some((header, file)) = header {
        file.save(header, &inspector)?;
    }
    output.report(&optimization, json, tables::optimization)
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "fuselens", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
