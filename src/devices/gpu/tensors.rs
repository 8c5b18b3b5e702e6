//! What the delegate demands of any operator's tensors, and how it sees constants.

use std::ops::RangeInclusive;

use crate::devices::prelude::*;
use crate::graph::Encoding;

pub const I2: DType = DType::Other("INT2");

/// The types that an operator's computed tensors may have. The delegate computes quantized ones as floats.
#[derive(Clone, Copy)]
pub enum Types {
    Reals,
    RealsAndBf16,
    Integers,
    All,
    Comparison,
    Logic,
    FromIndices,
    ToIndices,
}

impl Types {
    fn of_inputs_and_outputs(self) -> [&'static [DType]; 2] {
        const REALS: &[DType] = &[F32, F16, I8, U8];
        const READABLE: &[DType] = &[F32, F16, I8, U8, I4, Bool];
        const ALL: &[DType] = &[F32, F16, Bf16, I8, U8, I16, U16, I32, U32, Bool];
        match self {
            Types::Reals => [READABLE, REALS],
            Types::RealsAndBf16 => [&[F32, F16, Bf16, I8, U8, I4, Bool], &[F32, F16, Bf16, I8, U8]],
            Types::Integers => [&[F32, F16, Bf16, I8, U8, I16, I32]; 2],
            Types::All => [ALL; 2],
            Types::Comparison => [&[F32, F16, I8, U8, I16, U16, I32, U32, Bool], &[Bool]],
            Types::Logic => [&[Bool]; 2],
            Types::FromIndices => [&[F32, F16, I8, U8, I4, I32], REALS],
            Types::ToIndices => [&[F32, F16, I8, U8, I32, Bool], &[F32, F16, I8, U8, I32]],
        }
    }
}

/// Whether this is the DEQUANTIZE of a float16 constant.
pub fn unpacks_halves(operator: &OpSignature) -> bool {
    let is_halves = |input: Operand| input.dtype == F16 && input.is_constant();
    operator.op == Op::DEQUANTIZE && operator.optional(0).is_some_and(is_halves)
}

/// The constant that the delegate reads for an operand. It looks through the DEQUANTIZE of float16 weights.
pub fn constant(operand: Operand) -> Option<Operand> {
    match operand.producer() {
        Some(producer) => producer.optional(0).filter(|_| unpacks_halves(&producer)),
        None => operand.is_constant().then_some(operand),
    }
}

pub fn is_constant(operand: Operand) -> bool {
    constant(operand).is_some()
}

pub fn must_be_constant(operand: Operand) -> Check {
    operand.must(is_constant(operand), "be a constant", "a computed tensor")
}

pub fn must_be_computed(operand: Operand) -> Check {
    operand.must(!is_constant(operand), "be computed", "a constant")
}

pub fn computed_inputs(operator: &OpSignature, counts: RangeInclusive<usize>) -> Check {
    let count = operator.inputs().filter(|&input| !is_constant(input)).count();
    require(
        count >= *counts.start(),
        "fewer of its operands must be constants",
        format_args!("{count} computed"),
    )?;
    let rule = format_args!("at most {} of its operands may be computed", counts.end());
    require(count <= *counts.end(), rule, count)
}

/// The values of an operand that gives sizes or axes.
pub fn parameter(operator: &OpSignature, position: usize) -> Check<Vec<i64>> {
    let operand = operator.input(position)?;
    operand.has_constant_values()?;
    operand.has_type(&[I32])?;
    Ok(operand.ints().unwrap_or_default())
}

/// Whether the delegate turns a constant into floats.
pub fn is_real(operand: Operand) -> bool {
    matches!(operand.dtype, F32 | F16)
        || (matches!(operand.dtype, I8 | U8 | I4) && operand.quantization().is_some())
}

pub fn is_sparse(operand: Operand) -> bool {
    constant(operand).is_some_and(|stored| matches!(stored.tensor.encoding, Encoding::Sparse(_)))
}

/// For a constant that becomes a tensor on the GPU.
pub fn can_be_uploaded(operand: Operand) -> Check {
    operand.must(!is_sparse(operand), "not be sparse, since it is read as dense", "").or_it(Effect::Wrong)?;
    operand.must(!operand.tensor.shape.contains(&0), "not be empty", "").or_it(Effect::Wrong)?;
    let holds = !operand.is_constant() || is_real(operand) || matches!(operand.dtype, I32 | Bool | I2);
    let demand = "be FLOAT32, FLOAT16, INT32, BOOL, or 8-bit with a scale, if it is a constant";
    operand.must(holds, demand, operand.dtype).or_it(Effect::Fails)
}

/// The delegate's own graph cannot hold two edges between the same nodes.
pub fn are_distinct(first: Operand, second: Operand) -> Check {
    let holds = first.id != second.id || is_constant(first);
    second.must(holds, "not be the same tensor as another operand", "").or_it(Effect::Fails)
}

