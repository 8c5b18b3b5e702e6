//! A device's blockers, one by one and grouped by their cause.

use indexmap::IndexMap;
use serde::Serialize;

use crate::devices::{Blocker, Effect};
use crate::graph::Model;

/// One thing that a device does not take.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Refused {
    /// The operator's name in the schema, or a custom operator's own. Empty if no one operator is at fault.
    pub op: String,
    /// The rule and the offending value, in a sentence.
    pub reason: String,
    /// The offending value alone. It may be empty.
    pub found: String,
    pub subgraph: usize,
    /// The operator's index in the file, or a later number if a step made it.
    pub operator: Option<u32>,
    /// Likewise for the tensor at fault.
    pub tensor: Option<u32>,
    /// An index into `causes`.
    pub cause: usize,
}

/// A rule that some operators of one kind break.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Cause {
    pub op: String,
    pub rule: String,
    pub effect: Effect,
    /// The releases or back ends that it holds for, if not the one that the device describes.
    pub only_in: Option<&'static str>,
    pub count: usize,
}

/// The refusals, the defects, and the causes of both, with the worst effects first.
pub(super) fn list(model: &Model, blockers: &[Blocker]) -> (Vec<Refused>, Vec<Refused>, Vec<Cause>) {
    let mut sorted: Vec<_> = blockers.iter().collect();
    sorted.sort_by_key(|blocker| blocker.refusal.effect);
    let (mut refused, mut defects, mut causes) = (Vec::new(), Vec::new(), IndexMap::new());
    for &Blocker { subgraph, node, ref refusal } in sorted {
        let op = node.map(|id| model.subgraphs[subgraph].node(id).title()).unwrap_or_default();
        let entry = causes.entry((op.clone(), &refusal.rule, refusal.effect));
        let cause = entry.index();
        let new = || Cause {
            op: op.to_string(),
            rule: refusal.rule.clone(),
            effect: refusal.effect,
            only_in: refusal.only_in,
            count: 0,
        };
        entry.or_insert_with(new).count += 1;
        let list = if refusal.effect == Effect::Defect { &mut defects } else { &mut refused };
        list.push(Refused {
            op: op.into(),
            reason: refusal.reason(),
            found: refusal.found.clone(),
            subgraph,
            operator: node.map(|id| id.0),
            tensor: refusal.tensor.map(|id| id.0),
            cause,
        });
    }
    (refused, defects, causes.into_values().collect())
}
