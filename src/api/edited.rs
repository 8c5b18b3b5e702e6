//! The first part of a timeline: the opened model, and the steps of the user's edits.

use std::cell::RefCell;
use std::rc::Rc;

use crate::edit::{self, Edit, EditStep, Refusal};
use crate::format::file::ModelFile;
use crate::graph::Model;
use crate::infer::{Assumptions, Size};
use crate::passes::State;
use crate::schema::Format;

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
        target: Format,
        assumptions: &Assumptions,
        sized: &Model,
    ) -> Result<Edited, Refusal> {
        if edits.is_empty() {
            return Ok(Edited::none(inferred(source, assumptions, sized)));
        }
        let stored = Assumptions { rules: assumptions.rules.clone(), ..Assumptions::default() };
        let source = inferred(source, &stored, sized);
        let (end, steps) = edit::replay(file, &source, &edits, target, super::snapshot::failure)?;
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