pub fn are_supported(operator: &OpSignature, types: Types) -> Check {
    let [of_inputs, of_outputs] = types.of_inputs_and_outputs();
    let inputs = operator.inputs().map(|input| (input, of_inputs));
    for (operand, types) in inputs.chain(operator.outputs().map(|output| (output, of_outputs))) {
        operand.has_rank(0..=4)?;
        if !operand.is_constant() {
            operand.has_type(types)?;
            let scales = operand.quantization().map_or(0, |quantization| quantization.scale.len());
            operand.must(
                scales <= 1 || !matches!(operand.dtype, I8 | U8),
                "have one scale at most",
                scales,
            )?;
        }
    }
    Ok(())
}

/// A texture cannot be empty.
pub fn are_filled(operator: &OpSignature) -> Check {
    let is_filled = |operand: Operand| {
        let is_empty = operand.tensor.shape.contains(&0) && !operand.is_constant() && operand.elements() == 0;
        operand.must(!is_empty, "not be empty", "")
    };
    operator.outputs().try_for_each(is_filled).or_it(Effect::Fails)?;
    // The kernel does not run, and leaves zeros, which is what an empty sum is.
    let mut inputs =
        operator.inputs().filter(|input| operator.op != Op::SUM || input.quantization().is_some());
    inputs.try_for_each(is_filled).or_it(Effect::Wrong)
}

/// The delegate computes 8-bit tensors with a scale as floats, and all other integers as they are stored.
pub fn keep_their_meaning(operator: &OpSignature) -> Check {
    let position = if operator.op == Op::TRANSPOSE_CONV { 2 } else { 0 };
    let (Some(input), Ok(output)) = (operator.optional(position), operator.output(0)) else { return Ok(()) };
    if input.dtype.is_float() || input.is_constant() {
        return Ok(());
    }
    let has_scale = input.quantization().is_some();
    let result = match operator.op {
        Op::BITCAST | Op::CAST | Op::FLOOR_DIV | Op::RIGHT_SHIFT if is_real(input) => {
            let is_plain = (input.scale(), input.zero_point()) == (1.0, 0)
                && matches!(operator.op, Op::CAST | Op::FLOOR_DIV);
            input.must(is_plain, "have no scale, which the CPU ignores and the GPU applies", input.scale())
        }
        // Converters let the scales differ in their last digits.
        Op::RESHAPE if is_real(input) && (input.scale() - output.scale()).abs() > 0.01 * input.scale() => {
            output.must(
                false,
                "have its input's scale, since the CPU copies and the GPU rescales",
                output.scale(),
            )
        }
        _ if is_real(input) => Ok(()),
        Op::MUL | Op::DIV | Op::REDUCE_PROD if has_scale && input.dtype == I16 => {
            input.must(false, "not be INT16 with a scale, which is ignored", "")
        }
        _ if !operator.activation().is_none() => {
            require(false, "it must have no activation on integers", operator.activation())
        }
        Op::ADD | Op::SUB | Op::ABS | Op::SUM if has_scale && input.dtype == I16 => {
            let mut operands = operator.inputs().filter(|operand| operand.dtype == I16);
            operands.try_for_each(|operand| operand.has_quantization_of(output))
        }
        Op::PAD
        | Op::PADV2
        | Op::MIRROR_PAD
        | Op::AVERAGE_POOL_2D
        | Op::MAX_POOL_2D
        | Op::RESIZE_BILINEAR
        | Op::BATCH_MATMUL
        | Op::EXP => input.must(false, "be a float, or 8-bit with a scale", input.dtype),
        Op::ARG_MAX | Op::BITCAST if input.dtype == Bool => input.must(false, "be a number", input.dtype),
        _ if input.dtype == output.dtype && is_real(output) => {
            input.must(false, "have a scale, as its output does", "")
        }
        _ => Ok(()),
    };
    result.or_it(Effect::Wrong)
}

/// Whether the operators just before a tensor show that it has no negative value.
pub fn is_never_negative(mut operand: Operand) -> bool {
    const STEPS_BACK: usize = 4;
    for _ in 0..STEPS_BACK {
        let lowest = operand.dtype.integer_range().map(|(lowest, _)| lowest);
        if lowest == Some(operand.zero_point()) {
            return true;
        }
        let Some(producer) = operand.producer() else { return false };
        match (producer.op, producer.optional(0)) {
            (Op::RELU | Op::RELU6 | Op::RELU_0_TO_1 | Op::LOGISTIC | Op::SOFTMAX, _) => return true,
            (Op::ABS | Op::EXP | Op::SQRT | Op::RSQRT | Op::SQUARE | Op::SQUARED_DIFFERENCE, _) => {
                return true;
            }
            _ if matches!(producer.activation(), Activation::RELU | Activation::RELU6) => return true,
            (Op::RESHAPE | Op::TRANSPOSE | Op::PAD | Op::DEQUANTIZE | Op::MEAN | Op::SUM, Some(input))
            | (Op::MAX_POOL_2D | Op::AVERAGE_POOL_2D | Op::RESIZE_BILINEAR, Some(input)) => operand = input,
            _ => return false,
        }
    }
    false
}

/// The value of a float constant with one element.
pub fn scalar(operand: Operand) -> Option<f32> {
    let constant = constant(operand).filter(|constant| constant.tensor.element_count() == Some(1))?;
    constant.tensor.floats().ok()?.first().copied()
}
