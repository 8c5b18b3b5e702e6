//! The Fourier transform, and the parts of its complex result.

use crate::ops::prelude::*;

const PART: OpDef = OpDef::new(Op::REAL, Category::Math, &["input"])
    .shape(
        |ctx| ctx.typed(0, &[DType::Complex64, DType::Complex128]).and_then(|()| like_input(ctx)),
        LIKE_INPUT,
    )
    .types(&[Type::By(|ctx| if ctx.dtype(0) == Ok(DType::Complex128) { DType::F64 } else { DType::F32 })]);

pub const DEFINITIONS: &[OpDef] = &[
    PART.for_op(Op::COMPLEX_ABS),
    PART.for_op(Op::IMAG),
    PART.for_op(Op::REAL),
    OpDef::new(Op::RFFT2D, Category::Math, &["input", "lengths"])
        .shape(
            real_transform,
            "The input's leading dimensions, the first length, and half the second plus 1.",
        )
        .types(&[Type::Is(DType::Complex64)])
        .axes(|axis| axis.kept_unless(axis.index + 2 >= axis.input.len())),
];

fn real_transform(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, &[DType::I32])?;
    ctx.ranked::<1>(1)?;
    let (input, lengths) = (ctx.rank_within(0, 2, usize::MAX)?, ctx.counted_sizes(1, 2)?);
    lengths.iter().try_for_each(|length| ctx.at_least(length, 1, "each length"))?;
    Ok([&input[..input.len() - 2], &[lengths[0].clone(), lengths[1].floor_div(2) + 1]].concat())
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn half_the_spectrum_is_kept() {
        check("in x: f32[?,3,5]; y = RFFT2D(x, [4,16])", "c64 N×4×9");
        check("in x: f32[3,5]; y = RFFT2D(x, [4,6])", "c64 4×4");
    }

    #[test]
    fn parts_are_real() {
        check("in x: c64[2]; y = COMPLEX_ABS(x)", "f32 2");
        check("in x: c128[2]; y = IMAG(x)", "f64 2");
        check("in x: f32[2]; y = REAL(x)", "error: input must be c64 or c128, but is f32");
    }
}
