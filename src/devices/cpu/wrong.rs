//! Forms that the described release takes, but does not compute as the file means.

use super::data;
use super::quantization::*;
use crate::devices::prelude::*;
use crate::ops::{ActivationSupport, definition_for};

#[rustfmt::skip]
pub fn find(operator: &OpSignature) -> Check {
    if definition_for(operator.op).activation == ActivationSupport::Clamps {
        let rule = "its fused activation must be RELU, RELU6 or RELU_N1_TO_1, since any other is silently ignored";
        require(operator.activation().bounds().is_some(), rule, operator.activation())?;
    }
    match operator.op {
        Op::MAX_POOL_2D | Op::AVERAGE_POOL_2D | Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR | Op::PAD | Op::PADV2 => {
            is_copied(data(operator)?, operator.output(0)?)
        }
        Op::MAXIMUM | Op::MINIMUM => operator.inputs().try_for_each(|input| is_copied(input, operator.output(0)?)),
        Op::CONCATENATION if operator.output(0)?.dtype == I16 => {
            operator.inputs().try_for_each(|input| is_copied(input, operator.output(0)?))
        }
        Op::SUM | Op::MEAN | Op::REDUCE_PROD | Op::REDUCE_MAX | Op::REDUCE_MIN | Op::CUMSUM | Op::RESHAPE | Op::SEGMENT_SUM => {
            operator.output(0)?.has_type_of(operator.input(0)?)
        }
        Op::PRELU => operator.input(1)?.has_type_of(operator.input(0)?),
        Op::CONV_2D => operator.input(1)?.has_type(match operator.input(0)?.dtype {
            F32 => &[F32, I8, U8, I4],
            U8 => &[U8],
            _ => &[I8, I4],
        }),
        Op::DEPTHWISE_CONV_2D if operator.input(0)?.dtype == F32 && operator.input(1)?.dtype == I8 => {
            let filter = operator.input(1)?;
            let demand = "have a scale for each channel if the input is float, since the kernel reads that many";
            filter.must(filter.shape().last() == Some(&(scale_count(filter) as i64)), demand, scale_count(filter))
        }
        Op::FAKE_QUANT => operator.input(0)?.has_type(&[F32]),
        Op::MATRIX_DIAG | Op::MATRIX_SET_DIAG => operator.input(0)?.has_type(&[F32, I8, U8, I16, I32, I64]),
        _ => Ok(()),
    }
}

/// Converters let scales differ a little here, which costs less than a step.
fn is_copied(input: Operand, output: Operand) -> Check {
    let is_close = (input.scale() - output.scale()).abs() <= 2e-3 * output.scale()
        && input.zero_point() == output.zero_point();
    if is_close || !is_narrow(input) {
        return Ok(());
    }
    output.has_quantization_of(input).amend(|refusal| refusal.rule += ", since the kernel does not rescale")
}
