//! TensorFlow's element-wise operators, which a model names with the prefix `Flex`.

use super::custom;
use crate::infer::custom_options as options;
use crate::ops::builtin::elementwise::divide_integers;
use crate::ops::prelude::Kind::{Float32, Integer};
use crate::ops::prelude::*;
use crate::schema::DType::{Bool, F32, I32, I64, U8};

const UNARY: OpDef = custom("Abs", Category::Math, &["input"]).shape(like_input, LIKE_INPUT);
const BINARY: OpDef = custom("Add", Category::Math, &["a", "b"]).shape(broadcast, BROADCAST);
const BOOL: &[Type] = &[Type::Is(Bool)];
const ACTIVATION: OpDef = OpDef { category: Category::Activation, ..UNARY };
const COMPARISON: OpDef = BINARY.types(BOOL);
const EQUALITY: OpDef = COMPARISON.shape(equality, BROADCAST);

const NUMBERS: &[DType] = &[F32, I32, I64];
const CASTABLE: &[DType] = &[F32, I32, I64, U8, Bool];

const fn unary(names: &'static str, function: fn(f64) -> f64) -> OpDef {
    UNARY.named(names).kernel(Kernel::unary(function))
}

const fn activation(names: &'static str, function: fn(f64) -> f64) -> OpDef {
    ACTIVATION.named(names).kernel(Kernel::unary(function))
}

const fn binary(names: &'static str, function: fn(f64, f64) -> f64) -> OpDef {
    BINARY.named(names).kernel(Kernel::binary(function))
}

impl OpDef {
    const fn twin(self, op: Op, types: &'static [DType]) -> OpDef {
        OpDef { builtin_twin: Some((op, types)), ..self }
    }
}

