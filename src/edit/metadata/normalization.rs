//! The normalization that an entry asks of the caller, and its statistics.
//!
//! Both are stated for real values: a caller normalizes, and then quantizes if the port needs it.

use itertools::Itertools;

use super::described_port;
use super::document::{Document, content, describe_content, image, set_record, table};
use crate::edit::{Editor, Outcome, Scaling, Side};
use crate::format::{put_records, record_mut, take_records};
use crate::graph::{Model, Tensor, TensorId};
use crate::schema::{DType, Record, Value};

const OPTIONS: &str = "NormalizationOptions";
/// Of 255. Calibration on real pictures comes this close to the range of all pictures.
const MAX_STEPS_APART: f64 = 5.0;

pub fn set_normalization(editor: &mut Editor, port: &str, scaling: &Scaling) -> Outcome {
    let (id, position) = described_port(editor, port, Side::Input)?;
    let graph = &editor.before.model.subgraphs[0];
    let (name, tensor) = (graph.describe_tensor(id), graph.tensor(id));
    if !tensor.dtype.is_float() && !tensor.dtype.is_integer() {
        return Err(format!("{name} is {}, and only numbers can be normalized.", tensor.dtype));
    }
    if !is_usable(scaling) {
        return Err("Means and deviations must be finite numbers, and no deviation may be 0.".into());
    }
    let channels = match tensor.shape[..] {
        [_, 3, _, (5..)] => 3,
        _ => tensor.shape.last().map_or(1, |&size| size as usize),
    };
    for (list, noun) in [(&scaling.mean, "means"), (&scaling.deviation, "deviations")] {
        if list.len() != 1 && list.len() != channels {
            let given = list.len();
            return Err(format!(
                "There are {given} {noun}, but {name} needs one, or one for each channel: {channels}."
            ));
        }
    }
    let mut document = Document::complete(&editor.model)?;
    let entry = &mut document.entries[0][position];
    state(entry, scaling);
    describe_picture(entry, tensor);
    if content(entry, "ImageProperties").is_some() {
        let mut stats = entry.record("stats").cloned().unwrap_or_else(|| table("Stats"));
        for (bound, pick) in [("min", f64::min as fn(_, _) -> _), ("max", f64::max)] {
            let real = |(mean, deviation): (f64, f64)| pick(-mean / deviation, (255.0 - mean) / deviation);
            let value = |pair| match tensor.dtype {
                DType::U8 if !tensor.is_quantized() => pick(0.0, 255.0) as f32,
                _ => as_stored(tensor, real(pair)),
            };
            stats.set(bound, Value::Floats(shortest(pairs(scaling).map(value).collect())));
        }
        set_record(entry, "stats", stats);
    }
    document.store(editor.file, editor.source, &mut editor.model)?;
    editor
        .step(0, format!("Stated in the metadata that callers normalize {name} with {}", in_words(scaling)));
    Ok(())
}

pub fn in_words(Scaling { mean, deviation }: &Scaling) -> String {
    format!("mean {} and deviation {}", mean.iter().join(", "), deviation.iter().join(", "))
}

/// Says that an input of three channels is a colour picture. Loaders know no other order than RGB.
pub fn describe_picture(entry: &mut Record, tensor: &Tensor) {
    if matches!(tensor.shape[..], [_, _, _, 3] | [_, 3, _, (5..)]) {
        describe_content(entry, image("RGB"), None);
    }
}

pub fn stated(entry: &Record) -> Option<Scaling> {
    let options = entry.records("process_units").iter().find(|unit| normalizes(unit))?.record("options")?;
    Some(Scaling { mean: options.floats("mean").to_vec(), deviation: options.floats("std").to_vec() })
        .filter(is_usable)
}

/// Loaders refuse a second normalization, and lists of two lengths.
pub fn state(entry: &mut Record, scaling: &Scaling) {
    let mut units = take_records(entry, "process_units");
    let position = units.iter().position(normalizes).unwrap_or(units.len());
    let mut unit = units.get(position).cloned().unwrap_or_else(|| table("ProcessUnit"));
    let mut options = unit.record("options").cloned().unwrap_or_else(|| table(OPTIONS));
    let count = if pairs(scaling).all_equal() { 1 } else { usize::MAX };
    let (mean, deviation) = pairs(scaling).take(count).map(|pair| (pair.0 as f32, pair.1 as f32)).unzip();
    options.set("mean", Value::Floats(mean));
    options.set("std", Value::Floats(deviation));
    set_record(&mut unit, "options", options);
    units.retain(|unit| !normalizes(unit));
    units.insert(position, unit);
    put_records(entry, "process_units", units);
}

/// What is left of `stated` for the caller, once the graph itself applies `folded`.
pub fn remainder(stated: &Scaling, folded: &Scaling) -> Scaling {
    let left = |channel| {
        let ((mean, deviation), (inner_mean, inner_deviation)) = (at(stated, channel), at(folded, channel));
        let deviation = deviation / inner_deviation;
        ((mean - inner_mean * deviation) as f32, deviation as f32)
    };
    let (mean, deviation) = (0..width(stated).max(width(folded))).map(left).unzip();
    Scaling { mean, deviation }
}

