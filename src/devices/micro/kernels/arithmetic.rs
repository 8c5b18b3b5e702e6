//! Arithmetic, comparisons and reductions.

use super::prelude::*;

const EXTREME: Kernel = builtin(Op::MAXIMUM, "AddMaximum").types(UP_TO_64).rule(has_one_type);
const FLOORED: Kernel = builtin(Op::FLOOR_DIV, "AddFloorDiv").types(FLOAT).rule(has_one_type);
const LOGICAL: Kernel = builtin(Op::LOGICAL_AND, "AddLogicalAnd").types(&[Bool]).rule(has_one_type);
const EQUALITY: Kernel =
    builtin(Op::EQUAL, "AddEqual").data(32).rule(|op| compares(op, &[F32, I8, I32, I64, Bool]));
const ORDER: Kernel = builtin(Op::LESS, "AddLess").data(32).rule(|op| compares(op, &[F32, I8, I32, I64]));
const REDUCER: Kernel = builtin(Op::SUM, "AddSum").options(1).data(44).any_rank().memory(reducer_memory);
const SUM: Kernel = REDUCER.types(UP_TO_16).rule(|op| op.input(1)?.has_type(&[I32]).and(has_scales(op)));
const REDUCE_MAX: Kernel =
    REDUCER.serving(Op::REDUCE_MAX, "AddReduceMax").types(UP_TO_8).rule(selects_along_axes);
const ARG_MAX: Kernel = builtin(Op::ARG_MAX, "AddArgMax").options(4).rule(|op| {
    op.input(0)?.has_type(UP_TO_8)?;
    op.input(1)?.has_type(&[I32])?;
    op.output(0)?.has_type(&[I32])
});

pub const KERNELS: &[Kernel] = &[
    builtin(Op::ADD, "AddAdd").options(8).data(60).types(UP_TO_32).rule(|op| {
        let is_applied = op.output(0)?.dtype != I32 || op.activation().is_none();
        worst([
            adds(op),
            require(is_applied, "on INT32 it must have no fused activation", "").or_it(Effect::Wrong),
        ])
    }),
    builtin(Op::SUB, "AddSub").options(8).data(52).types(UP_TO_32).rule(adds),
    builtin(Op::MUL, "AddMul").options(4).data(36).types(UP_TO_32).rule(multiplies),
    builtin(Op::DIV, "AddDiv").options(4).data(28).types(&[F32, I8, I32]).rule(|op| {
        has_plain_int32(op)?;
        multiplies(op)
    }),
    builtin(Op::SQUARED_DIFFERENCE, "AddSquaredDifference").data(112).types(UP_TO_32).rule(multiplies),
    builtin(Op::ADD_N, "AddAddN").types(UP_TO_8).rule(add_n).memory(|op, memory| {
        memory.keep((op.output(0)?.dtype == I8).into(), 40);
        // A pointer to each operand.
        memory.borrow(op.inputs.len() as u64, 8);
        Ok(())
    }),
    EXTREME,
    EXTREME.serving(Op::MINIMUM, "AddMinimum"),
    FLOORED,
    FLOORED.serving(Op::FLOOR_MOD, "AddFloorMod"),
    LOGICAL,
    LOGICAL.serving(Op::LOGICAL_OR, "AddLogicalOr"),
    EQUALITY,
    EQUALITY.serving(Op::NOT_EQUAL, "AddNotEqual"),
    ORDER,
    ORDER.serving(Op::LESS_EQUAL, "AddLessEqual"),
    ORDER.serving(Op::GREATER_EQUAL, "AddGreaterEqual"),
    ORDER.serving(Op::GREATER, "AddGreater").rule(|op| {
        compares(op, UP_TO_64)?;
        // Its multipliers are set up for INT8 alone.
        op.input(0)?.has_type(&[F32, I8, I32, I64]).or_it(Effect::Wrong)
    }),
    builtin(Op::SELECT_V2, "AddSelectV2").data(1).rule(|op| {
        let chosen = op.input(1)?;
        op.input(0)?.has_type(&[Bool])?;
        chosen.has_type(UP_TO_16)?;
        op.input(2)?.has_type_of(chosen)?;
        op.output(0)?.has_type_of(chosen)
    }),
    SUM,
    SUM.serving(Op::MEAN, "AddMean"),
    REDUCE_MAX,
    REDUCE_MAX.serving(Op::REDUCE_MIN, "AddReduceMin"),
    REDUCE_MAX.serving(Op::REDUCE_ALL, "AddReduceAll").types(&[Bool]),
    ARG_MAX,
    ARG_MAX.serving(Op::ARG_MIN, "AddArgMin"),
    builtin(Op::CUMSUM, "AddCumSum").options(2).types(UP_TO_8).checks_output_shape().rule(cumsum).memory(
        |op, memory| {
            memory.keep((op.output(0)?.dtype == I8).into(), 36);
            Ok(())
        },
    ),
];

fn adds(op: &OpSignature) -> Check {
    has_one_type(op)?;
    has_plain_int32(op)?;
    has_headroom(op)?;
    has_clamp_at_most(op)
}

/// Quantized terms are shifted left, summed, and scaled to the output by a factor that must be below 1.
fn has_headroom(op: &OpSignature) -> Check {
    let output = op.output(0)?;
    if !is_narrow(output) {
        return Ok(());
    }
    has_scales(op).or_it(Effect::Fails)?;
    let coarsest = op.inputs().map(|term| term.scale()).fold(0.0, f32::max);
    let bits = if output.dtype == I16 { 14 } else { 19 };
    let demand = format_args!("have a scale above 2^-{bits} of its operands'");
    output.must(coarsest < output.scale() * (1 << bits) as f32, demand, output.scale())
}

fn has_plain_int32(op: &OpSignature) -> Check {
    op.inputs().try_for_each(|operand| {
        operand.must(operand.dtype != I32 || scale_count(operand) == 0, "not be quantized if it is INT32", "")
    })
}

fn multiplies(op: &OpSignature) -> Check {
    has_one_type(op)?;
    has_symmetric_int16(op)?;
    has_scales(op)?;
    has_clamp_at_most(op)
}

fn add_n(op: &OpSignature) -> Check {
    let first = op.input(0)?;
    op.input(1)?;
    has_one_type(op)?;
    op.inputs().try_for_each(|term| term.has_quantization_of(first))?;
    has_headroom(op)
}

fn cumsum(op: &OpSignature) -> Check {
    op.input(1)?.has_type(&[I32])?;
    has_headroom(op)
}

fn compares(op: &OpSignature, types: &[DType]) -> Check {
    op.input(0)?.has_type(types)?;
    has_one_type(op)?;
    op.output(0)?.has_type(&[Bool])?;
    op.inputs().filter(|operand| operand.dtype == I8).try_for_each(|operand| {
        let scale = operand.scale();
        operand.must(scale > 0.0 && scale < 1.0, "have a scale between 0 and 1", scale)
    })
}

fn selects_along_axes(op: &OpSignature) -> Check {
    op.input(1)?.has_type(&[I32])?;
    op.output(0)?.has_quantization_of(op.input(0)?)
}

fn reducer_memory(op: &OpSignature, memory: &mut Memory) -> Check {
    let (input, output) = ends(op)?;
    if is_narrow(input) && matches!(op.op, Op::SUM | Op::MEAN) {
        memory.borrow(element_count(output), 4);
    }
    memory.borrow(input.stored_shape().len() as u64, 4);
    memory.borrow(element_count(op.input(1)?), 4);
    Ok(())
}
