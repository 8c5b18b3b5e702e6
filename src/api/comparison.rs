//! Two models side by side.

use serde::Serialize;

use super::bundles::are_containers;
use super::{Error, Inspector};
use crate::analysis::diff::report::Difference;
use crate::analysis::diff::{self, Diff};
use crate::edit::resize::ModelInput;
use crate::view::scene::compared::{self, ComparedScene};
use crate::view::summary::ModelSummary;

/// Two models, and what differs between them.
pub struct Comparison {
    pub models: [Inspector; 2],
    pub diff: Diff,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ComparisonView {
    pub models: Vec<ModelSummary>,
    pub differences: Vec<Difference>,
    /// The paired subgraphs, as an index in each model. One without a partner is paired with `None`.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "(number | undefined)[][]"))]
    pub subgraphs: Vec<Vec<Option<usize>>>,
    pub unchanged_operators: usize,
    pub not_compared: Vec<String>,
    /// Those of A, by which feeds go.
    pub inputs: Vec<ModelInput>,
}

impl Comparison {
    /// Of these two models alone.
    pub fn of(models: [Inspector; 2]) -> Result<Comparison, Error> {
        let mut comparison = Comparison::of_pair(models)?;
        for (model, letter) in comparison.models.iter().zip(["A", "B"]) {
            let origin = &model.file.origin;
            if origin.models.len() > 1 {
                comparison
                    .diff
                    .not_compared
                    .push(format!("the models in {letter} other than {}", origin.name));
            }
        }
        Ok(comparison)
    }

    /// Like `of`, for a caller that asks `bundles` about the other models.
    pub fn of_files(models: [Inspector; 2]) -> Result<Comparison, Error> {
        if are_containers(&models) { Comparison::of_pair(models) } else { Comparison::of(models) }
    }

    fn of_pair(models: [Inspector; 2]) -> Result<Comparison, Error> {
        let [a, b] = &models;
        Ok(Comparison {
            diff: diff::compare([&a.latest().state, &b.latest().state], [&a.file, &b.file])?,
            models,
        })
    }

    pub fn scene(&self, pair: usize) -> ComparedScene {
        let [a, b] = &self.models;
        compared::build([&a.latest().state, &b.latest().state], &self.diff, pair)
    }

    pub fn view(&self) -> ComparisonView {
        ComparisonView {
            models: self.models.iter().map(Inspector::summary).collect(),
            differences: self.diff.differences.clone(),
            subgraphs: self.diff.subgraphs.iter().map(|pair| pair.indices.to_vec()).collect(),
            unchanged_operators: self.diff.unchanged_operators,
            not_compared: self.diff.not_compared.clone(),
            inputs: self.models[0].inputs(),
        }
    }
}
