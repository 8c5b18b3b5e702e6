//! The totals of a model, and the savings of a step, in the public types.

use serde::Serialize;

use super::{CostCounter, Peak};
use crate::analysis::dimension::Dimension;
use crate::infer::Dim;
use crate::passes::State;

/// What one run of a subgraph costs. Custom operators and the subgraphs that it calls are left out.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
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

/// Each figure before a step minus the same figure after it, so what the step adds is negative.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Savings {
    pub operators: i64,
    pub macs: Dimension,
    pub parameters: Dimension,
    /// The bytes of the tensors that operators write.
    pub written_bytes: Dimension,
}

impl Cost {
    /// The cost of the first subgraph.
    pub(crate) fn of(state: &State) -> Cost {
        let Some(counter) = CostCounter::of(state, 0) else {
            let [macs, parameters, peak_activation_bytes] = [const { Dimension::Size(0) }; 3];
            return Cost { macs, parameters, peak_activation_bytes, notes: Vec::new() };
        };
        let costs = counter.count();
        Cost {
            macs: figure(&costs.total.macs),
            parameters: figure(&costs.total.parameters),
            peak_activation_bytes: peak_figure(&costs.peak),
            notes: counter.omissions(&costs),
        }
    }
}

/// A number that JavaScript cannot hold reaches the page as text.
pub(super) fn figure(dim: &Dim) -> Dimension {
    match dim {
        Dim::Int(number) if cfg!(target_arch = "wasm32") && number.unsigned_abs() >= 1 << 53 => {
            Dimension::Expression(number.to_string())
        }
        _ => Dimension::of(dim),
    }
}

pub(super) fn peak_figure(Peak(candidates): &Peak) -> Dimension {
    match &candidates[..] {
        [only] => figure(only),
        all => Dimension::Expression(format!(
            "max({})",
            all.iter().map(Dim::to_string).collect::<Vec<_>>().join(", ")
        )),
    }
}
