//! Activations, functions of one operand, pools, reductions and conversions.

use super::quantization::*;
use super::{has_no_activation, is_fed, typed_alike};
use crate::devices::prelude::*;

#[rustfmt::skip]
pub fn accepts(operator: &OpSignature) -> Check {
    match operator.op {
        Op::ELU | Op::GELU | Op::RELU6 | Op::RELU_0_TO_1 | Op::RELU_N1_TO_1 | Op::RELU | Op::LEAKY_RELU | Op::HARD_SWISH
        | Op::TANH | Op::LOGISTIC | Op::LOG_SOFTMAX | Op::L2_NORMALIZATION => activation(operator),
        Op::SOFTMAX => softmax(operator),
        Op::ABS | Op::LOG | Op::SQRT | Op::RSQRT => function(operator),
        Op::SIN | Op::COS | Op::SQUARE | Op::SIGN | Op::LOGICAL_NOT | Op::LOCAL_RESPONSE_NORMALIZATION | Op::MAX_POOL_2D
        | Op::L2_POOL_2D => typed_alike(operator).map(drop),
        Op::AVERAGE_POOL_2D => average_pool(operator),
        Op::EXP if operator.input(0)?.dtype == I16 => operator.output(0)?.has_zero_point(0).and(operator.input(0)?.has_zero_point(0)),
        Op::SUM | Op::MEAN | Op::REDUCE_PROD | Op::REDUCE_MAX | Op::REDUCE_MIN | Op::REDUCE_ANY | Op::REDUCE_ALL => reduction(operator),
        Op::REAL | Op::IMAG | Op::COMPLEX_ABS => {
            operator.output(0)?.has_type(if operator.input(0)?.dtype == Complex64 { &[F32] } else { &[F64] })
        }
        Op::RANDOM_UNIFORM | Op::RANDOM_STANDARD_NORMAL => operator.output(0)?.has_type(&[F32]),
        Op::MULTINOMIAL => operator.output(0)?.has_type(&[I32, I64]),
        Op::RFFT2D => transform(operator),
        Op::CAST => cast(operator),
        Op::QUANTIZE => quantize(operator),
        Op::DEQUANTIZE => int16_is_symmetric([operator.input(0)?]),
        Op::FAKE_QUANT => require(!operator.get(FakeQuant::NARROW_RANGE), "narrow_range must not be set", ""),
        _ => Ok(()),
    }
}

fn activation(operator: &OpSignature) -> Check {
    operator.has_inputs(1..=1)?;
    let [input, output] = typed_alike(operator)?;
    // An INT8 zero point stands 128 lower as UINT8.
    let offset = if input.dtype == U8 { 128 } else { 0 };
    if operator.op == Op::L2_NORMALIZATION {
        has_no_activation(operator)?;
    }
    match (operator.op, input.dtype) {
        (Op::RELU | Op::RELU6 | Op::LEAKY_RELU, I16) => int16_is_symmetric([input, output]),
        (Op::HARD_SWISH, I8 | U8) => {
            let ratio = input.scale() / output.scale();
            let rule = "its input's scale must be less than 128 times its output's";
            require(!(128.0..f32::INFINITY).contains(&ratio), rule, format_args!("{ratio} times"))
        }
        (Op::TANH, I16) => int16_is_symmetric([input, output]).and(has_fixed_scale(output, 32768, 6.9e-4)),
        (Op::LOGISTIC, I16) => int16_is_symmetric([input, output]).and(has_fixed_scale(output, 32768, 0.0)),
        (Op::LOGISTIC, I8 | U8) => has_fixed_scale(output, 256, 0.0),
        (Op::LOG_SOFTMAX, I8 | U8) => {
            has_fixed_scale(output, 16, 0.0).and(output.has_zero_point(127 + offset))
        }
        (Op::L2_NORMALIZATION, I8 | U8) => {
            has_fixed_scale(output, 128, 0.0).and(output.has_zero_point(offset))
        }
        _ => Ok(()),
    }
}

fn softmax(operator: &OpSignature) -> Check {
    let (input, output) = (operator.input(0)?, operator.output(0)?);
    match (input.dtype, output.dtype) {
        (I8, I8) => has_fixed_scale(output, 256, 1e-3).and(output.has_zero_point(-128)),
        (I16, I16) => int16_is_symmetric([input, output]).and(has_fixed_scale(output, 32768, 1e-3)),
        (I16, _) => input.has_zero_point(0).and(output.has_zero_point(0)),
        (I8 | U8, _) => output.has_type(&[input.dtype, I16]),
        _ => Ok(()),
    }
}

fn function(operator: &OpSignature) -> Check {
    let [input, output] = typed_alike(operator)?;
    if input.dtype == I8 || (input.dtype == I16 && (scale_count(input) > 0 || operator.op != Op::ABS)) {
        has_scale(input)?;
        has_scale(output)?;
        int16_is_symmetric([input, output])?;
        let least = input.dtype.integer_range().map_or(0, |(least, _)| least);
        if matches!(operator.op, Op::SQRT | Op::RSQRT) && input.zero_point() > least {
            input
                .must(!is_fed(operator, input), "hold no negative value", "an input of the model")
                .or_it(Effect::Unknown)?;
            let lowest = input.ints().and_then(|values| values.into_iter().min());
            input.must(
                lowest.is_none_or(|value| value >= input.zero_point()),
                "hold no negative value",
                "",
            )?;
        }
    }
    Ok(())
}

fn average_pool(operator: &OpSignature) -> Check {
    let [_, output] = typed_alike(operator)?;
    if output.dtype == U8 { holds_activation(operator, output) } else { Ok(()) }
}

fn reduction(operator: &OpSignature) -> Check {
    let (input, output) = (operator.input(0)?, operator.output(0)?);
    operator.input(1)?.has_type(&[I32])?;
    if input.dtype == I16 {
        input.has_zero_point(0)?;
        output.has_zero_point(0)?;
    }
    match operator.op {
        Op::REDUCE_PROD if scale_count(input) > 0 => {
            input.must(matches!(input.dtype, I8 | I16), "be INT8 or INT16 if it is quantized", input.dtype)
        }
        Op::REDUCE_PROD | Op::REDUCE_MAX | Op::REDUCE_MIN if is_narrow(input) => {
            output.has_quantization_of(input)
        }
        _ => Ok(()),
    }
}

fn transform(operator: &OpSignature) -> Check {
    let lengths = operator.input(1)?;
    let odd = lengths.ints().and_then(|own| own.into_iter().find(|length| length.count_ones() != 1));
    odd.map_or(Ok(()), |length| lengths.must(false, "be powers of 2", length))
}

fn cast(operator: &OpSignature) -> Check {
    let (input, output) = (operator.input(0)?, operator.output(0)?);
    match output.dtype {
        I4 | DType::U4 | I2 => {
            input.must(input.dtype == F32, "be FLOAT32 for an output of under 8 bits", input.dtype)
        }
        _ => output.has_type(&[F32, F16, Bf16, F64, I8, U8, I16, U16, I32, U32, I64, Bool, Complex64]),
    }
}

fn quantize(operator: &OpSignature) -> Check {
    let (input, output) = (operator.input(0)?, operator.output(0)?);
    output.has_type(match input.dtype {
        F32 | F16 if scale_count(output) <= 1 => &[I8, U8, I16, I4, DType::U4],
        I16 => &[I8, I16, I32],
        I32 => &[I8, I16],
        _ => &[I8, U8, I16],
    })?;
    has_scale(output)?;
    if input.dtype == output.dtype { int16_is_symmetric([input, output]) } else { Ok(()) }
}
