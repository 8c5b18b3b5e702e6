//! `fuselens edit`: makes the edits in the order of their flags, and saves the result.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use itertools::Itertools;
use serde::Serialize;

use super::arguments::{ModelArguments, target};
use super::destination::Destination;
use super::files::FileSource;
use super::printing::tell;
use super::{Failure, open};
use crate::api::command::{EDIT_FLAGS, printable};
use crate::api::{Edit, Format, Settings, cached};

#[derive(Args)]
#[command(after_help = "Edits are made in the order of their flags. A name always means the one in MODEL.")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// The file to write. Its ending picks the format, as for `optimize`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format to write [default: the one that OUT names, or else the model's own]
    #[arg(long, value_parser = target())]
    target: Option<Format>,
    #[command(flatten)]
    edits: Edits,
}

/// Clap's derived parser would lose the order among different flags.
struct Edits(Vec<Edit>);

impl Args for Edits {
    fn augment_args(command: Command) -> Command {
        command.next_help_heading("Edits").args(EDIT_FLAGS.iter().map(|flag| {
            let argument = Arg::new(flag.name).long(flag.name).help(flag.help).action(ArgAction::Append);
            match flag.form {
                "" => argument.num_args(0).default_missing_value(""),
                form => argument.value_name(form),
            }
            // Clap keeps only values that can cross threads, so it checks the text, which is read again below.
            .value_parser(|text: &str| flag.read(text).map(|_| text.to_owned()))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Edits::augment_args(command)
    }
}

impl FromArgMatches for Edits {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Edits, clap::Error> {
        let given = EDIT_FLAGS.iter().filter_map(|flag| {
            let edits = matches.get_many::<String>(flag.name)?.flat_map(|text| flag.read(text));
            Some(matches.indices_of(flag.name)?.zip(edits))
        });
        let in_order = given.flatten().sorted_by_key(|(index, _)| *index).map(|(_, edit)| edit);
        Ok(Edits(Edit::joined(in_order)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Edits::from_arg_matches(matches).map(|edits| *self = edits)
    }
}

#[derive(Serialize)]
struct Report {
    steps: Vec<ReportedStep>,
}

#[derive(Serialize)]
struct ReportedStep {
    edit: &'static str,
    subgraph: usize,
    summary: String,
    warnings: Vec<String>,
}

pub(super) fn run(arguments: Arguments, json: bool) -> Result<(), Failure> {
    let Arguments { mut model, output, target, edits: Edits(mut edits) } = arguments;
    let destination = Destination::new(&output, target, &model.model)?;
    for file in edits.iter_mut().filter_map(Edit::file_mut) {
        let path = Path::new(&file.name);
        let source =
            FileSource::open(path).map_err(|cause| Failure { status: 2, ..Failure::at(path, cause) })?;
        file.data = Some(cached(source));
    }
    let sizes = std::mem::take(&mut model.inputs);
    let mut inspector = open(&model)?;
    let target = Some(destination.format(&inspector)?);
    inspector.configure(&Settings { target, ..Settings::default() })?;
    inspector.set_edits(edits.clone()).map_err(|refusal| {
        Failure::wrong_call(format!("{}: {}", edits[refusal.edit].arguments().join(" "), refusal.cause))
    })?;
    inspector.resize(sizes.iter().map(|(name, shape)| (name.as_str(), shape.as_str())))?;
    let steps = inspector.timeline.describe(0..usize::MAX).into_iter().map(|step| ReportedStep {
        edit: step.pass,
        subgraph: step.subgraph,
        summary: step.summary,
        warnings: step.harms,
    });
    let report = Report { steps: steps.collect() };
    let output = model.output(destination.path, &inspector);
    output.save_model(&destination)?;
    report.steps.iter().flat_map(|step| &step.warnings).unique().for_each(|warning| tell("warning", warning));
    output.report(&report, json, |report| {
        let line =
            |(number, step): (usize, &ReportedStep)| format!("{number:>3}  {}\n", printable(&step.summary));
        (1..).zip(&report.steps).map(line).collect()
    })
}
