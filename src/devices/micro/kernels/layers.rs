//! Convolutions, matrix products and pools.

use super::prelude::*;

const POOL: Kernel = builtin(Op::MAX_POOL_2D, "AddMaxPool2D").options(40).data(32).types(UP_TO_16).rule(pool);

pub const KERNELS: &[Kernel] = &[
    builtin(Op::CONV_2D, "AddConv2D")
        .decompresses(&[1, 2])
        .options(28)
        .data(80)
        .types(UP_TO_16)
        .rule(|op| convolves(op, op.input(0)?, op.optional(2), 0, &[I32, I64]))
        .memory(|op, memory| convolution_memory(op, 0, memory)),
    builtin(Op::DEPTHWISE_CONV_2D, "AddDepthwiseConv2D")
        .decompresses(&[1, 2])
        .options(28)
        .data(80)
        .types(UP_TO_16)
        .rule(depthwise)
        .memory(|op, memory| convolution_memory(op, 3, memory)),
    builtin(Op::TRANSPOSE_CONV, "AddTransposeConv")
        .decompresses(&[1, 3])
        .options(20)
        .data(88)
        .rule(transposed)
        .memory(transposed_memory),
    builtin(Op::FULLY_CONNECTED, "AddFullyConnected")
        .decompresses(&[1, 2])
        .options(32)
        .data(72)
        .types(UP_TO_16)
        .rule(fully_connected)
        .memory(|op, memory| {
            let filter = op.input(1)?;
            if scale_count(filter) > 1 && filter.dtype != F32 {
                keep_multipliers(scale_count(filter) as u64, memory);
            }
            unpack_int4(filter, memory);
            Ok(())
        }),
    builtin(Op::BATCH_MATMUL, "AddBatchMatMul")
        .options(3)
        .data(32)
        .types(UP_TO_16)
        .up_to_rank(5)
        .checks_output_shape()
        .rule(batch_matmul)
        .memory(batch_matmul_memory),
    POOL,
    POOL.serving(Op::AVERAGE_POOL_2D, "AddAveragePool2D"),
    POOL.serving(Op::L2_POOL_2D, "AddL2Pool2D").data(0).types(FLOAT).memory(copies_output_shape),
];

fn has_filter_for(input: Operand, filter: Operand) -> Check {
    let (types, names): (&[DType], _) = match input.dtype {
        F32 => (FLOAT, "FLOAT32"),
        I8 => (&[I8, I4], "INT8 or INT4"),
        _ => (&[I8], "INT8"),
    };
    filter.must(
        types.contains(&filter.dtype),
        format_args!("be {names} if its input is {}", input.dtype),
        filter.dtype,
    )
}

/// The bias is read as the type that the input calls for, whatever it is. `wide` are the types for an INT16 input.
fn has_bias_for(input: Operand, bias: Option<Operand>, wide: &[DType]) -> Check {
    let types = match input.dtype {
        F32 => FLOAT,
        I8 => &[I32],
        _ => wide,
    };
    bias.map_or(Ok(()), |bias| bias.has_type(types)).or_it(Effect::Wrong)
}

/// `axis` is the filter's axis of output channels.
fn convolves(op: &OpSignature, input: Operand, bias: Option<Operand>, axis: usize, wide: &[DType]) -> Check {
    let filter = op.input(1)?;
    has_filter_for(input, filter)?;
    if is_narrow(input) {
        has_one_scale(input)?;
        let (scales, channels) = (scale_count(filter) as u64, size(filter, axis));
        let own_axis = filter.quantization().map_or(0, |own| own.axis as usize);
        let is_fitting = scales == 1 || (scales == channels && size(filter, own_axis) == channels);
        filter.must(
            is_fitting,
            "have one scale, or one for each output channel",
            format_args!("{scales} scales"),
        )?;
        has_one_scale(op.output(0)?).or_it(Effect::Wrong)?;
        has_symmetric_int16(op).or_it(Effect::Wrong)?;
    }
    has_bias_for(input, bias, wide)?;
    // LiteRT's kernels ignore the zero point too, but for CONV_2D, which refuses it.
    is_symmetric(filter).or_it(if op.op == Op::CONV_2D { Effect::Wrong } else { Effect::Defect })?;
    has_clamp_at_most(op)
}

fn is_symmetric(filter: Operand) -> Check {
    let offset =
        filter.quantization().and_then(|own| own.zero_point.iter().find(|&&zero_point| zero_point != 0));
    filter.must(offset.is_none(), "have zero point 0", offset.unwrap_or(&0))
}

