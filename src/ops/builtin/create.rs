//! Operators that make a tensor from a description of it.

use std::iter::successors;

use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::FILL, Category::Transform, &["shape", "value"])
        .shape(fill, "The values of the shape.")
        .types(&[Type::Like(1)])
        .moves(|ctx| ctx.repeat(1)),
    OpDef::new(Op::ZEROS_LIKE, Category::Transform, &["input"])
        .shape(like_input, LIKE_INPUT)
        .moves(|_| Some(()))
        .range(with_zeros),
    OpDef::new(Op::RANGE, Category::Transform, &["start", "limit", "delta"])
        .shape(range, "The number of steps of delta from the start to the limit.")
        .values(range_values)
        .kernel(One(count_up)),
    OpDef::new(Op::ONE_HOT, Category::Transform, &["indices", "depth", "on value", "off value"])
        .shape(one_hot, "The indices' shape, with the depth inserted at the axis.")
        .types(&[Type::Like(2)])
        .moves(mark_indices)
        .axes(|axis| axis.beside_new(axis.ctx.node.get(OneHot::AXIS))),
];

fn fill(ctx: &ShapeContext) -> Inferred {
    ctx.ranked::<0>(1)?;
    spelled_shape(ctx, 0)
}

fn range(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, &[DType::F32, DType::I32, DType::I64])?;
    ctx.same_type(0..3)?;
    let scalar = |operand| -> Inferred<Element> {
        ctx.ranked::<0>(operand)?;
        match ctx.known_elements(operand).as_deref() {
            Some([known, ..]) if *known != Element::UNKNOWN => Ok(known.clone()),
            _ => Ok(Element::Int(ctx.decided_by(operand))),
        }
    };
    let count = match [scalar(0)?, scalar(1)?, scalar(2)?] {
        [Element::Float(start), Element::Float(limit), Element::Float(delta)] => {
            float_steps(start, limit, delta)?
        }
        [start, limit, delta] => integer_steps(ctx, start.to_dim(), limit.to_dim(), delta.to_dim())?,
    };
    Ok(vec![count])
}

/// Counts in single precision, as the kernel does: 0 to 0.3 by 0.1 takes 3 steps, where doubles would take 4.
fn float_steps(start: f32, limit: f32, delta: f32) -> Inferred<Dim> {
    let count = ((limit - start) / delta).abs().ceil();
    let approaches = (delta > 0.0 && start <= limit) || (delta < 0.0 && start >= limit);
    require!(approaches && count.is_finite(), "steps of {delta} never lead from {start} to {limit}");
    Ok(Dim::Int(count as i64))
}

fn integer_steps(ctx: &ShapeContext, start: Dim, limit: Dim, delta: Dim) -> Inferred<Dim> {
    require!(delta != 0, "delta must not be 0");
    if delta.surely_at_least(0) {
        ctx.at_least(&limit, &start, "the limit of a rising range")?;
        Ok((limit - start).ceil_div(delta))
    } else if delta.surely_at_most(0) {
        ctx.at_least(&start, &limit, "the start of a falling range")?;
        Ok((start - limit).ceil_div(-&delta))
    } else {
        Ok(ctx.decided_by(2))
    }
}

fn one_hot(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, INDEX_TYPES)?;
    ctx.same_type([2, 3])?;
    ctx.single(2)?;
    ctx.single(3)?;
    let (depth, axis) = (ctx.size(1)?, ctx.node.get(OneHot::AXIS));
    ctx.at_least(&depth, 0, "the depth")?;
    ctx.at_least(&axis.into(), -1, "the axis")?;
    let mut dims = ctx.shape(0)?.to_vec();
    dims.insert(axis_in(axis, dims.len() + 1)?, depth);
    Ok(dims)
}

fn mark_indices(ctx: &mut Movement) -> Option<()> {
    let axis = axis_in(ctx.node.get(OneHot::AXIS), ctx.shape.len()).ok()?;
    let (depth, inner) = (ctx.shape[axis], ctx.shape[axis + 1..].iter().product::<i64>());
    ctx.repeat(3)?;
    let mut hot = (0..).zip(ctx.ints(0)?).filter(|(_, index)| (0..depth).contains(index));
    hot.try_for_each(|(at, index)| ctx.copy_run(2, 0, (at / inner * depth + index) * inner + at % inner, 1))
}

/// The kernel adds delta again and again, rather than multiplying it.
fn range_values(ctx: &ShapeContext, shape: &[i64]) -> Option<Vec<Element>> {
    let [start, delta] = [0, 2].map(|operand| ctx.known_elements(operand)?.pop());
    let (start, delta) = start.zip(delta)?;
    let steps = successors(Some(start), |value| Some(arithmetic::add(&[value.clone(), delta.clone()])));
    Some(steps.take(*shape.first()? as usize).collect())
}

/// The runtime adds the step again and again, so a float's rounding errors build up.
fn count_up(ctx: &KernelContext) -> Evaluated {
    let count = ctx.count()?;
    if ctx.output_dtype(0)? == DType::F32 {
        let (start, step) = (ctx.scalar(0)? as f32, ctx.scalar(2)? as f32);
        return ctx.result(successors(Some(start), |value| Some(value + step)).take(count).collect());
    }
    let (start, step) = (ctx.integers(0)?.pop(), ctx.integers(2)?.pop());
    ctx.integer_result(successors(start, |value| value.checked_add(step?)).take(count).collect())
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn a_range_counts_its_steps() {
        check("y = RANGE(0.0, 0.3, 0.1)", "f32 3");
        check("y = RANGE(7, 0, -3)", "i32 3");
        check("in n: i32[]; y = RANGE(0, n, 1)", "i32 ?");
        check("y = RANGE(0, 5, -1)", "error: the start of a falling range must be at least 5, but is 0");
        check("y = RANGE(0.0, 1.0, 0.0)", "error: steps of 0 never lead from 0 to 1");
    }

    #[test]
    fn values_give_the_type() {
        check("y = FILL(i64[2,3], 1.5)", "f32 2×3");
        check("y = FILL([-2], 1)", "error: each size must be at least 0, but is -2");
        check("in i: i32[?,2]; y = ONE_HOT(i, [5], 1.0, 0.0) axis=-1", "f32 N×2×5");
        check(
            "in i: i32[2]; y = ONE_HOT(i, 5, 1.0, 0.0) axis=-2",
            "error: the axis must be at least -1, but is -2",
        );
    }
}
