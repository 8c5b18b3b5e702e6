//! Reading and writing slices at places that a tensor of indices gives.

use super::layout::slice_sizes;
use super::options::{axes, axis, counted};
use super::regions::{combine, half_of};
use crate::ops::builtin::slice::kept_inside;
use crate::ops::prelude::*;
use crate::tensor::Row;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::STABLEHLO_GATHER, Category::Transform, &["input", "indices"])
        .weights(0..1)
        .shape(gather, "The slice's sizes at offset_dims, and the indices' batch axes at the others.")
        .kernel(One(|ctx| ctx.moved(gather_boxes, 0))),
    OpDef::new(Op::STABLEHLO_SCATTER, Category::Transform, &["input", "indices", "updates"])
        .facts(scatter, "The shape of the input.")
        .kernel(One(scatter_updates)),
];

/// The axes of the indices, but for the one along which an index runs. `map` says what that indexes.
fn batch(ctx: &ShapeContext, operand: usize, map: Key<[i64]>) -> Inferred {
    let indices = ctx.shape(operand)?;
    let along = axis(ctx, StablehloIndexing::INDEX_VECTOR_DIM, indices.len() + 1)?;
    let mapped = Dim::Int(ctx.node.get(map).len() as i64);
    ctx.equal(
        indices.get(along).unwrap_or(&1.into()),
        &mapped,
        format_args!("the lengths of an index and of {map}"),
    )?;
    Ok(without(indices, &[along]))
}

fn gather(ctx: &ShapeContext) -> Inferred {
    let sizes = slice_sizes(ctx)?;
    axes(ctx, &[StablehloGather::START_INDEX_MAP], sizes.len())?;
    let slice = without(&sizes, &axes(ctx, &[StablehloGather::COLLAPSED_SLICE_DIMS], sizes.len())?);
    let mut dims = batch(ctx, 1, StablehloGather::START_INDEX_MAP)?;
    counted(ctx, StablehloGather::OFFSET_DIMS, slice.len())?;
    let mut offsets = axes(ctx, &[StablehloGather::OFFSET_DIMS], dims.len() + slice.len())?;
    offsets.sort_unstable();
    offsets.into_iter().zip(slice).for_each(|(axis, size)| dims.insert(axis, size));
    Ok(dims)
}

/// The operands are some inputs, the indices, and an update for each input.
fn scatter(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    let count = half_of(ctx.operand_count().saturating_sub(1))?;
    let input = if_known(common_shape(ctx, 0..count))?;
    if let Some(updates) = if_known(common_shape(ctx, count + 1..ctx.operand_count()))? {
        let window = axes(ctx, &[StablehloScatter::UPDATE_WINDOW_DIMS], updates.len())?;
        if let Some(batch) = if_known(batch(ctx, count, StablehloScatter::SCATTER_DIMS_TO_OPERAND_DIMS))? {
            ctx.equal_shapes(&without(&updates, &window), &batch, "the batches of updates and indices")?;
        }
    }
    combine(ctx, StablehloScatter::UPDATE_COMPUTATION_SUBGRAPH_INDEX, count, input)
}

/// Each place in the indices' batch, with the corner in the input that its index names.
fn corners(ctx: &dyn MovementOperands, map: Key<[i64]>) -> Option<Vec<[Vec<i64>; 2]>> {
    let (sizes, indices, rank) = (ctx.sizes_of(1)?, ctx.ints_of(1)?, ctx.sizes_of(0)?.len());
    let along = ctx.node().get(StablehloIndexing::INDEX_VECTOR_DIM) as usize;
    places(&without(&sizes, &[along]), |place| {
        let mut corner = vec![0; rank];
        for (at, &axis) in (0..).zip(ctx.node().get(map)) {
            let (before, after) = place.split_at_checked(along)?;
            let index = offset(before.iter().chain([&at]).chain(after).copied(), &sizes)?;
            *corner.get_mut(axis as usize)? = *indices.get(index)?;
        }
        Some([place.to_vec(), corner])
    })
}

/// What is left of a tensor of this shape once its axes outside `window` are fixed at `place`.
fn window_at(shape: &[i64], window: &[i64], place: &[i64]) -> Option<StridedView> {
    let batch_axes = (0..shape.len()).filter(|&axis| !window.contains(&(axis as i64)));
    batch_axes.zip(place).try_fold(StridedView::of(shape)?, |view, (axis, &at)| view.slice(axis, at, 1, 1))
}

