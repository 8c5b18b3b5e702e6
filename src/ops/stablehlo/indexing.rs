//! Reading and writing slices at places that a tensor of indices gives.

use super::layout::slice_sizes;
use super::options::{axes, axis, counted};
use super::regions::{combine, half_of};
use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::STABLEHLO_GATHER, Category::Transform, &["input", "indices"])
        .weights(0..1)
        .shape(gather, "The slice's sizes at offset_dims, and the indices' batch axes at the others."),
    OpDef::new(Op::STABLEHLO_SCATTER, Category::Transform, &["input", "indices", "updates"])
        .facts(scatter, "The shape of the input."),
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
