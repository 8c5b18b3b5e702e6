//! TensorFlow's element-wise operators, which a model names with the prefix `Flex`.

use super::custom;
use crate::infer::custom_options as options;
use crate::ops::prelude::*;
use crate::schema::DType::{Bool, F32, I32, I64, U8};

const UNARY: OpDef = custom(Category::Math, &["input"]).shape(like_input, LIKE_INPUT);
const BINARY: OpDef = custom(Category::Math, &["a", "b"]).shape(broadcast, BROADCAST);
const BROADCAST: &str = "The operands' shapes, broadcast together.";
const BOOL: &[Type] = &[Type::Is(Bool)];
const ACTIVATION: OpDef = OpDef { category: Category::Activation, ..UNARY };
const COMPARISON: OpDef = BINARY.types(BOOL);
const EQUALITY: OpDef = COMPARISON.shape(equality, BROADCAST);

const NUMBERS: &[DType] = &[F32, I32, I64];
const CASTABLE: &[DType] = &[F32, I32, I64, U8, Bool];

impl OpDef {
    const fn twin(self, op: Op, types: &'static [DType]) -> OpDef {
        OpDef { builtin_twin: Some((op, types)), ..self }
    }
}

/// By their names without `Flex`. The kernels follow TensorFlow's definitions and share nothing with the builtin
/// ones, so that replacing an operator by its twin can be checked.
const DEFINITIONS: &[(&str, OpDef)] = &[
    (
        "Acos Acosh Asin Asinh Atan Atanh BesselI0e BesselI1e Conj Cosh Digamma Erfc Erfinv Expm1 Inv Invert \
         Lgamma Log1p Ndtri OnesLike Reciprocal Sinh Tan",
        UNARY,
    ),
    ("Abs", UNARY.kernel(Unary(f64::abs)).twin(Op::ABS, &[F32, I32])),
    ("Ceil", UNARY.kernel(Unary(f64::ceil)).twin(Op::CEIL, &[F32])),
    ("Cos", UNARY.kernel(Unary(f64::cos)).twin(Op::COS, &[F32])),
    ("Erf", UNARY.kernel(Unary(libm::erf))),
    ("Exp", UNARY.kernel(Unary(f64::exp)).twin(Op::EXP, &[F32])),
    ("Floor", UNARY.kernel(Unary(f64::floor)).twin(Op::FLOOR, &[F32])),
    ("Log", UNARY.kernel(Unary(f64::ln)).twin(Op::LOG, &[F32])),
    ("LogicalNot", UNARY.kernel(Unary(|x| (x == 0.0).into())).twin(Op::LOGICAL_NOT, &[Bool])),
    ("Neg", UNARY.kernel(Unary(|x| -x)).twin(Op::NEG, NUMBERS)),
    ("Rint Round", UNARY.kernel(Unary(f64::round_ties_even)).twin(Op::ROUND, &[F32])),
    ("Rsqrt", UNARY.kernel(Unary(|x| x.sqrt().recip())).twin(Op::RSQRT, &[F32])),
    ("Sign", UNARY.kernel(Unary(|x| if x == 0.0 { 0.0 } else { x.signum() })).twin(Op::SIGN, &[F32, I32])),
    ("Sin", UNARY.kernel(Unary(f64::sin)).twin(Op::SIN, &[F32])),
    ("Sqrt", UNARY.kernel(Unary(f64::sqrt)).twin(Op::SQRT, &[F32])),
    ("Square", UNARY.kernel(Unary(|x| x * x)).twin(Op::SQUARE, &[F32])),
    ("ZerosLike", UNARY.kernel(Unary(|_| 0.0)).twin(Op::ZEROS_LIKE, NUMBERS)),
    ("Cast", UNARY.types(&[Type::Stored]).twin(Op::CAST, CASTABLE)),
    ("Angle ComplexAbs Imag Real", UNARY.types(&[Type::Stored])),
    ("IsFinite IsInf IsNan", UNARY.types(BOOL)),
    ("Selu Softplus Softsign", ACTIVATION),
    ("ClipByValue", ACTIVATION.operands(&["input", "min", "max"])),
    ("Elu", ACTIVATION.kernel(Unary(|x| if x < 0.0 { x.exp_m1() } else { x })).twin(Op::ELU, &[F32])),
    ("LeakyRelu", ACTIVATION.twin(Op::LEAKY_RELU, &[F32])),
    ("LogSoftmax", ACTIVATION.twin(Op::LOG_SOFTMAX, &[F32])),
    ("Relu", ACTIVATION.kernel(Unary(|x| x.clamp(0.0, f64::INFINITY))).twin(Op::RELU, &[F32])),
    ("Relu6", ACTIVATION.kernel(Unary(|x| x.clamp(0.0, 6.0))).twin(Op::RELU6, &[F32])),
    ("Sigmoid", ACTIVATION.kernel(Unary(|x| (1.0 + (-x).exp()).recip())).twin(Op::LOGISTIC, &[F32])),
    ("Softmax", ACTIVATION.twin(Op::SOFTMAX, &[F32])),
    ("Tanh", ACTIVATION.kernel(Unary(f64::tanh)).twin(Op::TANH, &[F32])),
    (
        "Atan2 BitwiseAnd BitwiseOr DivNoNan Igamma Igammac LeftShift Mod MulNoNan NextAfter Polygamma \
         RightShift TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta",
        BINARY,
    ),
    ("Add AddV2", BINARY.twin(Op::ADD, NUMBERS)),
    ("BiasAdd", UNARY.operands(&["input", "bias"]).twin(Op::ADD, NUMBERS)),
    ("BitwiseXor", BINARY.twin(Op::BITWISE_XOR, &[I32])),
    ("Complex", BINARY.types(&[Type::Stored])),
    ("Div RealDiv", BINARY.kernel(Real(|ctx| of_floats(ctx, |a, b| a / b))).twin(Op::DIV, &[F32])),
    // FLOOR_DIV divides floats in double precision, so it gives 9 for 1 / 0.1 where TensorFlow gives 10.
    ("FloorDiv", BINARY.twin(Op::FLOOR_DIV, &[I32])),
    ("FloorMod", BINARY.twin(Op::FLOOR_MOD, NUMBERS)),
    (
        "LogicalAnd",
        BINARY.kernel(Binary(|a, b| (a != 0.0 && b != 0.0).into())).twin(Op::LOGICAL_AND, &[Bool]),
    ),
    ("LogicalOr", BINARY.kernel(Binary(|a, b| (a != 0.0 || b != 0.0).into())).twin(Op::LOGICAL_OR, &[Bool])),
    (
        "Maximum",
        BINARY.kernel(Binary(|a, b| if a.is_nan() || a > b { a } else { b })).twin(Op::MAXIMUM, NUMBERS),
    ),
    (
        "Minimum",
        BINARY.kernel(Binary(|a, b| if a.is_nan() || a < b { a } else { b })).twin(Op::MINIMUM, NUMBERS),
    ),
    ("Mul", BINARY.kernel(Binary(|a, b| a * b)).twin(Op::MUL, NUMBERS)),
    ("Pow", BINARY.kernel(Real(|ctx| of_floats(ctx, f64::powf))).twin(Op::POW, &[F32])),
    (
        "SquaredDifference",
        BINARY.kernel(Binary(|a, b| (a - b) * (a - b))).twin(Op::SQUARED_DIFFERENCE, &[F32, I32]),
    ),
    ("Sub", BINARY.kernel(Binary(|a, b| a - b)).twin(Op::SUB, NUMBERS)),
    ("Equal", EQUALITY.kernel(Binary(|a, b| (a == b).into())).twin(Op::EQUAL, NUMBERS)),
    ("NotEqual", EQUALITY.kernel(Binary(|a, b| (a != b).into())).twin(Op::NOT_EQUAL, NUMBERS)),
    ("Greater", COMPARISON.kernel(Binary(|a, b| (a > b).into())).twin(Op::GREATER, NUMBERS)),
    ("GreaterEqual", COMPARISON.kernel(Binary(|a, b| (a >= b).into())).twin(Op::GREATER_EQUAL, NUMBERS)),
    ("Less", COMPARISON.kernel(Binary(|a, b| (a < b).into())).twin(Op::LESS, NUMBERS)),
    ("LessEqual", COMPARISON.kernel(Binary(|a, b| (a <= b).into())).twin(Op::LESS_EQUAL, NUMBERS)),
    (
        "SelectV2",
        custom(Category::Transform, &["condition", "then", "else"])
            .shape(broadcast, BROADCAST)
            .types(&[Type::Like(1)])
            .twin(Op::SELECT_V2, CASTABLE),
    ),
];

pub fn named(name: &str) -> Option<&'static OpDef> {
    DEFINITIONS
        .iter()
        .find(|(names, _)| names.split(' ').any(|own| own == name))
        .map(|(_, definition)| definition)
}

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

fn of_floats(ctx: &KernelContext, function: fn(f64, f64) -> f64) -> Evaluated {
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
