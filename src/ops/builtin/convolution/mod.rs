//! Convolutions over the height and width of an image, or over a volume.

mod kernels;

pub use kernels::convolve_transposed;

use super::window::{Axis, DEPTH, HEIGHT, WIDTH};
use crate::ops::prelude::*;

const FORWARD: OpDef = OpDef::new(Op::CONV_2D, Category::Layer, &["input", "filter", "bias"])
    .with_window()
    .all_weights()
    .axes(convolved_axis)
    .takes_activation(ActivationSupport::Clamps);
const TRANSPOSED: OpDef =
    OpDef::new(Op::TRANSPOSE_CONV, Category::Layer, &["output shape", "filter", "input", "bias"])
        .types(&[Type::Like(2)])
        .macs(|ctx| Some(ctx.rows(2)? * ctx.elements(&[1])))
        .weights(1..4)
        .axes_of(2..3, any_image_size)
        .takes_activation(ActivationSupport::Clamps);

pub const DEFINITIONS: &[OpDef] = &[
    FORWARD
        .shape(convolve, "The input's batch, a row and a column for each position of the filter, and a channel for each filter.")
        .kernel(One(kernels::image))
        .macs(|ctx| ctx.per_result(ctx.along(1, 1..4)))
        .layer(0, Some(2), |_, rank| (rank == 4).then_some(0))
        .traits(&[Requantizes]),
    FORWARD
        .for_op(Op::DEPTHWISE_CONV_2D)
        .shape(depthwise, "The input's batch, a row and a column for each position of the filter, and the filter's channels.")
        .kernel(One(kernels::depthwise))
        .macs(|ctx| ctx.per_result(ctx.along(1, 1..3)))
        .layer(0, Some(2), |_, rank| (rank == 4).then_some(3))
        .traits(&[Requantizes]),
    FORWARD
        .for_op(Op::CONV_3D)
        .shape(convolve_volume, "The input's batch, each position of the filter along three axes, and a channel for each filter.")
        .kernel(One(kernels::volume))
        .macs(|ctx| ctx.per_result(ctx.along(1, 0..4)))
        .axes(any_image_size),
    TRANSPOSED
        .shape(transposed, "The values of the output shape.")
        .kernel(One(kernels::transposed_image))
        .layer(2, Some(3), |_, rank| (rank == 4).then_some(0))
        .traits(&[Requantizes]),
    TRANSPOSED
        .for_op(Op::CONV_3D_TRANSPOSE)
        .shape(transposed_volume, "The values of the output shape.")
        .kernel(One(kernels::transposed_volume)),
];

fn convolve(ctx: &ShapeContext) -> Inferred {
    let [batch, height, width, channels] = ctx.ranked(0)?;
    let [filters, rows, columns, depth] = ctx.ranked(1)?;
    ctx.at_least(&channels, 1, "the input's channels")?;
    ctx.at_least(&filters, 1, "the number of filters")?;
    let groups = ctx.divide(&channels, depth, "the input's channels")?;
    // Dynamic channels nearly always mean one group, which asks nothing of the filters.
    if groups.as_int().is_some() {
        ctx.divide(&filters, groups, "the number of filters")?;
    }
    let filters = biased(ctx, 2, &filters)?;
    Ok(vec![batch, slide(ctx, HEIGHT, &height, &rows)?, slide(ctx, WIDTH, &width, &columns)?, filters])
}

/// The kernel ignores `depth_multiplier`.
fn depthwise(ctx: &ShapeContext) -> Inferred {
    let [batch, height, width, channels] = ctx.ranked(0)?;
    let [one, rows, columns, filters] = ctx.ranked(1)?;
    ctx.equal(&one, &1.into(), "the filter's first dimension and 1")?;
    ctx.at_least(&filters, 1, "the filter's channels")?;
    ctx.divide(&filters, channels, "the filter's channels")?;
    let filters = biased(ctx, 2, &filters)?;
    Ok(vec![batch, slide(ctx, HEIGHT, &height, &rows)?, slide(ctx, WIDTH, &width, &columns)?, filters])
}

