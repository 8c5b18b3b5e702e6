//! Operators that draw random numbers.

use crate::ops::prelude::*;

const DRAW: OpDef = OpDef::new(Op::RANDOM_UNIFORM, Category::Transform, &["shape"])
    .shape(|ctx| spelled_shape(ctx, 0), "The values of the shape.")
    .types(&[Type::Is(DType::F32)])
    .with_effects();

pub const DEFINITIONS: &[OpDef] = &[
    DRAW.for_op(Op::RANDOM_STANDARD_NORMAL),
    DRAW.for_op(Op::RANDOM_UNIFORM),
    OpDef::new(Op::MULTINOMIAL, Category::Transform, &["logits", "samples"])
        .shape(multinomial, "The logits' batch by the number of samples.")
        .types(&[Type::Either(DType::I64, DType::I32)])
        .with_effects(),
];

fn multinomial(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, &[DType::I32])?;
    ctx.ranked::<0>(1)?;
    let ([batch, classes], samples) = (ctx.ranked(0)?, ctx.size(1)?);
    ctx.at_least(&classes, 1, "the number of classes")?;
    ctx.at_least(&samples, 0, "the number of samples")?;
    Ok(vec![batch, samples])
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn operands_say_how_many_to_draw() {
        check("y = RANDOM_UNIFORM([2,3])", "f32 2×3");
        check("in x: f32[?,5]; y: i32 = MULTINOMIAL(x, 3)", "i32 N×3");
        check("in x: f32[2,5]; y: i64 = MULTINOMIAL(x, [3])", "error: samples must have rank 0, but is 1");
    }
}
