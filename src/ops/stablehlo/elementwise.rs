//! Operators that work element by element. Unlike TFLite's own, they do not broadcast.

use crate::ops::prelude::*;

const UNARY: OpDef =
    OpDef::new(Op::STABLEHLO_NEGATE, Category::Math, &["input"]).shape(like_input, LIKE_INPUT);
const BINARY: OpDef =
    OpDef::new(Op::STABLEHLO_ADD, Category::Math, &["a", "b"]).shape(binary, "The shape of both operands.");

pub const DEFINITIONS: &[OpDef] = &[
    UNARY,
    UNARY.for_op(Op::STABLEHLO_ABS).types(&[Type::By(magnitude_type)]),
    UNARY.for_op(Op::STABLEHLO_CBRT),
    UNARY.for_op(Op::STABLEHLO_COSINE),
    UNARY.for_op(Op::STABLEHLO_EXPONENTIAL),
    UNARY.for_op(Op::STABLEHLO_FLOOR),
    UNARY.for_op(Op::STABLEHLO_LOG),
    UNARY.for_op(Op::STABLEHLO_RSQRT),
    OpDef { category: Category::Activation, ..UNARY.for_op(Op::STABLEHLO_LOGISTIC) },
    OpDef { category: Category::Activation, ..UNARY.for_op(Op::STABLEHLO_TANH) },
    OpDef { category: Category::Transform, ..UNARY.for_op(Op::STABLEHLO_CONVERT) }
        .types(&[Type::Stored])
        .forwards(0),
    BINARY,
    BINARY.for_op(Op::STABLEHLO_AND),
    BINARY.for_op(Op::STABLEHLO_COMPARE).types(&[Type::Is(DType::Bool)]),
    BINARY.for_op(Op::STABLEHLO_DIVIDE),
    BINARY.for_op(Op::STABLEHLO_MAXIMUM),
    BINARY.for_op(Op::STABLEHLO_MINIMUM),
    BINARY.for_op(Op::STABLEHLO_MULTIPLY),
    BINARY.for_op(Op::STABLEHLO_OR),
    BINARY.for_op(Op::STABLEHLO_POWER),
    BINARY.for_op(Op::STABLEHLO_REMAINDER),
    BINARY.for_op(Op::STABLEHLO_SUBTRACT),
    BINARY.for_op(Op::STABLEHLO_SHIFT_LEFT).shape(shift, "The shape of the first operand."),
    OpDef::new(Op::STABLEHLO_CLAMP, Category::Activation, &["min", "input", "max"])
        .shape(clamp, LIKE_INPUT)
        .types(&[Type::Like(1)]),
    OpDef::new(Op::STABLEHLO_SELECT, Category::Transform, &["condition", "then", "else"])
        .all_weights()
        .shape(select, "The shape of both choices.")
        .types(&[Type::Like(1)]),
];

fn magnitude_type(ctx: &ShapeContext) -> DType {
    match ctx.dtype(0) {
        Ok(DType::Complex64) | Err(_) => DType::F32,
        Ok(DType::Complex128) => DType::F64,
        Ok(real) => real,
    }
}

fn binary(ctx: &ShapeContext) -> Inferred {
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
