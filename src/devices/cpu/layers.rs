//! Operators with weights.

use super::quantization::*;
use super::typed_alike;
use crate::devices::prelude::*;
use crate::graph::Encoding;

pub fn accepts(operator: &OpSignature) -> Check {
    match operator.op {
        Op::CONV_2D | Op::DEPTHWISE_CONV_2D | Op::TRANSPOSE_CONV => convolution(operator),
        Op::CONV_3D | Op::CONV_3D_TRANSPOSE => {
            let [input, _] = typed_alike(operator)?;
            let bias = operator.optional(if operator.op == Op::CONV_3D { 2 } else { 3 });
            bias.map_or(Ok(()), |bias| bias.has_type_of(input))
        }
        Op::FULLY_CONNECTED => fully_connected(operator),
        Op::BATCH_MATMUL => batch_matmul(operator),
        Op::EMBEDDING_LOOKUP => embedding(operator),
        Op::RNN | Op::UNIDIRECTIONAL_SEQUENCE_RNN => {
            operator.input(2)?.has_type_of(operator.input(1)?)?;
            recurrent(operator, 1, &[4])
        }
        Op::BIDIRECTIONAL_SEQUENCE_RNN => recurrent(operator, 1, &[4, 8]),
        Op::SVDF => svdf(operator),
        Op::LSTM if operator.get(LSTM::KERNEL_TYPE) == Some(LSTMKernelType::BASIC) => {
            operator.input(0)?.has_type(&[F32, U8])
        }
        Op::LSTM | Op::UNIDIRECTIONAL_SEQUENCE_LSTM => lstm(operator),
        Op::BIDIRECTIONAL_SEQUENCE_LSTM => recurrent(operator, 4, &[35, 36, 37, 38]),
        _ => Ok(()),
    }
}

fn convolution(operator: &OpSignature) -> Check {
    let ([input, output], filter) = (typed_alike(operator)?, operator.input(1)?);
    let (is_depthwise, is_transposed) =
        (operator.op == Op::DEPTHWISE_CONV_2D, operator.op == Op::TRANSPOSE_CONV);
    let bias = if is_transposed { operator.optional(3) } else { Some(operator.input(2)?) };
    match input.dtype {
        F32 if is_depthwise || is_transposed => filter.has_type(&[F32, I8]),
        I8 | I16 if is_transposed => filter.has_type(&[I8]),
        U8 if is_transposed => filter.has_type(&[U8]),
        U8 if is_depthwise => filter.has_type(&[U8, I4]),
        I8 => filter.has_type(&[I8, I4]),
        _ => Ok(()),
    }?;
    if let Some(bias) = bias {
        bias.has_type(match input.dtype {
            F32 => &[F32],
            I16 if is_depthwise => &[I64],
            I16 => &[I32, I64],
            _ => &[I32],
        })?;
        if !(is_transposed && input.dtype == U8) {
            bias.has_zero_point(0)?;
        }
        if is_depthwise {
            bias.has_rank(1..=1)?;
        }
    }
    let channel_axis = if is_depthwise { 3 } else { 0 };
    if input.dtype == F32 {
        return match filter.dtype {
            I8 if is_depthwise || is_transposed => has_scale(filter),
            I8 | U8 | I4 if input.shape().last() != filter.shape().last() => filter.must(
                scale_count(filter) > 1,
                "have a scale for each channel if it is grouped and hybrid",
                "one scale",
            ),
            _ => Ok(()),
        };
    }
    has_scale(input)?;
    has_scale(filter)?;
    int16_is_symmetric([input, output])?;
    if operator.op == Op::CONV_2D && input.dtype != U8 {
        is_symmetric(filter)?;
    }
    if input.dtype == I16 && !is_depthwise {
        has_declared_bias_type(operator, bias)?;
    }
    if scale_count(filter) > 1 {
        input.must(input.dtype != U8, "be INT8 or INT16 if the weights have a scale for each channel", U8)?;
        filter.must(
            matches!(filter.dtype, I8 | I4),
            "be INT8 or INT4 if it has a scale for each channel",
            filter.dtype,
        )?;
        has_scale_per_channel(filter, channel_axis)?;
    } else if input.dtype == U8 {
        has_product_scale(bias, [input, filter, output])?;
    }
    holds_activation(operator, output)
}

