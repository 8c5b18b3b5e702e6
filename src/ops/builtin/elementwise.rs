//! Operators that compute each element from the same place in their operands.

use crate::ops::prelude::*;
use crate::schema::Bucketize;
use crate::schema::DType::{Bf16, Bool, Complex64, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32};
use crate::schema::{DType, Op};

const BROADCAST: &str = "The operands' shapes, broadcast together.";

const FLOATS_OR_SIGNED: &[DType] = &[F32, F16, Bf16, I8, I16];
const NUMBERS: &[DType] = &[F32, F16, Bf16, I8, U8, I16, I32, I64];

const UNARY: OpDef = OpDef::new(Op::ABS, Category::Math, &["input"]).shape(like_input, LIKE_INPUT);
const BINARY: OpDef = OpDef::new(Op::ADD, Category::Math, &["left", "right"]).shape(binary, BROADCAST);
const ARITHMETIC: OpDef = BINARY.takes_activation(ActivationSupport::Clamps);
const COMPARISON: OpDef = BINARY.types(&[Type::Is(Bool)]);
const BITWISE: OpDef = BINARY.accepts(&[I8, U8, I16, U16, I32, U32]);
const LOGICAL: OpDef = COMPARISON.shape(|call| call.typed(0, &[Bool]).and_then(|()| binary(call)), BROADCAST);

pub const DEFINITIONS: &[OpDef] = &[
    UNARY.for_op(Op::ABS).accepts(&[F32, F16, Bf16, I8, I16, I32]).pointwise(arithmetic::absolute),
    UNARY.for_op(Op::CEIL).accepts(FLOATS).pointwise(arithmetic::ceil),
    UNARY.for_op(Op::COS).accepts(FLOATS),
    UNARY.for_op(Op::EXP).accepts(FLOATS_OR_SIGNED),
    UNARY.for_op(Op::FLOOR).accepts(FLOATS).pointwise(arithmetic::floor),
    UNARY.for_op(Op::LOG).accepts(FLOATS_OR_SIGNED),
    UNARY.for_op(Op::LOGICAL_NOT).accepts(&[Bool]).pointwise(arithmetic::not),
    UNARY.for_op(Op::NEG).accepts(&[F32, F16, Bf16, I8, I16, I32, I64]).pointwise(arithmetic::negate),
    UNARY.for_op(Op::ROUND).accepts(FLOATS).pointwise(arithmetic::round),
    UNARY.for_op(Op::RSQRT).accepts(FLOATS_OR_SIGNED),
    UNARY.for_op(Op::SIGN).accepts(&[F32, F64, I32]).pointwise(arithmetic::sign),
    UNARY.for_op(Op::SIN).accepts(FLOATS),
    UNARY.for_op(Op::SQRT).accepts(FLOATS_OR_SIGNED).pointwise(arithmetic::square_root),
    UNARY.for_op(Op::SQUARE).accepts(FLOATS).pointwise(arithmetic::square),
    ARITHMETIC.for_op(Op::ADD).accepts(NUMBERS).pointwise(arithmetic::add),
    ARITHMETIC.for_op(Op::SUB).accepts(NUMBERS).pointwise(arithmetic::subtract),
    ARITHMETIC
        .for_op(Op::MUL)
        .accepts(&[F32, F16, Bf16, I8, U8, I16, I32, U32, I64, Complex64])
        .types(&[Type::By(product_type)])
        .pointwise(arithmetic::multiply),
    ARITHMETIC.for_op(Op::DIV).accepts(&[F32, F16, Bf16, I8, U8, I16, I32]).pointwise(arithmetic::divide),
    BINARY.for_op(Op::FLOOR_DIV).accepts(&[F32, I8, I16, I32]).pointwise(arithmetic::floor_divide),
    BINARY.for_op(Op::FLOOR_MOD).accepts(&[F32, I8, I16, I32, I64]).pointwise(arithmetic::floor_modulo),
    BINARY.for_op(Op::MAXIMUM).accepts(NUMBERS).pointwise(arithmetic::maximum),
    BINARY.for_op(Op::MINIMUM).accepts(NUMBERS).pointwise(arithmetic::minimum),
    BINARY.for_op(Op::POW).accepts(&[F32, I32]).pointwise(arithmetic::power),
    BINARY
        .for_op(Op::SQUARED_DIFFERENCE)
        .accepts(&[F32, F16, Bf16, I8, I32])
        .pointwise(arithmetic::squared_difference),
    BITWISE.for_op(Op::BITWISE_XOR),
    BITWISE.for_op(Op::RIGHT_SHIFT),
    OpDef::new(Op::ATAN2, Category::Math, &["y", "x"])
        .shape(angle, "The shape of y.")
        .accepts(&[F32, F64, F16, Bf16]),
    OpDef::new(Op::BUCKETIZE, Category::Math, &["input"])
        .shape(bucketize, LIKE_INPUT)
        .accepts(&[F32, F64, I32, I64])
        .types(&[Type::Is(I32)]),
    COMPARISON.for_op(Op::EQUAL).pointwise(arithmetic::equal),
    COMPARISON.for_op(Op::NOT_EQUAL).pointwise(arithmetic::not_equal),
    COMPARISON.for_op(Op::GREATER).pointwise(arithmetic::greater),
    COMPARISON.for_op(Op::GREATER_EQUAL).pointwise(arithmetic::greater_or_equal),
    COMPARISON.for_op(Op::LESS).pointwise(arithmetic::less),
    COMPARISON.for_op(Op::LESS_EQUAL).pointwise(arithmetic::less_or_equal),
    LOGICAL.for_op(Op::LOGICAL_AND).pointwise(arithmetic::and),
    LOGICAL.for_op(Op::LOGICAL_OR).pointwise(arithmetic::or),
    OpDef::new(Op::ADD_N, Category::Math, &["input"])
        .shape(add_n, "The shape that all operands share.")
        .accepts(&[F32, I32])
        .pointwise(arithmetic::add),
    OpDef::new(Op::SELECT, Category::Math, &["condition", "if true", "if false"])
        .shape(select, "The shape that both choices share.")
        .types(&[Type::Like(1)])
        .pointwise(arithmetic::select),
    OpDef::new(Op::SELECT_V2, Category::Math, &["condition", "if true", "if false"])
        .shape(select_v2, "The shapes of the condition and both choices, broadcast together.")
        .types(&[Type::Like(1)])
        .pointwise(arithmetic::select),
];

