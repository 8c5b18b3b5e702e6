//! The first part of a timeline: the opened model, and the steps of the user's edits.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use serde::Serialize;

use super::timeline::Timeline;
use super::{Edit, Error, Inspector, Severity, Snapshot, Subject};
use crate::analysis::problems::{self, Problem};
use crate::edit::options::{self, EditableOption};
use crate::edit::{self, EditStep, Refusal, constants, target};
use crate::format::file::ModelFile;
use crate::graph::{Model, Node, Referent, Tensor};
use crate::infer::{Assumptions, Size};
use crate::passes::{self, State};

/// Two panes, and one more for a query about another step.
const KEPT_STATES: usize = 3;

pub(super) struct Edited {
    /// Before any edit. If there are edits, it is at its stored sizes.
    pub source: Rc<State>,
    pub edits: Vec<Edit>,
    pub steps: Vec<EditStep>,
    /// After all the edits, and at the sizes that the user tries. The passes start here.
    pub end: Rc<State>,
    /// The steps that were asked for last. Each other is inferred when it is, since a resize may make hundreds.
    states: RefCell<Vec<(usize, Rc<State>)>>,
}

impl Edited {
    pub fn none(state: Rc<State>) -> Edited {
        Edited {
            source: state.clone(),
            edits: Vec::new(),
            steps: Vec::new(),
            end: state,
            states: RefCell::default(),
        }
    }

    /// Makes `edits` on `source`. The sizes in `assumptions` are meant for the inputs of `sized`.
    pub fn new(
        file: &ModelFile,
        source: Model,
        edits: Vec<Edit>,
        assumptions: &Assumptions,
        sized: &Model,
    ) -> Result<Edited, Refusal> {
        if edits.is_empty() {
            return Ok(Edited::none(inferred(source, assumptions, sized)));
        }
        let stored = Assumptions { rules: assumptions.rules.clone(), ..Assumptions::default() };
        let source = inferred(source, &stored, sized);
        let (end, steps) = edit::replay(file, &source, &edits)?;
        let end =
            if assumptions.is_resized() { inferred(end.model, assumptions, sized) } else { Rc::new(end) };
        Ok(Edited { source, edits, steps, end, states: RefCell::default() })
    }

    pub fn state_at(&self, step: usize) -> Rc<State> {
        if step >= self.steps.len() {
            return self.end.clone();
        }
        let mut states = self.states.borrow_mut();
        let kept = states.iter().position(|(own, _)| *own == step).map(|position| states.remove(position).1);
        let state = kept.unwrap_or_else(|| {
            let mut model = self.source.model.clone();
            self.steps[..step].iter().for_each(|step| step.redo(&mut model));
            inferred(model, &self.end.facts.assumptions, &self.end.model)
        });
        states.insert(0, (step, state.clone()));
        states.truncate(KEPT_STATES);
        state
    }

    /// The step that ends the edit which `step` leaves half made.
    pub fn unfinished_at(&self, step: usize) -> Option<usize> {
        let edit = self.steps.get(step.checked_sub(1)?)?.edit;
        Some(self.steps.partition_point(|own| own.edit <= edit)).filter(|&last| last > step)
    }
}

/// A size that the user tries holds only for an input that has the same stored shape as in `sized`.
fn inferred(model: Model, assumptions: &Assumptions, sized: &Model) -> Rc<State> {
    let mut assumptions = assumptions.clone();
    assumptions.input_shapes.retain(|&(subgraph, id), _| {
        let [own, meant] = [&model, sized].map(|model| {
            let graph = &model.subgraphs[subgraph];
            graph.inputs().contains(&id).then(|| Size::stored(graph.tensor(id)))
        });
        own.is_some() && own == meant
    });
    Rc::new(State { facts: crate::ops::infer(&model, assumptions), model })
}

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
            return Err(Error::unsavable(format!("The edits break the model. {}", problem.message)));
        }
        let harms = passes::harms(&edited.source, &self.state, plan);
        Ok(harms.into_iter().map(|harm| format!("After the edits, {harm}.")).collect())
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
