//! Operators that compute each element from the same element of one or two operands.

use super::tables;
use super::tensors::*;
use crate::devices::prelude::*;

/// The types that the operator takes, if XNNPACK has it.
pub fn types(op: Op) -> Option<&'static [DType]> {
    match op {
        Op::ADD | Op::SUB | Op::MUL | Op::LEAKY_RELU | Op::LOGISTIC | Op::TANH => Some(ANY),
        Op::QUANTIZE | Op::DEQUANTIZE => Some(ANY),
        Op::ELU => Some(&[F32, F16, I8]),
        Op::DIV | Op::MAXIMUM | Op::MINIMUM | Op::PRELU | Op::SQUARED_DIFFERENCE => Some(FLOATS),
        Op::ABS | Op::CEIL | Op::FLOOR | Op::NEG | Op::ROUND | Op::RSQRT | Op::SQRT | Op::SQUARE => {
            Some(FLOATS)
        }
        Op::COS | Op::EXP | Op::LOG | Op::SIN => Some(FLOATS),
        Op::GELU | Op::HARD_SWISH | Op::RELU | Op::RELU6 | Op::RELU_N1_TO_1 => Some(FLOATS),
        _ => None,
    }
}

pub fn accepts(operator: &OpSignature) -> Check {
    let types = types(operator.op).unwrap_or_default();
    let [input, output] = ends(operator, types)?;
    operator.inputs().try_for_each(|operand| stored_sizes(operand, 0..=MAX_RANK).map(drop))?;
    let is_quantized = !input.dtype.is_float() && !output.dtype.is_float();
    let factor = input.scale() / output.scale();
    match operator.op {
        Op::DEQUANTIZE => input.has_type(&[I8, U8]).and(output.has_type(FLOATS)),
        Op::QUANTIZE if !input.dtype.is_float() => {
            can_be_defined(input).and(can_be_defined(output)).and(output.has_type_of(input))?;
            rescales_within(factor, 1.0 / 256.0..=128.0, RATIO)
        }
        Op::LEAKY_RELU => {
            let alpha = operator.get(LeakyRelu::ALPHA);
            require(alpha.is_normal(), "its alpha must be finite, and not 0", alpha)?;
            if is_quantized {
                rescales_within(factor, 1.0 / 256.0..=128.0, RATIO)?;
                let slope = "alpha times the input's scale over the output's";
                rescales_within((factor * alpha).abs(), 1.0 / 256.0..=128.0, slope)?;
            }
            Ok(())
        }
        _ => operator.optional(1).map_or(Ok(()), |other| binary(operator, [input, other], output, types)),
    }
}

const RATIO: &str = "an input's scale over the output's";

fn binary(operator: &OpSignature, [a, b]: [Operand; 2], output: Operand, types: &[DType]) -> Check {
    has_values(b, types)?;
    has_clamp_at_most(operator)?;
    if operator.op == Op::PRELU {
        is_static(b)?;
    }
    // The delegate compares the types only where it takes integers too.
    let effect = if types == ANY { Effect::Left } else { Effect::Fails };
    b.has_type_of(a).and(output.has_type_of(a)).or_it(effect)?;
    match operator.op {
        _ if a.dtype.is_float() => {}
        Op::MUL => {
            let ratio = "the product of its inputs' scales over the output's";
            rescales_within(a.scale() * b.scale() / output.scale(), 1.0 / 65536.0..256.0, ratio)?
        }
        _ => [a, b]
            .iter()
            .try_for_each(|x| rescales_within(x.scale() / output.scale(), 1.0 / 1024.0..256.0, RATIO))?,
    }
    tables::accepts(operator)
}