fn depthwise(op: &OpSignature) -> Check {
    let (input, filter) = (op.input(0)?, op.input(1)?);
    // Without a bias, the list of operands must end after the filter.
    let bias = if op.inputs.len() > 2 { Some(op.input(2)?) } else { None };
    let stated = op.get(DepthwiseConv2D::DEPTH_MULTIPLIER);
    let is_true = size(input, 3).checked_mul(stated as u64) == Some(size(filter, 3));
    let rule = "its depth_multiplier must be the ratio of its channels";
    worst([convolves(op, input, bias, 3, &[I64]), require(is_true, rule, stated).or_it(Effect::Wrong)])
}

fn transposed(op: &OpSignature) -> Check {
    let input = op.input(2)?;
    input.has_type(UP_TO_16)?;
    op.output(0)?.has_type_of(input)?;
    op.input(1)?.has_type(UP_TO_8)?;
    convolves(op, input, op.optional(3), 0, &[I16, I64])
}

fn fully_connected(op: &OpSignature) -> Check {
    let (input, filter, bias, output) = (op.input(0)?, op.input(1)?, op.optional(2), op.output(0)?);
    has_filter_for(input, filter)?;
    let scales = scale_count(filter);
    if is_narrow(input) && scales > 1 {
        filter.must(filter.dtype != I4, "have one scale if it is INT4", format_args!("{scales} scales"))?;
        let axis = filter.quantization().map_or(0, |own| own.axis);
        filter.must(axis == 0, "have its scales along axis 0", format_args!("axis {axis}"))?;
    } else if is_narrow(input) {
        if let Some(bias) = bias {
            let first_scale = bias.quantization().and_then(|own| own.scale.first()).copied().unwrap_or(0.0);
            let gap = (f64::from(input.scale()) * f64::from(filter.scale()) - f64::from(first_scale)).abs();
            let is_near = gap / f64::from(output.scale()) <= 0.02;
            bias.must(is_near, "have the input's scale times the weights'", first_scale)?;
        }
        has_one_scale(filter).or_it(Effect::Wrong)?;
    }
    if is_narrow(input) {
        has_one_scale(input).and(has_one_scale(output)).or_it(Effect::Wrong)?;
    }
    has_bias_for(input, bias, &[I32, I64])?;
    require(!op.is_set(FullyConnected::WEIGHTS_FORMAT), "its weights must not be shuffled", "")
        .and(has_clamp_at_most(op))
        .or_it(Effect::Wrong)?;
    if scales > 1 { is_symmetric(filter).or_it(Effect::Defect) } else { Ok(()) }
}

fn batch_matmul(op: &OpSignature) -> Check {
    has_one_type(op)?;
    has_symmetric_int16(op)?;
    has_scales(op)
}

fn pool(op: &OpSignature) -> Check {
    let (input, output) = ends(op)?;
    if input.zero_point() != output.zero_point() || (input.scale() - output.scale()).abs() > 1e-6 {
        output.has_quantization_of(input)?;
    }
    has_clamp_at_most(op)
}

/// A multiplier and a shift for each channel.
fn keep_multipliers(channels: u64, memory: &mut Memory) {
    (0..2).for_each(|_| memory.keep(channels, 4));
}

fn unpack_int4(filter: Operand, memory: &mut Memory) {
    if filter.dtype == I4 {
        memory.borrow(element_count(filter), 1);
    }
}

/// Float layers get multipliers too.
fn convolution_memory(op: &OpSignature, axis: usize, memory: &mut Memory) -> Check {
    let filter = op.input(1)?;
    keep_multipliers(size(filter, axis), memory);
    unpack_int4(filter, memory);
    let once: u64 = op.inputs().chain(op.outputs()).map(description_bytes).sum();
    memory.temporary = Some(once + description_bytes(filter));
    Ok(())
}

fn transposed_memory(op: &OpSignature, memory: &mut Memory) -> Check {
    convolution_memory(op, 0, memory)?;
    let output = op.output(0)?;
    if is_narrow(output) {
        memory.borrow(element_count(output), if output.dtype == I8 { 4 } else { 8 });
    }
    if let Some(bias) = op.optional(3).filter(|bias| bias.dtype == I16 && output.dtype == I16) {
        memory.borrow(element_count(bias), 8);
    }
    Ok(())
}

/// The kernel wants its second operand transposed and its first not. It keeps a whole copy of one that is otherwise.
fn batch_matmul_memory(op: &OpSignature, memory: &mut Memory) -> Check {
    memory.keep(is_narrow(op.output(0)?).into(), 28);
    for (position, is_copied) in
        [op.get(BatchMatMul::ADJ_X), !op.get(BatchMatMul::ADJ_Y)].into_iter().enumerate()
    {
        if is_copied {
            let operand = op.input(position)?;
            memory.keep(1, 24);
            memory.keep_shape_of(operand);
            memory.keep(tensor_bytes(operand), 1);
        }
    }
    copies_output_shape(op, memory)
}
