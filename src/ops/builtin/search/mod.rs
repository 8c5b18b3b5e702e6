//! Operators that pick or group elements by their values.

mod kernels;
pub mod suppression;

use std::collections::HashSet;

use crate::ops::prelude::*;

const SUPPRESSION: &[&str] =
    &["boxes", "scores", "most boxes", "overlap threshold", "score threshold", "sigma"];

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::TOPK_V2, Category::Transform, &["input", "k"])
        .shapes(top_k, "The input's shape, with k as its last dimension.")
        .types(&[Type::Like(0), Type::Either(DType::I32, DType::I16)])
        .kernel(Each(kernels::top_k))
        .axes(rows_apart),
    OpDef::new(Op::UNIQUE, Category::Transform, &["input"])
        .shapes(unique, "One element for each distinct value, and an index for each element of the input.")
        .types(&[Type::Like(0), Type::Option(Unique::IDX_OUT_TYPE)])
        .kernel(Each(kernels::unique)),
    OpDef::new(Op::WHERE, Category::Transform, &["condition"])
        .shape(positions, "A row for each true element, and a column for each axis of the condition.")
        .types(&[Type::Is(DType::I64)])
        .values(|ctx, _| true_places(ctx))
        .kernel(One(kernels::true_places)),
    OpDef::new(Op::NON_MAX_SUPPRESSION_V4, Category::Transform, SUPPRESSION.split_at(5).0)
        .shapes(
            suppress,
            "An index for each of the most boxes that it may keep, and their number as a scalar.",
        )
        .types(&[Type::Is(DType::I32)])
        .kernel(Each(suppression::suppress)),
    OpDef::new(Op::NON_MAX_SUPPRESSION_V5, Category::Transform, SUPPRESSION)
        .shapes(
            suppress_softly,
            "An index and a score for each of the most boxes that it may keep, and their number as a scalar.",
        )
        .types(&[Type::Is(DType::I32), Type::Is(DType::F32), Type::Is(DType::I32)])
        .kernel(Each(suppression::suppress)),
];

fn top_k(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    ctx.typed(1, &[DType::I16, DType::I32])?;
    let (mut dims, k) = (ctx.rank_within(0, 1, usize::MAX)?.to_vec(), ctx.size(1)?);
    let last = dims.len() - 1;
    ctx.at_least(&dims[last], &k, "the input's last dimension")?;
    dims[last] = k.at_least(0);
    Ok(vec![dims; 2])
}

fn unique(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    index_option(ctx, Unique::IDX_OUT_TYPE)?;
    let [length] = ctx.ranked(0)?;
    let distinct = match numbers(ctx, 0) {
        Some(numbers) => Dim::Int(numbers.into_iter().collect::<HashSet<_>>().len() as i64),
        None if length.surely_at_most(1) => length.clone(),
        None => ctx.decided_by(0),
    };
    Ok(vec![vec![distinct], vec![length]])
}

fn positions(ctx: &ShapeContext) -> Inferred {
    let rank = if_known(ctx.rank_within(0, 1, usize::MAX))?.map(|dims| Dim::Int(dims.len() as i64));
    let count = numbers(ctx, 0).map(|numbers| numbers.into_iter().filter(|&number| number != 0).count());
    Ok(vec![count.map_or_else(|| ctx.decided_by(0), |count| Dim::Int(count as i64)), rank.into()])
}

fn true_places(ctx: &ShapeContext) -> Option<Vec<Element>> {
    let numbers = numbers(ctx, 0)?;
    let places = places(&sizes_of(ctx, 0)?, |place| Some(place.to_vec()))?;
    let kept = places.into_iter().zip(numbers).filter(|(_, number)| *number != 0);
    Some(kept.flat_map(|(place, _)| place).map(|coordinate| Element::Int(coordinate.into())).collect())
}

/// The operand's elements, if all are known, as integers that are equal or zero where the elements are.
fn numbers(ctx: &ShapeContext, operand: usize) -> Option<Vec<i64>> {
    let number = |element: Element| match element {
        Element::Int(dim) => dim.as_int(),
        // Adding zero turns -0 into 0.
        Element::Float(value) => (!value.is_nan()).then(|| (value + 0.0).to_bits().into()),
        Element::Ratio(..) => None,
    };
    ctx.known_elements(operand)?.into_iter().map(number).collect()
}

fn suppress(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    [0, 1, 3, 4].into_iter().try_for_each(|operand| ctx.typed(operand, &[DType::F32]))?;
    ctx.typed(2, &[DType::I32])?;
    (2..5).try_for_each(|operand| ctx.ranked::<0>(operand).map(drop))?;
    let ([boxes, corners], [scores], most) = (ctx.ranked(0)?, ctx.ranked(1)?, ctx.size(2)?);
    ctx.equal(&corners, &4.into(), "the coordinates of a box and 4")?;
    ctx.equal(&boxes, &scores, "the numbers of boxes and scores")?;
    ctx.at_least(&most, 0, "the most boxes")?;
    Ok(vec![vec![most], Vec::new()])
}

fn suppress_softly(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    ctx.typed(5, &[DType::F32])?;
    ctx.ranked::<0>(5)?;
    let mut shapes = suppress(ctx)?;
    shapes.insert(1, shapes[0].clone());
    Ok(shapes)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn data_decides_a_count() {
        check("in x: f32[5]; v, i = UNIQUE(x) idx_out_type=INT64", "f32 ?, i64 5");
        check("in x: bool[2,3]; y = WHERE(x)", "i64 ?×2");
    }

    #[test]
    fn constants_are_counted() {
        check("v, i = UNIQUE([3,1,3])", "i32 2, i32 3");
        check("y = WHERE([[0.0,1.5],[-0.0,2.0]])", "i64 2×2");
    }

    #[test]
    fn an_operand_limits_the_count() {
        check("in x: f32[?,9]; v, i = TOPK_V2(x, 3)", "f32 N×3, i32 N×3");
        check(
            "in x: f32[2]; v, i = TOPK_V2(x, i16[3])",
            "error: the input's last dimension must be at least 3, but is 2",
        );
        check(
            "in b: f32[6,4]; in s: f32[6]; i, n = NON_MAX_SUPPRESSION_V4(b, s, 10, 0.5, 0.5)",
            "i32 10, i32 scalar",
        );
    }

    #[test]
    fn soft_suppression_adds_scores() {
        check(
            "in b: f32[9,4]; in s: f32[9]; i, t, n = NON_MAX_SUPPRESSION_V5(b, s, 5, 0.5, 0.1, 0.2)",
            "i32 5, f32 5, i32 scalar",
        );
    }
}
