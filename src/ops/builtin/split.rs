//! Operators that take a tensor apart along an axis.

use crate::graph::MAX_RANK;
use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::SPLIT, Category::Transform, &["axis", "input"])
        .forwards(1)
        .shapes(split, "The input's shape, with the axis divided into equal parts.")
        .types(&[Type::Like(1)])
        .moves(take_equal_part)
        .axes_of(1..2, |axis| axis.kept())
        .axis_operands(&[Lists(0)])
        .traits(&[TakesParts, IdentityAtSameShape]),
    OpDef::forwarding(Op::SPLIT_V, &["input", "sizes", "axis"])
        .shapes(
            split_by_sizes,
            "The input's shape, with one of the sizes along the axis, where -1 takes the rest.",
        )
        .moves(take_sized_part)
        .axes(|axis| axis.kept())
        .axis_operands(&[Lists(2)])
        .traits(&[TakesParts, IdentityAtSameShape]),
    OpDef::forwarding(Op::UNPACK, &["input"])
        .shapes(unpack, "The input's shape without the axis.")
        .moves(take_position)
        .axes(|axis| axis.without(&[from_start(axis.ctx.node.get(Unpack::AXIS), axis.input.len())?]))
        .traits(&[TakesParts]),
];

fn split(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    let count = parts(ctx, AnySplit::NUM_SPLITS)?;
    let mut dims = ctx.rank_within(1, 1, MAX_RANK)?.to_vec();
    match split_axis(ctx, 0, dims.len())? {
        Some(axis) => {
            dims[axis] = ctx.divide(&dims[axis], count as i64, format_args!("axis {axis} of the input"))?
        }
        None if count > 1 => dims.fill(ctx.decided_by(0)),
        None => {}
    }
    Ok(vec![dims; count])
}

fn split_by_sizes(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    let count = parts(ctx, AnySplit::NUM_SPLITS)?;
    ctx.typed(1, INDEX_TYPES)?;
    ctx.ranked::<1>(1)?;
    let input = ctx.rank_within(0, 1, MAX_RANK)?;
    let mut sizes = ctx.counted_sizes(1, count)?;
    let open = open_places(&sizes, input, "the list of sizes")?;
    let Some(axis) = split_axis(ctx, 2, input.len())? else {
        return Ok(vec![vec![ctx.decided_by(2); input.len()]; count]);
    };
    open.iter().for_each(|&place| sizes[place] = Dim::Unknown);
    let taken: Dim = sizes.iter().filter(|size| !size.is_unknown()).sum();
    if open.is_empty() {
        ctx.equal(&input[axis], &taken, format_args!("axis {axis} of the input and the sum of the sizes"))?;
    } else {
        ctx.at_least(&input[axis], &taken, format_args!("axis {axis} of the input"))?;
    }
    match open[..] {
        [] => {}
        [place] => sizes[place] = &input[axis] - taken,
        _ => drop(ctx.decided_by(1)),
    }
    Ok(sizes.into_iter().map(|size| [&input[..axis], &[size], &input[axis + 1..]].concat()).collect())
}

fn unpack(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    let count = parts(ctx, Unpack::NUM)?;
    let mut dims = ctx.rank_within(0, 1, MAX_RANK)?.to_vec();
    ctx.at_least(&ctx.fact(0)?.element_count(), 1, "the number of the input's elements")?;
    let axis = axis_in(ctx.node.get(Unpack::AXIS), dims.len())?;
    ctx.equal(&dims.remove(axis), &Dim::Int(count as i64), format_args!("axis {axis} of the input and num"))?;
    Ok(vec![dims; count])
}

/// The number of outputs, which the option must repeat.
fn parts(ctx: &ShapeContext, option: Key<i64>) -> Inferred<usize> {
    let (stated, count) = (ctx.positive_option(option)?, ctx.output_count());
    require!(stated == count as i64, "{option} is {stated}, but it has {count} outputs");
    Ok(count)
}

/// The kernels read only the operand's first element. A vector has one axis to choose from.
fn split_axis(ctx: &ShapeContext, operand: usize, rank: usize) -> Inferred<Option<usize>> {
    match if_known(ctx.sizes(operand))?.and_then(|values| values.first()?.as_int()) {
        Some(axis) => axis_in(axis, rank).map(Some),
        None => Ok((rank == 1).then_some(0)),
    }
}

fn take_position(ctx: &mut Movement) -> Option<()> {
    let axis = axis_in(ctx.node.get(Unpack::AXIS), ctx.shape.len() + 1).ok()?;
    ctx.fill(0, ctx.view(0)?.slice(axis, ctx.output as i64, 1, 1)?)
}

fn take_equal_part(ctx: &mut Movement) -> Option<()> {
    let axis = *ctx.axes(0)?.first()?;
    ctx.fill(1, ctx.view(1)?.slice(axis, ctx.output as i64 * ctx.shape[axis], ctx.shape[axis], 1)?)
}

fn take_sized_part(ctx: &mut Movement) -> Option<()> {
    let (axis, parts) = (*ctx.axes(2)?.first()?, ctx.ints(1)?);
    let (before, own_and_later) = parts.split_at_checked(ctx.output)?;
    // If an earlier part takes the rest, this one is found from the end.
    let start = match before.contains(&-1) {
        true => ctx.sizes(0)?.get(axis)? - own_and_later.iter().sum::<i64>(),
        false => before.iter().sum(),
    };
    ctx.fill(0, ctx.view(0)?.slice(axis, start, ctx.shape[axis], 1)?)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn parts_share_the_axis() {
        check("in x: f32[?,6]; a, b = SPLIT(-1, x) num_splits=2", "f32 N×3, f32 N×3");
        check("in x: f32[?3,6]; a, b = SPLIT_V(x, i64[-1,1], 0) num_splits=2", "f32 (N - 1)×6, f32 1×6");
        check("in x: f32[?,2]; a, b = UNPACK(x) num=2 axis=1", "f32 N, f32 N");
    }

    #[test]
    fn uneven_parts_are_refused() {
        check(
            "in x: f32[5]; a, b = SPLIT(0, x) num_splits=2",
            "error: axis 0 of the input must be a multiple of 2, but is 5",
        );
        check(
            "in x: f32[5]; a, b = SPLIT_V(x, [2,2], 0) num_splits=2",
            "error: axis 0 of the input and the sum of the sizes must be equal, but are 5 and 4",
        );
        check(
            "in x: f32[4]; a = SPLIT(0, x) num_splits=2147483647",
            "error: num_splits is 2147483647, but it has 1 outputs",
        );
        check(
            "in x: f32[1,0]; a = UNPACK(x) num=1",
            "error: the number of the input's elements must be at least 1, but is 0",
        );
    }
}
