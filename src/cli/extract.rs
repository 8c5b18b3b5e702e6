//! `fuselens extract`: a part of a model, as a model of its own.

use std::path::PathBuf;

use clap::Args;

use super::arguments::ModelArguments;
use super::overview::ports;
use super::tables::count;
use super::{Failure, naming, open, tell};
use crate::inspector::cut::{Cut, Part};

#[derive(Args)]
pub struct Extract {
    #[command(flatten)]
    model: ModelArguments,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// A tensor that becomes an input, by its name or as t12 [default: the inputs that the part needs]
    #[arg(long, value_name = "TENSOR")]
    from: Vec<String>,
    /// A tensor that becomes an output [default: the outputs that depend on --from]
    #[arg(long, value_name = "TENSOR")]
    to: Vec<String>,
    /// The subgraph to cut, which becomes the main one [default: 0, or that of a tensor such as 1:t12]
    #[arg(long, value_name = "N")]
    subgraph: Option<usize>,
}

pub(super) fn run(arguments: &Extract, json: bool) -> Result<(), Failure> {
    let inspector = open(&arguments.model)?;
    let subgraph = naming::subgraph(arguments.subgraph, arguments.from.iter().chain(&arguments.to));
    let ids = |names: &[String]| -> Result<Vec<u32>, Failure> {
        names.iter().map(|name| naming::tensor(&inspector, subgraph, name)).collect()
    };
    let cut = Cut { subgraph, from: ids(&arguments.from)?, to: ids(&arguments.to)? };
    let part = inspector.part(&cut)?;
    let output = arguments.model.output(&arguments.output, &inspector);
    output.spare_the_input()?;
    output.save_model(inspector.written_part(&cut))?;
    part.warnings.iter().for_each(|warning| tell("warning", warning));
    output.report(&part, json, |part| for_people(part, subgraph))
}

fn for_people(part: &Part, subgraph: usize) -> String {
    let (before, subgraphs) =
        (count(part.operators_before, "operator"), count(part.kept_subgraphs.len(), "subgraph"));
    format!(
        "{}\nKept {} of {before}, in {subgraphs}\n",
        ports(subgraph, &part.inputs, &part.outputs),
        part.operators_after
    )
}
