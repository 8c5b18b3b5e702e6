//! Convolutions over the height and width of an image, or over a volume.

use super::window::{Axis, DEPTH, HEIGHT, WIDTH};
use crate::ops::prelude::*;
use crate::schema::{DType, Op};

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::CONV_2D, Category::Layer, &["input", "filter", "bias"]).with_window()
        .macs(|sizes| sizes.per_result(sizes.along(1, 1..4)))
        .all_weights()
        .shape(convolve, "The input's batch, a row and a column for each position of the filter, and a channel for each filter.")
        .takes_activation(ActivationSupport::Clamps),
    OpDef::new(Op::DEPTHWISE_CONV_2D, Category::Layer, &["input", "filter", "bias"]).with_window()
        .macs(|sizes| sizes.per_result(sizes.along(1, 1..3)))
        .all_weights()
        .shape(depthwise, "The input's batch, a row and a column for each position of the filter, and the filter's channels.")
        .takes_activation(ActivationSupport::Clamps),
    OpDef::new(Op::TRANSPOSE_CONV, Category::Layer, &["output shape", "filter", "input", "bias"])
        .macs(|sizes| Some(sizes.rows(2)? * sizes.elements(&[1])))
        .weights(1..4)
        .shape(transposed, "The values of the output shape.")
        .types(&[Type::Like(2)])
        .takes_activation(ActivationSupport::Clamps),
    OpDef::new(Op::CONV_3D, Category::Layer, &["input", "filter", "bias"]).with_window()
    .macs(|sizes| sizes.per_result(sizes.along(1, 0..4)))
    .all_weights()
    .shape(convolve_volume, "The input's batch, each position of the filter along three axes, and a channel for each filter.")
    .accepts(&[DType::F32]).takes_activation(ActivationSupport::Clamps),
    OpDef::new(Op::CONV_3D_TRANSPOSE, Category::Layer, &["output shape", "filter", "input", "bias"])
    .macs(|sizes| Some(sizes.rows(2)? * sizes.elements(&[1])))
    .weights(1..4)
    .shape(transposed_volume, "The values of the output shape.").accepts(&[DType::I32])
    .types(&[Type::Like(2)]).takes_activation(ActivationSupport::Clamps),
];

fn convolve(call: &Call) -> Inferred {
    let [batch, height, width, channels] = call.ranked(0)?;
    let [filters, rows, columns, depth] = call.ranked(1)?;
    call.at_least(&channels, 1, "the input's channels")?;
    call.at_least(&filters, 1, "the number of filters")?;
    let groups = call.divide(&channels, depth, "the input's channels")?;
    // Dynamic channels nearly always mean one group, which asks nothing of the filters.
    if groups.as_int().is_some() {
        call.divide(&filters, groups, "the number of filters")?;
    }
    let filters = biased(call, 0, 2, &filters)?;
    Ok(vec![batch, slide(call, HEIGHT, &height, &rows)?, slide(call, WIDTH, &width, &columns)?, filters])
}

/// The kernel ignores `depth_multiplier`.
fn depthwise(call: &Call) -> Inferred {
    let [batch, height, width, channels] = call.ranked(0)?;
    let [one, rows, columns, filters] = call.ranked(1)?;
    call.equal(&one, &1.into(), "the filter's first dimension and 1")?;
    call.at_least(&filters, 1, "the filter's channels")?;
    call.divide(&filters, channels, "the filter's channels")?;
    call.ranked::<1>(2)?;
    let filters = biased(call, 0, 2, &filters)?;
    Ok(vec![batch, slide(call, HEIGHT, &height, &rows)?, slide(call, WIDTH, &width, &columns)?, filters])
}

