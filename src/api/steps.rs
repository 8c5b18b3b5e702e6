//! Passes and steps, as callers see them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::edited::Edited;
use crate::analysis::cost::summary::Savings;
use crate::analysis::dimension::Dimension;
use crate::devices::Device;
use crate::error::Error;
use crate::graph::{Model, NodeId, TensorId};
use crate::passes::{self, Culprit, Pass, Plan, Remedy, Verdict};
use crate::schema::Format;

/// Which passes to run, and for which format and device.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Settings {
    /// Pass names, `default` or `none`.
    pub passes: Vec<String>,
    /// Decides which operators a pass may make, and what is saved. `None` is the model's own format.
    pub target: Option<Format>,
    /// The one device that the steps must suit, which also adds its lowerings to `default`. With `None`, the default
    /// passes make the model worse on no device.
    #[serde(default)]
    pub device: Option<String>,
    /// Whether `optimize` runs each step before and after, and takes back one that changes results.
    /// The page checks in the background instead.
    #[serde(skip)]
    pub check: bool,
    /// The keys of steps to leave out.
    #[serde(default)]
    pub(crate) skipped: Vec<String>,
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
    /// The passes that cannot be chosen together with this one.
    pub undoes: Vec<&'static str>,
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) kind: &'static str,
    /// Whether the pass changes results on purpose.
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) is_lossy: bool,
}

/// What the passes did, and what they could not.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Optimization {
    pub steps: Vec<Step>,
    /// Describes the final graph.
    pub blocked: Vec<Blocked>,
    pub operators_before: usize,
    pub operators_after: usize,
    /// What the chosen device makes of the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fit: Option<super::Fit>,
}

/// One rewrite at one place.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Step {
    pub pass: &'static str,
    pub summary: String,
    pub subgraph: usize,
    /// How many operators the whole model has after this step.
    pub operators: usize,
    pub saved: Savings,
    pub check: Check,
    /// `exact`, `within 2e-7`, or `not checked` with the reason.
    pub check_note: String,
    /// What the step makes worse on each device. Such a step comes from a pass that was named, or from a lowering
    /// whose harm a later step removes.
    pub harms: Vec<String>,
    /// Names the rewrite and its place, so that `Settings::skipped` can leave it out.
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) key: String,
    /// The position of the edit that made the step, if no pass did. `pass` is then the edit's kind.
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) edit: Option<usize>,
}

/// How a step's results compared, when the operators that it touched were run before and after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Check {
    Exact,
    Close,
    Unchecked,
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
    /// The id of the operator that `at` names.
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) node: u32,
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) culprit: Culprit,
    /// The reason without its subject, the same for every rewrite that is blocked alike.
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) predicate: String,
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) remedy: Option<Remedy>,
    /// The operators whose details list it: `node`, those that feed it, and the one that is in the way or that
    /// writes the tensor that is.
    #[serde(skip_serializing_if = "page_only")]
    pub(crate) operators: Vec<u32>,
    /// The rewrite was made, changed the results, and was taken back.
    pub is_bug: bool,
}

/// Leaves a field out of the command's JSON, where every field is a promise.
fn page_only<Field>(_: &Field) -> bool {
    cfg!(not(target_arch = "wasm32"))
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            passes: vec!["default".into()],
            target: None,
            device: None,
            check: true,
            skipped: Vec::new(),
        }
    }
}

impl Settings {
    /// `own` is the model's format.
    pub(super) fn plan(&self, own: Format, file_size: u64) -> Result<Plan, Error> {
        let target = self.target.unwrap_or(own);
        let device = self.device.as_deref().map(super::device::named).transpose()?;
        if let Some(Device { name, formats, .. }) = device.filter(|device| !device.reads(target)) {
            let wanted = formats[0];
            return Err(Error::wrong_call(format!(
                "The device {name} reads only {wanted}, but the target is {target}."
            )));
        }
        let plan = Plan::from_names(&self.passes, device, target, file_size).map_err(Error::wrong_call)?;
        Ok(Plan { skipped: self.skipped.iter().cloned().collect(), ..plan })
    }
}

impl Optimization {
    /// The blocked rewrites in groups of one pass and one kind of reason, in order of appearance.
    pub fn blocked_alike(&self) -> Vec<Vec<&Blocked>> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for blocked in &self.blocked {
            groups.entry((blocked.pass, &blocked.predicate)).or_default().push(blocked);
        }
        groups.into_values().collect()
    }
}

impl PassInfo {
    pub(super) fn of(pass: &Pass) -> PassInfo {
        PassInfo {
            name: pass.name,
            summary: pass.summary,
            default: pass.is_default(),
            undoes: pass.undoes().to_vec(),
            kind: pass.kind(),
            is_lossy: pass.role == passes::Role::Lossy,
        }
    }
}

impl Step {
    pub(super) fn of(step: &passes::Step, saved: Savings) -> Step {
        Step {
            pass: step.pass.name,
            summary: step.summary.clone(),
            subgraph: step.subgraph,
            operators: step.operators,
            saved,
            check: match step.verdict {
                Some(Verdict::Exact) => Check::Exact,
                Some(Verdict::Close(_) | Verdict::OneStep) => Check::Close,
                _ => Check::Unchecked,
            },
            check_note: step
                .verdict
                .as_ref()
                .map_or_else(|| "not checked: no check was run".into(), Verdict::to_string),
            harms: step.harms.clone(),
            key: step.key.clone(),
            edit: None,
        }
    }

    pub(super) fn of_edit(edited: &Edited, index: usize) -> Step {
        let (step, earlier) = (&edited.steps[index], &edited.steps[..index]);
        let before =
            earlier.last().map_or_else(|| edited.source.model.operator_count(), |step| step.operators);
        let [macs, parameters, written_bytes] = [const { Dimension::Size(0) }; 3];
        let pass = edited.edits[step.edit].kind();
        Step {
            pass,
            summary: step.summary.clone(),
            subgraph: step.subgraph,
            operators: step.operators,
            saved: Savings {
                operators: before as i64 - step.operators as i64,
                macs,
                parameters,
                written_bytes,
            },
            check: Check::Unchecked,
            check_note: "not checked: an edit changes the model on purpose".into(),
            harms: step.warnings.clone(),
            key: format!("{pass} {} {}", step.subgraph, step.summary),
            edit: Some(step.edit),
        }
    }
}

impl Blocked {
    pub(super) fn of(blocked: &passes::Blocked, model: &Model) -> Blocked {
        let (graph, anchor) = (&model.subgraphs[blocked.subgraph], blocked.anchor);
        let culprit = match blocked.reason.culprit {
            Culprit::Node(id) => Some(NodeId(id)),
            Culprit::Tensor(id) => graph.get_tensor(TensorId(id)).and_then(|_| graph.producer(TensorId(id))),
        };
        let feeders = graph.node(anchor).reads().filter_map(|operand| graph.producer(operand));
        let operators = feeders.chain([anchor]).chain(culprit).map(|id| id.0).collect();
        Blocked {
            operators,
            pass: blocked.pass.name,
            at: graph.describe_node(anchor),
            reason: blocked.reason.describe(graph),
            subgraph: blocked.subgraph,
            node: anchor.0,
            culprit: blocked.reason.culprit,
            predicate: blocked.reason.predicate.clone(),
            remedy: blocked.reason.remedy.clone(),
            is_bug: blocked.reason.is_bug(),
        }
    }
}
