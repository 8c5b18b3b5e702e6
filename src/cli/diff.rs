//! `fuselens diff`.

use std::path::Path;

use serde::Serialize;

use super::opening::{beside, open_silently, tell_of_opening, warn_of_errors};
use super::tables::{count, printable};
use super::{Failure, print};
use crate::api::command::{
    BundleDiff, Diff, DiffChange, DiffPart, DiffPlace, DiffStatus, Difference, ModelPair, PairStatus,
    qualified,
};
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
    not_compared: Vec<&'a String>,
    /// If two containers are compared. The fields above then describe their first models.
    #[serde(skip_serializing_if = "Option::is_none")]
    models: Option<Vec<PairReport<'a>>>,
    #[serde(skip)]
    all: Vec<&'a Difference>,
}

#[derive(Serialize)]
struct PairReport<'a> {
    #[serde(flatten)]
    pair: &'a ModelPair,
    diff: Option<Report<'a>>,
}

pub(super) fn run(paths: [&Path; 2], names: &[String], json: bool) -> Result<(), Failure> {
    if !names.is_empty() {
        return print(&Report::of(&Comparison::of(open_both(paths, names)?)?.diff), json, for_people);
    }
    let comparison = Comparison::of_files(open_each(paths, names)?)?;
    let bundles = comparison.bundles(&mut |side, name| beside(paths[side], name));
    tell_of_both(paths, &comparison.models, bundles.is_none());
    let report = Report::of(&comparison.diff);
    match &bundles {
        None => print(&report, json, for_people),
        Some(bundles) if bundles.models.len() == 1 => print(&report.with(bundles), json, for_people),
        Some(bundles) => print(&report.with(bundles), json, |_| each_model(bundles)),
    }
}

/// `names` are those of `--model`.
pub(super) fn open_both(paths: [&Path; 2], names: &[String]) -> Result<[Inspector; 2], Failure> {
    open_each(paths, names).inspect(|models| tell_of_both(paths, models, names.is_empty()))
}

fn tell_of_both(paths: [&Path; 2], models: &[Inspector; 2], took_only_the_first: bool) {
    for (path, model) in paths.into_iter().zip(models) {
        tell_of_opening(path, model, took_only_the_first);
        warn_of_errors(path, model);
    }
}

fn open_each([a, b]: [&Path; 2], names: &[String]) -> Result<[Inspector; 2], Failure> {
    if names.len() > 2 {
        return Err(Failure::wrong_call("--model goes once for both files, or twice for one each."));
    }
    if [a, b] == [Path::new("-"); 2] {
        return Err(Failure::wrong_call("Only one model can come from standard input."));
    }
    let [a, b] = [(a, names.first()), (b, names.last())]
        .map(|(path, name)| open_silently(path, name.map(String::as_str)));
    Ok([a?, b?])
}

impl<'a> Report<'a> {
    fn of(diff: &'a Diff) -> Report<'a> {
        let all = &diff.differences[..];
        let among =
            |parts: &[DiffPart]| all.iter().filter(|found| parts.contains(&found.part)).collect::<Vec<_>>();
        let operators = |status| {
            among(&[DiffPart::Operator]).into_iter().filter(|found| found.status == status).collect()
        };
        Report {
            same: diff.not_compared.is_empty() && !diff.differs(),
            added: operators(DiffStatus::Added),
            removed: operators(DiffStatus::Removed),
            changed: operators(DiffStatus::Changed),
            interface: among(&[DiffPart::Input, DiffPart::Output, DiffPart::Subgraph]),
            file: among(&[DiffPart::File]),
            unchanged: diff.unchanged_operators,
            not_compared: diff.not_compared.iter().collect(),
            models: None,
            all: all.iter().collect(),
        }
    }

    fn with(mut self, bundles: &'a BundleDiff) -> Report<'a> {
        // The first models need not be a pair.
        self.same = bundles.not_compared.is_empty()
            && bundles.models.iter().all(|pair| pair.status == PairStatus::Same);
        self.file.extend(&bundles.others);
        self.all.extend(&bundles.others);
        self.not_compared.extend(&bundles.not_compared);
        let report = |pair: &'a ModelPair| PairReport { pair, diff: pair.diff.as_ref().map(Report::of) };
        Report { models: Some(bundles.models.iter().map(report).collect()), ..self }
    }
}

fn each_model(bundles: &BundleDiff) -> String {
    let mut text = String::new();
    for ModelPair { a, b, error, diff, .. } in &bundles.models {
        let mut names: Vec<_> = a.iter().chain(b).map(|name| printable(name)).collect();
        names.dedup();
        let body = match (diff, error) {
            (Some(diff), _) => for_people(&Report::of(diff)),
            (_, Some(error)) => format!("Not compared. {}", printable(error)),
            _ => (if a.is_some() { "Removed" } else { "Added" }).into(),
        };
        text += &format!("Model {}\n", names.join(" → "));
        text.extend(body.lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n"));
        text += "\n";
    }
    let mut lines = listing(&Vec::from_iter(&bundles.others), &Vec::from_iter(&bundles.not_compared));
    let [removed, added, changed, same, unknown] =
        [PairStatus::Removed, PairStatus::Added, PairStatus::Changed, PairStatus::Same, PairStatus::Unknown]
            .map(|status| bundles.models.iter().filter(|pair| pair.status == status).count());
    let unknown = if unknown > 0 { format!(", {unknown} not wholly compared") } else { String::new() };
    lines.push(format!(
        "Models: {removed} removed, {added} added, {changed} changed, {same} unchanged{unknown}"
    ));
    text.extend(lines.iter().map(|line| printable(line) + "\n"));
    text
}

fn listing(differences: &[&Difference], not_compared: &[&String]) -> Vec<String> {
    let mut lines = Vec::new();
    for group in differences.chunk_by(|a, b| a.heading == b.heading) {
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
    lines.extend(not_compared.iter().map(|what| format!("Not compared: {what}")));
    lines
}

fn for_people(report: &Report) -> String {
    let mut lines = listing(&report.all, &report.not_compared);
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
