//! Each `.txt` here holds models in the notation, each followed by the type, shape and stored numbers of its outputs
//! in LiteRT's reference kernels. `scripts/eval/record.py` writes the lines that start with `=>`.

use super::outputs;
use crate::assemble::typed_model;
use crate::exec::{Budget, Interpreter, Run};
use crate::tensor::Array;

/// Integers must be equal. Floats may differ by rounding, measured against the largest of them.
fn agrees(array: &Array, recorded: &str) -> bool {
    let (form, values) = recorded.split_at(recorded.find(']').unwrap() + 1);
    let values = values.split_whitespace();
    let is_equal = match array.integers() {
        Ok(integers) => integers.into_iter().eq(values.map(|value| value.parse::<i128>().unwrap() as i64)),
        Err(_) => {
            let (found, expected) =
                (array.numbers().unwrap(), Vec::from_iter(values.map(|value| value.parse::<f64>().unwrap())));
            let largest = expected.iter().map(|value| value.abs()).fold(0.0, f64::max).min(10.0);
            let is_close = |(a, b): (&f64, &f64)| {
                a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= 1e-6 * (largest + 2.0 * b.abs())
            };
            found.len() == expected.len() && found.iter().zip(&expected).all(is_close)
        }
    };
    is_equal && form == format!("{}{:?}", array.dtype(), array.shape())
}

#[track_caller]
fn agrees_with(table: &str) {
    let mut lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut faults = Vec::new();
    while let Some(model) = lines.next() {
        let (graph, arrays) = outputs(model).unwrap_or_else(|stop| panic!("{model}: {stop}"));
        for (&id, array) in graph.outputs().iter().zip(arrays) {
            let recorded =
                lines.next().and_then(|line| line.strip_prefix("  => ")).expect("a recorded output");
            if !agrees(&array, recorded) {
                let node = graph.describe_node(graph.producer(id).unwrap());
                faults.push(format!(
                    "{node} gives {}{:?} {:?} rather than {recorded}",
                    array.dtype(),
                    array.shape(),
                    array.numbers()
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn elementwise() {
    agrees_with(include_str!("elementwise.txt"));
}

#[test]
fn along_axes() {
    agrees_with(include_str!("along_axes.txt"));
}

#[test]
fn layers() {
    agrees_with(include_str!("layers.txt"));
}

#[test]
fn movement() {
    agrees_with(include_str!("movement.txt"));
}

#[test]
fn state() {
    agrees_with(include_str!("state.txt"));
}

/// These are TFLite Micro's results, for the forms that LiteRT lacks.
#[test]
fn micro() {
    agrees_with(include_str!("micro.txt"));
}

/// The model with one number, type or operand changed.
fn damaged(model: &str, random: &mut fastrand::Rng) -> String {
    let mut words: Vec<_> = model.split_inclusive([' ', ',', ';', '[', ']', '(', ')', '@', '=']).collect();
    let at = random.usize(1..words.len() - 1);
    let (word, end) = words[at].split_at(words[at].len() - 1);
    let is_size =
        words[..at].iter().rfind(|word| word.ends_with(['[', ']'])).is_some_and(|word| word.ends_with('['));
    let others: &[&str] = match (word.parse::<f64>().is_ok(), is_size) {
        (true, true) => &["0", "1", "2", "7", "-1"],
        (true, false) => &["0", "1", "-1", "2147483647", "-2147483648", "1e30", "1e-30", "NaN"],
        _ if words[at - 1].ends_with(": ") => {
            &["f32", "f16", "i8", "u8", "i16", "i32", "i64", "i4", "bool", "string"]
        }
        _ if end == "," => &["_", "x", "h", "b", "1"],
        _ => return damaged(model, random),
    };
    let changed = format!("{}{end}", others[random.usize(..others.len())]);
    words[at] = &changed;
    words.concat()
}

#[test]
fn damage_to_models_with_state_causes_no_panic() {
    let lines = include_str!("state.txt").lines().chain(include_str!("micro.txt").lines());
    let (mut random, mut ended) = (fastrand::Rng::with_seed(1), 0);
    for model in lines.filter(|line| line.starts_with(char::is_alphabetic)) {
        for model in (0..12).filter_map(|_| typed_model(&damaged(model, &mut random)).ok()) {
            let interpreter = Interpreter::new(model.subgraphs);
            interpreter.limit_to(Budget::TINY);
            ended += usize::from(interpreter.begin(0, Vec::new()).and_then(Run::finish).is_ok());
        }
    }
    assert!(ended > 50, "only {ended} ran to the end");
}
