//! Operators that cut a box out of a tensor, or write one into it.

use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::forwarding(Op::SLICE, &["input", "begin", "size"])
        .shape(slice, "The values of the size, where -1 takes the rest of the axis.")
        .moves(|ctx| ctx.fill(0, ctx.view(0)?.cropped(ctx.ints(1)?, ctx.shape)?))
        // A slice at a computed place may be a loop's way to take each item of a batch in turn.
        .axes(|axis| axis.kept().filter(|_| axis.keeps_size() || axis.ctx.is_constant(1)))
        .axis_operands(&[OnePerAxis(1), OnePerAxis(2)])
        .portable_rank(5)
        .traits(&[TakesParts]),
    OpDef::forwarding(Op::STRIDED_SLICE, &["input", "begin", "end", "strides"])
        .shape(
            strided_slice,
            "The steps from begin to end along each axis, with axes added and dropped as the masks say.",
        )
        .moves(take_steps)
        .axes(strided_axis)
        .axis_operands(&[OnePerAxis(1), OnePerAxis(2), OnePerAxis(3)])
        .traits(&[TakesParts]),
    OpDef::new(Op::DYNAMIC_UPDATE_SLICE, Category::Transform, &["input", "update", "begin"])
        .shape(update_slice, LIKE_INPUT)
        .moves(|ctx| write_update(ctx, ctx.ints(2)?))
        .axes_of(0..2, |axis| axis.kept())
        .in_place(1),
];

fn slice(ctx: &ShapeContext) -> Inferred {
    let listed = common_length(ctx)?;
    let input = input_dims(ctx, 2, 1)?;
    ctx.at_least(&listed, input.len() as i64, "the length of begin")?;
    let values = |operand| Ok(if_known(ctx.sizes(operand))?.unwrap_or_default());
    let (begins, sizes) = (values(1)?, values(2)?);
    let extent = |(axis, whole): (usize, &Dim)| {
        let (begin, size) = (entry(&begins, axis), entry(&sizes, axis));
        require!(
            begin.as_int().is_none_or(|begin| begin >= 0),
            "begin must not be negative, but has {begin}"
        );
        ctx.at_least(&size, -1, "each size")?;
        if size == -1 {
            ctx.at_least(whole, &begin, format_args!("axis {axis} of the input"))?;
            Ok(whole - begin)
        } else if is_size(&size, &input) {
            ctx.at_least(whole, begin + &size, format_args!("axis {axis} of the input"))?;
            Ok(size)
        } else {
            Ok(ctx.decided_by(2))
        }
    };
    input.iter().enumerate().map(extent).collect()
}

/// Checks the second and third operands, which are vectors of one length, and returns that.
fn common_length(ctx: &ShapeContext) -> Inferred<Dim> {
    ctx.typed(1, INDEX_TYPES)?;
    ctx.typed(2, INDEX_TYPES)?;
    let ([first], [second]) = (ctx.ranked(1)?, ctx.ranked(2)?);
    ctx.equal(&first, &second, format_args!("the lengths of begin and {}", ctx.name(2)))
}

fn entry(values: &[Dim], index: usize) -> Dim {
    values.get(index).cloned().into()
}

/// What a strided slice does at one place in its output, before axes are dropped.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    Whole,
    NewAxis,
    /// As this entry of begin, end and strides says.
    Entry(usize),
}

fn strided_slice(ctx: &ShapeContext) -> Inferred {
    let listed = common_length(ctx)?;
    ctx.typed(3, INDEX_TYPES)?;
    ctx.ranked::<1>(3)?;
    let input = ctx.shape(0)?;
    let (begins, ends, strides) = (ctx.sizes(1)?, ctx.sizes(2)?, ctx.sizes(3)?);
    require!(begins.len() <= 31, "begin may hold 31 values, but holds {listed}");

    let Some(cuts) = cuts(ctx.node, input.len(), begins.len()) else {
        ctx.note_unknown(UnknownCause::TooComplex);
        return Err(InferError::Unknown);
    };
    let mut axes = input.iter();
    let mut dims = Vec::new();
    for (place, cut) in cuts.into_iter().enumerate() {
        let size = if cut == Cut::NewAxis { Dim::Int(1) } else { axes.next().cloned().into() };
        let stride = if let Cut::Entry(index) = cut { entry(&strides, index) } else { 1.into() };
        require!(stride != 0, "a stride must not be 0");
        if matches!(cut, Cut::Entry(index) if is_masked(ctx.node, StridedSlice::SHRINK_AXIS_MASK, index)) {
            continue;
        }
        require!(stride != i64::from(i32::MIN), "a stride must not be {stride}");
        let count = match cut {
            // With `offset`, the kernel indexes `end` by output axis, and ignores the masks and the input.
            _ if ctx.node.get(StridedSlice::OFFSET) => offset_steps(entry(&ends, place), &stride),
            Cut::Entry(index) => {
                let bound = |mask, values| (!is_masked(ctx.node, mask, index)).then(|| entry(values, index));
                let bounds = [bound(StridedSlice::BEGIN_MASK, &begins), bound(StridedSlice::END_MASK, &ends)];
                steps(&size, bounds, &stride, input)
            }
            _ => Some(size),
        };
        dims.push(count.unwrap_or_else(|| ctx.decided_by(2)));
    }
    Ok(dims)
}

