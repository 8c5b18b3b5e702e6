//! From the shapes that the user asks for to the axes that the walk follows, and the last check of its result.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::axes::followed;
use super::layout::Layout;
use super::walk::Walk;
use super::{Outcome, Plan};
use crate::edit::cut::FailureCheck;
use crate::edit::resize::entry_inputs;
use crate::edit::target::Located;
use crate::graph::{Model, Tensor, TensorId};
use crate::infer::{Assumptions, Basis, Condition, Dim, Fact, Facts, Size, Symbol, shape_text};

type Shapes = BTreeMap<Located, Vec<Size>>;

/// How to give inputs the `wanted` shapes. `stored` holds the facts at the stored sizes.
pub fn plan(model: &Model, stored: &Facts, wanted: Shapes, failure: FailureCheck) -> Outcome<Plan> {
    let request = Request { model, stored, failure, known_failure: failure(model, stored), wanted };
    request.ensure_sensible()?;
    let carried = request.with_batch_for_all();
    match request.plan(&carried) {
        // An input with a first axis of 1 may be a filter or a table, which has no use for a batch.
        Err(cause) if carried != request.wanted => request.plan(&request.wanted).map_err(|_| cause),
        outcome => outcome,
    }
}

struct Request<'a> {
    model: &'a Model,
    stored: &'a Facts,
    failure: FailureCheck,
    /// What is wrong with the model at any size.
    known_failure: Option<String>,
    wanted: Shapes,
}

