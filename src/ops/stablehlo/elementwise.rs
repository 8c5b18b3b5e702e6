//! Operators that work element by element. Unlike TFLite's own, they do not broadcast.

use std::cmp::Ordering;

use crate::ops::builtin::convert::cast;
use crate::ops::builtin::elementwise::{divide_integers, integer_power};
use crate::ops::builtin::logic::{choose, compare};
use crate::ops::prelude::Kind::Integer;
use crate::ops::prelude::*;

const UNARY: OpDef =
    OpDef::new(Op::STABLEHLO_NEGATE, Category::Math, &["input"]).shape(like_input, LIKE_INPUT);
const BINARY: OpDef =
    OpDef::new(Op::STABLEHLO_ADD, Category::Math, &["a", "b"]).shape(pair, "The shape of both operands.");

const fn unary(op: Op, function: fn(f64) -> f64) -> OpDef {
    UNARY.for_op(op).kernel(Kernel::unary(function))
}

const fn binary(op: Op, function: fn(f64, f64) -> f64) -> OpDef {
    BINARY.for_op(op).kernel(Kernel::binary(function))
}

/// LiteRT runs ADD, MULTIPLY, MAXIMUM, MINIMUM, AND and SHIFT_LEFT, and ignores scales in them. The rest follow
/// StableHLO's specification.
pub const DEFINITIONS: &[OpDef] = &[
    unary(Op::STABLEHLO_NEGATE, |x| -x).on(Integer, |ctx| ctx.map_integers(|x| -x)),
    unary(Op::STABLEHLO_ABS, f64::abs)
        .on(Integer, |ctx| ctx.map_integers(i128::abs))
        .types(&[Type::By(magnitude_type)]),
    unary(Op::STABLEHLO_CBRT, libm::cbrt),
    unary(Op::STABLEHLO_COSINE, libm::cos),
    unary(Op::STABLEHLO_EXPONENTIAL, libm::exp),
    unary(Op::STABLEHLO_FLOOR, f64::floor),
    unary(Op::STABLEHLO_LOG, libm::log),
    unary(Op::STABLEHLO_RSQRT, |x| 1.0 / x.sqrt()),
    OpDef {
        category: Category::Activation,
        ..unary(Op::STABLEHLO_LOGISTIC, |x| 1.0 / (1.0 + libm::exp(-x)))
    },
    OpDef { category: Category::Activation, ..unary(Op::STABLEHLO_TANH, libm::tanh) },
    OpDef { category: Category::Transform, ..UNARY.for_op(Op::STABLEHLO_CONVERT) }
        .types(&[Type::Stored])
        .kernel(One(convert))
        .forwards(0),
    binary(Op::STABLEHLO_ADD, |a, b| a + b).on_stored(|ctx| ctx.zip_integers(|a, b| a + b)),
    BINARY.for_op(Op::STABLEHLO_AND).kernel(One(|ctx| ctx.zip_integers(|a, b| a & b))),
    BINARY.for_op(Op::STABLEHLO_COMPARE).types(&[Type::Is(DType::Bool)]).kernel(One(compare_as_told)),
    binary(Op::STABLEHLO_DIVIDE, |a, b| a / b).on(Integer, |ctx| divide_integers(ctx, |a, b| a / b)),
    binary(Op::STABLEHLO_MAXIMUM, |a, b| if a < b { b } else { a })
        .on_stored(|ctx| ctx.zip_integers(i128::max)),
    binary(Op::STABLEHLO_MINIMUM, |a, b| if b < a { b } else { a })
        .on_stored(|ctx| ctx.zip_integers(i128::min)),
    binary(Op::STABLEHLO_MULTIPLY, |a, b| a * b).on_stored(|ctx| ctx.zip_integers(i128::wrapping_mul)),
    BINARY.for_op(Op::STABLEHLO_OR).kernel(One(|ctx| ctx.zip_integers(|a, b| a | b))),
    binary(Op::STABLEHLO_POWER, libm::pow).on(Integer, integer_power),
    binary(Op::STABLEHLO_REMAINDER, |a, b| a % b).on(Integer, |ctx| divide_integers(ctx, |a, b| a % b)),
    binary(Op::STABLEHLO_SUBTRACT, |a, b| a - b).on(Integer, |ctx| ctx.zip_integers(|a, b| a - b)),
    BINARY
        .for_op(Op::STABLEHLO_SHIFT_LEFT)
        .shape(shift, "The shape of the first operand.")
        .kernel(One(shift_left)),
    OpDef::new(Op::STABLEHLO_CLAMP, Category::Activation, &["min", "input", "max"])
        .shape(clamp, LIKE_INPUT)
        .types(&[Type::Like(1)])
        .kernel(One(clamped)),
    OpDef::new(Op::STABLEHLO_SELECT, Category::Transform, &["condition", "then", "else"])
        .all_weights()
        .shape(select, "The shape of both choices.")
        .kernel(One(choose))
        .types(&[Type::Like(1)]),
];

