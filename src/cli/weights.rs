//! `fuselens weights`: a subgraph's constants, or the values of one.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::Value;

use super::arguments::ModelArguments;
use super::saving::Output;
use super::tables::{aligned, count, printable, table};
use super::{Failure, naming, open, print, tell};
use crate::api::command::{Histogram, Selection, qualified};
use crate::api::{Constant, OpenWeights, Statistics, TensorId, WeightsSummary};

const MAX_IN_JSON: u64 = 1 << 16;
/// How many rows and columns are printed: of a whole tensor, and of a slice that was asked for.
const GLIMPSE: (u64, u64) = (12, 8);
const MAX_PRINTED: (u64, u64) = (1024, 64);
const LONGEST_PRINTED: u64 = 80;

#[derive(Args)]
pub struct WeightsArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// A constant's name, or its index as in t12. Without it, the constants are listed
    tensor: Option<String>,
    /// The subgraph to look in [default: 0, or that of a tensor such as 1:t12]
    #[arg(long, value_name = "N")]
    subgraph: Option<usize>,
    /// Take a part, spelled as in NumPy: '0,:,2:10' or '...,-1'
    #[arg(long, requires = "tensor", allow_hyphen_values = true)]
    slice: Option<String>,
    /// Apply the scales and zero points, giving float32
    #[arg(long, requires = "tensor")]
    dequantize: bool,
    /// Write the values to a NumPy file instead of printing them
    #[arg(short, long, value_name = "OUT.npy", requires = "tensor")]
    output: Option<PathBuf>,
}

#[derive(Serialize)]
struct Listing {
    constants: Vec<Constant>,
}

#[derive(Serialize)]
struct Reading {
    #[serde(flatten)]
    constant: Constant,
    quantization: Option<String>,
    dequantized: bool,
    notes: Vec<String>,
    /// The shape of the slice that the statistics, the values and the file cover.
    slice_shape: Vec<u64>,
    statistics: Option<Statistics>,
    values: Option<Vec<Value>>,
    #[serde(skip)]
    grid: String,
}

pub fn run(arguments: &WeightsArguments, json: bool) -> Result<(), Failure> {
    let inspector = open(&arguments.model)?;
    let subgraph = naming::subgraph(arguments.subgraph, &arguments.tensor);
    let model = inspector.latest();
    let Some(name) = &arguments.tensor else {
        return print(&Listing { constants: model.constants(subgraph)? }, json, |all| listing(all, subgraph));
    };
    let index = naming::tensor(&model, subgraph, name)?;
    let weights = model.weights(subgraph, index, arguments.dequantize)?;
    let WeightsSummary { constant, quantization, notes, .. } = model.weights_summary(subgraph, index)?;
    let slice = arguments.slice.as_deref().unwrap_or_default();
    let selection = weights.whole().sliced(slice).map_err(|cause| {
        Failure::wrong_call(format!("The slice {slice:?} does not fit {:?}: {cause}.", constant.shape))
    })?;
    let mut reading = Reading {
        dequantized: arguments.dequantize && quantization.is_some(),
        constant,
        quantization,
        notes,
        slice_shape: selection.shape(),
        statistics: None,
        values: None,
        grid: String::new(),
    };
    if let Some(path) = &arguments.output {
        let output = arguments.model.output(path, &inspector);
        export(&weights, &selection, &output)?;
        return output.report(&reading, json, |reading| described(reading, subgraph));
    }
    reading.statistics = Some(weights.statistics(&selection)?);
    if !json {
        reading.grid = grid(&weights, &selection, if slice.is_empty() { GLIMPSE } else { MAX_PRINTED })?;
    } else if selection.count() <= MAX_IN_JSON {
        let is_text = reading.constant.dtype == "STRING";
        // What JSON has no number for stays text: NaN, infinities and complex numbers.
        let typed = |text: String| text.parse().ok().filter(|_| !is_text).unwrap_or(Value::String(text));
        reading.values =
            Some(weights.texts(&selection, u64::MAX, u64::MAX)?.into_iter().map(typed).collect());
    }
    print(&reading, json, |reading| described(reading, subgraph))
}

fn export(weights: &OpenWeights, selection: &Selection, output: &Output) -> Result<(), Failure> {
    let npy = weights.npy(selection)?;
    output.export(&[npy.header, npy.body])?;
    npy.note.iter().for_each(|note| tell("note", note));
    Ok(())
}

