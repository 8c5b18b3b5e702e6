//! Functions of one operand: activations, elementary functions, and changes of type.

use super::prelude::*;

const ELEMENTARY: Kernel = builtin(Op::SIN, "AddSin").types(FLOAT).any_rank();
const ROUNDING: Kernel = builtin(Op::CEIL, "AddCeil").types(FLOAT).checks_output_shape();

pub const KERNELS: &[Kernel] = &[
    builtin(Op::RELU, "AddRelu")
        .data(28)
        .types(UP_TO_16)
        .rule(|op| has_symmetric_int16(op).and(has_scales(op))),
    builtin(Op::RELU6, "AddRelu6").data(8).types(UP_TO_16).rule(relu6),
    builtin(Op::LEAKY_RELU, "AddLeakyRelu").options(4).data(24).types(UP_TO_16).rule(has_scales),
    builtin(Op::PRELU, "AddPrelu").data(28).types(UP_TO_16).rule(prelu),
    builtin(Op::ELU, "AddElu").data(256).types(UP_TO_8).rule(has_scales),
    builtin(Op::HARD_SWISH, "AddHardSwish").data(20).types(UP_TO_8).rule(hard_swish),
    builtin(Op::LOGISTIC, "AddLogistic").data(16).types(UP_TO_16).rule(logistic),
    builtin(Op::TANH, "AddTanh").data(16).types(UP_TO_16).rule(tanh),
    builtin(Op::SOFTMAX, "AddSoftmax").options(4).data(80).rule(softmax).memory(|op, memory| {
        if op.input(0)?.dtype == I16 {
            // Tables for the exponential and the reciprocal.
            (0..2).for_each(|_| memory.keep(513, 2));
        }
        Ok(())
    }),
    builtin(Op::LOG_SOFTMAX, "AddLogSoftmax").types(UP_TO_8).checks_output_shape().rule(log_softmax).memory(
        |op, memory| {
            memory.keep((op.input(0)?.dtype == I8).into(), 40);
            Ok(())
        },
    ),
    builtin(Op::L2_NORMALIZATION, "AddL2Normalization")
        .options(4)
        .data(4)
        .types(UP_TO_8)
        .up_to_rank(4)
        .rule(l2_norm),
    ELEMENTARY,
    ELEMENTARY.serving(Op::COS, "AddCos"),
    ELEMENTARY.serving(Op::LOG, "AddLog"),
    ELEMENTARY.serving(Op::SQRT, "AddSqrt"),
    ELEMENTARY.serving(Op::SQUARE, "AddSquare"),
    ELEMENTARY.serving(Op::LOGICAL_NOT, "AddLogicalNot").types(&[Bool]),
    ELEMENTARY.serving(Op::ABS, "AddAbs").data(28).types(UP_TO_16).rule(abs),
    ELEMENTARY.serving(Op::RSQRT, "AddRsqrt").data(28).types(UP_TO_16).rule(rsqrt),
    ROUNDING,
    ROUNDING.serving(Op::ROUND, "AddRound"),
    ROUNDING.serving(Op::EXP, "AddExp"),
    builtin(Op::FLOOR, "AddFloor").types(FLOAT),
    builtin(Op::NEG, "AddNeg").types(FLOAT),
    builtin(Op::CAST, "AddCast").options(8).rule(|op| {
        op.input(0)?.has_type(&[F32, I8, I16, I32, U32, Bool])?;
        op.output(0)?.has_type(&[F32, I8, I16, I32, U32, Bool])
    }),
    builtin(Op::QUANTIZE, "AddQuantize").data(32).any_rank().rule(quantize),
    builtin(Op::DEQUANTIZE, "AddDequantize").data(32).rule(|op| {
        let (input, output) = ends(op)?;
        input.has_type(&[I8, U8, I16])?;
        output.has_type(FLOAT)?;
        has_one_scale(input).or_it(Effect::Wrong)
    }),
];

/// It clamps the stored numbers, and does not rescale.
fn relu6(op: &OpSignature) -> Check {
    let (input, output) = ends(op)?;
    if !is_narrow(input) {
        return Ok(());
    }
    has_scales(op)?;
    let range = real_range(input).map(|value| value.clamp(0.0, 6.0));
    is_written_as(output, (input.scale(), input.zero_point()), range, "the scale and zero point of its input")
}

fn prelu(op: &OpSignature) -> Check {
    let (input, alpha) = (op.input(0)?, op.input(1)?);
    if input.dtype == F32 {
        op.output(0)?.has_rank(0..=4)?;
    }
    alpha.has_type(if input.dtype == F32 { FLOAT } else { &[I8] })?;
    has_scales(op)
}

