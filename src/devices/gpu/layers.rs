//! Convolutions, matrix products, pools and LSTM.

use super::layout::{BATCH, CHANNELS, HEIGHT, WIDTH, at_rank, bhwc};
use super::tensors::*;
use crate::devices::prelude::*;

pub fn has_known_activation(operator: &OpSignature) -> Check {
    let activation = operator.activation();
    let is_known = activation.bounds().is_some() || activation == Activation::TANH;
    require(is_known, "its activation must be a clamp or TANH", activation)
}

/// What all layers demand before the delegate takes them.
fn is_layer(operator: &OpSignature, input: usize) -> Check {
    must_be_computed(operator.input(input)?)?;
    computed_inputs(operator, 1..=2)?;
    has_known_activation(operator)
}

/// A layer with two computed operands is taken to have computed weights.
fn has_readable_constants(operator: &OpSignature, bias: usize) -> Check {
    can_be_uploaded(operator.input(1)?)?;
    let Some(bias) = operator.optional(bias) else { return Ok(()) };
    must_be_constant(bias).or_it(Effect::Fails)?;
    let has_scale = bias.dtype.is_float() || bias.quantization().is_some();
    bias.must(has_scale, "have a scale, if it holds integers", "").or_it(Effect::Fails)
}

/// Whether the delegate keeps these weights as integers, in its kernel for quantized FULLY_CONNECTED layers.
pub fn stays_quantized(weights: Operand) -> bool {
    weights.is_constant() && matches!(weights.dtype, I8 | I4 | I2) && weights.quantization().is_some()
}

pub fn convolution(operator: &OpSignature) -> Check {
    is_layer(operator, 0)?;
    has_readable_constants(operator, 2)?;
    let (input, filter) = (operator.input(0)?, operator.input(1)?);
    let taps = bhwc(&filter.shape());
    let is_pointwise = stays_quantized(filter) && (taps[HEIGHT], taps[WIDTH]) == (1, 1);
    if !is_pointwise && is_constant(filter) {
        return Ok(());
    }
    are_distinct(input, filter)?;
    let (from, to) = (bhwc(&input.shape()), bhwc(&operator.output(0)?.shape()));
    let rule = "it must not be grouped, if its filter is computed, or quantized and 1×1";
    let found = format_args!("{} of {} channels a group", taps[CHANNELS], from[CHANNELS]);
    require(taps[CHANNELS] == from[CHANNELS], rule, found).or_it(Effect::Wrong)?;
    let keeps_size = to[HEIGHT..=WIDTH] == from[HEIGHT..=WIDTH];
    let stride = operator.get(Strided::STRIDE_H).max(operator.get(Strided::STRIDE_W));
    let rule = "its strides must be 1, if its filter is quantized and 1×1";
    require(keeps_size || !is_pointwise, rule, stride).or_it(Effect::Wrong)
}

pub fn depthwise_convolution(operator: &OpSignature) -> Check {
    is_layer(operator, 0)?;
    let (input, filter) = (operator.input(0)?, operator.input(1)?);
    let (channels, taps) = (bhwc(&input.shape())[CHANNELS], bhwc(&filter.shape()));
    let multiplier = operator.get(DepthwiseConv2D::DEPTH_MULTIPLIER);
    let rule = "its depth_multiplier must be the ratio of its output's channels to its input's";
    require(channels.checked_mul(multiplier) == Some(taps[CHANNELS]), rule, multiplier)?;
    operator.input(2)?;
    has_readable_constants(operator, 2)?;
    if multiplier == 1 {
        return Ok(());
    }
    let rule = "its depth_multiplier must be 1, if its filter is computed";
    require(is_constant(filter), rule, multiplier).or_it(Effect::Fails)?;
    let is_scrambled = (taps[HEIGHT], taps[WIDTH]) == (1, 1) && channels > 1;
    require(!is_scrambled, "its depth_multiplier must be 1, if its filter is 1×1", multiplier)
        .or_it(Effect::Wrong)
}