fn listing(Listing { constants }: &Listing, subgraph: usize) -> String {
    let rows = constants.iter().map(|Constant { index, display_name, dtype, shape, bytes, .. }| {
        let bytes = bytes.map_or("in another file".into(), |bytes| bytes.to_string());
        [
            qualified(subgraph, TensorId(*index)),
            dtype.clone(),
            format!("{shape:?}"),
            bytes,
            display_name.clone(),
        ]
    });
    table(["TENSOR", "TYPE", "SHAPE", "BYTES", "NAME"], rows) + &count(constants.len(), "constant") + "\n"
}

fn described(reading: &Reading, subgraph: usize) -> String {
    let Constant { index, name, dtype, shape, .. } = &reading.constant;
    let mut text =
        format!("{} {}\n{dtype} {shape:?}", qualified(subgraph, TensorId(*index)), printable(name));
    if !reading.slice_shape.iter().copied().eq(shape.iter().map(|&size| size as u64)) {
        text += &format!(", sliced to {:?}", reading.slice_shape);
    }
    if let Some(quantization) = &reading.quantization {
        text += &format!(", {quantization}, {}dequantized", if reading.dequantized { "" } else { "not " });
    }
    text += "\n";
    reading.notes.iter().for_each(|note| text += &format!("{note}\n"));
    text + &reading.statistics.as_ref().map(statistics).unwrap_or_default() + &reading.grid
}

fn statistics(found: &Statistics) -> String {
    let rounded = |number: f64| match number as f32 {
        short if short.is_normal() => format!("{short:?}"),
        _ => format!("{number:?}"),
    };
    let share = 100.0 * found.zeros as f64 / found.count.max(1) as f64;
    let lines = [
        (found.of, Some(found.count.to_string())),
        ("minimum", found.min.clone()),
        ("maximum", found.max.clone()),
        ("mean", found.mean.map(rounded)),
        ("deviation", found.standard_deviation.map(rounded)),
        ("zeros", Some(format!("{} ({share:.1}%)", found.zeros))),
        ("NaNs", Some(found.nans.to_string())),
        ("infinities", Some(found.infinities.to_string())),
        ("histogram", found.histogram.as_ref().map(bars)),
    ];
    let line = |(name, value): (&str, Option<String>)| Some(format!(" {name:<12}{}\n", value?));
    "\n".to_owned() + &lines.into_iter().filter_map(line).collect::<String>()
}

fn bars(Histogram { counts, .. }: &Histogram) -> String {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let tallest = counts.iter().copied().fold(1, u64::max);
    counts.iter().map(|&count| BARS[(8 * count).div_ceil(tallest) as usize]).collect()
}

/// The selection's first rows and columns. The last axis with several indices runs across, and the others down.
fn grid(
    weights: &OpenWeights,
    selection: &Selection,
    (rows, columns): (u64, u64),
) -> Result<String, Failure> {
    if selection.count() == 0 {
        return Ok(String::new());
    }
    let mut shown = selection.clone();
    let is_matrix = shown.spans.iter().filter(|span| span.count > 1).count() > 1;
    let across = shown.spans.iter().rposition(|span| is_matrix && span.count > 1);
    let mut header = vec![String::new()];
    if let Some(span) = across.map(|axis| &mut shown.spans[axis]) {
        span.count = span.count.min(columns);
        header.extend((0..span.count).map(|at| (span.start + at * span.step).to_string()));
    }
    let width = (header.len() - 1).max(1);
    let texts = weights.texts(&shown, rows * width as u64, LONGEST_PRINTED)?;
    let labelled = |(row, texts): (u64, &[String])| [&[row_label(&shown, across, row)], texts].concat();
    let table = aligned(
        is_matrix.then_some(header).into_iter().chain((0..).zip(texts.chunks(width)).map(labelled)),
        1,
    );
    let rest = match texts.len() as u64 {
        all if all == selection.count() => String::new(),
        some => {
            format!("{some} of {} values. --slice chooses others, and -o writes all.\n", selection.count())
        }
    };
    Ok(format!("\n{table}{rest}"))
}

/// Such as `[3, 0, :]`.
fn row_label(selection: &Selection, across: Option<usize>, mut row: u64) -> String {
    let mut indices = vec![":".to_owned(); selection.spans.len()];
    for (axis, span) in selection.spans.iter().enumerate().rev().filter(|(axis, _)| Some(*axis) != across) {
        indices[axis] = (span.start + row % span.count * span.step).to_string();
        row /= span.count;
    }
    format!("[{}]", indices.join(", "))
}