fn take_steps(ctx: &mut Movement) -> Option<()> {
    let (sizes, begins, strides) = (ctx.sizes(0)?, ctx.ints(1)?, ctx.ints(3)?);
    let (mut view, mut axes, mut counts) =
        (ctx.view(0)?, sizes.iter().copied().enumerate(), ctx.shape.iter());
    for cut in cuts(ctx.node, sizes.len(), begins.len())? {
        let is_dropped =
            matches!(cut, Cut::Entry(index) if is_masked(ctx.node, StridedSlice::SHRINK_AXIS_MASK, index));
        let count = if is_dropped { 1 } else { *counts.next()? };
        let (axis, size) = if cut == Cut::NewAxis { continue } else { axes.next()? };
        let (begin, stride) = match cut {
            Cut::Entry(index) => {
                let is_open = is_masked(ctx.node, StridedSlice::BEGIN_MASK, index);
                (Some(begins[index]).filter(|_| !is_open), *strides.get(index)?)
            }
            _ => (None, 1),
        };
        let start = match (begin.map(|begin| if begin < 0 { begin + size } else { begin }), stride > 0) {
            (Some(begin), true) => begin.max(0),
            (Some(begin), false) => begin.min(size - 1),
            (None, true) => 0,
            (None, false) => size - 1,
        };
        view = view.slice(axis, start, count, stride)?;
    }
    ctx.fill(0, view)
}

fn strided_axis(axis: &OperandAxis) -> Option<AxisRole> {
    let ctx = axis.ctx;
    let cuts = cuts(ctx.node, ctx.shape(0).ok()?.len(), ctx.sizes(1).ok()?.len())?;
    let is_kept = |cut: &Cut| !matches!(*cut, Cut::Entry(index) if is_masked(ctx.node, StridedSlice::SHRINK_AXIS_MASK, index));
    let (place, cut) = cuts.iter().enumerate().filter(|(_, cut)| **cut != Cut::NewAxis).nth(axis.index)?;
    match is_kept(cut).then(|| cuts[..place].iter().filter(|cut| is_kept(cut)).count()) {
        Some(to) if axis.output.get(to) == Some(&axis.input[axis.index]) => Some(Becomes(to)),
        to => ctx.is_constant(1).then_some(to.map_or(Combined, Becomes)),
    }
}

fn is_masked(node: &Node, mask: Key<i64>, index: usize) -> bool {
    index < 32 && node.get(mask) >> index & 1 == 1
}

/// Spells out the ellipsis and the axes that have no entry.
pub fn cuts(node: &Node, rank: usize, listed: usize) -> Option<Vec<Cut>> {
    let is_ellipsis = |index| is_masked(node, StridedSlice::ELLIPSIS_MASK, index);
    let is_new = |index| !is_ellipsis(index) && is_masked(node, StridedSlice::NEW_AXIS_MASK, index);
    let places = rank + (0..listed).filter(|&index| is_new(index)).count();
    // No converter writes such masks, and the kernel reads outside its arrays for some.
    if (0..places).filter(|&index| is_ellipsis(index)).count() > 1 || (listed..places).any(is_new) {
        return None;
    }
    let mut cuts = Vec::new();
    for index in 0..listed {
        if is_ellipsis(index) {
            // Unlike in NumPy, an ellipsis stands for at least one axis.
            cuts.extend(vec![Cut::Whole; places.saturating_sub(listed) + 1]);
        } else {
            cuts.push(if is_new(index) { Cut::NewAxis } else { Cut::Entry(index) });
        }
    }
    cuts.resize(places, Cut::Whole);
    Some(cuts)
}

fn offset_steps(length: Dim, stride: &Dim) -> Option<Dim> {
    let sign = direction(stride)?;
    Some((length * sign).at_least(0).ceil_div(stride * sign))
}

fn direction(stride: &Dim) -> Option<i64> {
    [1, -1].into_iter().find(|&sign| (stride * sign).surely_above(0))
}

/// The length of Python's `range(size)[begin:end:stride]`, if the signs can be proved.
fn steps(size: &Dim, [begin, end]: [Option<Dim>; 2], stride: &Dim, input: &[Dim]) -> Option<Dim> {
    let sign = direction(stride)?;
    // A backward slice is a forward one of the mirrored axis.
    let distance = |index: Dim| {
        let index =
            if is_size(&index, input) { index } else { index.surely_below(0).then(|| size + index)? };
        Some(if sign > 0 { index } else { size - index - 1 })
    };
    let begin = begin.map_or(Some(0.into()), distance)?;
    let end = end.map_or(Some(size.clone()), distance)?;
    // Converters write the largest INT32 for an open end.
    let end = if end.surely_at_least(i64::from(i32::MAX)) { size.clone() } else { end };

    // The overlap of begin..end and 0..size. Written as one minimum, it drops bounds that never apply.
    let mut limits: Vec<Dim> = Vec::new();
    for limit in [&end - &begin, size - &begin, end, size.clone()] {
        if !limits.iter().any(|kept| kept.surely_at_most(&limit)) {
            limits.retain(|kept| !limit.surely_at_most(kept));
            limits.push(limit);
        }
    }
    let may_be_negative = !limits.iter().all(|limit| is_size(limit, input));
    let span = limits.into_iter().reduce(|a, b| a.at_most(b))?;
    let count = span.ceil_div(stride * sign);
    Some(if may_be_negative { count.at_least(0) } else { count })
}

