//! Sums of products. The file chooses their type, which may be wider than the operands'.

mod kernels;

use super::options::{axes, axis, counted};
use super::window::positions;
use crate::ops::prelude::*;
use crate::schema::{StablehloConvolution as Conv, StablehloDotGeneral as Dot};

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::STABLEHLO_DOT_GENERAL, Category::Layer, &["a", "b"])
        .macs(dot_macs)
        .all_weights()
        .shape(dot, "The batch axes, then the axes of a and of b that are not summed over.")
        .kernel(One(kernels::dot))
        .types(&[Type::Stored]),
    OpDef::new(Op::STABLEHLO_CONVOLUTION, Category::Layer, &["input", "filter"])
        .macs(convolution_macs)
        .all_weights()
        .shape(convolution, "The batch, the filter's output features, and how often the window fits.")
        .kernel(One(kernels::convolution))
        .types(&[Type::Stored]),
];

/// The options that say which axis of a convolution's tensor is which: two single axes, then the spatial ones.
type Layout = (Key<i64>, Key<i64>, Key<[i64]>);
const INPUT: Layout =
    (Conv::INPUT_BATCH_DIMENSION, Conv::INPUT_FEATURE_DIMENSION, Conv::INPUT_SPATIAL_DIMENSIONS);
const FILTER: Layout = (
    Conv::KERNEL_INPUT_FEATURE_DIMENSION,
    Conv::KERNEL_OUTPUT_FEATURE_DIMENSION,
    Conv::KERNEL_SPATIAL_DIMENSIONS,
);
const OUTPUT: Layout =
    (Conv::OUTPUT_BATCH_DIMENSION, Conv::OUTPUT_FEATURE_DIMENSION, Conv::OUTPUT_SPATIAL_DIMENSIONS);

fn dot(ctx: &ShapeContext) -> Inferred {
    let (a, b) = (ctx.shape(0)?, ctx.shape(1)?);
    let batch_rank = ctx.node.get(Dot::LHS_BATCHING_DIMENSIONS).len();
    counted(ctx, Dot::RHS_BATCHING_DIMENSIONS, batch_rank)?;
    counted(ctx, Dot::RHS_CONTRACTING_DIMENSIONS, ctx.node.get(Dot::LHS_CONTRACTING_DIMENSIONS).len())?;
    let of_a = axes(ctx, &[Dot::LHS_BATCHING_DIMENSIONS, Dot::LHS_CONTRACTING_DIMENSIONS], a.len())?;
    let of_b = axes(ctx, &[Dot::RHS_BATCHING_DIMENSIONS, Dot::RHS_CONTRACTING_DIMENSIONS], b.len())?;
    let paired =
        |(&i, &j): (&usize, &usize)| ctx.equal(&a[i], &b[j], format_args!("axis {i} of a and axis {j} of b"));
    let shared = of_a.iter().zip(&of_b).map(paired).collect::<Inferred>()?;
    Ok([&shared[..batch_rank], &without(a, &of_a), &without(b, &of_b)].concat())
}

fn convolution(ctx: &ShapeContext) -> Inferred {
    let input = ctx.rank_within(0, 2, usize::MAX)?;
    let rank = input.len();
    let filter = ctx.rank_within(1, rank, rank)?;
    let arranged = |dims: &[Dim], keys| -> Inferred {
        Ok(layout(ctx, keys, rank)?.into_iter().map(|axis| dims[axis].clone()).collect())
    };
    let (input, filter) = (arranged(input, INPUT)?, arranged(filter, FILTER)?);
    let output = layout(ctx, OUTPUT, rank)?;

    let feature_groups = ctx.positive_option(Conv::FEATURE_GROUP_COUNT)?;
    let batch_groups = ctx.positive_option(Conv::BATCH_GROUP_COUNT)?;
    ctx.equal(&input[1], &(&filter[0] * feature_groups), "the input's features and those of all groups")?;
    ctx.divide(&filter[1], feature_groups.max(batch_groups), "the filter's output features")?;
    let leading = [ctx.divide(&input[0], batch_groups, "the batch")?, filter[1].clone()];
    let spatial = positions(ctx, &input[2..], &filter[2..], [Conv::LHS_DILATION, Conv::RHS_DILATION])?;

    let mut dims = vec![Dim::Unknown; rank];
    output.into_iter().zip(leading.into_iter().chain(spatial)).for_each(|(axis, size)| dims[axis] = size);
    Ok(dims)
}

fn dot_macs(ctx: &CostContext) -> Option<Dim> {
    let (a, summed) = (ctx.shape(0)?, ctx.node.get(Dot::LHS_CONTRACTING_DIMENSIONS));
    ctx.per_result(
        summed.iter().try_fold(Dim::Int(1), |terms, &axis| Some(terms * a.get(usize::try_from(axis).ok()?)?)),
    )
}

fn convolution_macs(ctx: &CostContext) -> Option<Dim> {
    let features = usize::try_from(ctx.node.get(Conv::KERNEL_OUTPUT_FEATURE_DIMENSION)).ok()?;
    ctx.per_result(Some(without(ctx.shape(1)?, &[features]).iter().product()))
}

/// Every axis once: the two that the first options name, then the spatial ones.
fn layout(ctx: &ShapeContext, (first, second, spatial): Layout, rank: usize) -> Inferred<Vec<usize>> {
    counted(ctx, spatial, rank - 2)?;
    let mut order = axes(ctx, &[spatial], rank)?;
    for key in [second, first] {
        let axis = axis(ctx, key, rank)?;
        require!(!order.contains(&axis), "{key} repeats axis {axis}");
        order.insert(0, axis);
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn a_product_puts_its_batch_first() {
        let dot = "y = STABLEHLO_DOT_GENERAL(a, b) lhs_batching_dimensions=[1] rhs_batching_dimensions=[0] \
                   lhs_contracting_dimensions=[2] rhs_contracting_dimensions=[2]";
        check(&format!("in a: f32[?,2,3]; in b: f32[2,5,3]; {dot}"), "f32 2×N×5");
        check(
            &format!("in a: f32[?,2,3]; in b: f32[2,5,4]; {dot}"),
            "error: axis 2 of a and axis 2 of b must be equal, but are 3 and 4",
        );
    }

    #[test]
    fn a_convolution_takes_any_layout() {
        let conv = "y = STABLEHLO_CONVOLUTION(x, w) input_feature_dimension=3 input_spatial_dimensions=[1,2] \
                    kernel_input_feature_dimension=2 kernel_output_feature_dimension=3 \
                    kernel_spatial_dimensions=[0,1] output_feature_dimension=1 output_spatial_dimensions=[2,3] \
                    batch_group_count=1 feature_group_count";
        check(
            &format!(
                "in x: f32[1,4,4,1]; in w: f32[3,3,1,1]; {conv}=1 window_strides=[4,4] lhs_dilation=[2,2]"
            ),
            "f32 1×1×2×2",
        );
        check(
            &format!("in x: f32[?,?,9,4]; in w: f32[3,3,2,6]; {conv}=2 padding=[1,1,0,0] rhs_dilation=[1,2]"),
            "f32 N×6×H×5",
        );
    }
}