impl Request<'_> {
    fn tensor(&self, (subgraph, id): Located) -> &Tensor {
        self.model.subgraphs[subgraph].tensor(id)
    }

    fn name(&self, (subgraph, id): Located) -> String {
        self.model.subgraphs[subgraph].describe_tensor(id)
    }

    fn ensure_sensible(&self) -> Outcome {
        for (&input, shape) in &self.wanted {
            let (name, old) = (self.name(input), Size::stored(self.tensor(input)));
            if shape.len() != old.len() {
                let (rank, text) = (old.len(), shape_text(&Fact::stored_dims(self.tensor(input))));
                return Err(format!("{name} is {text}, so its new shape needs {rank} sizes too."));
            } else if shape
                .iter()
                .zip(&old)
                .any(|(new, old)| new != old && [new, old].contains(&&Size::Fixed(0)))
            {
                return Err(format!("An axis of {name} cannot change to or from a size of 0."));
            }
        }
        Ok(())
    }

    /// A new batch is for each input of its subgraph that has an axis for one, unless the user gave that a shape.
    fn with_batch_for_all(&self) -> Shapes {
        let batch = |input: Located| {
            let shape =
                self.stored.of(input.0)[input.1.index()].shape.as_deref().filter(|shape| shape.len() > 1)?;
            Some(&shape[0]).filter(|_| self.tensor(input).shape.first() == Some(&1))
        };
        // Two dynamic axes are one batch only if the graph ties them.
        let are_tied = |a: &Dim, b: &Dim| {
            let symbols = a.as_symbol().zip(b.as_symbol()).map(|(a, b)| BTreeSet::from([a, b]));
            a == b || self.stored.conditions.iter().any(|own| Some(own.symbols()) == symbols)
        };
        let mut shapes = self.wanted.clone();
        for (&named, shape) in &self.wanted {
            let is_new = |_: &&Dim| shape.first() != Size::stored(self.tensor(named)).first();
            let Some(old) = batch(named).filter(is_new) else { continue };
            let follows = |&other: &Located| {
                other.0 == named.0 && batch(other).is_some_and(|own| *old == 1 || are_tied(old, own))
            };
            for input in entry_inputs(self.model).filter(follows) {
                let others = Size::stored(self.tensor(input)).into_iter().skip(1);
                shapes.entry(input).or_insert([shape[0].clone()].into_iter().chain(others).collect());
            }
        }
        shapes
    }

    fn infer(&self, model: &Model, input_shapes: Shapes) -> Facts {
        crate::ops::infer(model, Assumptions { input_shapes, rules: self.stored.assumptions.rules.clone() })
    }

    fn ensure_runs(&self, model: &Model, facts: &Facts) -> Outcome {
        (self.failure)(model, facts)
            .filter(|cause| Some(cause) != self.known_failure.as_ref())
            .map_or(Ok(()), Err)
    }

    /// The facts that the walk starts from. An axis that the file calls dynamic is at its new size there, since the
    /// graph follows it by itself. Where the graph does not, it is at the size that the file stores in its place.
    fn start(&self, shapes: &Shapes) -> Outcome<(Shapes, Facts)> {
        let attempt = |pinned_axes: usize| {
            let sized = |dynamic_batch: Option<i32>| {
                let shape = |(&input, new): (&Located, &Vec<Size>)| {
                    let tensor = self.tensor(input);
                    let size = |(axis, old): (usize, Size)| match (old, &new[axis], dynamic_batch) {
                        (Size::Dynamic, ..) if axis < pinned_axes => Size::Fixed(tensor.shape[axis].max(1)),
                        (Size::Dynamic, Size::Named(_) | Size::Dynamic, Some(batch)) if axis == 0 => {
                            Size::Fixed(tensor.shape[0].max(1).saturating_mul(batch))
                        }
                        (Size::Dynamic, new, _) => new.clone(),
                        (old, ..) => old,
                    };
                    (input, Size::stored(tensor).into_iter().enumerate().map(size).collect())
                };
                shapes.iter().map(shape).collect::<Shapes>()
            };
            let (start, trial) = (sized(None), sized(Some(3)));
            let is_stored = start.iter().all(|(&input, shape)| *shape == Size::stored(self.tensor(input)));
            if is_stored && trial == start {
                return Ok((start, self.stored.clone()));
            } else if trial != start {
                self.ensure_runs(self.model, &self.infer(self.model, trial))?;
            }
            let facts = self.infer(self.model, start.clone());
            self.ensure_runs(self.model, &facts).map(|()| (start, facts))
        };
        // Where one input's batch was 1, the others' must be 1 too, for the items to line up.
        let has_new_batch = shapes.iter().any(|(&input, shape)| {
            let one = Some(&Size::Fixed(1));
            Size::stored(self.tensor(input)).first() == one && shape.first() != one
        });
        let is_pinned = has_new_batch || shapes.keys().any(|&input| self.swallows_batch(input));
        let pinned = || attempt(1).or_else(|_| attempt(usize::MAX));
        attempt(is_pinned.into()).or_else(|cause: String| pinned().map_err(|_| cause))
    }

    /// Whether the file calls an input's batch dynamic, while an output has it inside another axis and a 1 in front.
    fn swallows_batch(&self, (subgraph, id): Located) -> bool {
        let shape = |id: TensorId| self.stored.of(subgraph)[id.index()].shape.as_deref().unwrap_or_default();
        let [batch, _, ..] = shape(id) else { return false };
        let swallows = |output: &[Dim]| {
            output.first() == Some(&Dim::Int(1))
                && !output.contains(batch)
                && output.iter().any(|size| batch.divides(size))
        };
        let mut outputs = self.model.subgraphs[subgraph].outputs().iter();
        batch.as_symbol().is_some_and(|own| own.placeholder() == 1)
            && outputs.any(|&output| swallows(shape(output)))
    }

    fn plan(&self, shapes: &Shapes) -> Outcome<Plan> {
        let (start, facts) = self.start(shapes)?;
        let engine = facts.engine(self.model);
        let mut walk = Walk::new(&engine, &facts);
        let subgraphs: BTreeSet<_> = shapes.keys().map(|input| input.0).collect();
        for &subgraph in &subgraphs {
            let (mut symbols, mut layouts) = (Vec::new(), BTreeMap::new());
            let own = shapes.iter().filter(|(input, _)| input.0 == subgraph);
            // The user's own inputs come first.
            for (&input, shape) in own.sorted_by_key(|(input, _)| !self.wanted.contains_key(input)) {
                let old = facts.of(subgraph)[input.1.index()]
                    .shape
                    .as_deref()
                    .filter(|old| old.len() == shape.len());
                let old =
                    old.ok_or_else(|| format!("An operator hands {} another shape.", self.name(input)))?;
                let layout = followed(&mut walk, &mut symbols, subgraph, old, &start[&input], shape);
                self.give_shape(&mut walk, input, shape, &layout);
                layouts.insert(input.1, layout);
            }
            let mut batches =
                layouts.values().filter_map(|layout| Some(layout.0.first()?.batch()?.new.clone()));
            if !batches.all_equal() {
                return Err(
                    "The inputs are given different batches. Give each the same, or leave it at 1.".into()
                );
            }
            walk.entry(subgraph, layouts)?;
        }
        let warnings = self.review(&walk.model, shapes, &subgraphs)?;
        walk.plan.warnings.extend(warnings);
        Ok(walk.plan)
    }

    /// Checks the resized model as a whole, and says at which dynamic sizes it runs.
    fn review(&self, model: &Model, shapes: &Shapes, subgraphs: &BTreeSet<usize>) -> Outcome<Vec<String>> {
        let facts = self.infer(model, Shapes::new());
        self.ensure_runs(model, &facts)?;
        // A runtime first allocates the sizes that the file stores in place of dynamic ones.
        let allocates = |facts: &Facts| {
            let on_inputs = |own: &&Condition| own.sides().into_iter().all(Dim::follows_from_inputs);
            facts.conditions.iter().filter(on_inputs).all(|own| own.holds(&Symbol::placeholder))
        };
        let is_dynamic = |shape: &[Size]| shape.iter().any(|size| !matches!(size, Size::Fixed(_)));
        let mut left =
            entry_inputs(model).filter(|input| subgraphs.contains(&input.0) && !shapes.contains_key(input));
        if let Some(input) = left.find(|&input| is_dynamic(&Size::stored(self.tensor(input))))
            && !allocates(&facts)
            && allocates(self.stored)
        {
            let name = self.name(input);
            return Err(format!("The size that the file stores for {name} no longer fits. Resize that too."));
        } else if !shapes.values().any(|shape| is_dynamic(shape)) {
            return Ok(Vec::new());
        }
        // The sentences use the names that the user gave.
        let named = self.infer(model, shapes.clone());
        let sentences =
            subgraphs.iter().map(|&subgraph| named.conditions_in_words(model, subgraph).join(" "));
        let warning = |text: String| format!("The model runs only at some sizes. {text}");
        Ok(sentences.filter(|text| !text.is_empty()).map(warning).collect())
    }

    fn give_shape(&self, walk: &mut Walk, input: Located, shape: &[Size], layout: &Layout) {
        let old = self.tensor(input);
        let size = |(size, &stored): (&Size, &i32), dynamic: Option<i32>| match size {
            Size::Fixed(size) => *size,
            _ => dynamic.unwrap_or(stored.max(1)),
        };
        let sizes =
            |dynamic| shape.iter().zip(&old.shape).map(|pair| size(pair, dynamic)).collect::<Vec<_>>();
        let shape_signature = Some(sizes(Some(-1))).filter(|sizes| sizes.contains(&-1)).unwrap_or_default();
        let (name, new) = (self.name(input), layout.text());
        let was = Fact::new(old.dtype, Some(Fact::stored_dims(old).into()), Basis::Declared).shape_text();
        let summary = match self.wanted.contains_key(&input) {
            _ if *shape == Size::stored(old) => format!("Input {name} stays {was}"),
            true => format!("Input {name} becomes {new}, from {was}"),
            false => format!("Input {name} becomes {new} as well, since each item of the batch has its own"),
        };
        walk.set_tensor(input, Tensor { shape: sizes(None), shape_signature, ..old.clone() }, summary);
    }
}