/// The kernel demands that a convolution of the output would give the input's size back.
fn transposed(call: &Call) -> Inferred {
    call.typed(0, &[DType::I32])?;
    call.ranked::<1>(0)?;
    let [filters, rows, columns, depth] = call.ranked(1)?;
    let [batch, height, width, channels] = call.ranked(2)?;
    call.at_least(&channels, 1, "the input's channels")?;
    call.equal(&channels, &depth, "the channels of the input and the filter")?;
    let filters = if call.has(3) { biased(call, 2, 3, &filters)? } else { filters };
    let mut dims = call.counted_sizes(0, 4)?;
    dims[0] = call.equal(&dims[0], &batch, "the batches of the output shape and the input")?;
    dims[3] = call.equal(&dims[3], &filters, "the output shape's channels and the number of filters")?;
    for (axis, output, taps, input) in [(HEIGHT, &dims[1], rows, height), (WIDTH, &dims[2], columns, width)] {
        call.at_least(&input, 1, axis.size)?;
        call.at_least(&taps, 1, "the filter's size")?;
        call.at_least(output, 1, "each size in the output shape")?;
        let implied = axis.positions(call, output, &taps)?;
        call.equal(
            &input,
            &implied,
            format_args!("{} and the one that the output shape implies", axis.size),
        )?;
    }
    Ok(dims)
}

/// Unlike those of CONV_2D, the filters are along the last axis, and the bias is optional.
fn convolve_volume(call: &Call) -> Inferred {
    call.same_type([0, 1])?;
    let ([batch, sizes @ .., channels], [taps @ .., depth, filters]) =
        (call.ranked::<5>(0)?, call.ranked::<5>(1)?);
    call.at_least(&channels, 1, "the input's channels")?;
    call.at_least(&filters, 1, "the number of filters")?;
    call.equal(&channels, &depth, "the channels of the input and the filter")?;
    let mut dims = vec![batch];
    for (at, axis) in [DEPTH, HEIGHT, WIDTH].into_iter().enumerate() {
        dims.push(slide(call, axis, &sizes[at], &taps[at])?);
    }
    dims.push(if call.has(2) { biased(call, 0, 2, &filters)? } else { filters });
    Ok(dims)
}

fn transposed_volume(call: &Call) -> Inferred {
    call.typed(2, &[DType::F32])?;
    call.same_type([2, 1])?;
    call.ranked::<1>(0)?;
    let ([batch, sizes @ .., channels], [taps @ .., filters, depth]) =
        (call.ranked::<5>(2)?, call.ranked::<5>(1)?);
    call.equal(&channels, &depth, "the channels of the input and the filter")?;
    let filters = if call.has(3) { biased(call, 2, 3, &filters)? } else { filters };
    let mut dims = call.counted_sizes(0, 5)?;
    dims[0] = call.equal(&dims[0], &batch, "the batches of the output shape and the input")?;
    dims[4] = call.equal(&dims[4], &filters, "the output shape's channels and the number of filters")?;
    for (at, axis) in [DEPTH, HEIGHT, WIDTH].into_iter().enumerate() {
        let span = (&taps[at] - 1) * call.positive_option(axis.dilation)? + 1;
        call.equal(
            &sizes[at],
            &axis.positions(call, &dims[at + 1], &span)?,
            format_args!("{} and the one that the output shape implies", axis.size),
        )?;
    }
    Ok(dims)
}

fn slide(call: &Call, axis: Axis, size: &Dim, taps: &Dim) -> Inferred<Dim> {
    let dilation = call.positive_option(axis.dilation)?;
    call.at_least(taps, 1, "the filter's size")?;
    call.at_least(size, 1, axis.size)?;
    let span = (taps - 1) * dilation + 1;
    if axis.is_overrun(call, size, &span)? {
        call.at_least(size, &span, axis.size)?;
    }
    axis.positions(call, size, &span)
}

/// Checks the bias, and returns the number of output channels.
fn biased(call: &Call, input: usize, bias: usize, filters: &Dim) -> Inferred<Dim> {
    match call.dtype(input)? {
        DType::I8 | DType::U8 => call.typed(bias, &[DType::I32])?,
        DType::I16 => call.typed(bias, &[DType::I32, DType::I64])?,
        _ => call.same_type([input, bias])?,
    }
    call.equal(filters, &call.fact(bias)?.element_count(), "the numbers of filters and biases")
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
            "in x: f32[1,4,4,1]; in w: f32[1,1,1,1]; y = CONV_2D(x, w, _)",
            "error: the operand bias is missing",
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
