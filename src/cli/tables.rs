//! What the commands print for people.

pub(super) use crate::api::command::printable;
use crate::api::command::{display_name, qualified};
use crate::api::{
    Dimension, NodeId, Optimization, PassInfo, Report, Severity, SubgraphReport, TensorId, TensorReport,
};
use unicode_width::UnicodeWidthStr;

/// A wider cell sticks out, so that one long text does not pad every row.
const WIDEST_COLUMN: usize = 100;

pub fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> String {
    aligned([header.map(String::from)].into_iter().chain(rows), COLUMNS)
}

/// The first `left` columns are flush left, and the others flush right.
pub fn aligned(rows: impl Iterator<Item = impl IntoIterator<Item = String>>, left: usize) -> String {
    let rows: Vec<Vec<_>> = rows.map(|row| row.into_iter().map(|cell| printable(&cell)).collect()).collect();
    let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[column] = widths[column].max(cell.width().min(WIDEST_COLUMN));
    }
    let mut text = String::new();
    for row in &rows {
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let gap = " ".repeat(width.saturating_sub(cell.width()));
            text.extend(if column < left { [" ", cell, &gap, " "] } else { [" ", &gap, cell, " "] });
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn report(report: &Report) -> String {
    let operators = report.subgraphs.iter().map(|graph| graph.operators.len()).sum();
    let mut text = format!(
        "{}, {}, {}\n",
        report.format,
        count(report.subgraphs.len(), "subgraph"),
        count(operators, "operator")
    );
    for (index, graph) in report.subgraphs.iter().enumerate() {
        text += format!("\nSubgraph {index} {}", printable(&graph.name)).trim_end();
        text += "\n";
        text += &table(["OP", "OPERATOR", "READS", "TENSOR", "TYPE", "SHAPE", "NAME"], rows(graph, index));
        if !graph.conditions_in_words.is_empty() {
            let lines: Vec<_> = graph.conditions_in_words.iter().map(|line| printable(line)).collect();
            text += &format!("\nSizes\n {}\n", lines.join("\n "));
        }
    }
    if report.subgraphs.iter().flat_map(|graph| &graph.tensors).any(|tensor| !tensor.inferred) {
        text += "\n* Not inferred: this is the shape stored in the file.\n";
    }
    if report.subgraphs.iter().flat_map(|graph| &graph.tensors).any(|tensor| tensor.possibly_stale) {
        text += "\n! Possibly stale: this rests on a stored shape, which was meant for another input size.\n";
    }
    text += &super::cost::summary(&report.cost);
    if !report.diagnostics.is_empty() {
        let rows = report.diagnostics.iter().map(|found| {
            let severity = if found.severity == Severity::Error { "error" } else { "warning" };
            let operator = found
                .operator
                .map(|index| qualified(found.subgraph, NodeId(index as u32)))
                .unwrap_or_default();
            [severity.into(), found.subgraph.to_string(), operator, found.message.clone()]
        });
        text += &format!("\nProblems\n{}", table(["SEVERITY", "SUBGRAPH", "OP", "MESSAGE"], rows));
    }
    text
}

/// A row for each input, each result of an operator, and each output.
fn rows(graph: &SubgraphReport, subgraph: usize) -> Vec<[String; 7]> {
    let row = |[number, operator, reads]: [String; 3], index: Option<usize>| match index {
        Some(index) => {
            let tensor = &graph.tensors[index];
            [
                number,
                operator,
                reads,
                qualified(subgraph, TensorId(index as u32)),
                tensor.dtype.clone(),
                shape(tensor),
                display_name(&tensor.name),
            ]
        }
        None => [number, operator, reads, String::new(), String::new(), String::new(), String::new()],
    };
    let port = |role: &'static str| {
        move |&index: &usize| row([String::new(), role.into(), String::new()], Some(index))
    };
    let mut rows: Vec<_> = graph.inputs.iter().map(port("input")).collect();
    for (number, operator) in graph.operators.iter().enumerate() {
        let reads: Vec<_> = operator
            .inputs
            .iter()
            .map(|&index| if index < 0 { "-".into() } else { qualified(subgraph, TensorId(index as u32)) })
            .collect();
        let reads = if reads.len() > 5 {
            format!("{} +{}", reads[..4].join(" "), reads.len() - 4)
        } else {
            reads.join(" ")
        };
        let title = operator.custom_code.as_ref().unwrap_or(&operator.op);
        rows.push(row(
            [qualified(subgraph, NodeId(number as u32)), title.clone(), reads],
            operator.outputs.first().copied(),
        ));
        rows.extend(operator.outputs.iter().skip(1).map(port("")));
    }
    rows.extend(graph.outputs.iter().map(port("output")));
    rows
}

fn shape(tensor: &TensorReport) -> String {
    let dimension = |dimension: &Dimension| match dimension {
        Dimension::Size(size) => size.to_string(),
        Dimension::Expression(text) => text.clone(),
        _ => "?".into(),
    };
    let dims = tensor
        .shape
        .as_ref()
        .map(|dims| format!("[{}]", dims.iter().map(dimension).collect::<Vec<_>>().join(", ")));
    dims.unwrap_or_else(|| "unknown rank".into())
        + if tensor.inferred { "" } else { " *" }
        + if tensor.possibly_stale { " !" } else { "" }
}

pub fn shortened(name: &str) -> String {
    const LONGEST: usize = 60;
    name.char_indices().nth(LONGEST).map_or_else(|| name.into(), |(cut, _)| format!("{}…", &name[..cut]))
}

pub fn optimization(done: &Optimization) -> String {
    let mut text = String::new();
    if !done.steps.is_empty() {
        let rows = done.steps.iter().zip(1..).map(|(step, number)| {
            [
                format!("{number}"),
                step.pass.into(),
                step.summary.clone(),
                super::cost::saved(&step.saved),
                step.check_note.clone(),
            ]
        });
        text += &format!("Steps\n{}\n", table(["STEP", "PASS", "WHAT HAPPENED", "SAVED", "CHECK"], rows));
    }
    if !done.blocked.is_empty() {
        let rows = done.blocked_alike().into_iter().map(|alike| {
            [alike[0].pass.into(), alike.len().to_string(), alike[0].at.clone(), alike[0].reason.clone()]
        });
        text += &format!("Not applied\n{}\n", table(["PASS", "TIMES", "FIRST AT", "WHY"], rows));
    }
    let (steps, after) = (count(done.steps.len(), "step"), count(done.operators_after, "operator"));
    text += &format!("{} → {after} in {steps}\n", done.operators_before);
    text + &done.fit.as_ref().map(|fit| format!("\n{}", super::fit::after_steps(fit))).unwrap_or_default()
}

pub fn passes(passes: &[PassInfo]) -> String {
    let rows = passes
        .iter()
        .map(|pass| [pass.name, if pass.default { "yes" } else { "no" }, pass.summary].map(String::from));
    table(["PASS", "DEFAULT", "WHAT IT DOES"], rows)
}
