//! Follows the resized axes into branches, loops and the decompositions of composite operators.

use itertools::Itertools;

use super::Outcome;
use super::layout::{Axis, Layout, agree};
use super::walk::Walk;
use crate::graph::NodeId;
use crate::infer::{DEEPEST_CALL, Dim};
use crate::schema::{Loop, Op};

/// The layout of each argument or result that follows a resized axis.
type Passed = Vec<Option<Layout>>;

impl Walk<'_> {
    pub fn call(&mut self, id: NodeId) -> Outcome {
        let node = self.old_graph().node(id);
        let first = match node.op {
            Op::IF | Op::STABLEHLO_CASE => 1,
            Op::CALL | Op::STABLEHLO_COMPOSITE | Op::WHILE | Op::STABLEHLO_WHILE => 0,
            _ => return Err(self.unknown(id)),
        };
        if let Some(input) = node.reads().find(|input| self.frame.counts_items.contains(input)) {
            return Err(self.miscounts(input));
        }
        let results = match node.op {
            Op::WHILE | Op::STABLEHLO_WHILE => self.repeat(id)?,
            Op::STABLEHLO_COMPOSITE => self.composite(id)?,
            _ if first == 1 && self.passed(id, 0).first().is_some_and(Option::is_some) => {
                return Err(self.decides_for_all(id));
            }
            _ => {
                let (arguments, mut results) = (self.passed(id, first), None);
                for (_, callee) in self.old.model.callees(node) {
                    let own = self.enter(id, callee, &arguments, results.as_ref())?;
                    if results.get_or_insert(own.clone()).iter().zip(&own).any(|(a, b)| !is_alike(a, b)) {
                        return Err(self.about(id, "has branches whose results would differ in size"));
                    }
                }
                results.unwrap_or_default()
            }
        };
        let mut layouts = Vec::new();
        for (position, result) in results.iter().enumerate().take(node.outputs.len()) {
            layouts.push(
                rebased(result.as_ref(), self.old_output(id, position)?).ok_or_else(|| self.unknown(id))?,
            );
        }
        self.finish(id, layouts)
    }

    fn passed(&self, id: NodeId, first: usize) -> Passed {
        let inputs = self.graph().node(id).inputs.iter().skip(first);
        inputs.map(|input| self.frame.layouts.get(&(*input)?).cloned()).collect()
    }

    /// A delegate may run a kernel of its own for a composite, which goes by its attributes and takes the batch first.
    fn composite(&mut self, id: NodeId) -> Outcome<Passed> {
        for (operand, layout) in self.followed_operands(id) {
            if layout.batch_axis().is_some() && layout != layout.with_batch_on(0) {
                self.move_batch(id, operand, layout.with_batch_on(0), "where a delegate's kernel takes it")?;
            }
        }
        let (arguments, steps) = (self.passed(id, 0), self.plan.rewrites.len());
        let (_, callee) =
            self.old.model.callees(self.old_graph().node(id)).next().ok_or_else(|| self.unknown(id))?;
        let results = self.enter(id, callee, &arguments, None)?;
        let is_only_batch =
            arguments.iter().flatten().all(|layout| !layout.flat().without_batch().is_changed());
        let is_batch_first = results
            .iter()
            .flatten()
            .all(|layout| layout.flat().ahead_of_batch() == 1 || layout.batch_axis().is_none());
        match is_batch_first && (is_only_batch || self.plan.rewrites.len() == steps) {
            true => Ok(results),
            false => {
                Err(self.about(id, "may spell out the old size in its attributes, which a delegate goes by"))
            }
        }
    }

    /// A state that starts as a constant gains the batch in the first round, so the body is walked until none does.
    fn repeat(&mut self, id: NodeId) -> Outcome<Passed> {
        let node = self.old_graph().node(id);
        let callee = |key| usize::try_from(node.get(key)).ok().filter(|&index| index < self.callers.len());
        let (condition, body) = callee(Loop::COND_SUBGRAPH_INDEX)
            .zip(callee(Loop::BODY_SUBGRAPH_INDEX))
            .ok_or_else(|| self.unknown(id))?;
        let mut state = self.passed(id, 0);
        loop {
            let steps = self.plan.rewrites.len();
            let results = self.enter(id, body, &state, Some(&state))?;
            let gained: Vec<_> = state
                .iter()
                .zip(&results)
                .positions(|(before, after)| before.is_none() && after.is_some())
                .collect();
            if gained.is_empty() && state.iter().zip(&results).all(|(a, b)| is_alike(a, b)) {
                break;
            } else if gained.is_empty() {
                return Err(self.about(id, "has a state whose size would differ from round to round"));
            }
            for rewrite in self.plan.rewrites.drain(steps..).rev() {
                rewrite.change.undo(&mut self.model.subgraphs[rewrite.subgraph]);
            }
            for at in gained {
                // Only an outermost batch is a plain repetition of the first value.
                state[at] = results[at]
                    .as_ref()
                    .map(|layout| layout.with_batch_on(layout.batch_axis().unwrap_or_default()));
            }
        }
        if self.enter(id, condition, &state, None)?.iter().any(Option::is_some) {
            return Err(self.decides_for_all(id));
        }
        for (operand, given) in self.passed(id, 0).into_iter().enumerate() {
            let Some(Layout(axes)) = state[operand].as_ref().filter(|_| given.is_none()) else { continue };
            if self.operand(id, operand)?.0.len() != axes.len() {
                return Err(self.unknown(id));
            }
            for (index, axis) in axes.iter().enumerate() {
                if axis.without_batch().is_changed() {
                    self.lengthen(id, operand, index, &axis.without_batch())?;
                }
            }
            if let Some((index, batch)) =
                axes.iter().enumerate().find_map(|(index, axis)| Some((index, axis.batch()?)))
            {
                self.repeat_for_items(id, operand, index, batch)?;
            }
        }
        Ok(state)
    }

    /// Walks a subgraph that node `id` runs. Its results get the batch where `wanted` has it.
    fn enter(
        &mut self,
        id: NodeId,
        callee: usize,
        arguments: &Passed,
        wanted: Option<&Passed>,
    ) -> Outcome<Passed> {
        let graph = &self.old.model.subgraphs[callee];
        if self.callers[callee] > 1 || self.model.is_entry(callee) || self.frame.depth >= DEEPEST_CALL {
            return Err(self.about(
                id,
                format_args!(
                    "shares subgraph {callee} with other callers, which may need it at another size"
                ),
            ));
        }
        let (old, inputs) = (self.old_facts.of(self.frame.subgraph), &self.old_graph().node(id).inputs);
        let is_new_number = |input: &Option<_>| {
            input.is_some_and(|input: crate::graph::TensorId| {
                old[input.index()].values != self.frame.facts[input.index()].values
            })
        };
        let renumbered: Vec<_> =
            inputs.iter().skip(inputs.len().saturating_sub(arguments.len())).map(is_new_number).collect();
        let inside = |(input, argument): (&crate::graph::TensorId, &Option<Layout>)| match argument {
            Some(_) => Some(Some(rebased(
                argument.as_ref(),
                self.old_facts.of(callee)[input.index()].shape.as_deref()?,
            )?)),
            None => Some(None),
        };
        let layouts: Option<Passed> = graph.inputs().iter().zip(arguments).map(inside).collect();
        let layouts =
            layouts.filter(|_| graph.inputs().len() == arguments.len()).ok_or_else(|| self.unknown(id))?;

        let outer = self.start(callee, self.frame.depth + 1);
        for ((&input, layout), is_renumbered) in graph.inputs().iter().zip(layouts).zip(renumbered) {
            self.frame.facts[input.index()].values.take_if(|_| is_renumbered);
            layout.into_iter().for_each(|layout| self.note(input, layout));
        }
        let results = self.visit_all().and_then(|()| {
            for (&output, wanted) in graph.outputs().iter().zip(wanted.into_iter().flatten()) {
                let (own, axis) = (self.layout(output), wanted.as_ref().and_then(Layout::batch_axis));
                if let Some((own, axis)) = own
                    .filter(|own| own.batch_axis().is_some() && !is_alike(&Some(own.clone()), wanted))
                    .zip(axis)
                {
                    self.settle_output(output, own.with_batch_on(axis.min(own.0.len() - 1)))?;
                }
            }
            Ok(graph.outputs().iter().map(|output| self.frame.layouts.get(output).cloned()).collect())
        });
        self.frame = outer;
        results
    }

    fn decides_for_all(&self, id: NodeId) -> String {
        self.about(id, "chooses its way by the data, and can take only one way for all items of a batch")
    }
}

