//! `fuselens diff`.

use std::path::Path;

use serde::Serialize;

use super::opening::{open_model, warn_of_errors};
use super::tables::{count, printable};
use super::{Failure, print};
use crate::api::command::{Diff, DiffChange, DiffPart, DiffPlace, DiffStatus, Difference, qualified};
use crate::api::{Comparison, Inspector, NodeId, TensorId};

/// A longer group is cut short. The JSON has all of it.
const MAX_LISTED: usize = 20;

#[derive(Serialize)]
struct Report<'a> {
    /// Nothing differs but what `file` lists, and everything was compared.
    same: bool,
    added: Vec<&'a Difference>,
    removed: Vec<&'a Difference>,
    changed: Vec<&'a Difference>,
    /// Inputs, outputs and subgraphs.
    interface: Vec<&'a Difference>,
    file: Vec<&'a Difference>,
    unchanged: usize,
    not_compared: &'a [String],
    #[serde(skip)]
    all: &'a [Difference],
}

pub(super) fn run(paths: [&Path; 2], names: &[String], json: bool) -> Result<(), Failure> {
    print(&Report::of(&Comparison::of(open_both(paths, names)?)?.diff), json, for_people)
}

/// `names` are those of `--model`.
pub(super) fn open_both([a, b]: [&Path; 2], names: &[String]) -> Result<[Inspector; 2], Failure> {
    if names.len() > 2 {
        return Err(Failure::wrong_call("--model goes once for both files, or twice for one each."));
    }
    if [a, b] == [Path::new("-"); 2] {
        return Err(Failure::wrong_call("Only one model can come from standard input."));
    }
    let [a, b] = [(a, names.first()), (b, names.last())].map(|(path, name)| {
        open_model(path, name.map(String::as_str)).inspect(|model| warn_of_errors(path, model))
    });
    Ok([a?, b?])
}

impl Report<'_> {
    fn of(diff: &Diff) -> Report<'_> {
        let all = &diff.differences[..];
        let among =
            |parts: &[DiffPart]| all.iter().filter(|found| parts.contains(&found.part)).collect::<Vec<_>>();
        let operators = |status| {
            among(&[DiffPart::Operator]).into_iter().filter(|found| found.status == status).collect()
        };
        Report {
            same: diff.not_compared.is_empty() && all.iter().all(|found| found.part == DiffPart::File),
            added: operators(DiffStatus::Added),
            removed: operators(DiffStatus::Removed),
            changed: operators(DiffStatus::Changed),
            interface: among(&[DiffPart::Input, DiffPart::Output, DiffPart::Subgraph]),
            file: among(&[DiffPart::File]),
            unchanged: diff.unchanged_operators,
            not_compared: &diff.not_compared,
            all,
        }
    }
}

fn for_people(report: &Report) -> String {
    let mut lines = Vec::new();
    for group in report.all.chunk_by(|a, b| a.heading == b.heading) {
        lines.push(format!("{} ({})", group[0].heading, group.len()));
        for difference in group.iter().take(MAX_LISTED) {
            lines.push(format!("  {}", subject(difference)));
            lines.extend(difference.changes.iter().map(|change| format!("      {}", sentence(change))));
        }
        if group.len() > MAX_LISTED {
            lines.push(format!("  and {} more, which --json lists", group.len() - MAX_LISTED));
        }
        lines.push(String::new());
    }
    lines.extend(report.not_compared.iter().map(|what| format!("Not compared: {what}")));
    let [removed, added, changed] = [&report.removed, &report.added, &report.changed].map(Vec::len);
    lines.push(match report.same {
        true => format!("Same graph and weights: {}", count(report.unchanged, "operator")),
        false => format!(
            "Operators: {removed} removed, {added} added, {changed} changed, {} unchanged",
            report.unchanged
        ),
    });
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// `CONV_2D op3 → op2 "conv1/out"`, where `1:op3` is in subgraph 1.
fn subject(difference: &Difference) -> String {
    let places: Vec<_> = difference.a.iter().chain(&difference.b).collect();
    let number = |place: &&DiffPlace| match difference.part {
        DiffPart::Subgraph => place.index.to_string(),
        DiffPart::Operator => qualified(place.subgraph, NodeId(place.index as u32)),
        _ => qualified(place.subgraph, TensorId(place.index as u32)),
    };
    let mut numbers: Vec<_> = places.iter().map(number).collect();
    numbers.dedup();
    let name = places.first().map(|place| &place.display_name).filter(|name| !name.is_empty());
    let name = name.map(|name| format!("\"{name}\""));
    format!("{} {} {}", difference.title(), numbers.join(" → "), name.unwrap_or_default()).trim_end().into()
}

fn sentence(change: &DiffChange) -> String {
    let both = (change.a != change.b).then(|| format!("{} → {}", change.a, change.b));
    let parts: Vec<_> = both.into_iter().chain(change.note.clone()).collect();
    format!("{}: {}", change.of, parts.join("; "))
}
