//! `fuselens fit`: whether each device takes a model, or all that keeps it off one.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use serde::Serialize;

use super::arguments::{ModelArguments, device};
use super::printing::print;
use super::resolver::Resolver;
use super::tables::{count, printable, table};
use super::{Failure, open_as_given};
use crate::api::command::qualified;
use crate::api::{Action, Advice, Edit, Effect, Fit, Inspector, NodeId, Refused, TensorId};

/// Of each list of operators or values. `--json` has them all.
const MOST_LISTED: usize = 4;
const MOST_PARTITIONS: usize = 20;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// List all that keeps the model off this device [default: one line for each device]
    #[arg(long, value_parser = device(), ignore_case = true)]
    device: Option<String>,
    /// Exit with 1 unless the model runs wholly on the device, or with none named, on every one that reads its format
    #[arg(long)]
    strict: bool,
    /// With --device micro, write a C++ header with the operator resolver and the arena size
    #[arg(long, value_name = "FILE", requires = "device")]
    header: Option<PathBuf>,
}

#[derive(Serialize)]
struct EachDevice {
    devices: Vec<Fit>,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<(), Failure> {
    let named = |path| Resolver::named(path, arguments.device.as_deref(), &arguments.model);
    let resolver = arguments.header.as_deref().map(named).transpose()?;
    let model = open_as_given(&arguments.model)?;
    let fits = match &arguments.device {
        Some(device) => {
            let fit = model.fit(device)?;
            match &resolver {
                Some(file) => {
                    file.save(model.latest().micro_header(file.stem), &model)?;
                    arguments.model.output(&file.path, &model).report(&fit, json, in_detail)?;
                }
                None => print(&fit, json, in_detail)?,
            }
            vec![fit]
        }
        None => {
            let runtimes = Inspector::devices().into_iter().filter(|device| !device.is_compiler);
            let all = EachDevice { devices: runtimes.map(|device| model.fit(device.name)).try_collect()? };
            print(&all, json, |all| in_brief(&all.devices))?;
            let readers =
                Inspector::devices().into_iter().filter(|device| device.formats.contains(&model.format()));
            let readers = readers.map(|device| device.name).collect_vec();
            all.devices.into_iter().filter(|fit| readers.contains(&fit.device)).collect()
        }
    };
    match fits.iter().find(|fit| fit.whole != Some(true)).filter(|_| arguments.strict) {
        Some(fit) => Err(Failure::at(&arguments.model.model, headline(fit).trim_end())),
        None => Ok(()),
    }
}

fn in_brief(fits: &[Fit]) -> String {
    let row = |fit: &Fit| {
        let causes = fit.causes.iter().filter(|cause| cause.effect != Effect::Defect);
        let names = causes.map(|cause| if cause.op.is_empty() { "the file" } else { &cause.op }).unique();
        [
            fit.device.into(),
            fit.release.into(),
            fit.summary.clone(),
            share(fit).unwrap_or_default(),
            some_of(names.map(String::from)),
        ]
    };
    let mut text = table(["DEVICE", "RELEASE", "VERDICT", "MACS", "AT FAULT"], fits.iter().map(row));
    let oldest = fits.iter().filter_map(|fit| Some((fit.device, fit.oldest.as_ref()?)));
    for (device, oldest) in oldest.unique_by(|(_, oldest)| oldest.release) {
        text += &format!("\nOn {device}, {}\n", printable(&oldest.text));
    }
    text
}

fn headline(fit: &Fit) -> String {
    format!("On {} ({}), the model {}.\n", fit.device, fit.release, fit.summary)
}

/// For `optimize`. It names no operator or tensor, since saving renumbers them.
pub(super) fn after_steps(fit: &Fit) -> String {
    let advice: String = fit.advice.iter().map(|advice| format!(" {}\n", printable(&advice.text))).collect();
    let pointer = format!("`fuselens fit --device {}` on the result says why.\n", fit.device);
    headline(fit) + &advice + if fit.whole == Some(true) { "" } else { &pointer }
}

fn in_detail(fit: &Fit) -> String {
    let mut text = headline(fit);
    for (title, list) in
        [("Blockers", &fit.refused), ("Defects of other releases and back ends", &fit.defects)]
    {
        if !list.is_empty() {
            text += &format!("\n{title}\n{}", by_cause(fit, list));
        }
    }
    let operators = |ids: &[u32]| some_of(ids.iter().map(|&id| NodeId(id).to_string()));
    if fit.loads && fit.whole != Some(true) && !fit.partitions.is_empty() {
        let rows = fit
            .partitions
            .iter()
            .take(MOST_PARTITIONS)
            .zip(1..)
            .map(|(ids, number): (_, u32)| [number.to_string(), ids.len().to_string(), operators(ids)]);
        text += &format!("\nPartitions\n{}", table(["PART", "SIZE", "OPERATORS"], rows));
        if fit.partitions.len() > MOST_PARTITIONS {
            text += &format!(" and {} more\n", fit.partitions.len() - MOST_PARTITIONS);
        }
    }
    let mut facts = Vec::new();
    if fit.loads && !fit.stranded.is_empty() {
        let (number, ids) = (count(fit.stranded.len(), "operator"), operators(&fit.stranded));
        facts.push(format!("Stranded on the CPU, though the device takes them: {number} ({ids})"));
    }
    facts.extend(share(fit).map(|share| format!("MACs on the device: {share}")));
    facts.extend(fit.arena.iter().map(|arena| {
        let (enough, head, persistent) = (arena.enough_bytes, arena.head_bytes, arena.persistent_bytes);
        format!("Arena: {enough} bytes are enough ({head} for tensors and scratch buffers, {persistent} persistent)")
    }));
    facts.extend(fit.oldest.iter().map(|oldest| printable(&oldest.text).to_string()));
    if !facts.is_empty() {
        text += &format!("\n{}\n", facts.join("\n"));
    }
    if !fit.advice.is_empty() {
        text += "\nWhat would help\n";
    }
    for advice in &fit.advice {
        text += &format!(" {}\n", printable(&advice.text));
        text.extend(command_for(advice, fit.device).map(|command| format!("   fuselens {command}\n")));
    }
    text
}

fn command_for(advice: &Advice, device: &str) -> Option<String> {
    let flags = |flag, ids: &[u32]| ids.iter().map(|&id| format!(" --{flag} {}", TensorId(id))).join("");
    Some(match &advice.action {
        Action::Optimize => format!("optimize MODEL -o OUT --device {device}"),
        Action::FixSizes => format!("optimize MODEL -o OUT --device {device} --input NAME=SHAPE"),
        Action::Cut { from, to } => format!("extract MODEL -o OUT{}{}", flags("from", from), flags("to", to)),
        Action::Target { format } => {
            format!("optimize MODEL -o OUT --device {device} --target {}", format.to_string().to_lowercase())
        }
        Action::PortType { tensor, .. } => {
            let mut edit = Edit::from(advice.edit.clone()?);
            // Shells differ in how they quote, and an index needs no quotes.
            let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_/:.".contains(c));
            if let Edit::PortType { port, .. } = &mut edit
                && !is_plain(port)
            {
                *port = TensorId(*tensor).to_string();
            }
            format!("edit MODEL -o OUT {}", edit.arguments().join(" "))
        }
    })
}

fn by_cause(fit: &Fit, list: &[Refused]) -> String {
    let groups =
        list.iter().into_group_map_by(|refused| refused.cause).into_iter().sorted_by_key(|(cause, _)| *cause);
    let rows = groups.map(|(cause, alike)| {
        let cause = &fit.causes[cause];
        let places =
            alike.iter().filter_map(|refused| Some(qualified(refused.subgraph, NodeId(refused.operator?))));
        let values = alike.iter().map(|refused| refused.found.clone()).unique();
        let effect = match cause.effect {
            Effect::Fails => "fails",
            Effect::Wrong => "wrong result",
            Effect::Unregistered => "needs a kernel",
            Effect::Left => "left to the CPU",
            Effect::Unknown => "unknown",
            Effect::Defect => cause.only_in.unwrap_or("this release"),
        };
        [
            cause.op.clone(),
            cause.count.to_string(),
            effect.into(),
            cause.rule.clone(),
            some_of(values),
            some_of(places),
        ]
    });
    table(["OPERATOR", "TIMES", "EFFECT", "RULE", "FOUND", "AT"], rows)
}

/// Never 100% or 0% for a share that is not.
fn share(fit: &Fit) -> Option<String> {
    Some(match fit.share_of_macs? * 100.0 {
        percent @ (0.0 | 100.0) => format!("{percent}%"),
        percent => format!("{:.1}%", percent.clamp(0.1, 99.9)),
    })
}

fn some_of(mut items: impl Iterator<Item = String>) -> String {
    let listed = items.by_ref().take(MOST_LISTED).join(", ");
    match items.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