fn gather_boxes(ctx: &mut Movement) -> Option<()> {
    let (sizes, whole) = (ctx.node.get(StablehloSlicing::SLICE_SIZES), ctx.sizes(0)?);
    corners(ctx.operands, StablehloGather::START_INDEX_MAP)?.into_iter().try_for_each(|[place, corner]| {
        let from = ctx.view(0)?.cropped(kept_inside(corner, sizes, &whole), sizes)?;
        ctx.copy(0, &from, &window_at(ctx.shape, ctx.node.get(StablehloGather::OFFSET_DIMS), &place)?)
    })
}

/// For each update that lies within the input, its index and that of the element that it changes.
fn scattered_pairs(ctx: &dyn MovementOperands) -> Option<Vec<(usize, usize)>> {
    let (whole, updates) = (ctx.sizes_of(0)?, ctx.sizes_of(2)?);
    let [window, inserted] = [StablehloScatter::UPDATE_WINDOW_DIMS, StablehloScatter::INSERTED_WINDOW_DIMS]
        .map(|key| ctx.node().get(key));
    let mut window_sizes = window.iter().map(|&axis| updates.get(axis as usize).copied());
    let size = |axis| if inserted.contains(&(axis as i64)) { Some(1) } else { window_sizes.next()? };
    let sizes: Vec<_> = (0..whole.len()).map(size).collect::<Option<_>>()?;
    let mut pairs = Vec::new();
    for [place, corner] in corners(ctx, StablehloScatter::SCATTER_DIMS_TO_OPERAND_DIMS)? {
        let targets = places(&sizes, |inner| {
            Some(offset(corner.iter().zip(inner).map(|(a, b)| a.saturating_add(*b)), &whole))
        })?;
        window_at(&updates, window, &place)?.rows_to(&StridedView::of(&sizes)?, &mut |row| {
            pairs.extend(row.indices().filter_map(|(update, at)| Some((update, targets[at]?))));
            Some(())
        })?;
    }
    Some(pairs)
}

fn scatter_updates(ctx: &KernelContext) -> Evaluated {
    if ctx.node.inputs.len() != 3 {
        return Err(unsupported("kernel for several inputs"));
    }
    let (mut result, updates) = (ctx.array(0)?.clone(), ctx.array(2)?);
    let width = result.element_width()?;
    for (update, target) in scattered_pairs(ctx).ok_or_else(out_of_range)? {
        let arguments = vec![result.picked(&[], &[target])?, updates.picked(&[], &[update])?];
        let combined =
            ctx.runtime.call(ctx.node.get(StablehloScatter::UPDATE_COMPUTATION_SUBGRAPH_INDEX), arguments)?;
        let copy = |combined: &Array| {
            Row::contiguous(0, target as i64, 1).copy(combined.bytes(), result.bytes_mut(), width)
        };
        combined.first().and_then(copy).ok_or_else(out_of_range)?;
    }
    Ok(result)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn slices_go_among_the_batch_axes() {
        let gather =
            "y = STABLEHLO_GATHER(x, i) collapsed_slice_dims=[0] slice_sizes=[1,2,2] index_vector_dim=2";
        check(
            &format!("in x: f32[3,4,2]; in i: i64[2,3,2]; {gather} offset_dims=[2,3] start_index_map=[1,0]"),
            "f32 2×3×2×2",
        );
        check(
            &format!("in i: i32[?,7]; in x: f32[3,4,2]; {gather} offset_dims=[0,2] start_index_map=[0]"),
            "f32 2×N×2×7",
        );
    }

    #[test]
    fn each_index_needs_an_update() {
        let scatter = "y = STABLEHLO_SCATTER(x, i, u) update_window_dims=[2,3] inserted_window_dims=[0] \
                       scatter_dims_to_operand_dims=[1,0] index_vector_dim=2 update_computation_subgraph_index=1; \
                       graph update; in old: f32[]; in new: f32[]; out new";
        check(&format!("in x: f32[?,4,2]; in i: i64[2,3,2]; in u: f32[2,3,2,2]; {scatter}"), "f32 N×4×2");
        check(
            &format!("in x: f32[3,4,2]; in i: i64[2,3,2]; in u: f32[2,5,2,2]; {scatter}"),
            "error: the batches of updates and indices must have one shape, but are 2×5 and 2×3",
        );
    }
}
