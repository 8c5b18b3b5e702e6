//! Making edits, what they can change, and whether their result may be saved.

use std::collections::HashSet;

use serde::Serialize;

use super::edited::Edited;
use super::timeline::Timeline;
use super::{Edit, Error, Inspector, Severity, Snapshot, Subject};
use crate::analysis::problems::{self, Problem};
use crate::edit::options::{self, EditableOption};
use crate::edit::{Refusal, constants, target};
use crate::graph::{Node, Referent, Tensor};
use crate::passes::State;

impl Inspector {
    /// Replaces all the edits, and forgets the passes' steps. After a refusal, nothing has changed.
    pub(crate) fn set_edits(&mut self, edits: Vec<Edit>) -> Result<(), Refusal> {
        self.restart(self.timeline.edited.source.model.clone(), edits, &self.assumptions().clone())
    }

    /// The arguments of `fuselens edit` that make the same edits, not yet quoted for a shell.
    pub(crate) fn edit_arguments(&self) -> Vec<String> {
        self.timeline.edited.edits.iter().flat_map(Edit::arguments).collect()
    }
}

/// What edits can change of a constant or an operator.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Editable {
    /// A `.npy` file can replace any. `values` is the text to edit, if it is small. It has real numbers even where
    /// the constant `is_quantized`.
    Constant {
        name: String,
        values: Option<String>,
        is_quantized: bool,
    },
    Operator {
        name: String,
        options: Vec<EditableOption>,
    },
    Locked {
        reason: String,
    },
}

impl Snapshot<'_> {
    /// As of the last edit, since a new one goes there. `None` for what has neither values nor options.
    pub fn editable(&self, subgraph: usize, subject: Subject) -> Option<Editable> {
        let shown = self.graph(subgraph).ok()?;
        let edited = &self.inspector.model().subgraphs[subgraph];
        let name = self.name_for_edit(subgraph, subject).ok();
        let passed = || {
            let reason =
                "A step made, changed or removed this. Edit the model at the last step ahead of the passes.";
            Some(Editable::Locked { reason: reason.into() })
        };
        match subject.referent()? {
            Referent::Tensor(id) => {
                let tensor = shown.get_tensor(id).filter(|_| shown.is_constant(id))?;
                let is_kept = |own: &&Tensor| {
                    self.step < self.inspector.timeline.edit_steps() || std::ptr::eq(*own, tensor)
                };
                let Some((name, tensor)) = name.zip(edited.get_tensor(id).filter(is_kept)) else {
                    return passed();
                };
                Some(match constants::ensure_editable(edited, id) {
                    Ok(()) => Editable::Constant {
                        name,
                        values: constants::as_text(tensor),
                        is_quantized: tensor.is_quantized(),
                    },
                    Err(reason) => Editable::Locked { reason },
                })
            }
            Referent::Node(id) => {
                let node = shown.get_node(id).filter(|node| !options::list(shown, node).is_empty())?;
                let is_kept = |own: &&Node| {
                    self.step < self.inspector.timeline.edit_steps()
                        || (own.op, &own.options) == (node.op, &node.options)
                };
                let Some((name, node)) = name.zip(edited.get_node(id).filter(is_kept)) else {
                    return passed();
                };
                Some(Editable::Operator { name, options: options::list(edited, node) })
            }
        }
    }

    /// Refuses a model that the edits have broken. Otherwise says what they make worse on each device.
    pub(super) fn review_edits(&self) -> Result<Vec<String>, Error> {
        let Timeline { edited, plan, .. } = &self.inspector.timeline;
        if self.step == 0 || edited.steps.is_empty() {
            return Ok(Vec::new());
        }
        let errors = |state: &State| {
            let all = problems::find(state.candidate(&edited.source.model, plan.target), None);
            all.into_iter().filter(|problem| problem.severity == Severity::Error)
        };
        let site = |problem: &Problem| (problem.subgraph, problem.node, problem.device);
        let old: HashSet<_> = errors(&edited.source).map(|problem| site(&problem)).collect();
        // The passes neither add errors nor keep the ids of what is at fault.
        let is_new = |problem: &Problem| !old.contains(&site(problem));
        if let Some(problem) =
            errors(&self.start).find(is_new).filter(|_| errors(&self.state).next().is_some())
        {
            return Err(Error::wrong_call(format!("The edits break the model. {}", problem.message)));
        }
        Ok(super::harms::find(&edited.source, &self.state, plan))
    }

    /// The name by which a further edit refers to a node or tensor of this step.
    pub fn name_for_edit(&self, subgraph: usize, subject: Subject) -> Result<String, Error> {
        let Edited { source, end, .. } = &*self.inspector.timeline.edited;
        let name =
            subject.referent().and_then(|thing| target::name_of(&source.model, &end.model, subgraph, thing));
        name.ok_or_else(|| {
            Error::wrong_call("Edits come ahead of the passes, and the model does not have this there.")
        })
    }
}
