//! `fuselens extract`: a part of a model, as a model of its own.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{ModelArguments, device, target};
use super::destination::Destination;
use super::overview::ports;
use super::resolver::Resolver;
use super::tables::{count, table};
use super::{Failure, naming, open, tell};
use crate::api::command::{DroppedOutput, PortView, qualified};
use crate::api::{Cut, Format, Part, Settings, TensorId};

#[derive(Args)]
pub struct Extract {
    #[command(flatten)]
    model: ModelArguments,
    /// The file to write. Its ending picks the format, as for `optimize`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// A tensor that becomes an input, by its name or as t12 [default: the inputs that the part needs]
    #[arg(long, value_name = "TENSOR")]
    from: Vec<String>,
    /// A tensor that becomes an output [default: the outputs that depend on --from]
    #[arg(long, value_name = "TENSOR")]
    to: Vec<String>,
    /// Also keep the outputs that are not computed from the part's own, such as a recurrent layer's state
    #[arg(long)]
    keep_outputs: bool,
    /// The subgraph to cut, which becomes the main one [default: 0, or that of a tensor such as 1:t12]
    #[arg(long, value_name = "N")]
    subgraph: Option<usize>,
    /// The format to write [default: the one that OUT names, or else the model's own]
    #[arg(long, value_parser = target())]
    target: Option<Format>,
    /// The device that the part is for. With micro, a C array gets its operator resolver beside it
    #[arg(long, value_parser = device(), ignore_case = true)]
    device: Option<String>,
}

pub(super) fn run(arguments: &Extract, json: bool) -> Result<(), Failure> {
    let destination = Destination::new(&arguments.output, arguments.target, &arguments.model.model)?;
    destination.refuse_a_bundle()?;
    let resolver = Resolver::beside(&destination, arguments.device.as_deref(), &arguments.model)?;
    let mut inspector = open(&arguments.model)?;
    let target = Some(destination.format(&inspector)?);
    inspector.configure(&Settings { target, ..Settings::default() })?;
    let model = inspector.latest();
    let subgraph = naming::subgraph(arguments.subgraph, arguments.from.iter().chain(&arguments.to));
    let ids = |names: &[String]| -> Result<Vec<u32>, Failure> {
        let each = names.iter().map(|name| naming::tensors(&model, subgraph, name));
        Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
    };
    let mut cut = Cut { subgraph, from: ids(&arguments.from)?, to: ids(&arguments.to)? };
    let mut part = model.part(&cut)?;
    if arguments.keep_outputs {
        cut.to = part.outputs.iter().chain(keepable(&part)).map(|port| port.tensor).collect();
        part = model.part(&cut)?;
    }
    let output = arguments.model.output(&arguments.output, &inspector);
    output.spare_the_input()?;
    output.save_alone(&destination, model.write_part(&cut))?;
    if let Some(file) = resolver {
        file.save(model.micro_header_of_part(&cut, file.stem)?, &inspector)?;
    }
    part.warnings.iter().for_each(|warning| tell("warning", warning));
    let lost: Vec<_> = keepable(&part)
        .map(|port| format!("{} {:?}", qualified(subgraph, TensorId(port.tensor)), port.name))
        .collect();
    if !lost.is_empty() {
        let (outputs, names) = (count(lost.len(), "output"), lost.join(", "));
        tell("warning", &format!("The part drops {outputs} that --keep-outputs would keep: {names}."));
    }
    output.report(&part, json, |part| for_people(part, subgraph))
}

fn keepable(part: &Part) -> impl Iterator<Item = &PortView> {
    part.dropped_outputs.iter().filter(|dropped| dropped.can_be_kept).map(|dropped| &dropped.port)
}

fn for_people(part: &Part, subgraph: usize) -> String {
    let (before, subgraphs) =
        (count(part.operators_before, "operator"), count(part.kept_subgraphs.len(), "subgraph"));
    let rows = part.dropped_outputs.iter().map(|DroppedOutput { port, can_be_kept }| {
        let place = if *can_be_kept { "beside the part" } else { "past the cut" };
        [
            qualified(subgraph, TensorId(port.tensor)),
            port.dtype.clone(),
            port.shape.clone(),
            port.name.clone(),
            place.into(),
        ]
    });
    let dropped = match part.dropped_outputs.is_empty() {
        true => String::new(),
        false => format!("\nDropped outputs\n{}", table(["TENSOR", "TYPE", "SHAPE", "NAME", "LIES"], rows)),
    };
    format!(
        "{}{dropped}\nKept {} of {before}, in {subgraphs}\n",
        ports(subgraph, &part.inputs, &part.outputs),
        part.operators_after
    )
}
