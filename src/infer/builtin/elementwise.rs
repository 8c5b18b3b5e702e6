//! Operators that compute each element from the same place in their operands.

use super::shared::{LIKE_INPUT, common_shape, like_input, requantized};
use crate::infer::{Call, Category, Dim, Fusing, Inferred, Rule, Type, if_known, require, shape_text};
use crate::schema::{DType, Op};

const UNARY: Rule = Rule::new(Op::ABS, Category::Math, &["input"]).shape(like_input, LIKE_INPUT);
const BINARY: Rule = Rule::new(Op::ADD, Category::Math, &["left", "right"])
    .shape(binary, "The operands' shapes, broadcast together.");
const ARITHMETIC: Rule = BINARY.fusing(Fusing::Clamps);
const COMPARISON: Rule = BINARY.types(&[Type::Is(DType::Bool)]);

pub const RULES: &[Rule] = &[
    UNARY.for_op(Op::ABS),
    UNARY.for_op(Op::CEIL),
    UNARY.for_op(Op::COS),
    UNARY.for_op(Op::EXP),
    UNARY.for_op(Op::FLOOR),
    UNARY.for_op(Op::LOG),
    UNARY.for_op(Op::LOGICAL_NOT),
    UNARY.for_op(Op::NEG),
    UNARY.for_op(Op::ROUND),
    UNARY.for_op(Op::RSQRT),
    UNARY.for_op(Op::SIN),
    UNARY.for_op(Op::SQRT),
    UNARY.for_op(Op::SQUARE),
    ARITHMETIC.for_op(Op::ADD),
    ARITHMETIC.for_op(Op::SUB),
    ARITHMETIC.for_op(Op::MUL).types(&[Type::By(product_type)]),
    ARITHMETIC.for_op(Op::DIV),
    BINARY.for_op(Op::FLOOR_DIV),
    BINARY.for_op(Op::FLOOR_MOD),
    BINARY.for_op(Op::MAXIMUM),
    BINARY.for_op(Op::MINIMUM),
    BINARY.for_op(Op::POW),
    BINARY.for_op(Op::SQUARED_DIFFERENCE),
    COMPARISON.for_op(Op::EQUAL),
    COMPARISON.for_op(Op::NOT_EQUAL),
    COMPARISON.for_op(Op::GREATER),
    COMPARISON.for_op(Op::GREATER_EQUAL),
    COMPARISON.for_op(Op::LESS),
    COMPARISON.for_op(Op::LESS_EQUAL),
    COMPARISON.for_op(Op::LOGICAL_AND),
    COMPARISON.for_op(Op::LOGICAL_OR),
    Rule::new(Op::ADD_N, Category::Math, &["input"]).shape(add_n, "The shape that all operands share."),
    Rule::new(Op::SELECT, Category::Math, &["condition", "if true", "if false"])
        .shape(select, "The shape that both choices share.")
        .types(&[Type::Like(1)]),
    Rule::new(Op::SELECT_V2, Category::Math, &["condition", "if true", "if false"])
        .shape(select_v2, "The shapes of the condition and both choices, broadcast together.")
        .types(&[Type::Like(1)]),
    Rule::new(Op::CAST, Category::Transform, &["input"]).shape(like_input, LIKE_INPUT).types(&[Type::Stored]),
    Rule::new(Op::QUANTIZE, Category::Quantization, &["input"])
        .shape(like_input, LIKE_INPUT)
        .types(&[Type::Stored]),
    Rule::new(Op::DEQUANTIZE, Category::Quantization, &["input"])
        .shape(like_input, LIKE_INPUT)
        .types(&[Type::Is(DType::F32)]),
];

fn binary(call: &Call) -> Inferred {
    call.same_type([0, 1])?;
    call.broadcast(call.shape(0)?, call.shape(1)?)
}

/// A product of 16-bit values may be narrowed to 8 bits.
fn product_type(call: &Call) -> DType {
    requantized(call, &[DType::I16], &[DType::I8, DType::U8])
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
    call.typed(0, &[DType::Bool])?;
    call.same_type([1, 2])?;
    let is_single = |operand| call.fact(operand).is_ok_and(|fact| fact.element_count() == 1);
    let stored = call.stored_output(0).filter(|output| output.element_count() == Some(1));
    let Some(stored) = stored.filter(|_| (0..3).all(is_single)) else { return Ok(None) };
    Ok(Some(vec![1.into(); stored.shape.len()]))
}
