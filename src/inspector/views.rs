//! Passes and steps, as callers see them.

use serde::{Deserialize, Serialize};

use super::{Error, ErrorKind};
use crate::graph::Model;
use crate::passes::{self, Culprit, Pass};
use crate::schema::Format;

/// Which passes to run, and for which format.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Settings {
    /// Pass names, `default` or `none`.
    pub passes: Vec<String>,
    /// Decides which operators a pass may make, and what is saved. `None` is the model's own format.
    pub target: Option<Format>,
}

/// One entry of the catalog.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct PassInfo {
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether `default` includes it.
    pub default: bool,
}

/// What the passes did, and what they could not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Optimization {
    pub steps: Vec<Step>,
    /// Describes the final graph.
    pub blocked: Vec<Blocked>,
    pub operators_before: usize,
    pub operators_after: usize,
}

/// One rewrite at one place.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Step {
    pub pass: &'static str,
    pub summary: String,
    pub subgraph: usize,
    /// How many the whole model has after this step.
    pub operators: usize,
}

/// A rewrite whose operators are there, but which is not safe.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Blocked {
    pub pass: &'static str,
    /// The last operator of the pattern.
    pub at: String,
    pub reason: String,
    pub subgraph: usize,
    /// Ids mean something to the page only.
    #[cfg_attr(not(target_arch = "wasm32"), serde(skip), allow(dead_code))]
    pub(crate) node: u32,
    #[cfg_attr(not(target_arch = "wasm32"), serde(skip), allow(dead_code))]
    pub(crate) culprit: Culprit,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { passes: vec!["default".into()], target: None }
    }
}

impl Settings {
    pub(crate) fn select(&self) -> Result<Vec<&'static Pass>, Error> {
        passes::select(&self.passes).map_err(|cause| Error::new(ErrorKind::WrongCall, cause))
    }
}

impl PassInfo {
    pub(super) fn of(pass: &Pass) -> PassInfo {
        PassInfo { name: pass.name, summary: pass.summary, default: pass.is_default() }
    }
}

impl Step {
    pub(super) fn of(step: &passes::Step) -> Step {
        Step {
            pass: step.pass.name,
            summary: step.summary.clone(),
            subgraph: step.subgraph,
            operators: step.operators,
        }
    }
}

impl Blocked {
    pub(super) fn of(blocked: &passes::Blocked, model: &Model) -> Blocked {
        let graph = &model.subgraphs[blocked.subgraph];
        Blocked {
            pass: blocked.pass.name,
            at: graph.describe_node(blocked.anchor),
            reason: blocked.reason.describe(graph),
            subgraph: blocked.subgraph,
            node: blocked.anchor.0,
            culprit: blocked.reason.culprit,
        }
    }
}
