//! `fuselens overview`: the file as a whole, the files attached to it, and its bundle.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::arguments::ModelArguments;
use super::tables::{count, printable, table};
use super::{Failure, bundle, open, print};
use crate::api::command::{Content, OutlineRow, PortView, qualified};
use crate::api::{Data, Inspector, NodeId, Overview, TensorId};

#[derive(Args)]
#[command(group = ArgGroup::new("file").requires("output"))]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Write this attached file, instead of the overview
    #[arg(long, value_name = "NAME", group = "file")]
    attachment: Option<String>,
    /// Write this member of the model's bundle, unpacked
    #[arg(long, value_name = "NAME", group = "file")]
    member: Option<String>,
    /// Write the pieces of this bundled tokenizer, one a line, in the order of their ids
    #[arg(long, value_name = "NAME", group = "file")]
    vocabulary: Option<String>,
    /// Where to write it
    #[arg(short, long, value_name = "OUT", requires = "file")]
    output: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments, json: bool) -> Result<(), Failure> {
    let inspector = open(&arguments.model)?;
    let member = arguments.member.as_ref().or(arguments.vocabulary.as_ref());
    let (file, output) = match (&arguments.attachment, member, &arguments.output) {
        (Some(name), _, Some(output)) => (attachment(&inspector, name)?, output),
        (_, Some(name), Some(output)) => {
            (bundle::member(&inspector, name, arguments.vocabulary.is_some())?, output)
        }
        _ => return print(&inspector.overview(), json, for_people),
    };
    arguments.model.output(output, &inspector).export(&[file])
}

fn attachment(inspector: &Inspector, name: &str) -> Result<Data, Failure> {
    let attachments = inspector.attachments()?;
    // Of several with one name, zip readers take the last.
    let index = attachments.iter().rposition(|attachment| attachment.name == name).ok_or_else(|| {
        let names: Vec<_> = attachments.iter().map(|attachment| format!("{:?}", attachment.name)).collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        Failure::wrong_call(format!("No file {name:?} is attached. The model's files are: {names}."))
    })?;
    Ok(inspector.attachment(index)?)
}

pub fn ports(subgraph: usize, inputs: &[PortView], outputs: &[PortView]) -> String {
    let sides = [("input", inputs), ("output", outputs)];
    let rows = sides.into_iter().flat_map(|(role, ports)| ports.iter().map(move |port| (role, port)));
    let rows = rows.map(|(role, port)| {
        let doubt = match port {
            PortView { possibly_stale: true, .. } => " (possibly stale)",
            PortView { inferred: false, .. } => " (not inferred)",
            _ => "",
        };
        let (index, quantization) =
            (qualified(subgraph, TensorId(port.tensor)), port.quantization.clone().unwrap_or_default());
        [role.into(), index, port.dtype.clone(), port.shape.clone() + doubt, port.name.clone(), quantization]
    });
    table(["", "TENSOR", "TYPE", "SHAPE", "NAME", "QUANTIZATION"], rows)
}

fn for_people(overview: &Overview) -> String {
    let operators = count(overview.operators.iter().map(|entry| entry.count as usize).sum(), "operator");
    let mut text = format!(
        "{}, {} bytes, {}, {operators}\n",
        overview.format,
        overview.bytes,
        count(overview.subgraphs, "subgraph")
    );
    if !overview.description.is_empty() {
        text += &format!("{}\n", printable(&overview.description));
    }
    text += &format!("\nInputs and outputs\n{}", ports(0, &overview.inputs, &overview.outputs));
    for signature in &overview.signatures {
        let (key, ports) =
            (printable(&signature.key), ports(signature.subgraph, &signature.inputs, &signature.outputs));
        text += &format!("\nSignature {key}, of subgraph {}\n{ports}", signature.subgraph);
    }
    text += &operator_counts(overview);
    for entry in &overview.metadata {
        text += &content(&format!("Metadata {}", entry.name), &entry.content);
    }
    for options in &overview.custom_options {
        let others =
            if options.count > 1 { format!(" and {} more", options.count - 1) } else { String::new() };
        let place = qualified(options.subgraph, NodeId(options.operator)) + &others;
        text += &content(&format!("Options of {} ({place})", options.op), &options.content);
    }
    if !overview.attachments.is_empty() {
        let rows = overview.attachments.iter().map(|file| [file.name.clone(), file.bytes.to_string()]);
        text += &format!("\nAttached files\n{}", table(["NAME", "BYTES"], rows));
    }
    if let Some(error) = &overview.attachments_error {
        text += &format!("\nThe attached files cannot be listed. {}\n", printable(error));
    }
    text.extend(overview.bundle.as_ref().map(bundle::for_people));
    text
}

fn operator_counts(overview: &Overview) -> String {
    let rows = overview.operators.iter().map(|entry| {
        let since =
            entry.since.clone().unwrap_or_else(|| if entry.is_custom { "custom" } else { "-" }.into());
        let version = match (entry.needed_version, entry.version) {
            (needed, stored) if needed == stored => needed.to_string(),
            (needed, stored) => format!("{needed} (stored as {stored})"),
        };
        [entry.op.clone(), entry.count.to_string(), version, since]
    });
    let mut text = format!("\nOperators\n{}", table(["OPERATOR", "COUNT", "VERSION", "SINCE"], rows));
    if let Some(runtime) = &overview.runtime {
        text.extend(
            runtime.at_least.as_ref().map(|release| format!("They need LiteRT {release} or later.\n")),
        );
        if !runtime.not_counted.is_empty() {
            text += &format!("No release is known for {}.\n", printable(&runtime.not_counted.join(", ")));
        }
    }
    text
}

pub fn content(title: &str, content: &Content) -> String {
    let mut text = format!("\n{}, {} bytes\n", printable(title), content.bytes);
    text.extend(content.error.as_ref().map(|error| format!(" Not decoded. {}\n", printable(error))));
    if content.decoded.is_none() && content.bytes > 0 {
        text += &format!(" Starts with {}\n", content.first_bytes);
    }
    for OutlineRow { depth, name, value } in &content.rows {
        let colon = if name.is_empty() || value.is_none() { "" } else { ": " };
        let line = printable(&format!("{name}{colon}{}", value.as_deref().unwrap_or_default()));
        text += &format!(" {}{line}\n", "  ".repeat(*depth));
    }
    text
}