pub fn transposed_convolution(operator: &OpSignature) -> Check {
    is_layer(operator, 2)?;
    operator.optional(3).map_or(Ok(()), must_be_constant)?;
    has_readable_constants(operator, 3)?;
    let activation = operator.activation();
    require(activation.is_none(), "it must have no activation", activation).or_it(Effect::Wrong)?;
    if operator.get(TransposeConv::PADDING) == Some(Padding::VALID) {
        return Ok(());
    }
    let [input, filter, output] =
        [operator.input(2)?, operator.input(1)?, operator.output(0)?].map(|operand| bhwc(&operand.shape()));
    for (axis, stride) in [(HEIGHT, Strided::STRIDE_H), (WIDTH, Strided::STRIDE_W)] {
        // The delegate works the padding out from the input's size, where the CPU uses the output's.
        let stride = operator.get(stride).max(1);
        let padding = |size: i64| (filter[axis].saturating_sub(1 + (size.max(1) - 1) % stride)).max(0) / 2;
        let rule = "with SAME padding, its input's size must call for the same padding as its output's";
        let found = format_args!("{} to {} with a filter of {}", input[axis], output[axis], filter[axis]);
        require(padding(input[axis]) == padding(output[axis]), rule, found).or_it(Effect::Wrong)?;
    }
    Ok(())
}

pub fn fully_connected(operator: &OpSignature) -> Check {
    is_layer(operator, 0)?;
    let (input, weights) = (operator.input(0)?, operator.input(1)?);
    let format = operator.get(FullyConnected::WEIGHTS_FORMAT);
    require(
        format != Some(FullyConnectedOptionsWeightsFormat::SHUFFLED4X16INT8),
        "its weights must not be shuffled",
        "",
    )?;
    if weights.quantization().is_some() {
        weights.has_type(&[I8, I4, I2])?;
    }
    has_readable_constants(operator, 2)?;
    are_distinct(input, weights)?;
    if weights.quantization().is_some_and(|quantization| quantization.details.is_some()) {
        weights.has_type(&[I4]).or_it(Effect::Unknown)?;
    }

    // The kernel multiplies along the channels, and flattens nothing.
    let (shape, depth) = (input.shape(), bhwc(&weights.shape())[CHANNELS]);
    let (from, to) = (bhwc(&shape), bhwc(&operator.output(0)?.shape()));
    let demand = "have rank 2 or more, and a last size that is the depth of its weights";
    let found = format_args!("{} for a depth of {depth}", ShapeText(&shape));
    input.must(from[CHANNELS] == depth, demand, found).or_it(Effect::Wrong)?;
    let keeps_rows = from[..CHANNELS] == to[..CHANNELS];
    let demand = "have rank 2 or keep_num_dims, if its weights are quantized";
    input.must(keeps_rows || !stays_quantized(weights), demand, ShapeText(&shape)).or_it(Effect::Wrong)?;
    let drops_bias = !is_constant(weights) && operator.optional(2).is_some_and(|bias| !is_zero(bias));
    require(!drops_bias, "it must have no bias, if its weights are computed", "").or_it(Effect::Wrong)
}

fn is_zero(operand: Operand) -> bool {
    let bytes = constant(operand).and_then(|stored| stored.tensor.bytes().ok());
    bytes.is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0))
}

pub fn batch_matmul(operator: &OpSignature) -> Check {
    let (left, right) = (operator.input(0)?, operator.input(1)?);
    must_be_computed(left)?;
    if is_constant(right) {
        right.has_type(&[F32, F16, I8, U8, I4])?;
    }
    // A constant matrix makes it a FULLY_CONNECTED. Otherwise nothing is broadcast.
    let (shape, other) = (left.shape(), right.shape());
    let is_layer = is_constant(right) && other.len() == 2;
    let has_same_batches = at_rank(&shape, 4)[..WIDTH] == at_rank(&other, 4)[..WIDTH];
    let rule = "its operands must have the same batch sizes, unless the second is a constant matrix";
    require(
        is_layer || has_same_batches,
        rule,
        format_args!("{} and {}", ShapeText(&shape), ShapeText(&other)),
    )?;
    can_be_uploaded(right)?;
    // With a batch, each operand goes through a reshape of its own.
    if bhwc(&shape)[BATCH] == 1 { are_distinct(left, right) } else { Ok(()) }
}

pub fn pool(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    has_known_activation(operator)
}

/// The full kernel keeps its state in variables, with which no model loads. That leaves the basic one.
pub fn lstm(operator: &OpSignature) -> Check {
    let activation = operator.activation();
    require(activation == Activation::TANH, "its activation must be TANH", activation)?;
    if operator.get(LSTM::KERNEL_TYPE) != Some(LSTMKernelType::BASIC) {
        return Ok(());
    }
    computed_inputs(operator, 3..=3)?;
    let clips = operator.get(LSTM::CELL_CLIP) != 0.0 || operator.get(LSTM::PROJ_CLIP) != 0.0;
    require(!clips, "it must not clip its cell or projection", "")
}
