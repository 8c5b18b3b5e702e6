//! TensorFlow's element-wise operators, which a model names with the prefix `Flex`.

use super::custom;
use crate::infer::custom_options as options;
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
    UNARY.named(names).kernel(Unary(function))
}

const fn binary(names: &'static str, function: fn(f64, f64) -> f64) -> OpDef {
    BINARY.named(names).kernel(Binary(function))
}

impl OpDef {
    const fn twin(self, op: Op, types: &'static [DType]) -> OpDef {
        OpDef { builtin_twin: Some((op, types)), ..self }
    }
}

/// By their names without `Flex`. The kernels follow TensorFlow's definitions and share nothing with the builtin
/// ones, so that replacing an operator by its twin can be checked.
pub const DEFINITIONS: &[OpDef] = &[
    UNARY.named(
        "Acos Acosh Asin Asinh Atan Atanh BesselI0e BesselI1e Conj Cosh Digamma Erfc Erfinv Expm1 Inv Invert \
         Lgamma Log1p Ndtri OnesLike Reciprocal Sinh Tan",
    ),
    unary("Abs", f64::abs).twin(Op::ABS, &[F32, I32]),
    unary("Ceil", f64::ceil).twin(Op::CEIL, &[F32]),
    unary("Cos", f64::cos).twin(Op::COS, &[F32]),
    unary("Erf", libm::erf),
    unary("Exp", f64::exp).twin(Op::EXP, &[F32]),
    unary("Floor", f64::floor).twin(Op::FLOOR, &[F32]),
    unary("Log", f64::ln).twin(Op::LOG, &[F32]),
    unary("LogicalNot", |x| (x == 0.0).into()).twin(Op::LOGICAL_NOT, &[Bool]),
    unary("Neg", |x| -x).twin(Op::NEG, NUMBERS),
    unary("Rint Round", f64::round_ties_even).twin(Op::ROUND, &[F32]),
    unary("Rsqrt", |x| x.sqrt().recip()).twin(Op::RSQRT, &[F32]),
    unary("Sign", |x| if x == 0.0 { 0.0 } else { x.signum() }).twin(Op::SIGN, &[F32, I32]),
    unary("Sin", f64::sin).twin(Op::SIN, &[F32]),
    unary("Sqrt", f64::sqrt).twin(Op::SQRT, &[F32]),
    unary("Square", |x| x * x).twin(Op::SQUARE, &[F32]),
    unary("ZerosLike", |_| 0.0).twin(Op::ZEROS_LIKE, NUMBERS),
    UNARY.named("Cast").types(&[Type::Stored]).twin(Op::CAST, CASTABLE),
    UNARY.named("Angle ComplexAbs Imag Real").types(&[Type::Stored]),
    UNARY.named("IsFinite IsInf IsNan").types(BOOL),
    ACTIVATION.named("Selu Softplus Softsign"),
    ACTIVATION.named("ClipByValue").operands(&["input", "min", "max"]),
    ACTIVATION.named("Elu").kernel(Unary(|x| if x < 0.0 { x.exp_m1() } else { x })).twin(Op::ELU, &[F32]),
    ACTIVATION.named("LeakyRelu").twin(Op::LEAKY_RELU, &[F32]),
    ACTIVATION.named("LogSoftmax").twin(Op::LOG_SOFTMAX, &[F32]),
    ACTIVATION.named("Relu").kernel(Unary(|x| x.clamp(0.0, f64::INFINITY))).twin(Op::RELU, &[F32]),
    ACTIVATION.named("Relu6").kernel(Unary(|x| x.clamp(0.0, 6.0))).twin(Op::RELU6, &[F32]),
    ACTIVATION.named("Sigmoid").kernel(Unary(|x| (1.0 + (-x).exp()).recip())).twin(Op::LOGISTIC, &[F32]),
    ACTIVATION.named("Softmax").twin(Op::SOFTMAX, &[F32]),
    ACTIVATION.named("Tanh").kernel(Unary(f64::tanh)).twin(Op::TANH, &[F32]),
    BINARY.named(
        "Atan2 BitwiseAnd BitwiseOr DivNoNan Igamma Igammac LeftShift Mod MulNoNan NextAfter Polygamma \
         RightShift TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta",
    ),
    BINARY.named("Add AddV2").twin(Op::ADD, NUMBERS),
    UNARY.named("BiasAdd").operands(&["input", "bias"]).twin(Op::ADD, NUMBERS),
    BINARY.named("BitwiseXor").twin(Op::BITWISE_XOR, &[I32]),
    BINARY.named("Complex").types(&[Type::Stored]),
    BINARY.named("Div RealDiv").kernel(Real(|ctx| of_floats(ctx, |a, b| a / b))).twin(Op::DIV, &[F32]),
    // FLOOR_DIV divides floats in double precision, so it gives 9 for 1 / 0.1 where TensorFlow gives 10.
    BINARY.named("FloorDiv").twin(Op::FLOOR_DIV, &[I32]),
    BINARY.named("FloorMod").twin(Op::FLOOR_MOD, NUMBERS),
    binary("LogicalAnd", |a, b| (a != 0.0 && b != 0.0).into()).twin(Op::LOGICAL_AND, &[Bool]),
    binary("LogicalOr", |a, b| (a != 0.0 || b != 0.0).into()).twin(Op::LOGICAL_OR, &[Bool]),
    binary("Maximum", |a, b| if a.is_nan() || a > b { a } else { b }).twin(Op::MAXIMUM, NUMBERS),
    binary("Minimum", |a, b| if a.is_nan() || a < b { a } else { b }).twin(Op::MINIMUM, NUMBERS),
    binary("Mul", |a, b| a * b).twin(Op::MUL, NUMBERS),
    BINARY.named("Pow").kernel(Real(|ctx| of_floats(ctx, f64::powf))).twin(Op::POW, &[F32]),
    binary("SquaredDifference", |a, b| (a - b) * (a - b)).twin(Op::SQUARED_DIFFERENCE, &[F32, I32]),
    binary("Sub", |a, b| a - b).twin(Op::SUB, NUMBERS),
    EQUALITY.named("Equal").kernel(Binary(|a, b| (a == b).into())).twin(Op::EQUAL, NUMBERS),
    EQUALITY.named("NotEqual").kernel(Binary(|a, b| (a != b).into())).twin(Op::NOT_EQUAL, NUMBERS),
    COMPARISON.named("Greater").kernel(Binary(|a, b| (a > b).into())).twin(Op::GREATER, NUMBERS),
    COMPARISON.named("GreaterEqual").kernel(Binary(|a, b| (a >= b).into())).twin(Op::GREATER_EQUAL, NUMBERS),
    COMPARISON.named("Less").kernel(Binary(|a, b| (a < b).into())).twin(Op::LESS, NUMBERS),
    COMPARISON.named("LessEqual").kernel(Binary(|a, b| (a <= b).into())).twin(Op::LESS_EQUAL, NUMBERS),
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

fn of_floats(ctx: &OldContext, function: fn(f64, f64) -> f64) -> OldValues {
    match ctx.dtype.is_float() {
        true => ctx.map_pairs(function),
        false => Err(unsupported(format_args!("{} of integers", ctx.node.title()))),
    }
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