fn has_scale_per_channel(weights: Operand, axis: usize) -> Check {
    let (scales, channels) = (scale_count(weights), weights.tensor.shape.get(axis).copied().unwrap_or(0));
    let found = format_args!("{scales} scales for {channels} channels");
    weights.must(scales == channels as usize, "have one scale, or one for each output channel", found)
}

/// The bias is added to the sums as it is, so it may be off by only 2% of a step of the output.
fn has_product_scale(bias: Option<Operand>, [input, weights, output]: [Operand; 3]) -> Check {
    let Some(bias) = bias else { return Ok(()) };
    has_one_scale(output)?;
    let product = f64::from(input.scale()) * f64::from(weights.scale());
    let holds = (product - f64::from(bias.scale())).abs() / f64::from(output.scale()) <= 0.02;
    let found = format_args!("{} for {}", bias.scale(), product as f32);
    bias.must(holds, "have the input's scale times that of the weights", found)
}

fn has_declared_bias_type(operator: &OpSignature, bias: Option<Operand>) -> Check {
    let declared = match operator.op {
        Op::CONV_2D => operator.get(Conv2D::QUANTIZED_BIAS_TYPE),
        Op::TRANSPOSE_CONV => operator.get(TransposeConv::QUANTIZED_BIAS_TYPE),
        _ => operator.get(FullyConnected::QUANTIZED_BIAS_TYPE),
    };
    let Some(declared) = declared.filter(|&declared| declared != F32) else { return Ok(()) };
    require(matches!(declared, I32 | I64), "quantized_bias_type must be INT32 or INT64", declared)?;
    bias.map_or(Ok(()), |bias| {
        bias.must(bias.dtype == declared, "have the type in quantized_bias_type", bias.dtype)
    })
}

fn fully_connected(operator: &OpSignature) -> Check {
    operator.has_inputs(2..=3)?;
    let (input, weights, output) = (operator.input(0)?, operator.input(1)?, operator.output(0)?);
    let (bias, activation) = (operator.optional(2), operator.activation());
    weights.has_type(match input.dtype {
        F32 => &[F32, I8, U8, I4, I2],
        I16 if output.dtype == I16 => &[I8, U8, I16, I4, I2],
        U8 if output.dtype == I16 => &[U8],
        _ => &[I8, U8, I4, I2],
    })?;
    output.has_type(if input.dtype == F32 { &[F32] } else { &[I8, U8, I16] })?;
    bias.map_or(Ok(()), |bias| bias.has_type(if input.dtype == F32 { &[F32] } else { &[I32, I64] }))?;
    let is_hybrid = input.dtype == F32 && weights.dtype != F32;
    let rule = "its fused activation must be RELU, RELU6 or RELU_N1_TO_1";
    require(is_hybrid || activation.bounds().is_some(), rule, activation)?;
    if (is_hybrid || matches!(weights.dtype, I4 | I2)) && !is_blockwise(weights) {
        is_symmetric(weights)?;
    }
    if operator.is_set(FullyConnected::WEIGHTS_FORMAT) && weights.dtype != F32 {
        let found = format_args!("{}, {} and {}", input.dtype, weights.dtype, output.dtype);
        let rule = "with shuffled weights, its input and weights must be UINT8, and its output INT16";
        require((input.dtype, weights.dtype, output.dtype) == (U8, U8, I16), rule, found)?;
    }
    sparse_weights(weights, output)?;
    if input.dtype == F32 {
        return Ok(());
    }
    has_scale(input)?;
    has_scale(weights)?;
    if scale_count(weights) > 1 {
        input.must(input.dtype != U8, "be INT8 or INT16 if the weights have a scale for each channel", U8)?;
        weights.must(weights.dtype != U8, "be signed if they have a scale for each channel", U8)?;
        let axis = weights.quantization().map_or(0, |own| own.axis);
        weights.must(axis == 0, "be quantized along axis 0", format_args!("axis {axis}"))?;
    } else {
        has_product_scale(bias, [input, weights, output])?;
    }
    if (input.dtype, output.dtype) == (I16, I16) {
        int16_is_symmetric([input, output])?;
        has_declared_bias_type(operator, bias)?;
    }
    holds_activation(operator, output)
}