/// The kernel demands that a convolution of the output would give the input's size back.
fn transposed(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, &[DType::I32])?;
    ctx.ranked::<1>(0)?;
    let [filters, rows, columns, depth] = ctx.ranked(1)?;
    let [batch, height, width, channels] = ctx.ranked(2)?;
    ctx.at_least(&channels, 1, "the input's channels")?;
    ctx.equal(&channels, &depth, "the channels of the input and the filter")?;
    let filters = biased(ctx, 3, &filters)?;
    let mut dims = ctx.counted_sizes(0, 4)?;
    dims[0] = ctx.equal(&dims[0], &batch, "the batches of the output shape and the input")?;
    dims[3] = ctx.equal(&dims[3], &filters, "the output shape's channels and the number of filters")?;
    for (axis, output, taps, input) in [(HEIGHT, &dims[1], rows, height), (WIDTH, &dims[2], columns, width)] {
        ctx.at_least(&input, 1, axis.size)?;
        ctx.at_least(&taps, 1, "the filter's size")?;
        ctx.at_least(output, 1, "each size in the output shape")?;
        let implied = axis.positions(ctx, output, &taps)?;
        ctx.equal(&input, &implied, format_args!("{} and the one that the output shape implies", axis.size))?;
    }
    Ok(dims)
}

/// Unlike those of CONV_2D, the filters are along the last axis.
fn convolve_volume(ctx: &ShapeContext) -> Inferred {
    ctx.same_type([0, 1])?;
    let ([batch, sizes @ .., channels], [taps @ .., depth, filters]) =
        (ctx.ranked::<5>(0)?, ctx.ranked::<5>(1)?);
    ctx.at_least(&channels, 1, "the input's channels")?;
    ctx.at_least(&filters, 1, "the number of filters")?;
    ctx.equal(&channels, &depth, "the channels of the input and the filter")?;
    let mut dims = vec![batch];
    for (at, axis) in [DEPTH, HEIGHT, WIDTH].into_iter().enumerate() {
        dims.push(slide(ctx, axis, &sizes[at], &taps[at])?);
    }
    dims.push(biased(ctx, 2, &filters)?);
    Ok(dims)
}

fn transposed_volume(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, &[DType::I32])?;
    ctx.same_type([2, 1])?;
    ctx.ranked::<1>(0)?;
    let ([batch, sizes @ .., channels], [taps @ .., filters, depth]) =
        (ctx.ranked::<5>(2)?, ctx.ranked::<5>(1)?);
    ctx.equal(&channels, &depth, "the channels of the input and the filter")?;
    let filters = biased(ctx, 3, &filters)?;
    let mut dims = ctx.counted_sizes(0, 5)?;
    dims[0] = ctx.equal(&dims[0], &batch, "the batches of the output shape and the input")?;
    dims[4] = ctx.equal(&dims[4], &filters, "the output shape's channels and the number of filters")?;
    for (at, axis) in [DEPTH, HEIGHT, WIDTH].into_iter().enumerate() {
        let span = (&taps[at] - 1) * ctx.positive_option(axis.dilation)? + 1;
        ctx.equal(
            &sizes[at],
            &axis.positions(ctx, &dims[at + 1], &span)?,
            format_args!("{} and the one that the output shape implies", axis.size),
        )?;
    }
    Ok(dims)
}

fn slide(ctx: &ShapeContext, axis: Axis, size: &Dim, taps: &Dim) -> Inferred<Dim> {
    let dilation = ctx.positive_option(axis.dilation)?;
    ctx.at_least(taps, 1, "the filter's size")?;
    ctx.at_least(size, 1, axis.size)?;
    let span = (taps - 1) * dilation + 1;
    if axis.is_overrun(ctx, size, &span)? {
        ctx.at_least(size, &span, axis.size)?;
    }
    axis.positions(ctx, size, &span)
}

/// Checks the bias if there is one, and returns the number of output channels.
fn biased(ctx: &ShapeContext, bias: usize, filters: &Dim) -> Inferred<Dim> {
    if !ctx.has(bias) {
        return Ok(filters.clone());
    }
    ctx.equal(filters, &ctx.fact(bias)?.element_count(), "the numbers of filters and biases")
}

