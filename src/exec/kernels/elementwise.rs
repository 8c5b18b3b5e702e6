//! Operators whose every element follows from the operands' at the same place.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use super::Family;
use super::Kernel::{Real, Stored};
use crate::exec::{Outcome, Task, require};
use crate::schema::{Gelu, LeakyRelu, Op};

pub const KERNELS: Family = &[
    (Op::ABS, Real(|task| unary(task, f64::abs))),
    (Op::CEIL, Real(|task| unary(task, f64::ceil))),
    (Op::COS, Real(|task| unary(task, f64::cos))),
    (Op::EXP, Real(|task| unary(task, f64::exp))),
    (Op::FLOOR, Real(|task| unary(task, f64::floor))),
    (Op::LOG, Real(|task| unary(task, f64::ln))),
    (Op::LOGICAL_NOT, Real(|task| unary(task, |x| 1.0 - x))),
    (Op::NEG, Real(|task| unary(task, |x| -x))),
    (Op::ROUND, Real(|task| unary(task, f64::round_ties_even))),
    (Op::RSQRT, Real(|task| unary(task, |x| 1.0 / x.sqrt()))),
    (Op::SIGN, Real(|task| unary(task, |x| f64::from(x > 0.0) - f64::from(x < 0.0)))),
    (Op::SIN, Real(|task| unary(task, f64::sin))),
    (Op::SQRT, Real(|task| unary(task, f64::sqrt))),
    (Op::SQUARE, Real(|task| unary(task, |x| x * x))),
    (Op::ELU, Real(|task| unary(task, |x| if x < 0.0 { x.exp_m1() } else { x }))),
    (Op::GELU, Real(gelu)),
    (Op::HARD_SWISH, Real(|task| unary(task, |x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0))),
    (Op::LEAKY_RELU, Real(leaky_relu)),
    (Op::LOGISTIC, Real(|task| unary(task, |x| 1.0 / (1.0 + (-x).exp())))),
    (Op::PRELU, Real(|task| binary(task, leak))),
    (Op::RELU, Real(|task| unary(task, |x| x.clamp(0.0, f64::INFINITY)))),
    (Op::RELU6, Real(|task| unary(task, |x| x.clamp(0.0, 6.0)))),
    (Op::RELU_0_TO_1, Real(|task| unary(task, |x| x.clamp(0.0, 1.0)))),
    (Op::RELU_N1_TO_1, Real(|task| unary(task, |x| x.clamp(-1.0, 1.0)))),
    (Op::TANH, Real(|task| unary(task, f64::tanh))),
    (Op::ADD, Real(|task| binary(task, |a, b| a + b))),
    (Op::ADD_N, Real(add_all)),
    (Op::ATAN2, Real(|task| binary(task, f64::atan2))),
    (Op::BITWISE_XOR, Real(|task| binary(task, |a, b| (a as i64 ^ b as i64) as f64))),
    (Op::DIV, Real(|task| divide(task, |a, b| a / b))),
    (Op::FLOOR_DIV, Real(floor_divide)),
    (Op::FLOOR_MOD, Real(|task| divide(task, floor_remainder))),
    (Op::MAXIMUM, Stored(|task| choose(task, |a, b| a > b))),
    (Op::MINIMUM, Stored(|task| choose(task, |a, b| a < b))),
    (Op::MUL, Real(|task| binary(task, |a, b| a * b))),
    (Op::POW, Real(power)),
    (Op::RIGHT_SHIFT, Real(shift_right)),
    (Op::SQUARED_DIFFERENCE, Real(|task| binary(task, |a, b| (a - b) * (a - b)))),
    (Op::SUB, Real(|task| binary(task, |a, b| a - b))),
    (Op::EQUAL, Real(|task| binary(task, |a, b| (a == b).into()))),
    (Op::GREATER, Real(|task| binary(task, |a, b| (a > b).into()))),
    (Op::GREATER_EQUAL, Real(|task| binary(task, |a, b| (a >= b).into()))),
    (Op::LESS, Real(|task| binary(task, |a, b| (a < b).into()))),
    (Op::LESS_EQUAL, Real(|task| binary(task, |a, b| (a <= b).into()))),
    (Op::LOGICAL_AND, Real(|task| binary(task, f64::min))),
    (Op::LOGICAL_OR, Real(|task| binary(task, f64::max))),
    (Op::NOT_EQUAL, Real(|task| binary(task, |a, b| (a != b).into()))),
];

pub fn unary(task: &Task, function: impl Fn(f64) -> f64) -> Outcome {
    Ok(task.real(0)?.iter().map(|&x| function(x)).collect())
}

pub fn binary(task: &Task, function: impl Fn(f64, f64) -> f64) -> Outcome {
    let (a, b) = (task.spread(0, task.real(0)?)?, task.spread(1, task.real(1)?)?);
    Ok(a.iter().zip(b.iter()).map(|(&a, &b)| function(a, b)).collect())
}

fn choose(task: &Task, prefers_first: fn(f64, f64) -> bool) -> Outcome {
    let stored = |operand| task.spread(operand, task.array(operand)?.values[..].into());
    Ok(stored(0)?
        .iter()
        .zip(stored(1)?.iter())
        .map(|(&a, &b)| if prefers_first(a, b) { a } else { b })
        .collect())
}

fn gelu(task: &Task) -> Outcome {
    match task.node.get(Gelu::APPROXIMATE) {
        true => unary(task, |x| 0.5 * x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x * x * x)).tanh())),
        false => unary(task, |x| 0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2)),
    }
}

fn leak(x: f64, slope: f64) -> f64 {
    if x < 0.0 { x * slope } else { x }
}

fn leaky_relu(task: &Task) -> Outcome {
    let slope = task.node.get(LeakyRelu::ALPHA).into();
    unary(task, |x| leak(x, slope))
}

fn add_all(task: &Task) -> Outcome {
    let mut sums = vec![0.0; task.count];
    for operand in 0..task.node.inputs.len() {
        sums.iter_mut().zip(task.real(operand)?.iter()).for_each(|(sum, term)| *sum += term);
    }
    Ok(sums)
}

fn divide(task: &Task, function: impl Fn(f64, f64) -> f64) -> Outcome {
    require(task.dtype.is_float() || !task.real(1)?.contains(&0.0), "an integer is divided by zero")?;
    binary(task, function)
}

/// The kernel divides floats in double precision, so 1 over the float32 nearest to 0.1 gives 9.
fn floor_divide(task: &Task) -> Outcome {
    require(!task.real(1)?.contains(&0.0), "FLOOR_DIV refuses to divide by zero")?;
    match task.dtype.is_float() {
        true => binary(task, |a, b| (a / b).floor()),
        false => binary(task, |a, b| (a - floor_remainder(a, b)) / b),
    }
}

/// It has the sign of the divisor.
fn floor_remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }
}

fn power(task: &Task) -> Outcome {
    if task.dtype.is_float() {
        return binary(task, f64::powf);
    }
    require(task.real(1)?.iter().all(|&exponent| exponent >= 0.0), "an integer has a negative exponent")?;
    binary(task, |base, exponent| base.powf(exponent).round())
}

fn shift_right(task: &Task) -> Outcome {
    let longest = task.dtype.bits().unwrap_or(1) as f64 - 1.0;
    binary(task, |value, places| (value as i64 >> places.clamp(0.0, longest.min(63.0)) as u32) as f64)
}
