//! Operators on images whose size is spelled out: resizes, transposed convolutions, and pools of the whole map.

use std::collections::HashSet;

use super::Outcome;
use super::draft::list_text;
use super::layout::Axis;
use super::walk::Walk;
use crate::graph::{Node, NodeId};
use crate::infer::{Dim, Symbol};
use crate::schema::{Conv3D, Op, POOL_SIZES, Padding, Reducer, Resize, STRIDES, Strided};

/// A new size with its reason, or `None` if the old one stays.
type Followed = Outcome<Option<(Dim, String)>>;

impl Walk<'_> {
    /// An integer operand's values at the new size.
    pub fn given_sizes(&self, id: NodeId, operand: usize) -> Option<Vec<Dim>> {
        self.old_facts
            .engine(&self.model)
            .view(self.frame.subgraph, &self.frame.facts, id)
            .sizes(operand)
            .ok()
    }

    /// Rewrites each entry of a list of sizes that has not followed by itself. `follow` gives the new one, and why.
    fn follow_sizes(
        &mut self,
        id: NodeId,
        operand: usize,
        follow: &dyn Fn(&Walk, usize) -> Followed,
    ) -> Outcome {
        let ctx = self.old_view(id);
        let (old, now) =
            ctx.sizes(operand).ok().zip(self.given_sizes(id, operand)).ok_or_else(|| self.unknown(id))?;
        let (mut sizes, mut reasons) = (now.clone(), Vec::new());
        for at in (0..old.len().min(now.len())).filter(|&at| old[at] == now[at] && old[at].as_int().is_some())
        {
            if let Some((size, reason)) = follow(self, at)?.filter(|(size, _)| *size != now[at]) {
                sizes[at] = size;
                reasons.extend(Some(reason).filter(|reason| !reasons.contains(reason)));
            }
        }
        if reasons.is_empty() {
            return Ok(());
        }
        let mut draft = self.draft(id);
        self.set_sizes(&mut draft, operand, &sizes)?;
        let (name, reasons) = (ctx.name(operand), reasons.join(" and "));
        self.commit(
            draft,
            format_args!("gets the {name} {} in place of {}, {reasons}", list_text(&sizes), list_text(&old)),
        )
    }

    pub fn resize_image(&mut self, id: NodeId) -> Outcome {
        let (input, output) = (self.operand(id, 0)?, self.old_output(id, 0)?);
        let corners = i64::from(self.old_view(id).node.get(Resize::ALIGN_CORNERS));
        self.follow_sizes(id, 1, &|walk, at| match input.0.get(at + 1).zip(output.get(at + 1)) {
            Some((axis, old)) if axis.is_followed() => walk.resized_to(id, axis, old, corners),
            _ => Ok(None),
        })
    }

    /// What a resize of `axis` to `old` gives now. `None` if it brings any picture to the size that the model works at.
    fn resized_to(&self, id: NodeId, axis: &Axis, old: &Dim, corners: i64) -> Followed {
        let (length, size) = (axis.old_size(), axis.size());
        if length == *old {
            return Ok(Some((size, "which is its input's".into())));
        }
        let unclear = || {
            self.about(
                id,
                format_args!(
                    "resizes the {} from {length} to {old}, and nothing says what to make of {size}",
                    self.noun(axis)
                ),
            )
        };
        let (from, to) = length
            .as_int()
            .zip(old.as_int())
            .filter(|(from, to)| *from > 0 && *to > 0)
            .ok_or_else(unclear)?;
        let source = axis.input().ok_or_else(unclear)?;
        // Strides round, so the way back up ends near the old ratio, on a size from the way down.
        let probe = |size: &Dim| {
            size.evaluate(&|symbol: &Symbol| symbol.placeholder().saturating_mul(3)).map(i128::from)
        };
        let is_near = |seen: &&Dim| {
            probe(seen).zip(probe(&size)).is_some_and(|(seen, size)| {
                let (from, to) = (i128::from(from), i128::from(to));
                let slack = (to + from) * (1 + size / from);
                (seen * from - size * to).abs() < slack
            })
        };
        if let Some(seen) = self.sizes_seen.get(&(source, old.clone())).filter(is_near) {
            return Ok(Some((seen.clone(), "to match the earlier maps of that size".into())));
        }
        let by_ratio = [0, corners].into_iter().find_map(|less| match (from - less, to - less) {
            (from @ 1.., to @ 1..) if to % from == 0 => Some((&size - less) * (to / from) + less),
            (from @ 1.., to @ 1..) if from % to == 0 => Some((&size - less).floor_div(from / to) + less),
            _ => None,
        });
        match by_ratio {
            Some(size) => Ok(Some((size, "by the old ratio".into()))),
            None if self.resized[source].old == length => Ok(None),
            None => Err(unclear()),
        }
    }

    pub fn transposed_convolution(&mut self, id: NodeId) -> Outcome {
        let (node, input, output) =
            (self.old_graph().node(id), self.operand(id, 2)?, self.old_output(id, 0)?);
        let strides = [Conv3D::STRIDE_D, STRIDES[0], STRIDES[1]];
        self.follow_sizes(id, 0, &|_, at| {
            let Some((axis, old)) = input.0.get(at).zip(output.get(at)).filter(|(axis, _)| axis.is_changed())
            else {
                return Ok(None);
            };
            Ok(Some(
                match (at + 4).checked_sub(output.len()).and_then(|at| strides.get(at)).filter(|_| at > 0) {
                    Some(&stride) => {
                        (old + (axis.size() - axis.old_size()) * node.get(stride), "by its strides".into())
                    }
                    None => (axis.size(), "for the new batch".into()),
                },
            ))
        })
    }

    /// The size and stride of each window that a pool slides over its map.
    pub fn sliding_windows(&self) -> HashSet<[i64; 2]> {
        let graph = self.old_graph();
        let pools = graph.order().into_iter().filter(|&id| {
            matches!(graph.node(id).op, Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D | Op::L2_POOL_2D)
        });
        let axes = pools.flat_map(|id| [(id, 0), (id, 1)]);
        let sliding = axes.filter(|&(id, at)| {
            self.old_output(id, 0).is_ok_and(|output| output.get(at + 1) != Some(&Dim::Int(1)))
        });
        sliding.map(|(id, at)| [POOL_SIZES[at], STRIDES[at]].map(|key| graph.node(id).get(key))).collect()
    }

    pub fn pool(&mut self, id: NodeId) -> Outcome {
        let (node, input, output) =
            (self.old_graph().node(id), self.operand(id, 0)?, self.old_output(id, 0)?);
        let window = |at: usize| [POOL_SIZES[at], STRIDES[at]].map(|key| node.get(key));
        let covers = |at: usize| {
            input
                .0
                .get(at + 1)
                .is_some_and(|axis| output[at + 1] == 1 && axis.old_size().surely_at_most(window(at)[0]))
        };
        // The last of several like pools that halve the map may leave one position, and still be one of them.
        let is_one_of_several =
            |at: usize| window(at)[0] <= 3 && self.frame.sliding_windows.contains(&window(at));
        let whole: Vec<_> = (0..2)
            .filter(|&at| covers(at) && input.0[at + 1].is_changed() && !is_one_of_several(at))
            .collect();
        if whole.is_empty() {
            return Ok(());
        } else if let Some(&at) = whole.iter().find(|&&at| input.0[at + 1].old_size() == 1) {
            let noun = self.noun(&input.0[at + 1]);
            return Err(self.about(
                id,
                format_args!("pools a {noun} that was 1, so nothing says whether it should cover more"),
            ));
        }
        let mut draft = self.draft(id);
        let sizes: Option<Vec<_>> = whole.iter().map(|at| input.0[at + 1].size().as_int()).collect();
        if let Some(sizes) = sizes {
            for (&at, size) in whole.iter().zip(sizes) {
                draft.node = draft.node.with(POOL_SIZES[at], size);
                if node.get(Strided::PADDING) == Some(Padding::SAME) || window(at)[1] == window(at)[0] {
                    draft.node = draft.node.with(STRIDES[at], size);
                }
            }
            let [height, width] = POOL_SIZES.map(|key| draft.node.get(key));
            let (old_height, old_width) = (window(0)[0], window(1)[0]);
            let change = format!("gets a window of {height}×{width} in place of {old_height}×{old_width}");
            return self.commit(draft, change + ", since it covered the whole map");
        }
        let is_plain = node.activation().is_none() && (0..2).all(|at| covers(at) || window(at) == [1, 1]);
        let op = match node.op {
            Op::AVERAGE_POOL_2D if is_plain => Op::MEAN,
            Op::MAX_POOL_2D if is_plain => Op::REDUCE_MAX,
            _ => {
                return Err(
                    self.about(id, "covers the whole map, and its window cannot be dynamic. Give a number")
                );
            }
        };
        let axes = self
            .numbers(&mut draft, &Vec::from_iter((0..2).filter(|&at| covers(at)).map(|at| at as i64 + 1)));
        let operands = Vec::from_iter(draft.node.input(0).into_iter().chain([axes]));
        draft.node = Node::new(op, &operands, &node.outputs).with(Reducer::KEEP_DIMS, true);
        self.commit(
            draft,
            format_args!("becomes a {op}, since it covered the whole map and a window cannot be dynamic"),
        )
    }

    /// A filter as large as the map is a dense layer, with weights for each position.
    pub fn ensure_filter_slides(&self, id: NodeId) -> Outcome {
        let (ctx, input, output) = (self.old_view(id), self.operand(id, 0)?, self.old_output(id, 0)?);
        let (filter, first) = (ctx.shape(1).unwrap_or_default(), usize::from(ctx.node.op == Op::CONV_3D));
        let is_dense = |&(at, axis): &(usize, &Axis)| {
            let is_spatial = at > 0 && at + 1 < output.len() && axis.is_changed();
            is_spatial
                && output[at] == 1
                && axis.old_size() != 1
                && filter.get(at - first) == Some(&axis.old_size())
        };
        let is_padded = ctx.node.get(Strided::PADDING) == Some(Padding::SAME);
        let dense = input.0.iter().enumerate().find(is_dense).filter(|_| !is_padded);
        dense.map_or(Ok(()), |(_, axis)| Err(self.fixed_by_weights(id, 1, axis)))
    }
}
