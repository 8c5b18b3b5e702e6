//! Demands on scales and zero points that several kernels share.

use crate::devices::prelude::*;

pub const I2: DType = DType::Other("INT2");

/// The types that kernels treat as quantized, whether or not the tensor has a scale.
pub fn is_narrow(operand: Operand) -> bool {
    matches!(operand.dtype, I8 | U8 | I16)
}

/// How many scales a tensor has, unless they are blockwise. LiteRT keeps those of a float tensor too.
pub fn scale_count(operand: Operand) -> usize {
    let quantization = operand.tensor.quantization.as_deref().filter(|own| own.details.is_none());
    quantization.map_or(0, |own| own.scale.len())
}

pub fn is_blockwise(operand: Operand) -> bool {
    operand.quantization().is_some_and(|own| own.side_tensors().next().is_some())
}

pub fn has_scale(operand: Operand) -> Check {
    operand.must(scale_count(operand) > 0, "be quantized", "no scale")
}

pub fn has_one_scale(operand: Operand) -> Check {
    operand.must(stored_scale(operand) > 0.0, "have one scale, above 0", stored_scale(operand))
}

/// Unlike `Operand::scale`, this holds for a tensor that is stored as float too. A kernel may overwrite that type.
pub fn stored_scale(operand: Operand) -> f32 {
    operand.tensor.quantization.as_ref().and_then(|own| own.uniform()).map_or(0.0, |(scale, _)| scale)
}

/// Demands the scale `1 / steps`, to within this share of it.
pub fn has_fixed_scale(operand: Operand, steps: u32, tolerance: f32) -> Check {
    let holds = (operand.scale() * steps as f32 - 1.0).abs() <= tolerance;
    operand.must(holds, format_args!("have scale 1/{steps}"), operand.scale())
}

pub fn int16_is_symmetric<'a>(operands: impl IntoIterator<Item = Operand<'a>>) -> Check {
    operands.into_iter().filter(|operand| operand.dtype == I16).try_for_each(|operand| {
        operand.must(operand.zero_point() == 0, "have zero point 0 if it is INT16", operand.zero_point())
    })
}

/// Unlike `has_zero_point`, this holds for each channel.
pub fn is_symmetric(operand: Operand) -> Check {
    let offset = operand.quantization().and_then(|own| own.zero_point.iter().find(|&&zero| zero != 0));
    offset.map_or(Ok(()), |offset| operand.must(false, "have zero point 0", offset))
}

/// The exponent of a scale that is a power of 2, with LiteRT's tolerance.
pub fn exponent(scale: f32) -> Option<f32> {
    Some(scale.log2().round()).filter(|rounded| (scale.log2() - rounded).abs() < 1e-3)
}

/// The kernel turns the activation's bounds into integers of 32 bits.
pub fn holds_activation(operator: &OpSignature, output: Operand) -> Check {
    let bounds = operator.activation().bounds().into_iter().flat_map(|(low, high)| [low, high]);
    let fits = bounds
        .filter(|bound| bound.is_finite())
        .all(|bound| (bound / stored_scale(output)).abs() <= i32::MAX as f32);
    output.must(fits, "have a scale that can express the activation's bounds", output.scale())
}