/// By their names without `Flex`. The kernels follow TensorFlow's definitions and share nothing with the builtin
/// ones, so that replacing an operator by its twin can be checked.
pub const DEFINITIONS: &[OpDef] = &[
    UNARY.named("Acosh Asinh Atanh BesselI0e BesselI1e Conj Digamma Erfinv Lgamma Ndtri"),
    unary("Acos", libm::acos),
    unary("Asin", libm::asin),
    unary("Atan", libm::atan),
    unary("Cosh", libm::cosh),
    unary("Erfc", libm::erfc),
    unary("Expm1", libm::expm1),
    unary("Inv Reciprocal", f64::recip),
    unary("Log1p", libm::log1p),
    unary("OnesLike", |_| 1.0),
    unary("Sinh", libm::sinh),
    unary("Tan", libm::tan),
    UNARY.named("Invert").kernel(One(invert)),
    unary("Abs", f64::abs).twin(Op::ABS, &[F32, I32]),
    unary("Ceil", f64::ceil).twin(Op::CEIL, &[F32]),
    unary("Cos", libm::cos).twin(Op::COS, &[F32]),
    unary("Erf", libm::erf).on(Float32, |ctx| ctx.map_floats(&fuselens_simd::floats::erf)),
    unary("Exp", libm::exp).twin(Op::EXP, &[F32]),
    unary("Floor", f64::floor).twin(Op::FLOOR, &[F32]),
    unary("Log", libm::log).twin(Op::LOG, &[F32]),
    unary("LogicalNot", |x| (x == 0.0).into()).twin(Op::LOGICAL_NOT, &[Bool]),
    unary("Neg", |x| -x).on(Integer, |ctx| ctx.map_integers(|x| -x)).twin(Op::NEG, NUMBERS),
    unary("Rint Round", f64::round_ties_even).twin(Op::ROUND, &[F32]),
    unary("Rsqrt", |x| x.sqrt().recip()).twin(Op::RSQRT, &[F32]),
    unary("Sign", |x| if x == 0.0 { 0.0 } else { x.signum() }).twin(Op::SIGN, &[F32, I32]),
    unary("Sin", libm::sin).twin(Op::SIN, &[F32]),
    unary("Sqrt", f64::sqrt).twin(Op::SQRT, &[F32]),
    unary("Square", |x| x * x).twin(Op::SQUARE, &[F32]),
    unary("ZerosLike", |_| 0.0).twin(Op::ZEROS_LIKE, NUMBERS),
    UNARY.named("Cast").types(&[Type::Stored]).twin(Op::CAST, CASTABLE),
    UNARY.named("Angle ComplexAbs Imag Real").types(&[Type::Stored]),
    unary("IsFinite", |x| x.is_finite().into()).types(BOOL),
    unary("IsInf", |x| x.is_infinite().into()).types(BOOL),
    unary("IsNan", |x| x.is_nan().into()).types(BOOL),
    activation("Selu", |x| {
        1.0507009873554805 * if x < 0.0 { 1.6732632423543772 * libm::expm1(x) } else { x }
    }),
    activation("Softplus", |x| x.max(0.0) + libm::log1p(libm::exp(-x.abs()))),
    activation("Softsign", |x| x / (1.0 + x.abs())),
    ACTIVATION.named("ClipByValue").operands(&["input", "min", "max"]),
    activation("Elu", |x| if x < 0.0 { libm::expm1(x) } else { x }).twin(Op::ELU, &[F32]),
    ACTIVATION.named("LeakyRelu").twin(Op::LEAKY_RELU, &[F32]),
    ACTIVATION.named("LogSoftmax").twin(Op::LOG_SOFTMAX, &[F32]),
    activation("Relu", |x| x.clamp(0.0, f64::INFINITY)).twin(Op::RELU, &[F32]),
    activation("Relu6", |x| x.clamp(0.0, 6.0)).twin(Op::RELU6, &[F32]),
    activation("Sigmoid", |x| (1.0 + libm::exp(-x)).recip()).twin(Op::LOGISTIC, &[F32]),
    ACTIVATION.named("Softmax").twin(Op::SOFTMAX, &[F32]),
    activation("Tanh", libm::tanh).twin(Op::TANH, &[F32]),
    BINARY.named("Igamma Igammac LeftShift NextAfter Polygamma RightShift Zeta"),
    binary("Atan2", libm::atan2),
    BINARY.named("BitwiseAnd").kernel(One(|ctx| ctx.zip_integers(|a, b| a & b))),
    BINARY.named("BitwiseOr").kernel(One(|ctx| ctx.zip_integers(|a, b| a | b))),
    binary("DivNoNan", |a, b| if b == 0.0 { 0.0 } else { a / b }),
    binary("Mod TruncateMod", |a, b| a % b).on(Integer, |ctx| divide_integers(ctx, |a, b| a % b)),
    binary("MulNoNan", |a, b| if b == 0.0 { 0.0 } else { a * b }),
    binary("TruncateDiv", |a, b| (a / b).trunc()).on(Integer, |ctx| divide_integers(ctx, |a, b| a / b)),
    binary("Xdivy", |a, b| if a == 0.0 { 0.0 } else { a / b }),
    binary("Xlog1py", |a, b| if a == 0.0 { 0.0 } else { a * libm::log1p(b) }),
    binary("Xlogy", |a, b| if a == 0.0 { 0.0 } else { a * libm::log(b) }),
    BINARY.named("Add AddV2").twin(Op::ADD, NUMBERS),
    UNARY.named("BiasAdd").operands(&["input", "bias"]).twin(Op::ADD, NUMBERS),
    BINARY
        .named("BitwiseXor")
        .kernel(One(|ctx| ctx.zip_integers(|a, b| a ^ b)))
        .twin(Op::BITWISE_XOR, &[I32]),
    BINARY.named("Complex").types(&[Type::Stored]),
    binary("Div RealDiv", |a, b| a / b).on(Integer, of_floats_only).twin(Op::DIV, &[F32]),
    // FLOOR_DIV divides floats in double precision, so it gives 9 for 1 / 0.1 where TensorFlow gives 10.
    BINARY
        .named("FloorDiv")
        .kernel(One(|ctx| divide_integers(ctx, num_integer::div_floor)))
        .twin(Op::FLOOR_DIV, &[I32]),
    binary("FloorMod", |a, b| if a % b * b.signum() < 0.0 { a % b + b } else { a % b })
        .on(Integer, |ctx| divide_integers(ctx, num_integer::mod_floor))
        .twin(Op::FLOOR_MOD, NUMBERS),
    binary("LogicalAnd", |a, b| (a != 0.0 && b != 0.0).into()).twin(Op::LOGICAL_AND, &[Bool]),
    binary("LogicalOr", |a, b| (a != 0.0 || b != 0.0).into()).twin(Op::LOGICAL_OR, &[Bool]),
    binary("Maximum", |a, b| if a.is_nan() || a > b { a } else { b })
        .on(Integer, |ctx| ctx.zip_integers(i128::max))
        .twin(Op::MAXIMUM, NUMBERS),
    binary("Minimum", |a, b| if a.is_nan() || a < b { a } else { b })
        .on(Integer, |ctx| ctx.zip_integers(i128::min))
        .twin(Op::MINIMUM, NUMBERS),
    binary("Mul", |a, b| a * b)
        .on(Integer, |ctx| ctx.zip_integers(i128::wrapping_mul))
        .twin(Op::MUL, NUMBERS),
    binary("Pow", libm::pow).on(Integer, of_floats_only).twin(Op::POW, &[F32]),
    binary("SquaredDifference", |a, b| (a - b) * (a - b)).twin(Op::SQUARED_DIFFERENCE, &[F32, I32]),
    binary("Sub", |a, b| a - b).on(Integer, |ctx| ctx.zip_integers(|a, b| a - b)).twin(Op::SUB, NUMBERS),
    EQUALITY.named("Equal").kernel(Kernel::binary(|a, b| (a == b).into())).twin(Op::EQUAL, NUMBERS),
    EQUALITY.named("NotEqual").kernel(Kernel::binary(|a, b| (a != b).into())).twin(Op::NOT_EQUAL, NUMBERS),
    COMPARISON.named("Greater").kernel(Kernel::binary(|a, b| (a > b).into())).twin(Op::GREATER, NUMBERS),
    COMPARISON
        .named("GreaterEqual")
        .kernel(Kernel::binary(|a, b| (a >= b).into()))
        .twin(Op::GREATER_EQUAL, NUMBERS),
    COMPARISON.named("Less").kernel(Kernel::binary(|a, b| (a < b).into())).twin(Op::LESS, NUMBERS),
    COMPARISON
        .named("LessEqual")
        .kernel(Kernel::binary(|a, b| (a <= b).into()))
        .twin(Op::LESS_EQUAL, NUMBERS),
    custom("SelectV2", Category::Transform, &["condition", "then", "else"])
        .shape(broadcast, BROADCAST)
        .types(&[Type::Like(1)])
        .twin(Op::SELECT_V2, CASTABLE),
];

