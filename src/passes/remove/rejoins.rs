//! Joining what was just split, and cutting out what was just joined, for `remove-no-ops`.

use crate::passes::prelude::*;

/// The tensor that the anchor and the operator before it give back unchanged.
pub fn original(site: &Site) -> Option<TensorId> {
    let (node, output) = (site.anchor, site.anchor.output());
    let (found, pieces) = match node.op {
        Op::CONCATENATION | Op::PACK => (before_split(site)?, node.inputs.len()),
        Op::SLICE | Op::STRIDED_SLICE => (picked_part(site)?, 1),
        _ => return None,
    };
    let keeps_quantization = node
        .reads()
        .take(pieces)
        .chain([found])
        .all(|id| site.tensor(id).quantized_like(site.tensor(output)));
    (keeps_quantization && same_shape(site, found, output)).then_some(found)
}

fn before_split(site: &Site) -> Option<TensorId> {
    let join = site.anchor;
    let split =
        site.producer(join.input(0)?).filter(|split| join.reads().eq(split.outputs.iter().copied()))?;
    let operand = |position| site.ints(split.input(position)?).ok()?.first().copied();
    let (whole, axis) = match (split.op, join.op) {
        (Op::SPLIT, Op::CONCATENATION) => (split.input(1)?, operand(0)?),
        (Op::SPLIT_V, Op::CONCATENATION) => (split.input(0)?, operand(2)?),
        (Op::UNPACK, Op::PACK) => (split.input(0)?, split.get(Unpack::AXIS)),
        _ => return None,
    };
    let rank = site.fact(whole).rank()?;
    (from_start(axis, rank)? == from_start(join.get(AlongAxis::AXIS), rank)?).then_some(whole)
}

fn picked_part(site: &Site) -> Option<TensorId> {
    let slice = site.anchor;
    let join = site.made_by(slice.input(0)?, Op::CONCATENATION)?;
    let whole = dims(site, join.output())?;
    let axis = from_start(join.get(Concatenation::AXIS), whole.len())?;
    let mut begin = Dim::Int(*site.ints(slice.input(1)?).ok()?.get(axis)?);
    if slice.op == Op::STRIDED_SLICE {
        let strides = site.ints(slice.input(3)?).ok()?;
        (is_plain_slice(slice) && strides.iter().all(|&stride| stride == 1)).then_some(())?;
        if axis < 32 && slice.get(StridedSlice::BEGIN_MASK) >> axis & 1 == 1 {
            begin = 0.into();
        } else if begin.surely_below(0) {
            begin = begin + &whole[axis];
        }
    }
    // Fixed sizes are summed apart, since a join may have thousands of parts and a slice for each.
    let mut offset = 0i64;
    for part in join.reads() {
        if matches!(begin, Dim::Int(begin) if begin == offset) {
            return Some(part);
        }
        match dims(site, part)?.get(axis)? {
            Dim::Int(size) => offset = offset.checked_add(*size)?,
            size => begin = begin - size,
        }
    }
    None
}
