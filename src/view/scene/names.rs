//! The words on nodes and edges.

use crate::graph::Tensor;
use crate::infer::{Fact, shape_text};
use crate::schema::DType;

/// A constant with more elements shows its shape instead.
const MAX_VALUES: u64 = 8;
const MAX_VALUE_CHARS: usize = 28;

/// `Conv2D` for `CONV_2D`.
pub fn camel_case(name: &str) -> String {
    let word = |word: &str| match word {
        "MATMUL" => "MatMul".into(),
        "TOPK" => "TopK".into(),
        "PRELU" => "PRelu".into(),
        "STABLEHLO" => "StableHLO".into(),
        "BCQ" | "GRU" | "LSH" | "LSTM" | "ND" | "RMS" | "RNN" | "SVDF" | "RFFT2D" => word.into(),
        _ if word.starts_with(|c: char| c.is_ascii_digit()) => word.into(),
        _ => word
            .chars()
            .take(1)
            .chain(word.chars().skip(1).map(|c| c.to_ascii_lowercase()))
            .collect::<String>(),
    };
    name.split('_').map(word).collect()
}

/// A shape and a type, such as `N×56×56×32 f32`.
pub fn inferred_type(fact: &Fact) -> String {
    fact.shape_text() + " " + fact.dtype.short_name()
}

/// Older writers store a scalar just as they store no shape, so `fact` tells which is meant.
pub fn stored_type(tensor: &Tensor, fact: &Fact) -> String {
    let dims = Fact::stored_output_dims(tensor).or_else(|| (fact.rank() == Some(0)).then(Vec::new));
    dims.map_or_else(|| "no shape".into(), |dims| shape_text(&dims)) + " " + tensor.dtype.short_name()
}

/// `0.5` or `[1, 2]`, where that is short and shows the shape too. Quantized numbers would mislead.
pub fn small_values(tensor: &Tensor) -> Option<String> {
    tensor.element_count().filter(|count| (1..=MAX_VALUES).contains(count))?;
    if tensor.is_quantized() || tensor.shape.len() > MAX_VALUE_CHARS {
        return None;
    }
    let mut texts: Vec<String> = match tensor.dtype {
        DType::Bool => tensor.ints().ok()?.iter().map(|&bit| (bit != 0).to_string()).collect(),
        dtype if dtype.is_float() => tensor.floats().ok()?.into_iter().map(float_text).collect(),
        _ => tensor.ints().ok()?.iter().map(i64::to_string).collect(),
    };
    for &size in tensor.shape.iter().rev() {
        texts = texts.chunks(size as usize).map(|items| format!("[{}]", items.join(", "))).collect();
    }
    // Several rounded numbers are weights, whose shape says more.
    texts.pop().filter(|text| text.chars().count() <= MAX_VALUE_CHARS && text.matches('≈').count() <= 1)
}

/// Exact where that is short, and otherwise four digits marked as rounded.
fn float_text(value: f32) -> String {
    let shortest = |value: f32| match value.abs() {
        0.0 | 1e-3..1e6 => value.to_string(),
        _ => format!("{value:e}"),
    };
    let exact = shortest(value);
    match format!("{value:.3e}").parse() {
        Ok(rounded) if exact.len() > 7 && rounded != value => format!("≈{}", shortest(rounded)),
        _ => exact,
    }
}
