//! Follows the resized axes through an operator, by the role that its definition gives each axis.

use itertools::Itertools;

use super::Outcome;
use super::batch::broadcasts;
use super::layout::{Axis, Factor, Layout, Origin, agree};
use super::walk::Walk;
use crate::graph::{NodeId, TensorId};
use crate::infer::{Dim, ShapeContext};
use crate::ops::{AxisRole, Category, Trait, axis_role, definition, has_axis_roles};
use crate::schema::Op;

/// How many operators a sum is followed through, in search of a constant that makes a mean of it.
const SCALING_DISTANCE: usize = 4;

/// An operand's axis that becomes an axis of the output.
struct Source {
    operand: usize,
    index: usize,
    axis: Axis,
    /// Each position is treated by itself, and stays.
    is_kept: bool,
}

impl Walk<'_> {
    pub fn carry(&mut self, id: NodeId) -> Outcome {
        let (ctx, first) = (self.old_view(id), self.old_output(id, 0)?);
        self.align_batch(id)?;
        self.ensure_any_length(id, &ctx, first)?;
        for sources in self.sources(id, &ctx, first)? {
            self.match_lengths(id, &sources)?;
        }
        self.match_state(id, &ctx, first)?;
        match ctx.node.op {
            Op::SLICE | Op::STRIDED_SLICE => self.slice(id)?,
            Op::SPLIT | Op::SPLIT_V => self.split(id)?,
            Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR => self.resize_image(id)?,
            Op::TRANSPOSE_CONV | Op::CONV_3D_TRANSPOSE => self.transposed_convolution(id)?,
            Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D | Op::L2_POOL_2D => self.pool(id)?,
            Op::BROADCAST_TO => self.broadcast_to(id)?,
            _ if ctx.rule.has_window => self.ensure_filter_slides(id)?,
            _ => {}
        }
        self.carry_as_it_is(id)
    }

    /// Notes the layouts of a node's outputs, once nothing pins their size.
    pub fn carry_as_it_is(&mut self, id: NodeId) -> Outcome {
        let ctx = self.old_view(id);
        let counts_items =
            self.graph().node(id).reads().any(|input| self.frame.counts_items.contains(&input));
        let has_batch = self.followed_operands(id).iter().any(|(_, layout)| layout.batch_axis().is_some());
        let mut layouts = Vec::new();
        for (position, shape) in self.infer(id).into_iter().enumerate() {
            let old = self.old_output(id, position)?;
            let new = shape.filter(|new| new.len() == old.len()).ok_or_else(|| self.fails(id))?;
            let axis = |(at, sources): (usize, &Vec<Source>)| {
                let followed: Vec<_> = sources.iter().filter(|source| source.axis.is_followed()).collect();
                let kept = followed
                    .iter()
                    .filter(|source| source.is_kept)
                    .max_by_key(|source| source.axis.batch().is_some());
                match (kept, &followed[..]) {
                    (Some(kept), _) if kept.axis.batch().is_some() || agree(&kept.axis.size(), &new[at]) => {
                        Some(kept.axis.clone())
                    }
                    (_, []) => self.sized_by_the_graph(&old[at], &new[at], counts_items, false),
                    _ if followed.iter().any(|source| source.axis.batch().is_some()) => None,
                    (_, [only]) if ctx.node.op != Op::TILE => Some(only.axis.with_sizes(&old[at], &new[at])),
                    _ => Some(Axis::from_iter([Factor {
                        old: old[at].clone(),
                        new: new[at].clone(),
                        origin: Origin::Several,
                    }])),
                }
            };
            let axes: Option<_> = self.sources(id, &ctx, old)?.iter().enumerate().map(axis).collect();
            let layout = axes.map(Layout).filter(|layout| layout.batch_axis().is_some() == has_batch);
            layouts.push(layout.ok_or_else(|| self.mixes(id))?);
        }
        self.finish(id, layouts)
    }

    /// For each axis of an output, the operands' axes that become it.
    fn sources(&self, id: NodeId, ctx: &ShapeContext, output: &[Dim]) -> Outcome<Vec<Vec<Source>>> {
        let mut sources: Vec<_> = output.iter().map(|_| Vec::new()).collect();
        for operand in (0..ctx.operand_count()).filter(|&at| ctx.has(at) && has_axis_roles(ctx.node, at)) {
            let input =
                self.graph().node(id).input(operand).filter(|input| self.frame.counts_items.contains(input));
            input.map_or(Ok(()), |input| Err(self.miscounts(input)))?;
            let (layout, rank) = (self.operand(id, operand)?, ctx.shape(operand).map_or(0, <[Dim]>::len));
            // An operand may have gained axes in front, to take the batch.
            let gained = layout.0.len().saturating_sub(rank);
            let unaligned = output.len().saturating_sub(layout.0.len());
            for (index, axis) in layout.0.into_iter().enumerate() {
                let role = match index.checked_sub(gained) {
                    Some(own) => axis_role(ctx, operand, own, output),
                    None => Some(AxisRole::Becomes(unaligned + index)),
                };
                let (target, is_apart) = match role {
                    Some(AxisRole::Becomes(target)) => (target, true),
                    Some(AxisRole::Spans(target)) => (target, false),
                    Some(AxisRole::Time) => (index, false),
                    _ => continue,
                };
                let is_kept = is_apart && output.get(target) == Some(&axis.old_size());
                sources.get_mut(target).ok_or_else(|| self.unknown(id))?.push(Source {
                    operand,
                    index,
                    axis,
                    is_kept,
                });
            }
        }
        Ok(sources)
    }

    /// Refuses a resized axis along which the operator would no longer compute what it was made for.
    fn ensure_any_length(&self, id: NodeId, ctx: &ShapeContext, output: &[Dim]) -> Outcome {
        let operator = definition(ctx.node);
        for (operand, layout) in
            self.followed_operands(id).into_iter().filter(|(_, layout)| layout.is_changed())
        {
            let rank = ctx
                .shape(operand)
                .ok()
                .filter(|_| has_axis_roles(ctx.node, operand))
                .ok_or_else(|| self.unknown(id))?
                .len();
            for (index, axis) in
                layout.0.iter().rev().zip((0..rank).rev()).map(|(axis, index)| (index, axis.without_batch()))
            {
                if !axis.is_changed() {
                    continue;
                }
                let role = axis_role(ctx, operand, index, output).ok_or_else(|| self.unknown(id))?;
                let is_kept =
                    matches!(role, AxisRole::Becomes(target) if output.get(target) == Some(&axis.old_size()));
                let was_one = |factor: &Factor| matches!(factor.origin, Origin::Input(input) if self.resized[input].old == 1);
                let noun = self.noun(&axis);
                let refusal = match role {
                    _ if is_kept || role == AxisRole::Time => None,
                    _ if axis.0.iter().any(was_one) && !ctx.rule.has_window => {
                        Some(format!("works along the {noun}, whose size was 1, so nothing says what it should do with more"))
                    }
                    AxisRole::Becomes(_) if operator.only_moves() && ctx.node.op != Op::BROADCAST_TO => None,
                    AxisRole::Becomes(_) => Some(format!("repeats a tensor whose {noun} was 1, and no longer is")),
                    AxisRole::Spans(_) => None,
                    _ if operator.is(Trait::Sums) && ctx.node.op != Op::MEAN => self.scaling(id).map(|constant| {
                        let constant = self.old_graph().describe_tensor(constant);
                        format!("adds up along the {noun}, and the constant {constant} may divide that by the old count")
                    }),
                    _ if operator.is(Trait::Reduces) => None,
                    _ if matches!(ctx.node.op, Op::ARG_MAX | Op::ARG_MIN) => (!self.old_graph().readers(ctx.node.outputs[0]).is_empty())
                        .then(|| format!("gives positions along the {noun}, which later operators read by the old size")),
                    _ if ctx.node.op == Op::BATCH_MATMUL && self.contracts_alike(id, 1 - operand, &axis, output) => None,
                    _ if operator.category == Category::Layer => {
                        return Err(self.fixed_by_weights(id, if ctx.node.op == Op::BATCH_MATMUL { 1 - operand } else { 1 }, &axis));
                    }
                    _ => Some(format!("depends on the old positions along the {noun}")),
                };
                refusal.map_or(Ok(()), |refusal| Err(self.about(id, refusal)))?;
            }
        }
        Ok(())
    }

    /// Whether the axis that a matrix product sums over changes in this operand as `axis` does in the other.
    fn contracts_alike(&self, id: NodeId, operand: usize, axis: &Axis, output: &[Dim]) -> bool {
        let (ctx, layout) = (self.old_view(id), self.operand(id, operand).unwrap_or(Layout(Vec::new())));
        let mut axes = layout.0.iter().rev().zip((0..ctx.shape(operand).map_or(0, <[Dim]>::len)).rev());
        axes.any(|(own, index)| {
            axis_role(&ctx, operand, index, output) == Some(AxisRole::Combined)
                && own.is_changed()
                && agree(&own.size(), &axis.size())
        })
    }

    /// A constant factor close to a sum. Converters fold `1 / count` into one, or into the next layer's weights.
    fn scaling(&self, sum: NodeId) -> Option<TensorId> {
        let graph = self.old_graph();
        let factor = |id: NodeId, is_after: bool| {
            let node = graph.node(id);
            let scales = matches!(node.op, Op::MUL | Op::DIV)
                || is_after && definition(node).category == Category::Layer;
            node.reads().filter(|_| scales).find_map(|input| self.constant_behind(input))
        };
        let before =
            graph.node(sum).input(0).and_then(|input| graph.producer(input)).and_then(|id| factor(id, false));
        let mut front = vec![sum];
        before.or_else(|| {
            (0..SCALING_DISTANCE).find_map(|_| {
                let results = front.iter().flat_map(|&id| &graph.node(id).outputs);
                front = results.flat_map(|&result| graph.readers(result)).copied().unique().collect();
                let found = front.iter().find_map(|&id| factor(id, true));
                // Where it meets other data, as in a softmax or a norm, the sum has been used as a sum.
                front.retain(|&id| {
                    graph.node(id).reads().filter(|&input| self.constant_behind(input).is_none()).count() == 1
                });
                found
            })
        })
    }

    /// Brings operands that meet along one axis to the same length there.
    fn match_lengths(&mut self, id: NodeId, sources: &[Source]) -> Outcome {
        let kept = || sources.iter().filter(|source| source.is_kept);
        let rank = |source: &&Source| (source.axis.without_batch().is_changed(), source.axis.is_followed());
        let Some(lead) = kept().rev().max_by_key(rank) else { return Ok(()) };
        let (length, batch) = (lead.axis.without_batch(), kept().find_map(|source| source.axis.batch()));
        let broadcasts = broadcasts(self.old_graph().node(id));
        for &Source { operand, index, ref axis, .. } in kept() {
            let own = axis.without_batch();
            let is_repeated = broadcasts && axis.size() == 1;
            if !is_repeated
                && own.size() != length.size()
                && !(own.is_changed() && agree(&own.size(), &length.size()))
            {
                match own.is_followed() || axis.batch().is_some() {
                    true => return Err(self.mismatch(id, &length, &own)),
                    false => self.lengthen(id, operand, index, &length)?,
                }
            }
            if let Some(batch) = batch.filter(|_| !is_repeated && axis.batch().is_none()) {
                self.repeat_for_items(id, operand, index, batch)?;
            }
        }
        Ok(())
    }
}
