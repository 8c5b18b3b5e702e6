//! An output's top classes, with the labels that the model carries.

use serde::Serialize;

use crate::format::file::ModelFile;
use crate::format::metadata;
use crate::format::metadata::labels::{LabelText, VALUE_LABELS, label_kind};
use crate::graph::{Model, Tensor};
use crate::tensor::Array;

const SHOWN: usize = 5;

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
        let (labels, kind) = files.iter().find_map(|own| Some((own, label_kind(own)?)))?;
        let text = LabelText::attached(&file.attachments(model).ok()?, labels)?;
        Some(Labels::new(&text, kind == VALUE_LABELS))
    }

    pub(super) fn new(text: &LabelText, are_of_values: bool) -> Labels {
        Labels { names: text.shown().collect(), are_of_values }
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
