//! Follows the resized axes into branches and the decompositions of composite operators.

use super::Outcome;
use super::layout::{Axis, Layout, agree};
use super::walk::Walk;
use crate::graph::NodeId;
use crate::infer::{DEEPEST_CALL, Dim};
use crate::schema::Op;

/// The layout of each argument or result that follows a resized axis.
pub type Passed = Vec<Option<Layout>>;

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
                let (arguments, mut results) = (self.passed(id, first), None::<Passed>);
                for (_, callee) in self.old.model.callees(node) {
                    let own =
                        self.enter(id, callee, &arguments, results.as_deref().unwrap_or_default(), &|_| {
                            Ok(())
                        })?;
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

    pub fn passed(&self, id: NodeId, first: usize) -> Passed {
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
        let results = self.enter(id, callee, &arguments, &[], &|_| Ok(()))?;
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

    /// Walks a subgraph that node `id` runs. Its results get the batch where `wanted` has it, and `prepare` runs first.
    pub fn enter(
        &mut self,
        id: NodeId,
        callee: usize,
        arguments: &Passed,
        wanted: &[Option<Layout>],
        prepare: &dyn Fn(&mut Walk) -> Outcome,
    ) -> Outcome<Passed> {
        let (graph, inside) = (&self.old.model.subgraphs[callee], self.old_facts.of(callee));
        if self.callers[callee] > 1 || self.model.is_entry(callee) || self.frame.depth >= DEEPEST_CALL {
            return Err(
                self.about(id, format!("shares subgraph {callee}, which others need at the old size"))
            );
        }
        let (outside, operands) = (self.old_facts.of(self.frame.subgraph), &self.old_graph().node(id).inputs);
        let first = operands.len().checked_sub(graph.inputs().len()).ok_or_else(|| self.unknown(id))?;
        let mut given = Vec::new();
        for ((&input, argument), operand) in graph.inputs().iter().zip(arguments).zip(&operands[first..]) {
            let shape = inside[input.index()].shape.as_deref();
            let layout = argument.as_ref().map(|layout| rebased(Some(layout), shape?));
            let has_new_values = operand
                .is_some_and(|own| outside[own.index()].values != self.frame.facts[own.index()].values);
            given.push((
                input,
                layout.map(|own| own.ok_or_else(|| self.unknown(id))).transpose()?,
                has_new_values,
            ));
        }

        let outer = self.start(callee, self.frame.depth + 1);
        for (input, layout, has_new_values) in given {
            self.frame.facts[input.index()].values.take_if(|_| has_new_values);
            layout.into_iter().for_each(|layout| self.note(input, layout));
        }
        let results = prepare(self).and_then(|()| self.visit_all()).and_then(|()| {
            for (&output, wanted) in graph.outputs().iter().zip(wanted) {
                let own = self.layout(output).filter(|own| own.batch_axis().is_some());
                let axis = wanted.as_ref().and_then(Layout::batch_axis).filter(|_| !is_alike(&own, wanted));
                if let Some((own, axis)) = own.zip(axis).filter(|(own, axis)| *axis < own.0.len()) {
                    self.settle_output(output, own.with_batch_on(axis))?;
                }
            }
            Ok(graph.outputs().iter().map(|output| self.frame.layouts.get(output).cloned()).collect())
        });
        self.frame = outer;
        results
    }

    pub fn decides_for_all(&self, id: NodeId) -> String {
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
pub fn is_alike(a: &Option<Layout>, b: &Option<Layout>) -> bool {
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