fn broadcast(ctx: &ShapeContext) -> Inferred {
    (1..ctx.rule.operands.len())
        .try_fold(like_input(ctx)?, |dims, operand| ctx.broadcast(&dims, ctx.shape(operand)?))
}

/// TensorFlow can be asked to answer with one value where the shapes do not fit.
fn equality(ctx: &ShapeContext) -> Inferred {
    // The attribute and its value `false`, as the NodeDef in the options encodes them.
    const LENIENT: &[u8] = b"incompatible_shape_error\x12\x02\x28\x00";
    match broadcast(ctx) {
        Err(InferError::Invalid(_))
            if options::bytes(ctx.node)?.windows(LENIENT.len()).any(|part| part == LENIENT) =>
        {
            Ok(Vec::new())
        }
        result => result,
    }
}

fn of_floats_only(ctx: &KernelContext) -> Evaluated {
    Err(unsupported(format_args!("{} of integers", ctx.node.title())))
}

fn invert(ctx: &KernelContext) -> Evaluated {
    let inverted: Vec<_> = ctx.integers(0)?.into_iter().map(|bits| !bits).collect();
    ctx.integer_result(inverted)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn they_work_element_by_element() {
        check("in x: f64[?,3]; y = CUSTOM:FlexErf(x)", "f64 N×3");
        check("in a: i32[?,1]; in b: i32[4]; y = CUSTOM:FlexBitwiseAnd(a, b)", "i32 N×4");
        check("in a: i32[2,1]; in b: i32[4]; y = CUSTOM:FlexLess(a, b)", "bool 2×4");
        check("in a: i32[3]; in b: i32[4]; y = CUSTOM:FlexEqual(a, b)", "error: 3 and 4 do not broadcast");
    }

    #[test]
    fn any_other_keeps_its_stored_shape() {
        check("in x: f32[2,3]; y: i32[7] = CUSTOM:FlexUnique(x)", "i32 7");
    }
}
