//! Two models side by side.

use serde::Serialize;

use super::stepping::Overview;
use super::{Error, ErrorKind, Inspector};
use crate::analysis::diff::{self, Diff, Difference, Subject};
use crate::passes::State;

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
        let zips = models.each_ref().map(|model| model.zip_entries().ok());
        let subjects = [0, 1].map(|side| {
            let State { model, facts } = models[side].shown();
            Subject { model, facts, attachments: zips[side].as_deref().unwrap_or_default() }
        });
        let mut diff = diff::diff(subjects)
            .map_err(|cause| Error::new(ErrorKind::Unreadable, format!("Weights cannot be read: {cause}")))?;
        for (side, letter) in ["A", "B"].into_iter().enumerate() {
            if zips[side].is_none() {
                diff.not_compared.push(format!("the files attached to {letter}, whose zip cannot be read"));
            }
            let origin = models[side].origin();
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