/// The normalization that a uint8 input applies to bytes by its quantization.
pub fn of_bytes(tensor: &Tensor) -> Scaling {
    let (scale, zero_point) = coding(tensor);
    Scaling { mean: vec![zero_point as f32], deviation: vec![scale.recip() as f32] }
}

pub fn holds_pixels(tensor: &Tensor) -> bool {
    tensor.dtype == DType::U8 && coding(tensor) == (1.0, 0.0)
}

/// The scale and zero point by which a byte would mean what the metadata makes of a pixel of this input.
pub fn quantization_of_pixels(model: &Model, input: TensorId) -> Option<(f32, i64)> {
    let document = Document::of(model).ok()??;
    let entry = document.entry(&model.subgraphs[0], Side::Input, input)?;
    content(entry, "ImageProperties")?;
    let (mean, deviation) = pairs(&stated(entry)?).all_equal_value().ok()?;
    Some((deviation.recip() as f32, mean.round() as i64))
}

/// Whether a pixel's byte, which loaders put into a uint8 input as it is, means what `scaling` would make of it.
pub fn suits_bytes(scaling: &Scaling, tensor: &Tensor) -> bool {
    let (scale, zero_point) = coding(tensor);
    pairs(scaling).all(|(mean, deviation)| {
        let apart = |pixel: f64| ((pixel - mean) / deviation / scale + zero_point - pixel).abs();
        apart(0.0).max(apart(255.0)) <= MAX_STEPS_APART
    })
}

/// Keeps the least and greatest values true of a port whose coding has changed, or that now takes what `folded` reads.
pub fn restate_stats(entry: &mut Record, old: &Tensor, new: &Tensor, folded: Option<&Scaling>) {
    let Some(stats) = record_mut(entry, "stats") else { return };
    let (scale, zero_point) = coding(old);
    let bounds = ["min", "max"].map(|bound| stats.floats(bound).to_vec());
    // Of a quantized port, some writers state the stored numbers and others the real ones.
    let are_real = old.is_quantized()
        && old.dtype.integer_range().is_some_and(|(least, greatest)| {
            let (middle, span) = ((least as f64 + greatest as f64) / 2.0, greatest as f64 - least as f64);
            let is_near = |&real: &f32| (f64::from(real) / scale + zero_point - middle).abs() <= span;
            bounds.iter().flatten().all(is_near) && bounds != [[least as f32], [greatest as f32]]
        });
    let is_flipped = |channel| folded.is_some_and(|folded| at(folded, channel).1 < 0.0);
    for (side, bound) in ["min", "max"].into_iter().enumerate().filter(|(side, _)| !bounds[*side].is_empty())
    {
        let restated = |channel: usize| {
            let list = &bounds[side ^ usize::from(is_flipped(channel))];
            let value = f64::from(*list.get(channel).or(list.first())?);
            let real = if are_real { value } else { (value - zero_point) * scale };
            let (mean, deviation) = folded.map_or((0.0, 1.0), |folded| at(folded, channel));
            let real = real * deviation + mean;
            Some(if are_real { real as f32 } else { as_stored(new, real) })
        };
        let values = (0..bounds[side].len().max(folded.map_or(1, width))).filter_map(restated);
        stats.set(bound, Value::Floats(shortest(values.collect())));
    }
}

pub fn pairs(scaling: &Scaling) -> impl Iterator<Item = (f64, f64)> {
    (0..width(scaling)).map(|channel| at(scaling, channel))
}

fn width(scaling: &Scaling) -> usize {
    scaling.mean.len().max(scaling.deviation.len())
}

/// A channel's mean and deviation.
fn at(scaling: &Scaling, channel: usize) -> (f64, f64) {
    let of = |list: &[f32], none| list.get(channel).or(list.first()).map_or(none, |&own| f64::from(own));
    (of(&scaling.mean, 0.0), of(&scaling.deviation, 1.0))
}

fn is_usable(Scaling { mean, deviation }: &Scaling) -> bool {
    let are_finite = |list: &[f32]| !list.is_empty() && list.iter().all(|number| number.is_finite());
    are_finite(mean) && are_finite(deviation) && !deviation.contains(&0.0)
}

fn normalizes(unit: &Record) -> bool {
    unit.record("options").is_some_and(|options| options.table.name == OPTIONS)
}

/// The scale and zero point, which are 1 and 0 for plain numbers.
fn coding(tensor: &Tensor) -> (f64, f64) {
    let uniform =
        tensor.effective_quantization().and_then(|own| own.uniform()).filter(|own| own.0.is_normal());
    uniform.map_or((1.0, 0.0), |(scale, zero_point)| (scale.into(), zero_point as f64))
}

fn as_stored(tensor: &Tensor, real: f64) -> f32 {
    let (scale, zero_point) = coding(tensor);
    let clamped =
        |(least, greatest)| (real / scale + zero_point).round().clamp(least as f64, greatest as f64);
    // Adding zero makes -0 into 0.
    tensor.dtype.integer_range().map_or(real, clamped) as f32 + 0.0
}

fn shortest(mut values: Vec<f32>) -> Vec<f32> {
    if values.iter().all_equal() {
        values.truncate(1);
    }
    values
}
