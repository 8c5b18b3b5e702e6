//! Costs, as callers see them.

use serde::Serialize;

use crate::analysis::cost::{self, Peak, Subject};
use crate::api::{Dimension, Error, Inspector};
use crate::infer::Dim;

/// What one run of a subgraph costs. Custom operators and the subgraphs that it calls are left out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// The multiply-accumulates of convolutions, matrix products and recurrent operators.
    pub macs: Dimension,
    /// The elements of stored weights and biases.
    pub parameters: Dimension,
    /// The largest sum of the tensors that are alive at once, without constants.
    pub peak_activation_bytes: Dimension,
    /// What else limits this model's figures, in sentences.
    pub notes: Vec<String>,
}

/// Before a step less after it, so what the step adds is negative.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Savings {
    pub operators: i64,
    pub macs: Dimension,
    pub parameters: Dimension,
    /// Of the tensors that operators write.
    pub written_bytes: Dimension,
}

impl Inspector {
    /// Of the first subgraph.
    pub(crate) fn cost(&self) -> Cost {
        let Some(subject) = Subject::of(self.shown(), 0) else {
            let [macs, parameters, peak_activation_bytes] = [const { Dimension::Size(0) }; 3];
            return Cost { macs, parameters, peak_activation_bytes, notes: Vec::new() };
        };
        let survey = subject.survey();
        Cost {
            macs: figure(&survey.total.macs),
            parameters: figure(&survey.total.parameters),
            peak_activation_bytes: peak_figure(&survey.peak),
            notes: subject.omissions(&survey),
        }
    }

    pub(crate) fn cost_subject(&self, subgraph: usize) -> Result<Subject<'_>, Error> {
        Subject::of(self.shown(), subgraph).ok_or_else(|| self.no_subgraph(subgraph))
    }
}

impl Savings {
    pub(crate) fn of(saved: &cost::Savings) -> Savings {
        Savings {
            operators: saved.operators,
            macs: figure(&saved.macs),
            parameters: figure(&saved.parameters),
            written_bytes: figure(&saved.written_bytes),
        }
    }
}

/// A number that JavaScript cannot hold reaches the page as text.
pub(crate) fn figure(dim: &Dim) -> Dimension {
    match dim {
        Dim::Int(number) if cfg!(target_arch = "wasm32") && number.unsigned_abs() >= 1 << 53 => {
            Dimension::Expression(number.to_string())
        }
        _ => Dimension::of(dim),
    }
}

pub(crate) fn peak_figure(Peak(candidates): &Peak) -> Dimension {
    match &candidates[..] {
        [only] => figure(only),
        all => Dimension::Expression(format!(
            "max({})",
            all.iter().map(Dim::to_string).collect::<Vec<_>>().join(", ")
        )),
    }
}
