//! Makes edits one after another, and records each as steps.

use super::cut::FailureCheck;
use super::{Edit, Outcome, metadata, ports};
use crate::format::file::ModelFile;
use crate::graph::{Change, Model, ModelChange, Tensor};
use crate::infer::{Assumptions, Basis, Facts};
use crate::passes::State;
use crate::schema::Format;

/// One change with one reason. Most edits make one step.
pub struct EditStep {
    /// The position of its edit.
    pub edit: usize,
    pub subgraph: usize,
    pub summary: String,
    /// What the user must know beyond the summary, in sentences.
    pub warnings: Vec<String>,
    /// How many operators the whole model has afterwards.
    pub operators: usize,
    changes: Vec<ModelChange>,
}

impl EditStep {
    pub fn redo(&self, model: &mut Model) {
        self.changes.iter().for_each(|change| change.redo(model));
    }
}

#[derive(Debug)]
pub struct Refusal {
    /// The position of the edit that was refused.
    pub edit: usize,
    pub cause: String,
}

/// An edit at work. It changes `model` as it likes, and calls `step` after each change that has a reason of its own.
///
/// A port keeps its tensor's id through every edit. Afterwards, stored shapes and metadata follow by themselves.
pub(super) struct Editor<'a> {
    pub file: &'a ModelFile,
    /// The model as it was opened, in which names are looked up.
    pub source: &'a Model,
    /// The format that will be saved, whose runtimes decide among the ways to make an edit.
    pub target: Format,
    pub earlier: &'a [Edit],
    /// The model ahead of this edit, at its stored sizes.
    pub before: &'a State,
    pub model: Model,
    /// The model as of the last step.
    recorded: Model,
    pub failure: FailureCheck,
    edit: usize,
    steps: Vec<EditStep>,
    warnings: Vec<String>,
}

/// Makes the edits on `source`, whose facts are those at its stored sizes.
pub fn replay(
    file: &ModelFile,
    source: &State,
    edits: &[Edit],
    target: Format,
    failure: FailureCheck,
) -> Result<(State, Vec<EditStep>), Refusal> {
    let (mut state, mut steps) = (source.clone(), Vec::new());
    for (position, edit) in edits.iter().enumerate() {
        let mut editor = Editor {
            file,
            source: &source.model,
            target,
            earlier: &edits[..position],
            before: &state,
            model: state.model.clone(),
            recorded: state.model.clone(),
            failure,
            edit: position,
            steps: Vec::new(),
            warnings: Vec::new(),
        };
        let facts = super::apply(&mut editor, edit).and_then(|()| editor.finish(edit));
        let facts = facts.map_err(|cause| Refusal { edit: position, cause })?;
        steps.append(&mut editor.steps);
        state = State { model: editor.model, facts };
    }
    // Two ports may swap their names, so only the end result must tell them apart.
    ports::ensure_distinct_names(&source.model, &state.model).map_err(|cause| {
        let last_rename = edits.iter().rposition(|edit| matches!(edit, Edit::Rename { .. }));
        Refusal { edit: last_rename.unwrap_or(edits.len().saturating_sub(1)), cause }
    })?;
    if let Some(last) = steps.last_mut() {
        last.warnings.extend(metadata::new_obstacles(&source.model, &state.model, edits));
    }
    Ok((state, steps))
}

