//! Follows the resized axes through an operator, by the role that its definition gives each axis.

use super::Outcome;
use super::batch::broadcasts;
use super::layout::{Axis, Factor, Layout, agree};
use super::walk::Walk;
use crate::graph::NodeId;
use crate::infer::{Dim, ShapeContext};
use crate::ops::{AxisRole, axis_role, has_axis_roles};
use crate::schema::Op;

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
    fn carry_as_it_is(&mut self, id: NodeId) -> Outcome {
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
                    // A TILE's result is its input several times over.
                    _ => {
                        let parts = followed.iter().flat_map(|source| source.axis.0.clone());
                        let copies = (ctx.node.op == Op::TILE).then(|| Factor::fixed(2.into()));
                        Some(parts.chain(copies).collect::<Axis>().with_sizes(&old[at], &new[at]))
                    }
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
            let fits = match own.is_changed() {
                true => agree(&own.size(), &length.size()),
                false => !length.is_changed(),
            };
            if !is_repeated && !fits {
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
