//! Convolutions over the height and width of an image.

use super::window::{Axis, HEIGHT, WIDTH};
use crate::infer::{Call, Category, Dim, Fusing, Inferred, Rule, Type};
use crate::schema::{DType, Op};

pub const RULES: &[Rule] = &[
    Rule::new(Op::CONV_2D, Category::Layer, &["input", "filter", "bias"])
        .shape(convolve, "The input's batch, a row and a column for each position of the filter, and a channel for each filter.")
        .fusing(Fusing::Clamps),
    Rule::new(Op::DEPTHWISE_CONV_2D, Category::Layer, &["input", "filter", "bias"])
        .shape(depthwise, "The input's batch, a row and a column for each position of the filter, and the filter's channels.")
        .fusing(Fusing::Clamps),
    Rule::new(Op::TRANSPOSE_CONV, Category::Layer, &["output shape", "filter", "input", "bias"])
        .shape(transposed, "The values of the output shape.")
        .types(&[Type::Like(2)])
        .fusing(Fusing::Clamps),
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
    call.equal(&channels, &depth, "the channels of the input and the filter")?;
    let filters = if call.has(3) { biased(call, 2, 3, &filters)? } else { filters };
    let mut dims = call.counted_sizes(0, 4)?;
    dims[0] = call.equal(&dims[0], &batch, "the batches of the output shape and the input")?;
    dims[3] = call.equal(&dims[3], &filters, "the output shape's channels and the number of filters")?;
    for (axis, output, taps, input) in [(HEIGHT, &dims[1], rows, height), (WIDTH, &dims[2], columns, width)] {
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
