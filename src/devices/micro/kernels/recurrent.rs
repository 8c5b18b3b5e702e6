//! Layers with a state in variable tensors.

use super::prelude::*;

const LSTM_WEIGHTS: std::ops::Range<usize> = 1..9;
const LSTM_BIASES: std::ops::Range<usize> = 12..16;
/// The peephole, projection and layer normalization operands.
const LSTM_EXTRAS: [usize; 9] = [9, 10, 11, 16, 17, 20, 21, 22, 23];
const HIDDEN_STATE: usize = 18;
const CELL_STATE: usize = 19;

pub const KERNELS: &[Kernel] = &[
    builtin(Op::UNIDIRECTIONAL_SEQUENCE_LSTM, "AddUnidirectionalSequenceLSTM")
        .options(16)
        .data(688)
        .types(UP_TO_16)
        .checks_output_shape()
        .rule(lstm)
        .memory(|op, memory| {
            let bytes = tensor_bytes(op.input(CELL_STATE)?);
            (0..4).for_each(|_| memory.borrow(bytes, 1));
            Ok(())
        }),
    builtin(Op::SVDF, "AddSvdf").options(12).data(36).types(UP_TO_8).checks_output_shape().rule(svdf).memory(
        |op, memory| {
            let (input, output) = ends(op)?;
            memory.borrow(size(input, 0) * size(op.input(1)?, 0), 4);
            if input.dtype == I8 {
                memory.borrow(element_count(output), 4);
            }
            Ok(())
        },
    ),
];

fn is_state(operand: Operand, types: &[DType]) -> Check {
    operand.must(operand.tensor.is_variable, "be a variable", "")?;
    operand.has_type(types)
}

fn lstm(op: &OpSignature) -> Check {
    let dtype = op.input(0)?.dtype;
    let [weights, biases, cell] = match dtype {
        F32 => [F32, F32, F32],
        I8 => [I8, I32, I16],
        _ => [I8, I64, I16],
    };
    op.has_inputs(24..=24)?;
    is_state(op.input(HIDDEN_STATE)?, &[dtype])?;
    is_state(op.input(CELL_STATE)?, &[cell])?;
    let is_plain = LSTM_EXTRAS.into_iter().all(|position| op.optional(position).is_none());
    require(is_plain, "it must have no peepholes, projection or layer normalization", "")?;
    LSTM_WEIGHTS.chain(LSTM_BIASES).try_for_each(|position| op.input(position).map(drop))?;
    require(
        !op.get(UnidirectionalSequenceLSTM::DIAGONAL_RECURRENT_TENSORS),
        "its recurrent weights must be full matrices",
        "",
    )?;
    for position in LSTM_WEIGHTS {
        let matrix = op.input(position)?;
        matrix.has_type(&[weights]).or_it(if dtype == F32 { Effect::Wrong } else { Effect::Fails })?;
        if dtype != F32 {
            has_one_scale(matrix).or_it(Effect::Wrong)?;
        }
    }
    LSTM_BIASES
        .into_iter()
        .try_for_each(|position| op.input(position)?.has_type(&[biases]).or_it(Effect::Wrong))?;
    require(op.activation() == Activation::TANH, "its activation must be TANH", "").or_it(Effect::Wrong)
}

fn svdf(op: &OpSignature) -> Check {
    let (input, time, bias, state) = (op.input(0)?, op.input(2)?, op.input(3)?, op.input(4)?);
    op.input(1)?.has_type_of(input)?;
    let (types, bias_type): (&[DType], _) = if input.dtype == F32 { (FLOAT, F32) } else { (&[I8, I16], I32) };
    time.has_type(types)?;
    is_state(state, types)?;
    bias.has_type(&[bias_type])?;
    let is_near = (bias.scale() - state.scale() * time.scale()).abs() < 1e-5;
    bias.must(is_near, "have the state's scale times the time weights'", bias.scale())?;
    state.has_type_of(time).or_it(Effect::Wrong)
}
