//! Whether two runs of a whole model gave the same output, by the tolerances that steps are checked with.

use serde::Serialize;

use crate::graph::{Graph, TensorId};
use crate::passes::{Verdict, is_ordinary, tolerance};
use crate::schema::Op;
use crate::tensor::{Array, Evaluated, Grid, ensure_valid};

/// An output that is all zeros is measured against this.
const LEAST_SIZE: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Nearness {
    Exact,
    Close,
    Apart,
    Unchecked,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Agreement {
    pub nearness: Nearness,
    /// Such as `within 2e-7`, or `3 of 1001 values differ, by up to 4 steps`.
    pub note: String,
}

/// For each of the graph's outputs, how near `found` is to `expected`.
pub fn of_outputs(graph: &Graph, expected: &[Evaluated], found: &[Evaluated]) -> Vec<Agreement> {
    let draws =
        |id| matches!(graph.node(id).op, Op::RANDOM_UNIFORM | Op::RANDOM_STANDARD_NORMAL | Op::MULTINOMIAL);
    let is_random = graph.order().into_iter().any(draws);
    let agreement = |(position, &id): (usize, &TensorId)| {
        let [a, b] = [expected, found].map(|outputs| defined_part(graph, outputs, position));
        let outcome = match a.and_then(|a| compare(&a, &b?, step_of(graph, id))) {
            Ok(Err(_)) if is_random => Ok(Verdict::Unchecked("the model draws random numbers".into())),
            Ok(outcome) => outcome,
            Err(cause) => Ok(Verdict::Unchecked(cause.to_string())),
        };
        let nearness = match outcome {
            Ok(Verdict::Exact) => Nearness::Exact,
            Ok(Verdict::Close(_) | Verdict::OneStep) => Nearness::Close,
            Ok(Verdict::Unchecked(_)) => Nearness::Unchecked,
            Err(_) => Nearness::Apart,
        };
        Agreement { nearness, note: outcome.map_or_else(|fault| fault, |verdict| verdict.to_string()) }
    };
    graph.outputs().iter().enumerate().take(expected.len().min(found.len())).map(agreement).collect()
}

/// The detection post-processor leaves the rows past its count as they lie in memory, so those become zeros.
fn defined_part(graph: &Graph, outputs: &[Evaluated], position: usize) -> Evaluated {
    let mut array = outputs[position].clone()?;
    let producer = graph.producer(graph.outputs()[position]).map(|id| graph.node(id));
    let detector = producer.filter(|node| node.custom_code == "TFLite_Detection_PostProcess");
    let count = detector.and_then(|node| {
        let at = graph.outputs().iter().position(|id| Some(id) == node.outputs.get(3))?;
        outputs.get(at)?.as_ref().ok()?.numbers().ok()?.first().copied()
    });
    if let (Some(count), &[1, rows @ (1..), ..]) = (count, array.shape()) {
        ensure_valid(count >= 1.0, "nothing was detected")?;
        let bytes = array.bytes_mut();
        let defined = bytes.len() / rows * rows.min(count as usize);
        bytes[defined..].fill(0);
    }
    Ok(array)
}

/// What one quantization step comes to in an output's stored numbers, if it is quantized or dequantized.
fn step_of(graph: &Graph, id: TensorId) -> Option<f64> {
    if graph.tensor(id).is_quantized() {
        return Some(1.0);
    }
    let node = graph.node(graph.producer(id)?);
    let source = graph.tensor(node.input(0).filter(|_| node.op == Op::DEQUANTIZE)?);
    Grid::of(source, source.dtype).map(|grid| grid.step.into()).filter(|&step| step > 0.0)
}

/// The inner error says how the two differ.
fn compare(expected: &Array, found: &Array, step: Option<f64>) -> Evaluated<Result<Verdict, String>> {
    let form = |array: &Array| format!("{} {:?}", array.dtype(), array.shape());
    if form(expected) != form(found) {
        return Ok(Err(format!("{} became {}", form(expected), form(found))));
    }
    let numbers = |array: &Array| {
        array.numbers().or_else(|_| Ok(array.floats()?.iter().map(|&part| part.into()).collect()))
    };
    let [old, new]: [Evaluated<Vec<f64>>; 2] = [expected, found].map(numbers);
    let (old, new) = (old?, new?);
    // Runtimes differ in whether an overflow gives infinity or the largest float.
    let (mut largest, mut gap, mut count) = (None, 0f64, 0);
    for (&a, &b) in old.iter().zip(&new) {
        if is_ordinary(a) && is_ordinary(b) {
            largest = Some(a.abs().max(largest.unwrap_or(LEAST_SIZE)));
            gap = gap.max((a - b).abs());
            count += usize::from(a != b);
        } else if is_ordinary(a) || is_ordinary(b) || a.partial_cmp(&0.0) != b.partial_cmp(&0.0) {
            return Ok(Err(format!("a value of {:?} became {:?}", a as f32, b as f32)));
        }
    }
    let differ = format!("{count} of {} values differ{}", old.len(), if count == 1 { "s" } else { "" });
    Ok(match (largest, step) {
        (None, _) if !old.is_empty() => Ok(Verdict::Unchecked("it holds no finite value".into())),
        // Integers beyond 2^53 may differ though their numbers do not.
        _ if expected.dtype().is_integer() && count == 0 && expected != found => {
            Err("its values differ".into())
        }
        _ if count == 0 => Ok(Verdict::Exact),
        (_, Some(step)) if gap / step < 1.5 => Ok(Verdict::OneStep),
        (_, Some(step)) => Err(format!("{differ}, by up to {:.0} steps", gap / step)),
        (Some(largest), _) if expected.integers().is_err() => match gap / largest {
            share if share <= tolerance(expected.dtype()) => Ok(Verdict::Close(share)),
            share => Err(format!("off by {:.2}% of the largest value", 100.0 * share)),
        },
        _ => Err(differ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The notes on the model's outputs, which hold these numbers in two runs.
    fn notes(text: &str, runs: [&[&[f64]]; 2]) -> Vec<String> {
        let model = crate::assemble::typed_model(text).unwrap();
        let graph = &model.subgraphs[0];
        let array = |(&id, numbers): (&TensorId, &&[f64])| {
            let tensor = graph.tensor(id);
            Array::from_numbers(
                tensor.dtype,
                &crate::tensor::unsigned_shape(&tensor.shape)?,
                numbers.to_vec(),
            )
        };
        let [expected, found]: [Vec<_>; 2] =
            runs.map(|run| graph.outputs().iter().zip(run).map(array).collect());
        of_outputs(graph, &expected, &found).into_iter().map(|agreement| agreement.note).collect()
    }

    #[test]
    fn each_type_has_its_tolerance() {
        const NAN: f64 = f64::NAN;
        let dequantized = "in q: i8[2]@0.25,0; x = DEQUANTIZE(q)";
        for (model, expected, found, note) in [
            ("in x: f32[2]", [8.0, NAN], [8.0, NAN], "exact"),
            ("in x: f32[2]", [8.0, 0.0], [8.0, 0.00390625], "within 5e-4"),
            ("in x: f32[2]", [8.0, 0.0], [8.0, 0.0625], "off by 0.78% of the largest value"),
            ("in x: f16[2]", [8.0, 0.0], [8.0, 0.0625], "within 8e-3"),
            ("in x: f32[2]", [8.0, 1.0], [8.0, NAN], "a value of 1.0 became NaN"),
            ("in x: f32[2]", [8.0, f64::INFINITY], [8.0, 3e38], "exact"),
            ("in x: f32[2]", [8.0, f64::INFINITY], [8.0, -3e38], "a value of inf became -3e38"),
            ("in x: f32[2]", [NAN, NAN], [NAN, NAN], "not checked: it holds no finite value"),
            ("in x: i32[2]", [9000.0, 1.0], [9001.0, 1.0], "1 of 2 values differs"),
            ("in x: i8[2]@0.5,0", [3.0, 4.0], [4.0, 3.0], "within one quantization step"),
            ("in x: i8[2]@0.5,0", [3.0, 4.0], [5.0, 3.0], "2 of 2 values differ, by up to 2 steps"),
            (dequantized, [1.0, 2.0], [1.25, 2.0], "within one quantization step"),
            (dequantized, [1.0, 2.0], [1.75, 2.0], "1 of 2 values differs, by up to 3 steps"),
        ] {
            assert_eq!(notes(&format!("{model}; out x"), [&[&expected], &[&found]]), [note]);
        }
    }

    #[test]
    fn only_the_detections_that_are_counted_are_compared() {
        let model = "in x: f32[1]
            b: f32[1,2,4], c: f32[1,2], s: f32[1,2], n: f32[1] = CUSTOM:TFLite_Detection_PostProcess(x, x, x)
            out c, n";
        let classes = |count| notes(model, [&[&[5.0, 1.0], &[count]], &[&[5.0, 2.0], &[count]]]).remove(0);
        let expected = ["not checked: nothing was detected", "exact", "off by 20.00% of the largest value"];
        assert_eq!([0.0, 1.0, 2.0].map(classes), expected);
    }
}
