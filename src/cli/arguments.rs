use std::path::PathBuf;

use crate::api::{Format, Inspector};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

/// Look inside a .tflite or .circle model: inferred shapes, and a compiler's fusions one step at a time.
#[derive(Parser)]
#[command(name = "fuselens", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON instead of tables
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve the page to this computer, with a model open
    View(super::view::Arguments),
    /// Show every operator with its inferred shapes and types
    Inspect {
        #[command(flatten)]
        model: ModelArguments,
        /// List what this device refuses [default: cpu, or onert for Circle]
        #[arg(long, value_parser = device(), ignore_case = true)]
        device: Option<String>,
        /// Exit with 1 if the model has errors
        #[arg(long)]
        strict: bool,
    },
    /// Show the inputs, signatures, operator versions, metadata and attached files
    Overview(super::overview::Arguments),
    /// Save the part between some tensors as a model that runs
    Extract(super::extract::Extract),
    /// Find operators and tensors by name, operator, type, shape or index
    Find(super::find::Find),
    /// Draw the graph, or one step, as an SVG file
    Draw(super::draw::Draw),
    /// Count the MACs, parameters and bytes of each operator
    Cost(super::cost::Arguments),
    /// Say whether each device takes the model, or list all that keeps it off one
    Fit(super::fit::Arguments),
    /// Run the model on pictures, sound, arrays or seeded values, and show or save its tensors
    Run(super::run::Arguments),
    /// Apply passes until none applies, and save the result
    Optimize(Optimize),
    /// Change the ports, the size, constants, options or metadata, and save the result
    Edit(super::edit::Arguments),
    /// List what differs between two models, whatever their names and their order of operators
    Diff {
        /// The earlier model
        a: PathBuf,
        /// The later model
        b: PathBuf,
        /// Which of a container's models to take: once for both files, or twice for one each
        #[arg(long = "model", value_name = "NAME")]
        names: Vec<String>,
    },
    /// Run two models on the same inputs, and find the layer where they part
    Compare(super::compare::Arguments),
    /// List the constants, or show or export the values of one
    Weights(super::weights::WeightsArguments),
    /// List the passes
    Passes,
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct ModelArguments {
    /// A .tflite or .circle file, or a .task, .zip, .tar, .litertlm, .gz or C file that holds one
    pub model: PathBuf,
    /// Which of a container's models to take [default: the first]
    #[arg(long = "model", value_name = "NAME")]
    pub name: Option<String>,
    /// Give an input another shape, as in image=1x96x96x3, t23=1x8, or '#0=N,96,96,3' for the first input
    #[arg(long = "input", value_name = "NAME=SHAPE", value_parser = name_and_shape)]
    pub inputs: Vec<(String, String)>,
    /// Add shape rules for custom operators from a JSON file
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Optimize {
    #[command(flatten)]
    pub model: ModelArguments,
    /// The file to write. Its ending picks the format: .tflite, .circle, or .cc or .h for a C array, and then .gz
    /// for gzip. .task, .litertlm, .zip or .tar saves the model back into the bundle that it came from
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Pass names, flags of ONE's circle2circle, `default` or `none`, joined by commas. -NAME leaves a pass out
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "default",
        allow_hyphen_values = true
    )]
    pub passes: Vec<String>,
    /// The format to write, which also decides what a pass may make [default: the one that OUT names, or else the
    /// model's own]
    #[arg(long, value_parser = target())]
    pub target: Option<Format>,
    /// Suit this device alone, and add the lowerings that bring operators onto it [default: make the model worse on
    /// no device]
    #[arg(long, value_parser = device(), ignore_case = true)]
    pub device: Option<String>,
    /// Do not run each step before and after to compare its results
    #[arg(long)]
    pub no_check: bool,
}

pub fn target() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["tflite", "circle"])
        .map(|name| if name == "circle" { Format::Circle } else { Format::Tflite })
}

pub fn device() -> PossibleValuesParser {
    PossibleValuesParser::new(Inspector::devices().into_iter().map(|device| device.name))
}

/// A name may hold `=` itself; a shape cannot.
pub fn name_and_shape(text: &str) -> Result<(String, String), &'static str> {
    let (name, shape) = text.rsplit_once('=').ok_or("expected NAME=SHAPE, such as image=1x96x96x3")?;
    Ok((name.into(), shape.into()))
}
