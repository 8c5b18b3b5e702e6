//! Whether an operator still computes what it was made for, when an axis has another length.

use itertools::Itertools;

use super::Outcome;
use super::layout::{Axis, Factor, Layout, Origin, agree};
use super::walk::Walk;
use crate::graph::{NodeId, TensorId};
use crate::infer::{Dim, ShapeContext};
use crate::ops::{AxisRole, Category, Trait, axis_role, definition, has_axis_roles};
use crate::schema::Op;

/// How many operators a sum is followed through, in search of a constant that makes a mean of it.
const SCALING_DISTANCE: usize = 4;

/// An operand's axes with their indices in the old node, without any that it gained in front to take the batch.
fn old_axes<'a>(
    ctx: &ShapeContext,
    operand: usize,
    layout: &'a Layout,
) -> impl Iterator<Item = (usize, &'a Axis)> + use<'a> {
    let rank = ctx.shape(operand).map_or(0, <[Dim]>::len);
    layout.0.iter().skip(layout.0.len().saturating_sub(rank)).enumerate()
}

impl Walk<'_> {
    /// Whether the input's axis behind this one was 1. An operator along such an axis shows nothing of its intent.
    pub fn was_one(&self, axis: &Axis) -> bool {
        let was_one = |factor: &Factor| match factor.origin {
            Origin::Input(input) => self.resized[input].old == 1,
            _ => false,
        };
        axis.0.iter().any(was_one)
    }

    pub fn ensure_any_length(&self, id: NodeId, ctx: &ShapeContext, output: &[Dim]) -> Outcome {
        for (operand, layout) in self.followed_operands(id) {
            if layout.is_changed() && !has_axis_roles(ctx.node, operand) {
                return Err(self.unknown(id));
            }
            for (index, axis) in old_axes(ctx, operand, &layout) {
                let axis = axis.without_batch();
                if axis.is_changed() {
                    self.ensure_takes(id, operand, &axis, axis_role(ctx, operand, index, output))?;
                }
            }
        }
        Ok(())
    }

    fn ensure_takes(&self, id: NodeId, operand: usize, axis: &Axis, role: Option<AxisRole>) -> Outcome {
        let (ctx, output, noun) = (self.old_view(id), self.old_output(id, 0)?, self.noun(axis));
        let (op, operator) = (ctx.node.op, definition(ctx.node));
        let is_slice = matches!(op, Op::SLICE | Op::STRIDED_SLICE);
        let counter = self.frame.rounds.as_ref().map(|(counter, _)| *counter);
        let refuse = |predicate: String| Err(self.about(id, predicate));
        let Some(role) = role else {
            let takes_a_step = is_slice || op == Op::GATHER && ctx.node.input(1) == counter;
            return if takes_a_step && self.is_stepped_through(axis) {
                Ok(())
            } else {
                Err(self.unknown(id))
            };
        };
        match role {
            AxisRole::Becomes(target) if output.get(target) == Some(&axis.old_size()) => Ok(()),
            AxisRole::Time => Ok(()),
            _ if self.was_one(axis) && !ctx.rule.has_window => {
                refuse(format!("works along the {noun}, which was 1, so nothing says what to do with more"))
            }
            // `slices` looks at their bounds.
            _ if is_slice => Ok(()),
            AxisRole::Becomes(_) if operator.only_moves() && op != Op::BROADCAST_TO => Ok(()),
            AxisRole::Becomes(_) => refuse(format!("repeats a tensor whose {noun} was 1, and no longer is")),
            AxisRole::Spans(_) => Ok(()),
            _ if operator.is(Trait::Sums) && op != Op::MEAN => self.scaling(id).map_or(Ok(()), |constant| {
                let name = self.old_graph().describe_tensor(constant);
                refuse(format!("adds up along the {noun}, and {name} may divide that by the old count"))
            }),
            _ if operator.is(Trait::Reduces) => Ok(()),
            _ if matches!(op, Op::ARG_MAX | Op::ARG_MIN) => match self
                .old_graph()
                .readers(ctx.node.outputs[0])
            {
                [] => Ok(()),
                _ => refuse(format!("gives positions along the {noun}, which are then read by the old size")),
            },
            _ if op == Op::BATCH_MATMUL => match self.contracts_alike(id, 1 - operand, axis)? {
                true => Ok(()),
                false => Err(self.fixed_by_weights(id, 1 - operand, axis)),
            },
            _ if operator.category == Category::Layer => Err(self.fixed_by_weights(id, 1, axis)),
            _ => refuse(format!("depends on the old positions along the {noun}")),
        }
    }

    /// Whether the axis that a matrix product sums over changes in this operand as `axis` does in the other.
    fn contracts_alike(&self, id: NodeId, operand: usize, axis: &Axis) -> Outcome<bool> {
        let (ctx, layout, output) = (self.old_view(id), self.operand(id, operand)?, self.old_output(id, 0)?);
        let is_summed = |&(index, _): &(usize, &Axis)| {
            axis_role(&ctx, operand, index, output) == Some(AxisRole::Combined)
        };
        let summed = old_axes(&ctx, operand, &layout).find(is_summed);
        Ok(summed.is_some_and(|(_, own)| own.is_changed() && agree(&own.size(), &axis.size())))
    }

    /// A constant factor close to a sum. Converters fold `1 / count` into one, or into the next layer's weights.
    fn scaling(&self, sum: NodeId) -> Option<TensorId> {
        let graph = self.old_graph();
        let factor = |id: NodeId, is_after: bool| {
            let node = graph.node(id);
            let is_layer = is_after && definition(node).category == Category::Layer;
            let scales = is_layer || matches!(node.op, Op::MUL | Op::DIV);
            node.reads().filter(|_| scales).find_map(|input| self.constant_behind(input))
        };
        // Where it meets other data, as in a softmax or a norm, the sum has been used as a sum.
        let reads_it_alone = |id: &NodeId| {
            graph.node(*id).reads().filter(|&own| self.constant_behind(own).is_none()).count() == 1
        };
        let mut front = vec![sum];
        let after = (0..SCALING_DISTANCE).find_map(|_| {
            let results = front.iter().flat_map(|&id| &graph.node(id).outputs);
            front = results.flat_map(|&result| graph.readers(result)).copied().unique().collect();
            let found = front.iter().find_map(|&id| factor(id, true));
            front.retain(reads_it_alone);
            found
        });
        after.or_else(|| factor(graph.producer(graph.node(sum).input(0)?)?, false))
    }
}
