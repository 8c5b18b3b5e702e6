//! Where onert's own shape inference parts from the model's meaning. It has no rule for some operators, leaves some
//! sizes until the model runs, and ignores `keep_num_dims`. What comes of that may show many operators later.

use std::collections::HashMap;

use crate::devices::prelude::*;
use crate::graph::Graph;
use crate::ops::{Trait, definition};

pub fn blockers(candidate: Candidate) -> Vec<Blocker> {
    let mut blockers = Vec::new();
    for (subgraph, graph) in candidate.model.subgraphs.iter().enumerate() {
        let (mut is_late, mut flattened) = (vec![false; graph.tensor_id_limit()], Flattened::default());
        let mut note = |node, check: Check| {
            blockers.extend(check.err().map(|refusal| Blocker { subgraph, node, refusal: *refusal }));
        };
        for op in candidate.operators(subgraph) {
            note(Some(op.id), follow_late_sizes(&op, &mut is_late));
            flattened.follow(&op);
        }
        flattened.refusals(graph, subgraph == 0).for_each(|(layer, check)| note(Some(layer), check));
    }
    blockers
}

/// Whether onert has no shape rule for the operator, and allocates the shape that the file stores.
#[rustfmt::skip]
pub fn is_sized_by_file(op: Op) -> bool {
    matches!(
        op,
        Op::ADD_N | Op::LOG_SOFTMAX | Op::SPACE_TO_DEPTH | Op::DEPTH_TO_SPACE | Op::BATCH_TO_SPACE_ND | Op::SPLIT_V
            | Op::RANK | Op::RMS_NORM | Op::ROPE
    )
}

/// The operands whose values decide the output's shape. onert folds nothing, so only constants are known ahead.
fn sizing_operands(op: Op) -> std::ops::Range<usize> {
    match op {
        Op::FILL | Op::SPLIT => 0..1,
        Op::RESHAPE | Op::EXPAND_DIMS | Op::BROADCAST_TO | Op::TILE | Op::TRANSPOSE | Op::ONE_HOT => 1..2,
        Op::PAD | Op::PADV2 | Op::RESIZE_BILINEAR | Op::ARG_MAX | Op::ARG_MIN => 1..2,
        Op::SLICE | Op::STRIDED_SLICE => 1..4,
        Op::RANGE => 0..3,
        _ => 0..0,
    }
}

/// Marks the outputs that are sized only while the model runs, and refuses an operator that cannot work so.
fn follow_late_sizes(op: &OpSignature, is_late: &mut [bool]) -> Check {
    let reads_late = op.reads().any(|id| is_late[id.index()]);
    // A constant without elements has no data, which makes it a computed tensor to onert.
    let is_computed = |at| op.node.input(at).is_some_and(|id| op.graph.tensor(id).data.is_none());
    let is_sized_by_values = sizing_operands(op.op).any(is_computed);
    for output in op.outputs() {
        let grows = op.op == Op::WHILE && output.inferred_shape().is_none();
        is_late[output.id.index()] = reads_late || is_sized_by_values || grows;
    }
    let has_no_rule = is_sized_by_file(op.op);
    if reads_late {
        let is_int8_conv = op.op == Op::CONV_2D && op.input(0)?.dtype == I8;
        let needs_sizes = has_no_rule || is_int8_conv || (op.op == Op::FILL && !is_sized_by_values);
        require(!needs_sizes, "its operands' shapes must not rest on values that the model computes", "")?;
    } else if definition(op).is(Trait::Reduces) {
        op.input(1)?.must(!is_computed(1), "be a constant with at least one axis", "")?;
    }
    for output in op.outputs() {
        if has_no_rule {
            let (stored, shape) = (output.stored_shape(), output.shape());
            output.must(!output.is_dynamic(), "have a fixed shape", "")?;
            let is_true = stored == shape || (op.op == Op::RANK && stored == [1]);
            output.must(is_true, "be stored with its true shape", ShapeText(&stored))?;
        } else if (reads_late || is_sized_by_values) && op.subgraph == 0 && op.graph.is_exposed(output.id) {
            let demand = "have a fixed shape, as an output of the model whose shape rests on computed values";
            output.must(!output.is_dynamic(), demand, "")?;
        }
    }
    Ok(())
}

/// The tensors that have fewer axes in onert than they should, since FULLY_CONNECTED always gives it a matrix.
#[derive(Default)]
struct Flattened {
    tensors: HashMap<TensorId, Flat>,
    /// The layers with `keep_num_dims`. Those whose results meet form a group, which works or fails as one.
    layers: Vec<Layer>,
}

#[derive(Clone, Copy)]
struct Flat {
    /// The rank that onert gives it.
    rank: usize,
    /// Whether axes were merged into the rows. If not, only leading axes of size 1 are missing.
    is_merged: bool,
    /// An index into `Flattened::layers`.
    layer: usize,
}