/// The layout for a tensor of this old shape. A size that is not followed may be better known on one side of a call.
fn rebased(layout: Option<&Layout>, shape: &[Dim]) -> Option<Layout> {
    let Some(Layout(axes)) = layout else { return Some(Layout::fixed(shape)) };
    let axis = |(axis, size): (&Axis, &Dim)| match axis.is_changed() {
        true => (axis.old_size() == *size).then(|| axis.clone()),
        false => Some(Axis::fixed(size)),
    };
    axes.iter().zip(shape).map(axis).collect::<Option<_>>().filter(|_| axes.len() == shape.len()).map(Layout)
}

/// Whether the same axes change in both, to the same size and with the batch at the same place.
fn is_alike(a: &Option<Layout>, b: &Option<Layout>) -> bool {
    let changed = |layout: &Option<Layout>| {
        Vec::from_iter(
            layout
                .iter()
                .flat_map(|layout| layout.0.iter().cloned().enumerate())
                .filter(|(_, axis)| axis.is_changed()),
        )
    };
    let (a, b) = (changed(a), changed(b));
    let batch = |axis: &Axis| axis.batch().map(|_| axis.ahead_of_batch());
    a.len() == b.len()
        && a.iter()
            .zip(&b)
            .all(|((i, a), (j, b))| i == j && agree(&a.size(), &b.size()) && batch(a) == batch(b))
}
