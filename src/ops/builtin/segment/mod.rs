//! Operators that fold rows into segments, or each element into those after it.

mod kernels;

use self::kernels::{accumulate, segments};
use super::reduce::fold::Fold;
use crate::ops::prelude::*;

const UNSORTED: OpDef =
    OpDef::new(Op::UNSORTED_SEGMENT_SUM, Category::Math, &["input", "segment ids", "segments"])
        .shape(unsorted, "The number of segments, then the input's dimensions that the ids do not cover.")
        .axes_of(ALL_OPERANDS, |_| None);

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::SEGMENT_SUM, Category::Math, &["input", "segment ids"])
        .shape(segment_sum, "The input's shape, with a row for each segment.")
        .values(sums)
        .kernel(One(|ctx| segments(ctx, Fold::Sum)))
        .axes_of(ALL_OPERANDS, |_| None),
    UNSORTED
        .for_op(Op::UNSORTED_SEGMENT_MAX)
        .values(|ctx, shape| fold(ctx, shape, arithmetic::maximum, (i32::MIN, f32::MIN)))
        .kernel(One(|ctx| segments(ctx, Fold::Greatest))),
    UNSORTED
        .for_op(Op::UNSORTED_SEGMENT_MIN)
        .values(|ctx, shape| fold(ctx, shape, arithmetic::minimum, (i32::MAX, f32::MAX)))
        .kernel(One(|ctx| segments(ctx, Fold::Least))),
    UNSORTED
        .for_op(Op::UNSORTED_SEGMENT_PROD)
        .values(|ctx, shape| fold(ctx, shape, arithmetic::multiply, (1, 1.0)))
        .kernel(One(|ctx| segments(ctx, Fold::Product))),
    UNSORTED.for_op(Op::UNSORTED_SEGMENT_SUM).values(sums).kernel(One(|ctx| segments(ctx, Fold::Sum))),
    OpDef::new(Op::CUMSUM, Category::Math, &["input", "axis"])
        .shape(cumulative, LIKE_INPUT)
        .values(running_sums)
        .kernel(One(accumulate))
        .traits(&[KeepsStoredType])
        .range(|ctx| ctx.all.summed().or(Range::between(0.0, 0.0)))
        .axes(|axis| axis.spanned_if(axis.listed()?.contains(&axis.index))),
];

fn segment_sum(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, &[DType::I32])?;
    let (mut dims, [listed]) = (ctx.rank_within(0, 1, usize::MAX)?.to_vec(), ctx.ranked(1)?);
    ctx.equal(&dims[0], &listed, "the numbers of rows and segment ids")?;
    let Some(ids) = if_known(ctx.ints(1))? else {
        dims[0] = Dim::Unknown;
        return Ok(dims);
    };
    let mut last = -1;
    for id in ids {
        require!(
            id == last + 1 || (id == last && id >= 0),
            "segment ids must count up from 0 without gaps, but {id} stands where {} is next",
            last + 1
        );
        last = id;
    }
    dims[0] = Dim::Int(last + 1);
    Ok(dims)
}

fn unsorted(ctx: &ShapeContext) -> Inferred {
    (1..3).try_for_each(|operand| ctx.typed(operand, &[DType::I32]))?;
    if_known(ctx.rank_within(2, 0, 1))?;
    let (segments, covered) = (ctx.size(2)?, ctx.shape(1)?.len());
    let (leading, row) = ctx.rank_within(0, covered, usize::MAX)?.split_at(covered);
    fits(ctx, 1, leading)?;
    let ids = ctx.known_elements(1).unwrap_or_default();
    let highest = ids.iter().filter_map(|id| id.to_dim().as_int()).fold(-1, i64::max);
    ctx.at_least(&segments, highest + 1, "the number of segments")?;
    Ok([&[segments], row].concat())
}

fn sums(ctx: &ShapeContext, shape: &[i64]) -> Option<Vec<Element>> {
    fold(ctx, shape, arithmetic::add, (0, 0.0))
}

/// `empty` is what a segment without rows holds, as an integer and as a float. A negative id drops its row.
fn fold(
    ctx: &ShapeContext,
    shape: &[i64],
    combine: fn(&[Element]) -> Element,
    empty: (i32, f32),
) -> Option<Vec<Element>> {
    let empty = match ctx.dtype(0).ok()? {
        DType::F32 => Element::Float(empty.1),
        _ => Element::Int(i64::from(empty.0).into()),
    };
    let rows = ctx.ints(1).ok()?.into_iter().map(|id| usize::try_from(id).ok()).collect();
    arithmetic::fold_rows(ctx.known_elements(0)?, rows, shape, combine, empty)
}

fn cumulative(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, &[DType::I32])?;
    let (axis, dims) = (ctx.size(1)?, ctx.rank_within(0, 1, usize::MAX)?);
    axis.as_int().map(|axis| axis_in(axis, dims.len())).transpose()?;
    Ok(dims.to_vec())
}

fn running_sums(ctx: &ShapeContext, shape: &[i64]) -> Option<Vec<Element>> {
    let (elements, axis) = (ctx.known_elements(0)?, axis_in(ctx.size(1).ok()?.as_int()?, shape.len()).ok()?);
    let (own, is_reversed) = (i64::from(!ctx.node.get(Cumsum::EXCLUSIVE)), ctx.node.get(Cumsum::REVERSE));
    let position = |steps: i64| if is_reversed { shape[axis] - 1 - steps } else { steps };
    places(shape, |place| {
        let mut source = place.to_vec();
        let terms = (0..position(place[axis]) + own).map(|steps| {
            source[axis] = position(steps);
            elements.get(flat_index(&source, shape)?).cloned()
        });
        Some(arithmetic::add(&terms.collect::<Option<Vec<_>>>()?))
    })
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn rows_fold_into_segments() {
        check("in x: f32[3,2]; in s: i32[3]; y = SEGMENT_SUM(x, s)", "f32 ?×2");
        check("in x: f32[3,4]; y = SEGMENT_SUM(x, [0,0,1])", "f32 2×4");
        check(
            "in x: f32[2,4]; y = SEGMENT_SUM(x, [0,2])",
            "error: segment ids must count up from 0 without gaps, but 2 stands where 1 is next",
        );
        check("in x: f32[2,2,5]; y = UNSORTED_SEGMENT_MAX(x, [[0,-1],[2,2]], 4)", "f32 4×5");
        check(
            "in x: f32[2,5]; y = UNSORTED_SEGMENT_SUM(x, [0,3], 3)",
            "error: the number of segments must be at least 4, but is 3",
        );
        check(
            "in x: f32[3,5]; y = UNSORTED_SEGMENT_MIN(x, [0,1], 2)",
            "error: segment ids must be 3, but is 2",
        );
    }

    #[test]
    fn running_sums_keep_the_shape() {
        check("in x: i64[?,3]; y = CUMSUM(x, -1)", "i64 N×3");
        check("in x: f32[2,3]; y = CUMSUM(x, 2)", "error: axis 2 is outside rank 2");
    }
}
