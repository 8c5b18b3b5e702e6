//! Broadcasting as an operator of its own.

use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::forwarding(Op::BROADCAST_TO, &["input", "shape"])
        .shape(broadcast_to, "The values of the shape.")
        .moves(|ctx| ctx.fill(0, ctx.view(0)?.broadcast(ctx.shape)?))
        .axes(|axis| axis.aligned_right())
        .traits(&[IdentityAtSameShape]),
    OpDef::new(Op::BROADCAST_ARGS, Category::Shape, &["left shape", "right shape"])
        .shape(longer, "The length of the longer shape.")
        .values(|ctx, _| Some(common(ctx).ok()?.into_iter().map(Element::Int).collect()))
        .kernel(One(broadcast_sizes)),
];

fn broadcast_to(ctx: &ShapeContext) -> Inferred {
    let mut dims = spelled_shape(ctx, 1)?;
    let input = if_known(ctx.rank_within(0, 0, dims.len()))?.unwrap_or_default();
    for (target, size) in dims.iter_mut().rev().zip(input.iter().rev()) {
        // Only the input may stretch.
        if size.surely_differs(1) || *target == 1 {
            *target = ctx.equal(target, size, "a size in the shape and the input's, unless that is 1,")?;
        } else {
            ctx.broadcast(std::slice::from_ref(size), std::slice::from_ref(target))?;
        }
    }
    Ok(dims)
}

fn longer(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, INDEX_TYPES)?;
    ctx.same_type([0, 1])?;
    let ([left], [right]) = (ctx.ranked(0)?, ctx.ranked(1)?);
    if_known(common(ctx))?;
    Ok(vec![left.at_least(right)])
}

fn common(ctx: &ShapeContext) -> Inferred {
    ctx.broadcast(&ctx.sizes(0)?, &ctx.sizes(1)?)
}

fn broadcast_sizes(ctx: &KernelContext) -> Evaluated {
    let shapes = [ctx.integers(0)?, ctx.integers(1)?];
    let size = |from_end| {
        let sizes = shapes
            .iter()
            .filter_map(move |shape| shape.iter().rev().nth(from_end))
            .filter(|&&size| size != 1);
        ensure_valid(sizes.clone().all_equal(), "the shapes do not broadcast")?;
        Ok(sizes.copied().next().unwrap_or(1))
    };
    ctx.integer_result((0..ctx.count()?).rev().map(size).collect::<Evaluated<_>>()?)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn only_the_input_stretches() {
        check("in x: f32[1,3]; y = BROADCAST_TO(x, i64[4,2,3])", "f32 4×2×3");
        check("in x: f32[1,3]; in s: i32[2]; y = BROADCAST_TO(x, s)", "f32 ?×3");
        check(
            "in x: f32[2,3]; y = BROADCAST_TO(x, [1,3])",
            "error: a size in the shape and the input's, unless that is 1, must be equal, but are 1 and 2",
        );
    }

    #[test]
    fn shapes_broadcast_together() {
        check("in a: i32[3]; y = BROADCAST_ARGS(a, [1])", "i32 3");
        check("y = BROADCAST_ARGS([2,3], [4])", "error: 2×3 and 4 do not broadcast");
    }
}