fn binary(call: &Call) -> Inferred {
    call.same_type([0, 1])?;
    call.broadcast(call.shape(0)?, call.shape(1)?)
}

/// A product of 16-bit values may be narrowed to 8 bits.
fn product_type(call: &Call) -> DType {
    requantized(call, &[I16], &[I8, U8])
}

fn add_n(call: &Call) -> Inferred {
    call.same_type(0..call.operand_count().max(2))?;
    common_shape(call, 0..call.operand_count())
}

fn select(call: &Call) -> Inferred {
    if let Some(kept) = single_choice(call)? {
        return Ok(kept);
    }
    let dims = common_shape(call, 1..3)?;
    match (if_known(call.shape(0))?, dims.split_first()) {
        (None | Some([]), _) => Ok(dims),
        (Some([rows]), Some((first, rest))) => {
            Ok([&[call.equal(rows, first, "the condition's length and the choices' rows")?], rest].concat())
        }
        (Some(condition), _) => {
            require(condition.len() == dims.len(), || {
                format!("a condition of {} cannot choose from {}", shape_text(condition), shape_text(&dims))
            })?;
            call.equal_shapes(condition, &dims, "the condition and the choices")
        }
    }
}

fn select_v2(call: &Call) -> Inferred {
    match single_choice(call)? {
        Some(kept) => Ok(kept),
        None => call.broadcast(call.shape(0)?, &call.broadcast(call.shape(1)?, call.shape(2)?)?),
    }
}