fn hard_swish(op: &OpSignature) -> Check {
    let (input, output) = ends(op)?;
    has_scales(op)?;
    let is_coarse = input.dtype == F32 || input.scale() / 128.0 < output.scale();
    output.must(is_coarse, "have a scale above 1/128 of its input's", output.scale())
}

fn logistic(op: &OpSignature) -> Check {
    let output = op.output(0)?;
    match output.dtype {
        I8 => {
            output.has_zero_point(-128)?;
            has_scales(op)?;
            is_written_as(output, (1.0 / 256.0, -128), [0.0, 1.0], "scale 1/256 and zero point -128")?;
            resolves_zero(op.input(0)?)
        }
        I16 => has_15_fraction_bits(op),
        _ => Ok(()),
    }
}

fn tanh(op: &OpSignature) -> Check {
    let (input, output) = ends(op)?;
    match output.dtype {
        I8 => {
            has_scales(op)?;
            let range = real_range(input).map(f32::tanh);
            is_written_as(output, (1.0 / 128.0, 0), range, "scale 1/128 and zero point 0")?;
            resolves_zero(input)
        }
        I16 => has_15_fraction_bits(op),
        _ => Ok(()),
    }
}

/// With coarser steps the kernel saturates every value, even 0.
fn resolves_zero(input: Operand) -> Check {
    input.must(input.scale() < 8.0, "have a scale below 8", input.scale()).or_it(Effect::Defect)
}

fn has_15_fraction_bits(op: &OpSignature) -> Check {
    let output = op.output(0)?;
    has_symmetric_int16(op)?;
    output.must((output.scale().log2() + 15.0).abs() < 1e-3, "have scale 1/32768", output.scale())?;
    has_scales(op)
}

fn softmax(op: &OpSignature) -> Check {
    let (input, output) = ends(op)?;
    input.has_type(UP_TO_16)?;
    let (zero_point, steps, tolerance) = match (input.dtype, output.dtype) {
        (F32, F32) => return Ok(()),
        (I8, I8) => (-128, 256.0, 0.0),
        (I8, I16) => (-32768, 65536.0, 1e-3),
        (I16, I16) => (0, 32768.0, 1e-3),
        _ => return output.has_type_of(input),
    };
    output.has_zero_point(zero_point)?;
    let is_near = (output.scale() * steps - 1.0).abs() <= tolerance;
    output.must(is_near, format_args!("have scale 1/{steps}"), output.scale())?;
    match input.dtype {
        I8 => has_coarse_logits(input, op.get(Softmax::BETA)),
        _ => input.has_zero_point(0).and(has_scales(op)),
    }
}

fn log_softmax(op: &OpSignature) -> Check {
    let (input, output) = ends(op)?;
    if input.dtype == F32 {
        return Ok(());
    }
    output.has_zero_point(127)?;
    output.must(output.scale() == 1.0 / 16.0, "have scale 1/16", output.scale())?;
    has_coarse_logits(input, 1.0)
}

fn has_coarse_logits(input: Operand, beta: f32) -> Check {
    let step = input.scale() * beta;
    input.must(step * (1 << 26) as f32 > 1.0, "have a scale above 2^-26, times beta", step)
}

fn l2_norm(op: &OpSignature) -> Check {
    has_no_activation(op)?;
    match op.output(0)? {
        output if output.dtype == F32 => Ok(()),
        output => is_written_as(output, (1.0 / 128.0, 0), [-1.0, 1.0], "scale 1/128 and zero point 0"),
    }
}

fn abs(op: &OpSignature) -> Check {
    let (input, output) = ends(op)?;
    if input.dtype == I8 || (input.dtype == I16 && scale_count(input) > 0) {
        has_one_scale(input).and(has_one_scale(output))?;
    }
    has_symmetric_int16(op)
}

fn rsqrt(op: &OpSignature) -> Check {
    abs(op)?;
    let input = op.input(0)?;
    has_scales(op)?;
    let demand = "not hold a value below zero, or the run fails";
    let found = format_args!("zero point {}", input.zero_point());
    input.must(input.dtype == F32 || real_range(input)[0] >= 0.0, demand, found).or_it(Effect::Unknown)
}

fn quantize(op: &OpSignature) -> Check {
    let (input, output) = ends(op)?;
    input.has_type(&[F32, I8, U8, I16, I32])?;
    let targets: &[DType] = match input.dtype {
        I8 => &[I8, U8, I16, I32],
        I16 => &[I8, I16, I32],
        U8 => &[I8],
        _ => &[I8, I16],
    };
    output.has_type(targets)?;
    has_one_scale(output)?;
    match input.dtype {
        F32 => input.has_rank(0..=7),
        // Every result is then the zero point, as it is in LiteRT.
        _ if scale_count(input) == 0 => has_one_scale(input).or_it(Effect::Defect),
        _ => has_one_scale(input).or_it(Effect::Wrong),
    }
}