impl Editor<'_> {
    /// Ends a step. The summary is worded like a pass's: what happened and why, with no full stop.
    pub fn step(&mut self, subgraph: usize, summary: String) {
        let change = self.record();
        self.push_step(subgraph, summary, change);
    }

    /// Makes a step of a change that was tried on a copy of `model`. Unlike `step`, it does not go through the graph.
    pub fn step_by(&mut self, subgraph: usize, summary: String, change: Change) {
        change.redo(&mut self.model.subgraphs[subgraph]);
        change.redo(&mut self.recorded.subgraphs[subgraph]);
        self.push_step(subgraph, summary, ModelChange::Inside(subgraph, change));
    }

    fn push_step(&mut self, subgraph: usize, summary: String, change: ModelChange) {
        let (changes, operators) = (vec![change], self.model.operator_count());
        let warnings = std::mem::take(&mut self.warnings);
        self.steps.push(EditStep { edit: self.edit, subgraph, summary, warnings, operators, changes });
    }

    /// Adds a sentence to the step under way, or else to the edit's last.
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Infers all of `model` as it is now.
    pub fn infer(&self) -> Facts {
        crate::ops::infer(&self.model, Assumptions::clone(&self.before.facts.assumptions))
    }

    /// A name for a new tensor that no other has, since later edits can refer to it in no other way.
    pub fn fresh_name(&self, wanted: &str) -> String {
        let graphs = || self.model.subgraphs.iter().chain(&self.source.subgraphs);
        let is_free = |name: &String| {
            graphs().flat_map(|graph| graph.tensors()).all(|(_, own)| own.name != name.as_str())
        };
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        std::iter::once(wanted.to_owned()).chain(numbered).find(is_free).expect("endless names")
    }

    fn record(&mut self) -> ModelChange {
        let change = ModelChange::between(&self.recorded, &mut self.model);
        change.redo(&mut self.recorded);
        change
    }

    /// Adds what follows from the edit to its last step.
    fn finish(&mut self, edit: &Edit) -> Outcome<Facts> {
        let mut facts = self.infer();
        if self.store_changed_shapes(&facts) {
            facts = self.infer();
        }
        self.keep_outputs_as_static_as_inputs();
        metadata::follow_ports(self, edit)?;
        let change = self.record();
        let last = self.steps.last_mut().expect("every edit makes a step");
        last.changes.push(change);
        last.warnings.append(&mut self.warnings);
        Ok(facts)
    }

    /// LiteRT's compiled model sees a dynamic size only in a tensor with `has_rank`, which old converters never set.
    /// MediaPipe fails on a model in which it sees a dynamic output, and no dynamic input.
    fn keep_outputs_as_static_as_inputs(&mut self) {
        let is_dynamic = |tensor: &Tensor| tensor.shape_signature.contains(&-1);
        for (graph, old) in self.model.subgraphs.iter_mut().zip(&self.before.model.subgraphs) {
            if !graph.inputs().iter().map(|&id| graph.tensor(id)).any(|own| is_dynamic(own) && !own.has_rank)
            {
                continue;
            }
            for id in graph.outputs().to_vec() {
                let (tensor, had_rank) =
                    (graph.tensor(id), old.get_tensor(id).is_some_and(|own| own.has_rank));
                if is_dynamic(tensor) && tensor.has_rank && !(had_rank && old.outputs().contains(&id)) {
                    graph.replace_tensor(id, Tensor { has_rank: false, ..tensor.clone() });
                }
            }
        }
    }

    /// Stores each shape and type that the edit changed. Says whether there was any.
    fn store_changed_shapes(&mut self, facts: &Facts) -> bool {
        let mut is_any = false;
        for (subgraph, graph) in self.model.subgraphs.iter_mut().enumerate() {
            let (old, new) = (self.before.facts.of(subgraph), facts.of(subgraph));
            let restated = graph.tensors().filter_map(|(id, stored)| {
                let (old, new) = (old.get(id.index()), &new[id.index()]);
                let is_inferred = matches!(new.basis, Basis::Rule | Basis::Passed) && new.shape.is_some();
                let tensor = (is_inferred && old != Some(new)).then(|| new.restate_exactly(stored))?;
                let is_news = old.is_none_or(|old| old.restate_exactly(stored) != tensor);
                (is_news && tensor != *stored).then_some((id, tensor))
            });
            for (id, tensor) in restated.collect::<Vec<_>>() {
                graph.replace_tensor(id, tensor);
                is_any = true;
            }
        }
        is_any
    }
}
