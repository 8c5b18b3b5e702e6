//! A dilated convolution as converters spell it: SPACE_TO_BATCH_ND, a convolution, and BATCH_TO_SPACE_ND.
//!
//! The first pads each axis up to a multiple of its block, and the last crops that much off again.

use super::Outcome;
use super::draft::list_text;
use super::layout::{Axis, Factor, Layout, Origin};
use super::walk::Walk;
use crate::graph::NodeId;
use crate::infer::Dim;
use crate::ops::{Trait, definition};
use crate::schema::{Op, STRIDES};

/// How many operators may lie between the two.
const MAX_BETWEEN: usize = 8;

const UNPAIRED: &str =
    "pads for the old size, and no BATCH_TO_SPACE_ND shows how much only fills up its blocks";
const NOT_DYNAMIC: &str = "pads to a multiple of its block, so its size cannot be dynamic. \
    `fuselens optimize` may make a dilated convolution of it, whose size can";

impl Walk<'_> {
    pub fn space_to_batch(&mut self, id: NodeId) -> Outcome {
        let (ctx, (input, blocks)) = (self.old_view(id), self.blocked(id)?);
        let old = ctx.sizes(2).ok().filter(|_| self.given_sizes(id, 2) == ctx.sizes(2).ok());
        if let Some(old) = old.filter(|_| input.0[1..].iter().any(Axis::is_changed)) {
            let unpaired = || self.about(id, UNPAIRED);
            let last = self
                .pair_of(id)
                .filter(|&last| self.old_view(last).ints(1).as_ref() == Ok(&blocks))
                .ok_or_else(unpaired)?;
            let mut crops = self
                .old_view(last)
                .sizes(2)
                .ok()
                .filter(|crops| crops.len() == old.len() && old.len() == 2 * blocks.len())
                .ok_or_else(unpaired)?;
            let mut paddings = old.clone();
            for (at, (axis, &block)) in
                input.0[1..].iter().zip(&blocks).enumerate().filter(|(_, (axis, _))| axis.is_changed())
            {
                let needed = Some(&old[2 * at + 1] - &crops[2 * at + 1])
                    .filter(|own| own.surely_at_least(0) && crops[2 * at + 1].surely_below(block))
                    .ok_or_else(unpaired)?;
                let filling = (-&(axis.size() + &old[2 * at] + &needed)).floor_mod(block);
                if filling.as_int().is_none() {
                    return Err(self.about(id, NOT_DYNAMIC));
                }
                (paddings[2 * at + 1], crops[2 * at + 1]) = (needed + &filling, filling);
            }
            if paddings != old {
                let mut draft = self.draft(id);
                self.set_sizes(&mut draft, 2, &paddings)?;
                self.commit(
                    draft,
                    format_args!(
                        "gets the paddings {} in place of {}, which fill up its blocks",
                        list_text(&paddings),
                        list_text(&old)
                    ),
                )?;
                self.frame.crops.insert(last, crops);
            }
        }
        let cells = Factor::fixed(blocks.iter().copied().product());
        self.finish_blocks(id, [cells].into_iter().chain(input.0[0].0.iter().cloned()).collect(), &input)
    }

    pub fn batch_to_space(&mut self, id: NodeId) -> Outcome {
        let (input, blocks) = self.blocked(id)?;
        if let Some(crops) = self.frame.crops.remove(&id) {
            let mut draft = self.draft(id);
            self.set_sizes(&mut draft, 2, &crops)?;
            self.commit(
                draft,
                format_args!(
                    "gets the crops {}, which take off what filled up the blocks",
                    list_text(&crops)
                ),
            )?;
        }
        let (cells, mut items) = (blocks.iter().copied().product::<Dim>(), input.0[0].clone());
        match items.0.first_mut() {
            _ if cells == 1 => {}
            Some(first) if first.origin == Origin::Fixed && cells.divides(&first.old) => {
                *first = Factor::fixed(first.old.floor_div(cells))
            }
            _ => return Err(self.mixes(id)),
        }
        self.finish_blocks(id, items.0.into_iter().collect(), &input)
    }

    /// The input, with any batch on its first axis, and the blocks.
    fn blocked(&mut self, id: NodeId) -> Outcome<(Layout, Vec<i64>)> {
        self.ensure_follows_only(id, 0)?;
        let input = self.operand(id, 0)?;
        let blocks = self
            .old_view(id)
            .ints(1)
            .ok()
            .filter(|blocks| blocks.len() + 2 == input.0.len() && blocks.iter().all(|&block| block > 0));
        let blocks = blocks.ok_or_else(|| self.unknown(id))?;
        if input.batch_axis().is_some_and(|axis| axis > 0) {
            self.move_batch(id, 0, input.with_batch_on(0), "along which it mixes nothing")?;
        }
        Ok((self.operand(id, 0)?, blocks))
    }

    fn finish_blocks(&mut self, id: NodeId, first: Axis, input: &Layout) -> Outcome {
        let old = self.old_output(id, 0)?;
        let new = self.infer(id).into_iter().next().flatten().ok_or_else(|| self.fails(id))?;
        let others = input.0.iter().zip(old.iter().zip(&new)).skip(1);
        let others =
            others.map(
                |(axis, (old, new))| {
                    if axis.is_followed() { axis.with_sizes(old, new) } else { Axis::fixed(old) }
                },
            );
        self.finish(id, vec![Layout([first].into_iter().chain(others).collect())])
    }

    /// The BATCH_TO_SPACE_ND that undoes a SPACE_TO_BATCH_ND, after operators that take no strides.
    fn pair_of(&self, id: NodeId) -> Option<NodeId> {
        let graph = self.old_graph();
        let next = |&id: &NodeId| match graph
            .readers(*graph.node(id).outputs.first().filter(|&&own| !graph.is_exposed(own))?)
        {
            &[only] => Some(only),
            _ => None,
        };
        let is_between = |id: &NodeId| {
            let (node, operator) = (graph.node(*id), definition(graph.node(*id)));
            match operator.inference.has_window {
                true => STRIDES.iter().all(|&stride| node.get(stride) == 1),
                false => {
                    operator.is(Trait::OnlyReshapes)
                        || super::batch::broadcasts(node)
                        || matches!(node.op, Op::QUANTIZE | Op::DEQUANTIZE)
                }
            }
        };
        let last = std::iter::successors(next(&id), next).take(MAX_BETWEEN).find(|id| !is_between(id))?;
        (graph.node(last).op == Op::BATCH_TO_SPACE_ND).then_some(last)
    }
}
