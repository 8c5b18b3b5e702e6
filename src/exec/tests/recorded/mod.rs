//! Each `.txt` here holds models in the notation, each followed by the type, shape and stored numbers of its outputs
//! in LiteRT's reference kernels. `scripts/eval/record.py` writes the lines that start with `=>`.

use super::outputs;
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
