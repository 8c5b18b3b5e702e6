//! Operators that collapse axes.

pub mod fold;
mod kernels;

use self::fold::Fold;
use self::kernels::{extreme, first_extreme};
use crate::ops::prelude::*;

const REDUCER: OpDef = OpDef::new(Op::SUM, Category::Math, &["input", "axes"])
    .shape(reduce, "The input's shape without the axes, or with 1 in their place with keep_dims.")
    .axes(reduced_axis)
    .axis_operands(&[Lists(1)])
    .traits(&[Reduces, KeepsStoredType]);
const POSITION: OpDef = OpDef::new(Op::ARG_MAX, Category::Math, &["input", "axis"])
    .shape(position, "The input's shape without the axis.")
    .types(&[Type::Option(ArgMinMax::OUTPUT_TYPE)])
    .axes(reduced_axis);

pub const DEFINITIONS: &[OpDef] = &[
    REDUCER.for_op(Op::MEAN).kernel(One(kernels::mean)).range(|ctx| ctx.all.summed()).traits(&[
        Sums,
        Linear,
        RoundsByAxes,
    ]),
    REDUCER
        .for_op(Op::REDUCE_ALL)
        .values(|ctx, _| followed(ctx, arithmetic::and, Some(1)))
        .kernel(One(|ctx| extreme(ctx, Fold::All))),
    REDUCER
        .for_op(Op::REDUCE_ANY)
        .values(|ctx, _| followed(ctx, arithmetic::or, Some(0)))
        .kernel(One(|ctx| extreme(ctx, Fold::Any))),
    REDUCER
        .for_op(Op::REDUCE_MAX)
        .values(|ctx, _| followed(ctx, arithmetic::maximum, None))
        .kernel(One(|ctx| extreme(ctx, Fold::Greatest)))
        .traits(&[Selects]),
    REDUCER
        .for_op(Op::REDUCE_MIN)
        .values(|ctx, _| followed(ctx, arithmetic::minimum, None))
        .kernel(One(|ctx| extreme(ctx, Fold::Least)))
        .traits(&[Selects]),
    REDUCER
        .for_op(Op::REDUCE_PROD)
        .values(|ctx, _| followed(ctx, arithmetic::multiply, Some(1)))
        .kernel(One(kernels::product))
        .traits(&[RoundsByAxes]),
    REDUCER
        .for_op(Op::SUM)
        .values(|ctx, _| followed(ctx, arithmetic::add, Some(0)))
        .kernel(One(kernels::sum))
        .range(|ctx| ctx.all.summed())
        .traits(&[Sums, Linear]),
    POSITION.for_op(Op::ARG_MAX).kernel(One(|ctx| first_extreme(ctx, true))),
    POSITION.for_op(Op::ARG_MIN).kernel(One(|ctx| first_extreme(ctx, false))),
];

fn reduce(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, INDEX_TYPES)?;
    let input = ctx.shape(0)?;
    // The kernel does not look at a scalar's axes.
    if input.is_empty() {
        return Ok(Vec::new());
    }
    let axes = if_known(ctx.sizes(1))?;
    let mut is_reduced = vec![false; input.len()];
    for axis in axes.iter().flatten().filter_map(Dim::as_int) {
        is_reduced[axis_in(axis, input.len())?] = true;
    }
    let is_settled = axes.iter().any(|axes| axes.iter().all(|axis| axis.as_int().is_some()));
    let dims = input.iter().zip(is_reduced);
    if ctx.node.get(Reducer::KEEP_DIMS) {
        let size = |(dim, is_reduced): (&Dim, bool)| match is_reduced || *dim == 1 {
            true => 1.into(),
            false if is_settled => dim.clone(),
            false => ctx.decided_by(1),
        };
        return Ok(dims.map(size).collect());
    }
    match axes.as_deref() {
        _ if is_settled => {
            Ok(dims.filter(|(_, is_reduced)| !is_reduced).map(|(dim, _)| dim.clone()).collect())
        }
        Some([_]) => Ok(without_some_axis(ctx, input)),
        // Axes may repeat, so their number does not tell the rank.
        _ => {
            ctx.decided_by(1);
            Err(InferError::Unknown)
        }
    }
}

fn position(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, INDEX_TYPES)?;
    index_option(ctx, ArgMinMax::OUTPUT_TYPE)?;
    let mut dims = ctx.rank_within(0, 1, usize::MAX)?.to_vec();
    let Some(axis) = ctx.size(1)?.as_int() else { return Ok(without_some_axis(ctx, &dims)) };
    let searched = dims.remove(axis_in(axis, dims.len())?);
    ctx.at_least(&searched, 1, "the size of the axis")?;
    Ok(dims)
}

/// The shape if an unknown axis is dropped. A size is known only where it equals the one after it.
fn without_some_axis(ctx: &ShapeContext, dims: &[Dim]) -> Vec<Dim> {
    dims.windows(2).map(|pair| if pair[0] == pair[1] { pair[0].clone() } else { ctx.decided_by(1) }).collect()
}

/// Folds the followed values of the first operand along the axes in the second. With none to fold, the result is `empty`.
fn followed(
    ctx: &ShapeContext,
    combine: fn(&[Element]) -> Element,
    empty: Option<i64>,
) -> Option<Vec<Element>> {
    let (elements, sizes) = (ctx.known_elements(0)?, sizes_of(ctx, 0)?);
    let mut kept = sizes.clone();
    for axis in ctx.ints(1).ok()?.into_iter().filter(|_| !sizes.is_empty()) {
        kept[axis_in(axis, sizes.len()).ok()?] = 1;
    }
    let targets = places(&sizes, |place| broadcast_index(place, &kept).map(Some))?;
    let empty = empty.map_or(Element::UNKNOWN, |value| Element::Int(value.into()));
    arithmetic::fold_rows(elements, targets, &kept, combine, empty)
}

fn reduced_axis(axis: &OperandAxis) -> Option<AxisRole> {
    match axis.output.len() == axis.input.len() {
        true => axis.kept_unless(axis.listed()?.contains(&axis.index)),
        false => axis.without(&axis.listed()?),
    }
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn axes_collapse() {
        check("in x: f32[?,3,4]; y = MEAN(x, [1,-2])", "f32 N×4");
        check("in x: f32[2,3,4]; y = SUM(x, -1) keep_dims=true", "f32 2×3×1");
        check("in x: f32[]; y = REDUCE_MAX(x, [5])", "f32 scalar");
        check("in x: f32[2,3]; y = ARG_MAX(x, i64[-1]) output_type=INT64", "i64 2");
        check("in x: f32[2,3]; y = REDUCE_MIN(x, [2])", "error: axis 2 is outside rank 2");
    }

    #[test]
    fn unknown_axes_leave_what_holds_for_any() {
        check("in x: f32[1,3]; in a: i32[2]; y = SUM(x, a) keep_dims=true", "f32 1×?");
        check("in x: f32[3,3,4]; in a: i32[]; y = ARG_MIN(x, a) output_type=INT32", "i32 3×?");
        check("in x: f32[2,3]; in a: i32[2]; y = SUM(x, a)", "f32 unknown rank");
    }
}
