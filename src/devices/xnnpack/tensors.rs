//! What many rules demand of a tensor.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use super::weights;
use crate::devices::prelude::*;
use crate::devices::signature::Span;
use crate::graph::{Encoding, Quantization};

pub const MAX_RANK: usize = 6;
pub const I2: DType = DType::Other("INT2");

pub const FLOATS: &[DType] = &[F32, F16];
pub const ANY: &[DType] = &[F32, F16, I8, U8];
pub const ANY_BUT_F16: &[DType] = &[F32, I8, U8];

/// Demands one of `types`, and for an integer type one scale and zero point.
pub fn has_values(operand: Operand, types: &[DType]) -> Check {
    operand.has_type(types)?;
    if operand.dtype.is_float() {
        return Ok(());
    }
    let quantization = quantization_of(operand)?;
    operand.must(quantization.uniform().is_some(), "have one scale", quantization.scale.len())?;
    operand.must(quantization.axis == 0, "have 0 as its quantized dimension", quantization.axis)
}

/// The first operand and the first output, if both hold values of `types`.
pub fn ends<'a>(operator: &OpSignature<'a>, types: &[DType]) -> Check<[Operand<'a>; 2]> {
    let ends = [operator.input(0)?, operator.output(0)?];
    ends.iter().try_for_each(|&end| has_values(end, types))?;
    Ok(ends)
}

pub fn quantization_of<'a>(operand: Operand<'a>) -> Check<&'a Quantization> {
    match operand.quantization() {
        Some(quantization) => Ok(quantization),
        None => Err(operand.must(false, "be quantized", operand.dtype).unwrap_err()),
    }
}

pub fn is_per_channel(operand: Operand) -> bool {
    operand.quantization().is_some_and(|quantization| quantization.scale.len() > 1)
}

/// The stored shape, if it has one of `ranks` and is not empty. The delegate chooses before any shape is computed.
pub fn stored_sizes(operand: Operand, ranks: RangeInclusive<usize>) -> Check<Vec<i64>> {
    let shape = operand.stored_shape();
    let demand = format_args!("be stored with rank {}", Span(&ranks));
    operand.must(ranks.contains(&shape.len()), demand, format_args!("rank {}", shape.len()))?;
    operand.must(shape.iter().all(|&size| size > 0), "not be empty", ShapeText(&shape))?;
    Ok(shape)
}

/// Like `stored_sizes`, for one rank.
pub fn sizes<const RANK: usize>(operand: Operand) -> Check<[i64; RANK]> {
    let shape = stored_sizes(operand, RANK..=RANK)?;
    Ok(std::array::from_fn(|axis| shape[axis]))
}

/// Whether the file holds bytes for it, which it does not for an empty constant.
pub fn has_bytes(operand: Operand) -> bool {
    operand.is_constant() && (operand.tensor.data.is_some() || operand.tensor.encoding == Encoding::External)
}

/// The values of an operand that lists sizes or axes.
pub fn parameter(operand: Operand, types: &[DType]) -> Check<Vec<i64>> {
    operand.has_constant_values()?;
    operand.has_type(types)?;
    let values = operand.ints().unwrap_or_default();
    operand.must(!values.is_empty(), "not be empty", "")?;
    Ok(values)
}

/// Demands weights that are known when the model loads.
pub fn is_static(operand: Operand) -> Check {
    let demand = "be a constant, or unpacked from a FLOAT16, INT8 or sparse one";
    operand.must(has_bytes(operand) || weights::is_unpacked(operand), demand, "a computed tensor")
}

pub fn has_clamp_at_most(operator: &OpSignature) -> Check {
    let activation = operator.activation();
    require(activation.bounds().is_some(), "its activation must be a RELU, if it has one", activation)
}

/// Demands that a quantized operator rescales its values by a factor within `limits`.
pub fn rescales_within(factor: f32, limits: impl RangeBounds<f32>, what: &str) -> Check {
    let [least, most] = [limits.start_bound(), limits.end_bound()].map(|bound| match bound {
        Bound::Included(&limit) | Bound::Excluded(&limit) => limit,
        Bound::Unbounded => 0.0,
    });
    require(
        limits.contains(&factor),
        format_args!("{what} must be between {least} and {most}"),
        format_args!("{factor:?}"),
    )
}

/// The library's demand of an operator that only moves values.
pub fn is_copy_of(output: Operand, input: Operand) -> Check {
    output.has_type_of(input).and_then(|()| output.has_quantization_of(input)).or_it(Effect::Fails)
}

/// The library's demands of every tensor that holds values.
pub fn can_be_defined(operand: Operand) -> Check {
    let zero_points = match operand.dtype {
        F32 | F16 => return operand.has_rank(0..=MAX_RANK),
        I8 => -128..=127,
        U8 => 0..=255,
        I4 => -8..=7,
        I2 => -2..=1,
        _ => return Ok(()),
    };
    operand.has_rank(0..=MAX_RANK)?;
    match operand.quantization().filter(|quantization| quantization.details.is_none()) {
        Some(_) if is_per_channel(operand) => has_symmetric_channels(operand),
        Some(_) => {
            has_sound_scales(operand)?;
            let zero_point = operand.zero_point();
            operand.must(
                zero_points.contains(&zero_point),
                "have a zero point that its type can hold",
                zero_point,
            )
        }
        None => Ok(()),
    }
}

pub fn has_sound_scales(operand: Operand) -> Check {
    let mut scales = quantization_of(operand)?.scale.iter();
    let unsound = scales.find(|scale| !scale.is_normal() || **scale < 0.0);
    unsound.map_or(Ok(()), |scale| operand.must(false, "have positive, finite scales", scale))
}

/// For a tensor with a scale for each channel.
pub fn has_symmetric_channels(operand: Operand) -> Check {
    has_sound_scales(operand)?;
    let Quantization { scale, zero_point, axis, .. } = quantization_of(operand)?;
    let channels = operand.tensor.shape.get(*axis as usize).map(|&size| size as usize);
    operand.must(channels == Some(scale.len()), "have one scale, or one for each channel", scale.len())?;
    let offset = zero_point.iter().find(|&&zero| zero != 0 && (operand.dtype, zero) != (I4, 8));
    offset.map_or(Ok(()), |offset| operand.must(false, "have zero point 0 in each channel", offset))
}
