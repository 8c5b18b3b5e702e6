//! Follows the resized axes through a WHILE: its states, and the count of a loop that steps through a sequence.

use super::Outcome;
use super::calls::{Passed, is_alike};
use super::layout::{Axis, Layout, agree};
use super::walk::Walk;
use crate::graph::{Graph, Node, NodeId, Tensor, TensorId};
use crate::infer::from_start;
use crate::schema::{DType, Gather, Loop, Op};

impl Walk<'_> {
    /// A state that starts as a constant follows only once it meets the data, so the body is walked until all have.
    pub fn repeat(&mut self, id: NodeId) -> Outcome<Passed> {
        let node = self.old_graph().node(id);
        let callee = |key| usize::try_from(node.get(key)).ok().filter(|&index| index < self.callers.len());
        let callees = callee(Loop::COND_SUBGRAPH_INDEX).zip(callee(Loop::BODY_SUBGRAPH_INDEX));
        let (condition, body) = callees.ok_or_else(|| self.unknown(id))?;
        let (graph, mut state) = (&self.old.model.subgraphs[body], self.passed(id, 0));
        let rounds = sequence(graph, &state);
        if let Some((_, steps)) = &rounds {
            self.lengthen_records(id, graph, &mut state, steps)?;
        }
        let note_rounds = |walk: &mut Walk| {
            walk.frame.rounds = rounds.clone();
            Ok(())
        };
        loop {
            let (steps, before) = (self.plan.rewrites.len(), state.clone());
            let results = self.enter(id, body, &before, &before, &note_rounds);
            let lacking = self.lacking.take().filter(|((subgraph, _), ..)| *subgraph == body);
            if let Some(((_, input), index, axis)) = lacking
                && let Some(at) = graph.inputs().iter().position(|&own| own == input)
            {
                self.widen(id, &mut state, at, index, &axis)?;
            }
            for (at, result) in results.iter().flatten().enumerate().take(state.len()) {
                for (index, axis) in result.iter().flat_map(|layout| layout.0.iter().enumerate()) {
                    self.widen(id, &mut state, at, index, axis)?;
                }
            }
            if state == before {
                match state.iter().zip(&results?).all(|(a, b)| is_alike(a, b)) {
                    true => break,
                    false => {
                        return Err(self.about(id, "has a state whose size would differ from round to round"));
                    }
                }
            }
            for rewrite in self.plan.rewrites.drain(steps..).rev() {
                rewrite.change.undo(&mut self.model.subgraphs[rewrite.subgraph]);
            }
        }
        let count_rounds =
            |walk: &mut Walk| rounds.as_ref().map_or(Ok(()), |(_, steps)| walk.count_up_to(steps));
        if self.enter(id, condition, &state, &[], &count_rounds)?.iter().any(Option::is_some) {
            return Err(self.decides_for_all(id));
        }
        for (operand, Layout(axes)) in
            state.iter().enumerate().filter_map(|(at, own)| Some((at, own.as_ref()?)))
        {
            let given = self.operand(id, operand)?;
            for (index, (axis, own)) in axes.iter().zip(&given.0).enumerate() {
                if axis.without_batch().is_changed() && !own.is_changed() {
                    self.lengthen(id, operand, index, &axis.without_batch())?;
                }
            }
            let batch = axes.iter().enumerate().find_map(|(index, axis)| Some((index, axis.batch()?)));
            if let Some((index, batch)) = batch.filter(|_| given.batch_axis().is_none()) {
                self.repeat_for_items(id, operand, index, batch)?;
            }
        }
        Ok(state)
    }

    /// Lets an axis of a state follow `axis`, if it does not yet.
    fn widen(&self, id: NodeId, state: &mut Passed, at: usize, index: usize, axis: &Axis) -> Outcome {
        let Some(slot) = state.get_mut(at).filter(|_| axis.is_changed()) else { return Ok(()) };
        let mut layout = slot.clone().map_or_else(|| self.operand(id, at), Ok)?;
        let batch = axis.batch().filter(|_| layout.batch_axis().is_none());
        let own = layout.0.get_mut(index).filter(|own| own.old_size() == axis.old_size());
        let own = own.ok_or_else(|| self.about(id, "has a state that grows along a resized axis"))?;
        if !own.is_changed() {
            *own = axis.without_batch();
        }
        // Only an outermost batch is a plain repetition of the first value.
        own.0.splice(..0, batch.cloned());
        *slot = Some(layout).filter(Layout::is_followed);
        Ok(())
    }

    /// Gives the states that hold a result for each step the new number of steps.
    fn lengthen_records(&self, id: NodeId, body: &Graph, state: &mut Passed, steps: &Axis) -> Outcome {
        for (at, &input) in body.inputs().iter().enumerate() {
            let first = self.operand(id, at)?.0.into_iter().next();
            let writes =
                |&reader: &NodeId| matches!(body.node(reader).op, Op::SLICE | Op::DYNAMIC_UPDATE_SLICE);
            if first.is_some_and(|first| first.size() == steps.old_size())
                && body.readers(input).iter().any(writes)
            {
                self.widen(id, state, at, 0, steps)?;
            }
        }
        Ok(())
    }

    /// Makes a condition that only compares counters with the old length compare them with the new.
    fn count_up_to(&mut self, steps: &Axis) -> Outcome {
        let (graph, length) = (self.old_graph(), steps.size());
        for id in graph.order().into_iter().filter(|&id| graph.node(id).op != Op::LOGICAL_AND) {
            let node = graph.node(id);
            let is_on_counter = node.op == Op::LESS && node.input(0).is_some_and(|own| graph.is_input(own));
            let bound = node
                .input(1)
                .filter(|&own| is_on_counter && graph.is_constant(own))
                .map(|own| graph.tensor(own));
            let old = steps.old_size().as_int().map(|old| vec![old]);
            let Some(bound) = bound.filter(|bound| {
                bound.dtype == DType::I32 && bound.shape.is_empty() && bound.ints().ok() == old
            }) else {
                return Err(self.about(id, format!("may end its loop by the old {}", self.noun(steps))));
            };
            let mut draft = self.draft(id);
            if let Some(length) = length.as_int() {
                self.set_constant(&mut draft, 1, Tensor::from_ints("", bound.dtype, &[], &[length]));
            } else {
                let operands =
                    [self.sizes(&mut draft, std::slice::from_ref(&length))?, self.numbers(&mut draft, &[])];
                let scalar =
                    self.compute(&mut draft, "rounds", Node::new(Op::RESHAPE, &operands, &[]), bound);
                draft.node.inputs[1] = Some(scalar);
            }
            let (old, noun) = (steps.old_size(), self.noun(steps));
            self.commit(
                draft,
                format!("counts to {length} in place of {old}, since its loop steps along the {noun}"),
            )?;
        }
        Ok(())
    }

    /// Whether the walk is in a loop that takes this axis one position at a time.
    pub fn is_stepped_through(&self, axis: &Axis) -> bool {
        let is_alike =
            |steps: &Axis| axis.old_size() == steps.old_size() && agree(&axis.size(), &steps.size());
        self.frame.rounds.as_ref().is_some_and(|(_, steps)| is_alike(steps))
    }
}

/// The counter of a loop's body, if all that it picks from is a resized axis of the states, and that axis.
fn sequence(body: &Graph, state: &Passed) -> Option<(TensorId, Axis)> {
    let picked = |gather: &Node| {
        let layout =
            state.get(body.inputs().iter().position(|&input| gather.input(0) == Some(input))?)?.as_ref()?;
        let axis = &layout.0[from_start(gather.get(Gather::AXIS), layout.0.len())?];
        Some(axis.clone()).filter(|axis| axis.is_changed() && axis.input().is_some())
    };
    body.inputs().iter().filter(|&&input| body.tensor(input).shape.is_empty()).find_map(|&counter| {
        let readers = body.readers(counter).iter().map(|&id| body.node(id));
        let axes: Option<Vec<_>> = readers.filter(|node| node.op == Op::GATHER).map(picked).collect();
        Some((counter, axes?.into_iter().next()?))
    })
}