fn update_slice(ctx: &ShapeContext) -> Inferred {
    ctx.same_type([0, 1])?;
    ctx.typed(2, INDEX_TYPES)?;
    let (dims, [begins]) = (ctx.shape(0)?, ctx.ranked(2)?);
    ctx.equal(&begins, &Dim::Int(dims.len() as i64), "the length of begin and the input's rank")?;
    let update = if_known(ctx.rank_within(1, dims.len(), dims.len()))?.unwrap_or_default();
    require_fit(ctx, update, dims)?;
    Ok(dims.to_vec())
}

/// An update that would stick out is shifted back inside.
pub fn write_update(ctx: &mut Movement, begins: Vec<i64>) -> Option<()> {
    let sizes = ctx.sizes(1)?;
    let place = ctx.target()?.cropped(kept_inside(begins, &sizes, ctx.shape), &sizes)?;
    ctx.fill(0, ctx.view(0)?)?;
    ctx.copy(1, &ctx.view(1)?, &place)
}

/// The nearest corner at which a box of `sizes` lies within `whole`.
pub fn kept_inside(begins: Vec<i64>, sizes: &[i64], whole: &[i64]) -> Vec<i64> {
    begins
        .into_iter()
        .zip(sizes.iter().zip(whole))
        .map(|(begin, (size, whole))| begin.min(whole - size).max(0))
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn a_slice_takes_its_sizes() {
        check("in x: f32[?3,6]; y = SLICE(x, [1,2], [-1,3])", "f32 (N - 1)×3");
        check("in x: f32[4,6]; in b: i32[2]; y = SLICE(x, b, [2,-1])", "f32 2×?");
        check(
            "in x: f32[4]; y = SLICE(x, [2], [3])",
            "error: axis 0 of the input must be at least 5, but is 4",
        );
    }

    #[test]
    fn strides_count_as_in_python() {
        check("in x: f32[10,10,10]; y = STRIDED_SLICE(x, [1,-2,7], [99,-99,3], [4,-3,1])", "f32 3×3×0");
        check("in x: f32[4]; y = STRIDED_SLICE(x, [0], [4], [0])", "error: a stride must not be 0");
        check("in x: f32[8,8]; in b: i32[2]; y = STRIDED_SLICE(x, b, [3,4], [1,2]) offset=true", "f32 3×2");
    }

    #[test]
    fn masks_add_and_drop_axes() {
        check(
            "in x: f32[2,3,4,5]; y = STRIDED_SLICE(x, [0,0,0,1], [1,0,0,3], [1,1,1,1]) shrink_axis_mask=1 ellipsis_mask=2 new_axis_mask=4",
            "f32 3×4×1×2",
        );
        check("in x: f32[4]; y = STRIDED_SLICE(x, [0,0], [0,2], [1,1]) ellipsis_mask=1", "f32 4");
    }

    #[test]
    fn only_clamps_that_can_bind_remain() {
        check("in x: f32[?5]; y = STRIDED_SLICE(x, [1], [0], [1]) end_mask=1", "f32 N - 1");
        check("in x: f32[?5]; y = STRIDED_SLICE(x, [0], [2147483647], [2])", "f32 (N + 1) // 2");
        check("in x: f32[?5]; y = STRIDED_SLICE(x, [0], [0], [-1]) begin_mask=1 end_mask=1", "f32 N");
        check("in x: f32[?5]; y = STRIDED_SLICE(x, [-3], [0], [1]) end_mask=1", "f32 min(N, 3)");
        check("in x: f32[?5]; y = STRIDED_SLICE(x, [1], [-1], [1])", "f32 max(N - 2, 0)");
        check(
            "in x: f32[?5]; in t: f32[64]; s = SHAPE(x) out_type=INT32; y = STRIDED_SLICE(t, [0], s, [1])",
            "f32 min(N, 64)",
        );
        check("in x: f32[4,6]; in e: i32[1]; y = STRIDED_SLICE(x, [0], e, [1])", "f32 ?×6");
    }

    #[test]
    fn an_update_must_fit() {
        check("in x: f32[?,4]; in u: f32[1,2]; y = DYNAMIC_UPDATE_SLICE(x, u, [0,1])", "f32 N×4");
        check(
            "in x: f32[2,4]; in u: f32[1,5]; y = DYNAMIC_UPDATE_SLICE(x, u, [0,0])",
            "error: axis 1 of the input must be at least 5, but is 4",
        );
    }
}
