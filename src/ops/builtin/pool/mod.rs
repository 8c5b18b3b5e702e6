//! Pools over the height and width of an image, or over every axis.

pub mod kernels;

use super::window::{Axis, HEIGHT, WIDTH};
use crate::ops::prelude::*;

const POOL: OpDef = OpDef::new(Op::MAX_POOL_2D, Category::Pool, &["input"])
    .with_window()
    .shape(pool, "The input's batch and channels, with a row and a column for each position of the window.")
    .takes_activation(ActivationSupport::Clamps)
    .axes(pooled_axis);

pub const DEFINITIONS: &[OpDef] = &[
    POOL.for_op(Op::AVERAGE_POOL_2D)
        .kernel(One(kernels::average))
        .range(|ctx| ctx.all.summed())
        .traits(&[LinearPerChannel]),
    POOL.for_op(Op::L2_POOL_2D).kernel(One(kernels::root_mean_square)),
    POOL.for_op(Op::MAX_POOL_2D).kernel(One(kernels::maximum)).range(maximum_range).traits(&[Selects]),
    OpDef::new(
        Op::REDUCE_WINDOW,
        Category::Pool,
        &["input", "initial value", "window", "strides", "dilations"],
    )
    .shape(reduce_window, "The positions of the dilated window along each axis, without padding.")
    .kernel(One(kernels::reduce_window)),
];

fn pool(ctx: &ShapeContext) -> Inferred {
    let [batch, height, width, channels] = ctx.ranked(0)?;
    // The kernel sizes the width first, and from the first axis that fails it leaves zeros.
    let columns = along(ctx, WIDTH, Pool2D::FILTER_WIDTH, &width)?;
    let rows = along(ctx, HEIGHT, Pool2D::FILTER_HEIGHT, &height)?.filter(|_| columns.is_some());
    Ok(vec![batch, rows.unwrap_or(0.into()), columns.unwrap_or(0.into()), channels])
}

fn along(ctx: &ShapeContext, axis: Axis, filter: Key<i64>, size: &Dim) -> Inferred<Option<Dim>> {
    let span: Dim = ctx.node.get(filter).into();
    if axis.is_overrun(ctx, size, &span)? || span.surely_below(1) {
        return Ok(None);
    }
    axis.positions(ctx, size, &span).map(Some)
}

fn reduce_window(ctx: &ShapeContext) -> Inferred {
    ctx.same_type([0, 1])?;
    let input = ctx.rank_within(0, 1, usize::MAX)?;
    let per_axis = |operand| {
        ctx.typed(operand, &[DType::I64])?;
        require!(ctx.is_constant(operand), "{} must be a constant", ctx.name(operand));
        ctx.counted_sizes(operand, input.len())
    };
    let (window, strides, dilations) = (per_axis(2)?, per_axis(3)?, per_axis(4)?);
    let positions = |axis: usize| {
        ctx.at_least(&strides[axis], 1, "each stride")?;
        let span = (&window[axis] - 1) * &dilations[axis] + 1;
        Ok(((&input[axis] - span).floor_div(&strides[axis]) + 1).at_least(0))
    };
    (0..input.len()).map(positions).collect()
}

/// In a window of NaN, the kernel finds nothing above the lowest float.
fn maximum_range(ctx: &RangeContext) -> Range {
    if ctx.x.may_be_nan { ctx.x.or(Range::of_values(&[f32::MIN])) } else { ctx.all }
}

fn pooled_axis(axis: &OperandAxis) -> Option<AxisRole> {
    let window = axis.ctx.node.get(POOL_SIZES[usize::from(axis.index != 1)]);
    axis.spanned_if(axis.index > 0 && !axis.is_last() && !(axis.keeps_size() && window == 1))
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn a_window_slides() {
        check(
            "in x: f32[?,?8,7,3]; y = MAX_POOL_2D(x) filter=2 stride=2 padding=VALID",
            "f32 N×(H // 2)×3×3",
        );
        check("in x: f32[1,7,7,3]; y = L2_POOL_2D(x) filter=3 stride=2", "f32 1×4×4×3");
    }

    #[test]
    fn a_window_that_does_not_fit_gives_an_empty_output() {
        check("in x: f32[1,2,6,3]; y = AVERAGE_POOL_2D(x) filter=5 padding=VALID", "f32 1×0×2×3");
        check("in x: f32[1,6,2,3]; y = AVERAGE_POOL_2D(x) filter=5 padding=VALID", "f32 1×0×0×3");
    }

    #[test]
    fn a_window_may_span_every_axis() {
        check(
            "in x: f32[9,4]; y = REDUCE_WINDOW(x, 0.0, i64[3,2], i64[2,1], i64[2,1]) reduce_function=ADD",
            "f32 3×3",
        );
        check(
            "in x: f32[2,4]; y = REDUCE_WINDOW(x, 0.0, i64[5,1], i64[1,1], i64[1,1]) reduce_function=ADD",
            "f32 0×4",
        );
    }
}
