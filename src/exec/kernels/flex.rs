//! TensorFlow's element-wise operators by its own definitions, so that replacing one can be checked.

use super::Kernel::{self, Real};
use super::elementwise::{binary, unary};
use crate::exec::{Outcome, Task, lacks};

/// By the name without `Flex`. None has an attribute that changes its values.
pub const KERNELS: &[(&str, Kernel)] = &[
    ("Abs", Real(|task| unary(task, f64::abs))),
    ("Ceil", Real(|task| unary(task, f64::ceil))),
    ("Cos", Real(|task| unary(task, f64::cos))),
    ("Elu", Real(|task| unary(task, |x| if x < 0.0 { x.exp_m1() } else { x }))),
    ("Erf", Real(|task| unary(task, libm::erf))),
    ("Exp", Real(|task| unary(task, f64::exp))),
    ("Floor", Real(|task| unary(task, f64::floor))),
    ("Log", Real(|task| unary(task, f64::ln))),
    ("LogicalNot", Real(|task| unary(task, |x| (x == 0.0).into()))),
    ("Neg", Real(|task| unary(task, |x| -x))),
    ("Relu", Real(|task| unary(task, |x| x.clamp(0.0, f64::INFINITY)))),
    ("Relu6", Real(|task| unary(task, |x| x.clamp(0.0, 6.0)))),
    ("Rint", Real(|task| unary(task, f64::round_ties_even))),
    ("Round", Real(|task| unary(task, f64::round_ties_even))),
    ("Rsqrt", Real(|task| unary(task, |x| x.sqrt().recip()))),
    ("Sigmoid", Real(|task| unary(task, |x| (1.0 + (-x).exp()).recip()))),
    ("Sign", Real(|task| unary(task, |x| if x == 0.0 { 0.0 } else { x.signum() }))),
    ("Sin", Real(|task| unary(task, f64::sin))),
    ("Sqrt", Real(|task| unary(task, f64::sqrt))),
    ("Square", Real(|task| unary(task, |x| x * x))),
    ("Tanh", Real(|task| unary(task, f64::tanh))),
    ("ZerosLike", Real(|task| unary(task, |_| 0.0))),
    ("Div", Real(|task| of_floats(task, |a, b| a / b))),
    ("Maximum", Real(|task| binary(task, |a, b| if a.is_nan() || a > b { a } else { b }))),
    ("Minimum", Real(|task| binary(task, |a, b| if a.is_nan() || a < b { a } else { b }))),
    ("Mul", Real(|task| binary(task, |a, b| a * b))),
    ("Pow", Real(|task| of_floats(task, f64::powf))),
    ("RealDiv", Real(|task| of_floats(task, |a, b| a / b))),
    ("SquaredDifference", Real(|task| binary(task, |a, b| (a - b) * (a - b)))),
    ("Sub", Real(|task| binary(task, |a, b| a - b))),
    ("Equal", Real(|task| binary(task, |a, b| (a == b).into()))),
    ("Greater", Real(|task| binary(task, |a, b| (a > b).into()))),
    ("GreaterEqual", Real(|task| binary(task, |a, b| (a >= b).into()))),
    ("Less", Real(|task| binary(task, |a, b| (a < b).into()))),
    ("LessEqual", Real(|task| binary(task, |a, b| (a <= b).into()))),
    ("LogicalAnd", Real(|task| binary(task, |a, b| (a != 0.0 && b != 0.0).into()))),
    ("LogicalOr", Real(|task| binary(task, |a, b| (a != 0.0 || b != 0.0).into()))),
    ("NotEqual", Real(|task| binary(task, |a, b| (a != b).into()))),
];

fn of_floats(task: &Task, function: fn(f64, f64) -> f64) -> Outcome {
    match task.dtype.is_float() {
        true => binary(task, function),
        false => Err(lacks(format_args!("{} of integers", task.node.title()))),
    }
}
