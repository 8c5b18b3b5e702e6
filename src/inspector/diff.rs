//! Two models side by side.

use serde::Serialize;

use super::stepping::Overview;
use super::{Error, ErrorKind, Inspector};
use crate::analysis::diff::{self, Diff, Difference, Subject};

/// Two models as they were opened, and what differs between them.
pub struct Comparison {
    pub models: [Inspector; 2],
    pub diff: Diff,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ComparisonView {
    pub models: Vec<Overview>,
    pub differences: Vec<Difference>,
    /// A's index and B's, for every subgraph of either. A scene is of one of these pairs.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "(number | undefined)[][]"))]
    pub subgraphs: Vec<Vec<Option<usize>>>,
    pub unchanged_operators: usize,
    pub not_compared: Vec<String>,
}

impl Comparison {
    pub(crate) fn of(models: [Inspector; 2]) -> Result<Comparison, Error> {
        let states = models.each_ref().map(Inspector::shown);
        let mut diff = diff::diff(states.map(|state| Subject { model: &state.model, facts: &state.facts }))
            .map_err(|cause| {
            Error::new(ErrorKind::Unreadable, format!("Weights cannot be read: {cause}"))
        })?;
        for (origin, letter) in models.iter().map(Inspector::origin).zip(["A", "B"]) {
            if origin.models.len() > 1 {
                diff.not_compared.push(format!("the models in {letter} other than {}", origin.name));
            }
        }
        Ok(Comparison { models, diff })
    }

    pub(crate) fn view(&self) -> ComparisonView {
        ComparisonView {
            models: self.models.iter().map(Inspector::overview).collect(),
            differences: self.diff.differences.clone(),
            subgraphs: self.diff.subgraphs.iter().map(|pair| pair.indices.to_vec()).collect(),
            unchanged_operators: self.diff.unchanged_operators,
            not_compared: self.diff.not_compared.clone(),
        }
    }
}