struct Layer {
    node: NodeId,
    /// Another layer of its group, or its own index if it stands for the group.
    leader: usize,
    /// For a leader: an operator that needs the missing axes.
    misled: Option<Op>,
}

impl Flattened {
    fn follow(&mut self, op: &OpSignature) {
        let Ok(output) = op.output(0) else { return };
        if op.op == Op::FULLY_CONNECTED {
            if op.get(FullyConnected::KEEP_NUM_DIMS) && output.rank() > 2 {
                let is_merged = output.shape().iter().rev().skip(2).any(|&size| size != 1);
                let layer = self.layers.len();
                self.layers.push(Layer { node: op.id, leader: layer, misled: None });
                self.tensors.insert(output.id, Flat { rank: 2, is_merged, layer });
            }
            return;
        }
        if self.tensors.is_empty() || op.op == Op::RESHAPE {
            return;
        }
        let flats: Vec<_> = op.reads().filter_map(|id| self.tensors.get(&id).copied()).collect();
        let Some(first) = flats.first() else { return };
        let leader = self.leader(first.layer);
        for flat in &flats {
            let other = self.leader(flat.layer);
            self.layers[other].leader = leader;
            self.layers[leader].misled = self.layers[leader].misled.or(self.layers[other].misled);
        }
        let is_merged = flats.iter().any(|flat| flat.is_merged);
        match self.rank_after(op, output, is_merged) {
            Some(rank) if rank == output.rank() && !is_merged => {}
            Some(rank) => _ = self.tensors.insert(output.id, Flat { rank, is_merged, layer: leader }),
            None => self.layers[leader].misled = Some(op.op),
        }
    }

    /// The rank that onert gives the output of an operator with a flattened operand, if its values come out right.
    fn rank_after(&self, op: &OpSignature, output: Operand, is_merged: bool) -> Option<usize> {
        let rank = |operand: Operand| self.tensors.get(&operand.id).map_or(operand.rank(), |flat| flat.rank);
        let (kind, first) = (definition(op), op.optional(0)?);
        if is_sized_by_file(op.op) {
            return None;
        }
        if kind.is(Trait::Reduces) {
            let lowest = if is_merged { -1 } else { -(rank(first) as i64) };
            let is_from_end = op.optional(1)?.ints()?.iter().all(|axis| (lowest..0).contains(axis));
            let dropped =
                first.rank().checked_sub(output.rank()).filter(|&count| count == 0 || !is_merged)?;
            return rank(first).checked_sub(dropped).filter(|_| is_from_end);
        }
        let shape = output.shape();
        let rows = |shape: &[i64]| shape.split_last().map_or(Vec::new(), |(_, rows)| rows.to_vec());
        // Merged rows line up only with the same rows, or with one row for all.
        let lines_up = |operand: Operand| match self.tensors.get(&operand.id) {
            Some(flat) if flat.is_merged => rows(&operand.shape()) == rows(&shape),
            _ => rows(&operand.shape()).iter().all(|&size| size == 1),
        };
        let works = match op.op {
            Op::CONCATENATION => {
                op.get(AlongAxis::AXIS) == -1 && op.inputs().all(|operand| rank(operand) == rank(first))
            }
            Op::BATCH_MATMUL => !is_merged,
            _ if kind.is(Trait::ElementWise) || kind.is(Trait::AlongLastAxis) => {
                !is_merged || op.inputs().all(lines_up)
            }
            _ => false,
        };
        op.inputs().map(rank).max().filter(|_| works)
    }

    fn leader(&mut self, mut layer: usize) -> usize {
        while self.layers[layer].leader != layer {
            let above = self.layers[self.layers[layer].leader].leader;
            self.layers[layer].leader = above;
            layer = above;
        }
        layer
    }

    /// It is the layers that are refused, since that is where a RESHAPE helps.
    fn refusals(mut self, graph: &Graph, is_main: bool) -> impl Iterator<Item = (NodeId, Check)> {
        let mut is_exposed = vec![false; self.layers.len()];
        for id in graph.outputs() {
            if let Some(flat) = self.tensors.get(id).copied() {
                is_exposed[self.leader(flat.layer)] = true;
            }
        }
        (0..self.layers.len()).map(move |at| {
            let leader = self.leader(at);
            let check = match self.layers[leader].misled {
                Some(op) => {
                    refuse("its keep_num_dims is ignored, so no later operator may need those axes", op)
                }
                None => require(
                    !is_exposed[leader],
                    "its keep_num_dims is ignored, so an output has too few axes",
                    "",
                )
                .or_it(if is_main { Effect::Defect } else { Effect::Unknown }),
            };
            (self.layers[at].node, check)
        })
    }
}
