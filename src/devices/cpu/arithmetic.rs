//! Operators that combine two operands element by element.

use itertools::Itertools;

use super::quantization::*;
use super::{has_no_activation, is_fed, typed_alike};
use crate::devices::prelude::*;

const MOST_BROADCAST_AXES: usize = 8;

pub fn accepts(operator: &OpSignature) -> Check {
    if let Some(rank) = broadcast_rank(operator, MOST_BROADCAST_AXES) {
        return refuse("operands that are broadcast must have rank at most 8", format_args!("rank {rank}"));
    }
    match operator.op {
        Op::ADD | Op::SUB => add(operator),
        Op::MUL => multiply(operator),
        Op::DIV | Op::FLOOR_DIV | Op::FLOOR_MOD => divide(operator),
        Op::SQUARED_DIFFERENCE if operator.input(0)?.dtype == I8 => squared_difference(operator),
        Op::POW if operator.input(0)?.dtype == I32 => {
            let exponent = operator.input(1)?;
            let least = few_values(exponent).into_iter().fold(0.0, f32::min);
            exponent.must(least >= 0.0, "not be negative for integers", least)
        }
        Op::ATAN2 => typed_alike(operator).map(drop),
        op if is_comparison(op) => compare(operator),
        _ => Ok(()),
    }
}

pub fn is_comparison(op: Op) -> bool {
    matches!(op, Op::EQUAL | Op::NOT_EQUAL | Op::LESS | Op::LESS_EQUAL | Op::GREATER | Op::GREATER_EQUAL)
}

/// The highest rank to which LiteRT broadcast the operator's operands before 2.1.6. `None` if it does not broadcast.
#[rustfmt::skip]
pub fn former_broadcast_limit(op: Op) -> Option<usize> {
    match op {
        Op::ADD | Op::SUB | Op::MUL => Some(6),
        Op::DIV | Op::MAXIMUM | Op::MINIMUM | Op::SELECT_V2 => Some(5),
        Op::POW | Op::SQUARED_DIFFERENCE | Op::PRELU | Op::FLOOR_DIV | Op::FLOOR_MOD | Op::BITWISE_XOR | Op::RIGHT_SHIFT
        | Op::LOGICAL_AND | Op::LOGICAL_OR => Some(4),
        _ => is_comparison(op).then_some(4),
    }
}

/// The rank to which the operands are broadcast, if they are, and it is above `limit`.
pub fn broadcast_rank(operator: &OpSignature, limit: usize) -> Option<usize> {
    former_broadcast_limit(operator.op)?;
    let rank = operator.inputs().map(|operand| operand.rank()).max().filter(|&rank| rank > limit)?;
    // A dynamic size may differ later.
    let may_differ = !operator.inputs().map(|operand| &operand.fact.shape).all_equal();
    (may_differ || is_broadcast(operator)).then_some(rank)
}

fn is_broadcast(operator: &OpSignature) -> bool {
    !operator.inputs().map(|operand| operand.shape()).all_equal()
}

fn operands<'a>(operator: &OpSignature<'a>) -> Check<[Operand<'a>; 3]> {
    operator.has_inputs(2..=2)?;
    Ok([operator.input(0)?, operator.input(1)?, operator.output(0)?])
}

fn add(operator: &OpSignature) -> Check {
    let all @ [left, right, output] = operands(operator)?;
    let is_plain = operator.op == Op::ADD && left.dtype == I16 && scale_count(left) == 0;
    if !is_narrow(left) || is_plain {
        return Ok(());
    }
    if left.dtype == I16 {
        all.iter().try_for_each(|operand| operand.has_zero_point(0))?;
    }
    all[..if operator.op == Op::SUB { 2 } else { 3 }].iter().copied().try_for_each(has_one_scale)?;
    holds_activation(operator, output)?;
    let wants_shifts = left.dtype == I16 && operator.get(AddOrSub::POT_SCALE_INT16);
    if let (true, [Some(a), Some(b), Some(result)]) = (wants_shifts, all.map(|own| exponent(own.scale()))) {
        let rule = "with pot_scale_int16 and scales that are powers of 2, its output's must be its operands' larger one";
        require(
            a.max(b) == result,
            rule,
            format_args!("{} beside {} and {}", output.scale(), left.scale(), right.scale()),
        )?;
        let rule = "with pot_scale_int16 and scales that are powers of 2, its operands must have one shape";
        return require(operator.op == Op::SUB || !is_broadcast(operator), rule, "");
    }
    let bits = if left.dtype == I16 { 14 } else { 19 };
    let ratio = left.scale().max(right.scale()) / stored_scale(output);
    let rule = format_args!("its operands' scales must be less than 2^{bits} times its output's");
    require(operator.op == Op::SUB || ratio < (1 << bits) as f32, rule, format_args!("{ratio} times"))
}

fn multiply(operator: &OpSignature) -> Check {
    let all @ [left, _, output] = operands(operator)?;
    match output.dtype {
        Complex64 => has_no_activation(operator),
        I16 if scale_count(output) == 0 => Ok(()),
        I8 | U8 | I16 => {
            if left.dtype != I16 || output.dtype == I16 {
                output.has_type_of(left)?;
                int16_is_symmetric(all)?;
            } else {
                require(
                    !is_broadcast(operator),
                    "its operands must have one shape if its output is narrower",
                    "",
                )?;
            }
            holds_activation(operator, output)
        }
        _ => output.has_type(&[F32, F16, I8, U8, I16, I32, U32, I64, Complex64]),
    }
}

fn divide(operator: &OpSignature) -> Check {
    let [_, divisor, output] = operands(operator)?;
    if operator.op == Op::DIV && is_narrow(divisor) {
        holds_activation(operator, output)?;
    }
    if divisor.dtype == F32 && operator.op != Op::FLOOR_DIV {
        return Ok(());
    }
    let zero = if operator.op == Op::DIV { divisor.zero_point() as f32 } else { 0.0 };
    require(!few_values(divisor).contains(&zero), "it must not divide by zero", "")?;
    let may_be_zero = divisor.dtype != F32 && is_fed(operator, divisor);
    require(!may_be_zero, "it must not divide integers by zero", "an input of the model as divisor")
        .or_it(Effect::Unknown)
}

/// The stored values of a constant that is too small to be weights.
fn few_values(operand: Operand) -> Vec<f32> {
    match operand.dtype {
        _ if !operand.is_constant() || operand.elements() > 64 => None,
        F32 => operand.tensor.floats().ok(),
        _ => operand.ints().map(|values| values.into_iter().map(|value| value as f32).collect()),
    }
    .unwrap_or_default()
}

fn squared_difference(operator: &OpSignature) -> Check {
    let all @ [left, right, output] = operands(operator)?;
    all.into_iter().try_for_each(has_one_scale)?;
    let ratio = left.scale().max(right.scale()).powi(2) / output.scale();
    let rule = "the square of each operand's scale must be less than 4096 times its output's scale";
    require(ratio < 4096.0, rule, format_args!("{ratio} times"))
}

/// The kernel has one way to apply a scale below 1 and another for one above, and aborts on the rest.
fn compare(operator: &OpSignature) -> Check {
    let left = operator.input(0)?;
    let is_rescaled = |operand: &Operand| {
        matches!(operand.dtype, I8 | U8)
            || (matches!(operator.op, Op::EQUAL | Op::NOT_EQUAL)
                && operand.dtype == I16
                && scale_count(left) > 0)
    };
    operator.inputs().filter(is_rescaled).try_for_each(|operand| {
        has_one_scale(operand)?;
        operand.must(operand.scale() != 1.0, "not have a scale of exactly 1", "")
    })
}