fn sparse_weights(weights: Operand, output: Operand) -> Check {
    let Encoding::Sparse(sparsity) = &weights.tensor.encoding else { return Ok(()) };
    let axes: Vec<_> = sparsity
        .records("dim_metadata")
        .iter()
        .map(|axis| (axis.flag("format"), axis.int("dense_size")))
        .collect();
    match (weights.dtype, output.dtype) {
        (F32, _) => {
            let holds = matches!(axes[..], [(false, _), (true, _)] | [(false, _), (true, _), (_, 4)]);
            weights.must(holds, "be sparse by rows, in single elements or blocks of 4", "")
        }
        (_, I8) => {
            weights.has_type(&[I8])?;
            weights.has_zero_point(0)?;
            weights.must(
                matches!(axes[..], [(false, _), (true, _), (_, 16)]),
                "be sparse by rows, in blocks of 16",
                "",
            )
        }
        _ => weights.must(weights.dtype != I16, "be dense if they are INT16", ""),
    }
}

fn batch_matmul(operator: &OpSignature) -> Check {
    let (left, right, output) = (operator.input(0)?, operator.input(1)?, operator.output(0)?);
    left.has_rank(2..=5)?;
    right.has_rank(2..=5)?;
    if right.dtype != I8 {
        right.has_type_of(left)?;
    }
    match (left.dtype, right.dtype) {
        (F32, I8) if scale_count(right) > 1 => {
            let columns = right.rank().saturating_sub(1 + usize::from(operator.get(BatchMatMul::ADJ_Y)));
            let axis = right.quantization().map_or(0, |own| own.axis);
            right.must(
                axis as usize == columns,
                "be quantized along the result's columns",
                format_args!("axis {axis}"),
            )
        }
        (F32, I8) => has_scale(right),
        (I16, _) => [left, right, output].iter().try_for_each(|operand| operand.has_zero_point(0)),
        _ => Ok(()),
    }
}

fn embedding(operator: &OpSignature) -> Check {
    let (ids, table, output) = (operator.input(0)?, operator.input(1)?, operator.output(0)?);
    ids.has_type(&[I32])?;
    super::movement::indices_are_within(ids, table, 0..1)?;
    if is_blockwise(table) {
        table.has_type(&[I4, I2])?;
        table.has_rank(2..=2)?;
        return output.has_type(&[F32, F16]);
    }
    if matches!(table.dtype, I8 | U8 | I4 | I2) && output.dtype == F32 {
        table.has_zero_point(0)?;
    }
    if scale_count(table) > 1 {
        table.has_type(&[I8, U8, I4, I2])?;
        output.has_type(&[F32, F16])?;
        let axis = table.quantization().map_or(0, |own| own.axis);
        table.must(axis == 0, "be quantized along axis 0", format_args!("axis {axis}"))?;
    }
    Ok(())
}

/// `weights` and `states` are positions of operands.
fn recurrent(operator: &OpSignature, weights: usize, states: &[usize]) -> Check {
    operator.input(weights)?.has_type(&[F32, I8, U8])?;
    states.iter().try_for_each(|&position| {
        let state = operator.input(position)?;
        state.must(state.tensor.is_variable, "be a variable tensor", "")
    })
}

fn svdf(operator: &OpSignature) -> Check {
    recurrent(operator, 1, &[4])?;
    if operator.input(0)?.dtype == I8 {
        [0, 1, 2, 4].into_iter().try_for_each(|position| has_scale(operator.input(position)?))?;
        has_scale(operator.output(0)?)?;
        // The kernel reads and writes these as INT16 without asking. Only TFLite Micro has one for INT8.
        [2, 4].into_iter().try_for_each(|position| operator.input(position)?.has_type(&[I16]))?;
        let rule = "its fused activation must be RELU if it is quantized";
        require(operator.activation() == Activation::RELU, rule, operator.activation())?;
    }
    Ok(())
}

fn lstm(operator: &OpSignature) -> Check {
    recurrent(operator, 4, &[18, 19])?;
    let input = operator.input(0)?;
    input.has_type(if operator.op == Op::LSTM { &[F32, I8] } else { &[F32, I8, I16] })?;
    if input.dtype == F32 {
        return Ok(());
    }
    operator.input(4)?.has_type(&[I8, U8])?;
    let count = operator.intermediates.len();
    let holds = count == 5 || (operator.op == Op::LSTM && count == 12);
    require(holds, "if it is quantized, it must have intermediate tensors with its gates' scales", count)?;
    let cell = operator.input(19)?;
    let holds = count == 12 || exponent(cell.scale()).is_some_and(|exponent| exponent <= -9.0);
    cell.must(holds, "have a scale that is a power of 2, and at most 1/512", cell.scale())
}