/// Checks the types. If all four tensors hold one element, the kernel keeps the output's stored shape.
fn single_choice(call: &Call) -> Inferred<Option<Vec<Dim>>> {
    call.typed(0, &[Bool])?;
    call.same_type([1, 2])?;
    let is_single = |operand| call.fact(operand).is_ok_and(|fact| fact.element_count() == 1);
    let stored = call
        .stored_output(0)
        .filter(|output| output.element_count() == Some(1) && (output.has_rank || !output.shape.is_empty()));
    let Some(stored) = stored.filter(|_| (0..3).all(is_single)) else { return Ok(None) };
    Ok(Some(vec![1.into(); stored.shape.len()]))
}

/// The kernel compares only the ranks, and does not broadcast.
fn angle(call: &Call) -> Inferred {
    call.same_type([0, 1])?;
    let dims = call.shape(0)?;
    if_known(call.rank_within(1, dims.len(), dims.len()))?;
    Ok(dims.to_vec())
}

fn bucketize(call: &Call) -> Inferred {
    let boundaries = call.node.get(Bucketize::BOUNDARIES);
    require(!boundaries.windows(2).any(|pair| pair[1] < pair[0]), || "the boundaries must be sorted".into())?;
    like_input(call)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn operands_broadcast() {
        check("in a: f32[?,1,3]; in b: f32[4,1]; y = ADD(a, b)", "f32 N×4×3");
        check("in a: f32[0,3]; in b: f32[1,3]; y = MUL(a, b)", "f32 0×3");
        check("in a: bool[1,3]; in b: bool[2,1]; y = LOGICAL_AND(a, b)", "bool 2×3");
        check("y = LOGICAL_OR(1, 0)", "error: left must be bool, but is i32");
        check("in a: i16[2]@0.5,0; y: i8@0.5,0 = MUL(a, a)", "i8 2");
        check("in a: i32[2]; y = LESS(a, 1)", "bool 2");
        check("in a: f32[2,3]; in b: f32[4]; y = SUB(a, b)", "error: 2×3 and 4 do not broadcast");
        check("in a: f32[2]; y = DIV(a, 1)", "error: left and right must have one type, but are f32 and i32");
        check("in a: f32[?,3]; in b: f32[2,3]; y = ADD_N(a, b)", "f32 2×3");
        check(
            "in a: f32[1,3]; in b: f32[2,3]; y = ADD_N(a, b)",
            "error: the operands must have one shape, but are 1×3 and 2×3",
        );
    }

    #[test]
    fn select_broadcasts_only_in_its_second_version() {
        check("in c: bool[2]; in a: i32[2,3]; y = SELECT(c, a, a)", "i32 2×3");
        check(
            "in c: bool[2,1]; in a: f32[2,3]; y = SELECT(c, a, a)",
            "error: the condition and the choices must have one shape, but are 2×1 and 2×3",
        );
        check("in c: bool[2,1]; in a: f32[3]; y = SELECT_V2(c, a, 0.0)", "f32 2×3");
        check("in c: bool[1]; in a: f32[1]; y: f32[1,1] = SELECT(c, a, a)", "f32 1×1");
        check("in c: bool[1]; in a: f32[1]; y = SELECT(c, a, a)", "f32 1");
    }

    #[test]
    fn each_kernel_has_its_own_types() {
        check("in a: f16[2]; y = SUB(a, a)", "f16 2");
        check("in a: i64[2]; y = POW(a, a)", "error: left must be f32 or i32, but is i64");
        check("in a: u8[2,1]; in b: u8[3]; y = RIGHT_SHIFT(a, b)", "u8 2×3");
        check(
            "in a: i64[2]; y = BITWISE_XOR(a, a)",
            "error: left must be one of i8, u8, i16, u16, i32, u32, but is i64",
        );
        check("in a: f64[2,3]; y = ATAN2(a, a)", "f64 2×3");
        check("in a: f32[2,3]; y = ATAN2(a, 1.0)", "error: x must have a rank of at least 2, but is scalar");
        check("in a: f32[2,3]; y = BUCKETIZE(a) boundaries=[0.5,1.5]", "i32 2×3");
        check(
            "in a: f32[2,3]; y = BUCKETIZE(a) boundaries=[2.5,1.5]",
            "error: the boundaries must be sorted",
        );
    }
}