/// A filter of size 1 leaves the positions along its axis apart.
fn convolved_axis(axis: &OperandAxis) -> Option<AxisRole> {
    let is_pointwise = axis.keeps_size() && *axis.ctx.shape(1).ok()?.get(axis.index)? == 1;
    if is_pointwise && !axis.is_last() { axis.kept() } else { any_image_size(axis) }
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn a_filter_slides() {
        check(
            "in x: f32[?,?,9,3]; in w: f32[2,3,3,3]; y = CONV_2D(x, w, [0.0,0.0]) stride=2",
            "f32 N×((H + 1) // 2)×5×2",
        );
        check(
            "in x: f32[1,?9,9,3]; in w: f32[2,3,3,3]; y = CONV_2D(x, w, [0.0,0.0]) padding=VALID dilation_w_factor=2",
            "f32 1×(H - 2)×5×2",
        );
        check("in x: f32[1,4,4,6]; in w: f32[2,1,1,3]; y = CONV_2D(x, w, [0.0,0.0])", "f32 1×4×4×2");
        check("in x: f32[1,4,4,1]; in w: f32[3,1,1,1]; y = CONV_2D(x, w, _)", "f32 1×4×4×3");
        check(
            "in x: f32[1,2,5,1]; in w: f32[1,5,5,1]; y = CONV_2D(x, w, [0.0]) padding=VALID stride=2",
            "f32 1×0×1×1",
        );
        check(
            "in x: f32[1,8,8,1]; in w: f32[1,3,3,2]; y = DEPTHWISE_CONV_2D(x, w, [0.0,0.0]) depth_multiplier=7",
            "f32 1×8×8×2",
        );
    }

    #[test]
    fn unfit_operands_are_refused() {
        check(
            "in x: f32[1,2,5,1]; in w: f32[1,5,5,1]; y = CONV_2D(x, w, [0.0]) padding=VALID",
            "error: the input's height must be at least 5, but is 2",
        );
        check(
            "in x: f32[1,4,4,4]; in w: f32[1,1,1,3]; y = CONV_2D(x, w, [0.0])",
            "error: the input's channels must be a multiple of 3, but is 4",
        );
        check(
            "in x: f32[1,4,4,1]; in w: f32[1,1,1,1]; y = CONV_2D(x, w, [0.0]) stride=0",
            "error: stride_h must be positive, but is 0",
        );
    }

    #[test]
    fn a_transposed_convolution_is_told_its_shape() {
        check(
            "in x: f32[1,4,4,3]; in w: f32[2,3,3,3]; y = TRANSPOSE_CONV([1,8,7,2], w, x) stride=2",
            "f32 1×8×7×2",
        );
        check(
            "in x: f32[1,4,4,3]; in w: f32[2,3,3,3]; in s: i32[4]; y = TRANSPOSE_CONV(s, w, x)",
            "f32 1×?×?×2",
        );
        check(
            "in x: f32[1,5,4,3]; in w: f32[2,3,3,3]; y = TRANSPOSE_CONV([1,8,8,2], w, x) stride=2",
            "error: the input's height and the one that the output shape implies must be equal, but are 5 and 4",
        );
    }

    #[test]
    fn volumes_have_their_filters_last() {
        check(
            "in x: f32[?,7,8,9,3]; in w: f32[2,3,3,3,5]; y = CONV_3D(x, w, _) padding=VALID stride_d=2 dilation_w_factor=2",
            "f32 N×3×6×5×5",
        );
        check(
            "in x: f32[1,4,4,4,6]; in w: f32[1,1,1,3,2]; y = CONV_3D(x, w)",
            "error: the channels of the input and the filter must be equal, but are 6 and 3",
        );
        check(
            "in x: f32[1,2,3,4,3]; in w: f32[2,2,2,5,3]; y = CONV_3D_TRANSPOSE([1,4,4,5,5], w, x) padding=VALID dilation_d_factor=2",
            "f32 1×4×4×5×5",
        );
        check(
            "in x: f32[1,2,3,4,3]; in w: f32[2,2,2,5,3]; y = CONV_3D_TRANSPOSE([1,5,3,4,5], w, x) stride_d=2",
            "error: the input's depth and the one that the output shape implies must be equal, but are 2 and 3",
        );
    }
}
