//! Operators with weights.

use super::kernels::BLOCKS;
use crate::devices::prelude::*;

fn scale_count(operand: Operand) -> usize {
    operand.quantization().map_or(0, |quantization| quantization.scale.len())
}

/// The kernels choose by the input's type, and read the other operands' bytes as whatever goes with that.
fn has_types_for(input: Operand, weights: Operand, bias: Option<Operand>) -> Check {
    match input.dtype {
        F32 => weights.has_type(&[F32, I8, U8])?,
        _ => weights.has_type_of(input)?,
    }
    let Some(bias) = bias else { return Ok(()) };
    bias.has_rank(1..=1)?;
    bias.has_type(if input.dtype == F32 { &[F32] } else { &[I32] })
}

pub fn convolution(op: &OpSignature) -> Check {
    let (input, filter) = (op.input(0)?, op.input(1)?);
    has_types_for(input, filter, op.optional(2))?;
    let (&[batch, _, _, channels], &[first, _, _, last]) = (&input.shape()[..], &filter.shape()[..]) else {
        return filter.has_rank(4..=4);
    };
    let is_depthwise = op.op == Op::DEPTHWISE_CONV_2D;
    if input.dtype == I8 {
        let zero_points = filter.quantization().map_or(&[][..], |quantization| &quantization.zero_point);
        let odd = zero_points.iter().find(|&&zero_point| zero_point != 0);
        filter.must(odd.is_none(), "have zero point 0", odd.unwrap_or(&0))?;
        if !is_depthwise {
            filter.has_constant_values()?;
        }
    }
    let is_hybrid = input.dtype != filter.dtype;
    if is_hybrid {
        let (scales, outputs) = (scale_count(filter), if is_depthwise { last } else { first });
        let demand = "have a scale for each output channel, if the input is float";
        filter.must(scales as i64 == outputs, demand, format_args!("{scales} for {outputs}"))?;
    }
    match is_depthwise {
        true => {
            let multiplier = op.get(DepthwiseConv2D::DEPTH_MULTIPLIER);
            let is_stated = channels.saturating_mul(multiplier) == last;
            require(is_stated, "its depth_multiplier must agree with the shapes", multiplier)
        }
        false => filter.must(
            last == channels,
            "span all channels, without groups",
            format_args!("{last} of {channels}"),
        ),
    }
    .or_it(Effect::Wrong)?;
    let demand = "have a batch of 1 if the filter is quantized, or the kernel overruns its buffer";
    input.must(!is_hybrid || batch == 1, demand, batch).or_it(Effect::Unknown)
}

pub fn fully_connected(op: &OpSignature) -> Check {
    let (input, weights) = (op.input(0)?, op.input(1)?);
    weights.has_rank(2..=2)?;
    if input.dtype == F32 && BLOCKS.contains(&weights.dtype) {
        return require(op.optional(2).is_none(), "it must have no bias if its weights are GGML blocks", "");
    }
    has_types_for(input, weights, op.optional(2))?;
    // The one shuffled format that it knows has a kernel only on ARM.
    require(!op.is_set(FullyConnected::WEIGHTS_FORMAT), "its weights must not be shuffled", "")?;
    let holds = weights.dtype == input.dtype || op.activation() != Activation::RELU_N1_TO_1;
    require(holds, "its activation must not be RELU_N1_TO_1, if only its weights are quantized", "")?;
    has_one_scale(weights)
}

pub fn has_one_scale(operand: Operand) -> Check {
    let scales = scale_count(operand);
    operand.must(scales <= 1, "have one scale, since only the first is used", scales).or_it(Effect::Wrong)
}

pub fn batch_matmul(op: &OpSignature) -> Check {
    let left = op.input(0)?;
    left.must(!left.is_constant(), "not be a constant", "")?;
    op.input(1)?.has_type_of(left)?;
    op.inputs().try_for_each(|operand| operand.has_rank(2..=4))
}

/// A state that is a variable, as converters write it, is refused with all other variables.
pub fn lstm(op: &OpSignature) -> Check {
    op.input(0)?.has_rank(2..=3)?;
    op.inputs().try_for_each(|operand| operand.has_type(&[F32]))
}

pub fn rope(op: &OpSignature) -> Check {
    require(!op.is_set(RoPE::MODE), "its mode must be GPT_NEOX", "")?;
    op.inputs().try_for_each(|operand| operand.has_rank(4..=4))
}