fn magnitude_type(ctx: &ShapeContext) -> DType {
    match ctx.dtype(0) {
        Ok(DType::Complex64) | Err(_) => DType::F32,
        Ok(DType::Complex128) => DType::F64,
        Ok(real) => real,
    }
}

fn pair(ctx: &ShapeContext) -> Inferred {
    ctx.same_type(0..2)?;
    common_shape(ctx, 0..2)
}

/// LiteRT's kernel does not compare the shapes.
fn shift(ctx: &ShapeContext) -> Inferred {
    ctx.same_type(0..2)?;
    like_input(ctx)
}

fn clamp(ctx: &ShapeContext) -> Inferred {
    ctx.same_type(0..3)?;
    let dims = scalar_or_like(ctx, 0, ctx.shape(1)?.to_vec())?;
    scalar_or_like(ctx, 2, dims)
}

fn select(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, &[DType::Bool])?;
    ctx.same_type(1..3)?;
    scalar_or_like(ctx, 0, common_shape(ctx, 1..3)?)
}

fn scalar_or_like(ctx: &ShapeContext, operand: usize, dims: Vec<Dim>) -> Inferred {
    match if_known(ctx.shape(operand))? {
        None | Some([]) => Ok(dims),
        Some(own) => ctx.equal_shapes(own, &dims, format_args!("{} and the output", ctx.name(operand))),
    }
}

fn convert(ctx: &KernelContext) -> Evaluated {
    match ctx.tensor(0)?.is_quantized() || ctx.output_tensor(0)?.is_quantized() {
        true => ctx.real_result(ctx.reals(0)?),
        false => cast(ctx),
    }
}

fn compare_as_told(ctx: &KernelContext) -> Evaluated {
    let member =
        |name| ctx.node.options.as_ref().and_then(|options| options.member(name)).unwrap_or_default();
    if member("compare_type").ends_with("TOTAL_ORDER") {
        return Err(unsupported("comparison in total order"));
    }
    let holds = match member("comparison_direction").rsplit('_').next() {
        Some("NE") => Ordering::is_ne,
        Some("GE") => Ordering::is_ge,
        Some("GT") => Ordering::is_gt,
        Some("LE") => Ordering::is_le,
        Some("LT") => Ordering::is_lt,
        _ => Ordering::is_eq,
    };
    compare(ctx, holds)
}

/// Processors differ on a shift by the type's width or more. The specification says 0.
fn shift_left(ctx: &KernelContext) -> Evaluated {
    ctx.zip_integers(|value, places| if (0..64).contains(&places) { value << places } else { 0 })
}

fn clamped(ctx: &KernelContext) -> Evaluated {
    let (lows, highs, mut values) = (ctx.reals(0)?, ctx.reals(2)?, ctx.reals(1)?);
    for ((x, &low), &high) in values.iter_mut().zip(lows.iter().cycle()).zip(highs.iter().cycle()) {
        *x = if x.is_nan() { *x } else { x.max(low).min(high) };
    }
    ctx.real_result(values)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn operands_do_not_broadcast() {
        check("in a: i32[?,3]; in b: i32[2,3]; y = STABLEHLO_COMPARE(a, b)", "bool 2×3");
        check(
            "in a: f32[2,3]; in b: f32[1,3]; y = STABLEHLO_ADD(a, b)",
            "error: the operands must have one shape, but are 2×3 and 1×3",
        );
    }

    #[test]
    fn bounds_and_conditions_may_be_scalars() {
        check("in x: f32[?,3]; y = STABLEHLO_CLAMP(0.0, x, x)", "f32 N×3");
        check("in c: bool[]; in x: i8[4]; y = STABLEHLO_SELECT(c, x, x)", "i8 4");
        check(
            "in c: bool[1]; in x: i8[4]; y = STABLEHLO_SELECT(c, x, x)",
            "error: condition and the output must have one shape, but are 1 and 4",
        );
    }

    #[test]
    fn a_magnitude_is_real() {
        check("in x: c128[2]; y = STABLEHLO_ABS(x)", "f64 2");
    }
}
