//! `fuselens cost`, and the figures that the other commands print.

use std::collections::BTreeMap;

use clap::Args;
use serde::Serialize;

use super::arguments::ModelArguments;
use super::tables::{printable, shortened, table};
use super::{Failure, open, print, tell};
use crate::api::command::{CostOfType, CostTable, MEASURES, display_name, qualified};
use crate::api::{Cost, Dimension, NodeId, Savings};

const ALWAYS_LEFT_OUT: &str =
    "Left out: element-wise arithmetic, pooling and normalization, and a runtime's own buffers.";

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// The subgraph to count, by index
    #[arg(long, value_name = "INDEX", default_value_t = 0)]
    subgraph: usize,
    /// Print a line of CSV for each operator
    #[arg(long)]
    csv: bool,
}

pub(super) fn run(arguments: &Arguments, json: bool) -> Result<(), Failure> {
    if arguments.csv && json {
        return Err(Failure::wrong_call("--csv and --json cannot be used together"));
    }
    let costs = open(&arguments.model)?.latest().cost_table(arguments.subgraph)?;
    if json {
        return print(&Json::of(&costs), true, |_| String::new());
    }
    if arguments.csv {
        costs.notes.iter().for_each(|note| tell("note", note));
    }
    print(
        &costs,
        false,
        |costs| if arguments.csv { costs.csv() } else { for_people(costs, arguments.subgraph) },
    )
}

#[derive(Serialize)]
struct Json<'a> {
    total: BTreeMap<&'static str, &'a Dimension>,
    operators: Vec<Row<'a>>,
    types: Vec<Row<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Row<'a> {
    op: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
    #[serde(flatten)]
    figures: BTreeMap<&'static str, &'a Dimension>,
    left_out: bool,
}

impl<'a> Json<'a> {
    fn of(costs: &'a CostTable) -> Json<'a> {
        let named = |names: [&'static str; 6], cells: &[usize]| {
            names.into_iter().zip(cells.iter().map(|&cell| &costs.figures[cell])).collect()
        };
        let row = |kind: &'a CostOfType, name: Option<&'a str>, cells: &[usize]| Row {
            op: &kind.title,
            name,
            count: name.is_none().then_some(kind.count),
            figures: named(MEASURES, cells),
            left_out: kind.is_left_out,
        };
        let mut totals = MEASURES;
        totals[5] = "peak_activation_bytes";
        Json {
            total: named(totals, &costs.total),
            operators: costs.operators().map(|(kind, name, cells)| row(kind, Some(name), cells)).collect(),
            types: costs.types.iter().map(|kind| row(kind, None, &kind.cells)).collect(),
            notes: &costs.notes,
        }
    }
}

fn for_people(costs: &CostTable, subgraph: usize) -> String {
    let figures: Vec<_> = costs.figures.iter().map(brief).collect();
    let sums = |kind: &CostOfType, cells: &[usize]| -> [String; 5] {
        let is_missing = |measure| kind.is_left_out && measure < 4;
        std::array::from_fn(
            |measure| if is_missing(measure) { "-".into() } else { figures[cells[measure]].clone() },
        )
    };
    let operators = costs.operators().zip(&costs.ids).map(|((kind, name, cells), &id)| {
        let [macs, flops, parameters, stored, written] = sums(kind, cells);
        let live = figures[cells[5]].clone();
        [
            qualified(subgraph, NodeId(id as u32)),
            kind.title.clone(),
            macs,
            flops,
            parameters,
            stored,
            written,
            live,
            display_name(name),
        ]
    });
    let types = costs.types.iter().map(|kind| {
        let [macs, flops, parameters, stored, written] = sums(kind, &kind.cells);
        [kind.title.clone(), kind.count.to_string(), macs, flops, parameters, stored, written]
    });
    let labels = ["MACs", "FLOPs", "Parameters", "Parameter bytes", "Bytes written", "Peak activation bytes"];
    let totals = labels
        .iter()
        .zip(&costs.total)
        .map(|(label, &cell)| format!(" {label:<23}{}\n", text(&costs.figures[cell])));
    format!(
        "Operators\n{}\nTypes\n{}\nTotal\n{}\n{}{ALWAYS_LEFT_OUT}\n",
        table(
            ["OP", "OPERATOR", "MACS", "FLOPS", "PARAMETERS", "THEIR BYTES", "WRITTEN", "LIVE", "NAME"],
            operators
        ),
        table(["OPERATOR", "COUNT", "MACS", "FLOPS", "PARAMETERS", "THEIR BYTES", "WRITTEN"], types),
        totals.collect::<String>(),
        lines(&costs.notes),
    )
}

/// The line of costs that `inspect` prints.
pub fn summary(Cost { macs, parameters, peak_activation_bytes, notes }: &Cost) -> String {
    let [macs, parameters, peak] = [macs, parameters, peak_activation_bytes].map(brief);
    format!(
        "\nCost of subgraph 0: {macs} MACs, {parameters} parameters, {peak} activation bytes at the peak\n{}",
        lines(notes)
    )
}

/// What a step saved, as `optimize` prints it: `1 operator, 4,096 bytes written`.
pub fn saved(Savings { operators, macs, parameters, written_bytes }: &Savings) -> String {
    let operators = &Dimension::Size(*operators);
    let amounts = [
        (operators, "operator", ""),
        (macs, "MAC", ""),
        (parameters, "parameter", ""),
        (written_bytes, "byte", " written"),
    ];
    let phrase = |(amount, noun, end): (&Dimension, &str, &str)| match amount {
        Dimension::Size(0) => None,
        Dimension::Size(one @ (1 | -1)) => Some(format!("{one} {noun}{end}")),
        _ => Some(format!("{} {noun}s{end}", brief(amount))),
    };
    let phrases: Vec<_> = amounts.into_iter().filter_map(phrase).collect();
    if phrases.is_empty() { "nothing".into() } else { phrases.join(", ") }
}

fn lines(notes: &[String]) -> String {
    notes.iter().map(|note| printable(note) + "\n").collect()
}

/// An expression can fill a screen. JSON, CSV and the totals of `cost` have all of it.
fn brief(figure: &Dimension) -> String {
    shortened(&text(figure))
}

/// `13,570,304`, an expression, or `?`.
fn text(figure: &Dimension) -> String {
    match figure {
        Dimension::Size(number) => {
            let mut text = number.to_string();
            for comma in (1 + usize::from(*number < 0)..text.len().saturating_sub(2)).rev().step_by(3) {
                text.insert(comma, ',');
            }
            text
        }
        Dimension::Expression(text) => text.clone(),
        Dimension::Unknown => "?".into(),
    }
}
