use crate::graph::Node;
use crate::schema::{BatchMatMul, Op, Pool2D};

/// Roughly how many multiply-adds and copies a node takes, given its operands' shapes by position (empty for
/// an omitted one) and its outputs'.
pub fn work(node: &Node, operands: &[Vec<i64>], outputs: &[Vec<i64>]) -> u64 {
    let product =
        |sizes: &[i64]| sizes.iter().fold(1u64, |count, &size| count.saturating_mul(size.max(0) as u64));
    let total = |shapes: &[Vec<i64>]| shapes.iter().map(|shape| product(shape)).fold(0, u64::saturating_add);
    let operand = |position: usize| operands.get(position).map_or(&[][..], Vec::as_slice);
    let but_last = |position: usize| product(operand(position).split_last().map_or(&[], |(_, rest)| rest));
    let but_first = |position: usize| product(operand(position).get(1..).unwrap_or_default());
    let (elements, each) = match node.op {
        Op::CONV_2D | Op::FULLY_CONNECTED => (total(outputs), but_first(1)),
        Op::DEPTHWISE_CONV_2D => (total(outputs), but_last(1)),
        Op::TRANSPOSE_CONV => (product(operand(2)), but_last(1)),
        Op::BATCH_MATMUL => {
            let depth = operand(0).iter().rev().nth(node.get(BatchMatMul::ADJ_X).into());
            (total(outputs), product(depth.copied().as_slice()))
        }
        Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D | Op::L2_POOL_2D => (
            total(outputs),
            product(&[node.get(Pool2D::FILTER_HEIGHT), node.get(Pool2D::FILTER_WIDTH)]).min(but_last(0)),
        ),
        // It may be a matrix product or a convolution, where an element takes a part of the second operand.
        Op::CUSTOM if operands.len() > 1 => (total(outputs), but_last(1).max(but_first(1))),
        _ => (0, 0),
    };
    elements.saturating_mul(each).saturating_add(total(operands)).saturating_add(total(outputs))
}
