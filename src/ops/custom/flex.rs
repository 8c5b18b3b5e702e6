//! TensorFlow's element-wise operators, which a model names with the prefix `Flex`.

use super::custom;
use crate::infer::custom_options as options;
use crate::ops::prelude::*;
use crate::schema::DType;

const UNARY: OpDef = custom(Category::Math, &["input"]).shape(like_input, LIKE_INPUT);
const BINARY: OpDef = custom(Category::Math, &["a", "b"]).shape(broadcast, BROADCAST);
const BROADCAST: &str = "The operands' shapes, broadcast together.";
const BOOL: &[Type] = &[Type::Is(DType::Bool)];

const FAMILIES: &[(&str, OpDef)] = &[
    (
        "Abs Acos Acosh Asin Asinh Atan Atanh BesselI0e BesselI1e Ceil Conj Cos Cosh Digamma Erf Erfc Erfinv Exp \
         Expm1 Floor Inv Invert Lgamma Log Log1p LogicalNot Ndtri Neg OnesLike Reciprocal Rint Round Rsqrt Sign \
         Sin Sinh Sqrt Square Tan ZerosLike",
        UNARY,
    ),
    (
        "Elu LeakyRelu LogSoftmax Relu Relu6 Selu Sigmoid Softmax Softplus Softsign Tanh",
        OpDef { category: Category::Activation, ..UNARY },
    ),
    ("ClipByValue", OpDef { category: Category::Activation, ..UNARY.operands(&["input", "min", "max"]) }),
    ("BiasAdd", UNARY.operands(&["input", "bias"])),
    ("IsFinite IsInf IsNan", UNARY.types(BOOL)),
    ("Angle Cast ComplexAbs Imag Real", UNARY.types(&[Type::Stored])),
    (
        "Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan FloorDiv FloorMod Igamma Igammac LeftShift \
         LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan NextAfter Polygamma Pow RealDiv RightShift \
         SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta",
        BINARY,
    ),
    ("Complex", BINARY.types(&[Type::Stored])),
    ("Greater GreaterEqual Less LessEqual", BINARY.types(BOOL)),
    ("Equal NotEqual", BINARY.shape(equality, BROADCAST).types(BOOL)),
    (
        "SelectV2",
        custom(Category::Transform, &["condition", "then", "else"])
            .shape(broadcast, BROADCAST)
            .types(&[Type::Like(1)]),
    ),
];

pub fn rule(name: &str) -> Option<&'static OpDef> {
    FAMILIES.iter().find(|(names, _)| names.split(' ').any(|own| own == name)).map(|(_, rule)| rule)
}

fn broadcast(call: &Call) -> Inferred {
    (1..call.rule.operands.len())
        .try_fold(like_input(call)?, |dims, operand| call.broadcast(&dims, call.shape(operand)?))
}

/// TensorFlow can be asked to answer with one value where the shapes do not fit.
fn equality(call: &Call) -> Inferred {
    // The attribute and its value `false`, as the NodeDef in the options encodes them.
    const LENIENT: &[u8] = b"incompatible_shape_error\x12\x02\x28\x00";
    match broadcast(call) {
        Err(Halt::Invalid(_)) if options::bytes(call)?.windows(LENIENT.len()).any(|part| part == LENIENT) => {
            Ok(Vec::new())
        }
        result => result,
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
