//! An output's top classes, with the labels that the model carries.

use serde::Serialize;

use crate::format::file::ModelFile;
use crate::format::metadata;
use crate::graph::{Model, Tensor};
use crate::tensor::Array;

const SHOWN: usize = 5;
const MAX_LABEL_BYTES: u64 = 16 << 20;
const LONGEST_LABEL: usize = 200;

/// The labels of one output. The default has none.
#[derive(Default)]
pub struct Labels {
    names: Vec<String>,
    /// The output holds the numbers of classes, as a detector's does, and not a score for each.
    are_of_values: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Class {
    pub index: usize,
    pub label: Option<String>,
    /// Dequantized. Absent if the output holds the numbers of classes.
    pub score: Option<f32>,
}

impl Labels {
    /// Those that `TFLITE_METADATA` gives the first subgraph's output at this position, in the first language.
    pub fn of(file: &ModelFile, model: &Model, output: usize) -> Labels {
        Labels::read(file, model, output).unwrap_or_default()
    }

    fn read(file: &ModelFile, model: &Model, output: usize) -> Option<Labels> {
        let subgraph = metadata::of_first_subgraph(model)?;
        let files = subgraph.records("output_tensor_metadata").get(output)?.records("associated_files");
        let (name, are_of_values) = files.iter().find_map(|file| match file.member("type")? {
            "TENSOR_AXIS_LABELS" => Some((file.text("name"), false)),
            "TENSOR_VALUE_LABELS" => Some((file.text("name"), true)),
            _ => None,
        })?;
        let entries = file.attachments(model).ok()?;
        let entry =
            entries.iter().find(|entry| name == entry.name.as_str() && entry.size <= MAX_LABEL_BYTES)?;
        Some(Labels::parse(&entry.checked_content().ok()?.read().ok()?, are_of_values))
    }

    pub(super) fn parse(bytes: &[u8], are_of_values: bool) -> Labels {
        let text = String::from_utf8_lossy(bytes);
        let name = |line: &str| line.trim().chars().take(LONGEST_LABEL).collect();
        Labels { names: text.trim_start_matches('\u{feff}').lines().map(name).collect(), are_of_values }
    }

    /// The highest scores first, or else the first classes that the output names.
    ///
    /// Empty unless the output is one row of scores, or has labels. Of a batch, it takes the first row.
    pub fn top_classes(&self, tensor: &Tensor, array: &Array) -> Vec<Class> {
        let label = |index: usize| self.names.get(index).filter(|name| !name.is_empty()).cloned();
        let length = array.shape().iter().rev().find(|&&size| size > 1).copied().unwrap_or(1);
        // Labels that are too few or too many may be shifted, as by a class for the background.
        let fits = self.names.len() >= length && self.names[length..].iter().all(String::is_empty);
        let is_row = length == array.len() && (length > 1 || fits) || fits && array.shape().len() == 2;
        let are_scores = is_row && (array.dtype().is_float() || tensor.is_quantized());
        let values = (self.are_of_values || are_scores).then(|| array.reals(tensor).ok()).flatten();
        let values = values.unwrap_or_default();
        if self.are_of_values {
            let class =
                |&value: &f32| Class { index: value as usize, label: label(value as usize), score: None };
            return values.iter().take(SHOWN).filter(|&&value| value >= 0.0).map(class).collect();
        }
        let mut top: Vec<(usize, f32)> = Vec::new();
        for (index, &score) in values.iter().take(length).enumerate().filter(|(_, score)| score.is_finite()) {
            top.insert(top.partition_point(|&(_, other)| other >= score), (index, score));
            top.truncate(SHOWN);
        }
        let class =
            |(index, score)| Class { index, label: label(index).filter(|_| fits), score: Some(score) };
        top.into_iter().map(class).collect()
    }
}
