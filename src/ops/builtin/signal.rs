//! The Fourier transform, and the parts of its complex result.

use crate::ops::prelude::*;
use crate::tensor::fourier::Fourier;

const PART: OpDef = OpDef::new(Op::REAL, Category::Math, &["input"])
    .shape(
        |ctx| ctx.typed(0, &[DType::Complex64, DType::Complex128]).and_then(|()| like_input(ctx)),
        LIKE_INPUT,
    )
    .types(&[Type::By(|ctx| if ctx.dtype(0) == Ok(DType::Complex128) { DType::F64 } else { DType::F32 })]);

pub const DEFINITIONS: &[OpDef] = &[
    PART.for_op(Op::COMPLEX_ABS).kernel(One(|ctx| part(ctx, libm::hypot))),
    PART.for_op(Op::IMAG).kernel(One(|ctx| part(ctx, |_, im| im))),
    PART.for_op(Op::REAL).kernel(One(|ctx| part(ctx, |re, _| re))),
    OpDef::new(Op::RFFT2D, Category::Math, &["input", "lengths"])
        .shape(
            real_transform,
            "The input's leading dimensions, the first length, and half the second plus 1.",
        )
        .types(&[Type::Is(DType::Complex64)])
        .kernel(One(spectrum))
        .axes(|axis| axis.kept_unless(axis.index + 2 >= axis.input.len())),
];

fn real_transform(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, &[DType::I32])?;
    ctx.ranked::<1>(1)?;
    let (input, lengths) = (ctx.rank_within(0, 2, usize::MAX)?, ctx.counted_sizes(1, 2)?);
    lengths.iter().try_for_each(|length| ctx.at_least(length, 1, "each length"))?;
    Ok([&input[..input.len() - 2], &[lengths[0].clone(), lengths[1].floor_div(2) + 1]].concat())
}

fn part(ctx: &KernelContext, take: fn(f64, f64) -> f64) -> Evaluated {
    let parts = by_type!(ctx.dtype(0)?, T in [f32, f64] => {
        Ok(Vec::from_iter(ctx.values::<T>(0)?.iter().map(|&part| crate::tensor::Scalar::to_f64(part))))
    })?;
    let taken = parts.as_chunks().0.iter().map(|&[re, im]| take(re, im));
    Array::from_numbers(ctx.output_dtype(0)?, ctx.output_shape(0)?, taken)
}

/// Each matrix is cut, or padded with zeros, to the lengths. Its rows are transformed, and then its columns.
fn spectrum(ctx: &KernelContext) -> Evaluated {
    let (values, shape, lengths) = (ctx.real_floats(0)?, ctx.shape(0)?, ctx.integers(1)?);
    let [rows, columns] = [lengths[0], lengths[1]].map(|length| length as usize);
    ensure_valid(rows.is_power_of_two() && columns.is_power_of_two(), "each length must be a power of two")?;
    let (height, width, bins) = (shape[shape.len() - 2], shape[shape.len() - 1], columns / 2 + 1);
    let (mut output, [down, across]) = (ctx.zeroed(0)?, [rows, columns].map(Fourier::of_length));
    let (mut row, mut column, mut halves) = (vec![[0.0; 2]; columns], vec![[0.0; 2]; rows], Vec::new());
    let results = output.values_mut::<f32>()?.as_chunks_mut::<2>().0.chunks_exact_mut(rows * bins);
    for (matrix, result) in values.chunks_exact((height * width).max(1)).zip(results) {
        halves.clear();
        for line in matrix.chunks_exact(width).take(rows) {
            across.transform(&mut line.iter().map(|&x| [x.into(), 0.0]), &mut row);
            halves.extend_from_slice(&row[..bins]);
        }
        for bin in 0..bins {
            down.transform(&mut halves[bin..].iter().step_by(bins).copied(), &mut column);
            result[bin..]
                .iter_mut()
                .step_by(bins)
                .zip(&column)
                .for_each(|(y, x)| *y = x.map(|part| part as f32));
        }
    }
    Ok(output)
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
