//! Operators that grow a tensor with margins, with gaps or with copies of itself.

use crate::ops::prelude::*;

const PADDED: &str = "The input's shape, with the paddings added before and after each axis.";

const PAD: OpDef = OpDef::forwarding(Op::PAD, &["input", "paddings", "value"])
    .shape(pad, PADDED)
    .moves(pad_picks)
    .axes(|axis| axis.kept_unless(!axis.keeps_size()))
    .axis_operands(&[PairPerAxis(1)]);

pub const DEFINITIONS: &[OpDef] = &[
    PAD.range(with_zeros),
    PAD.for_op(Op::PADV2).range(with_zeros),
    PAD.for_op(Op::MIRROR_PAD)
        .operands(&["input", "paddings"])
        .shape(mirror_pad, PADDED)
        .moves(mirrored_picks),
    OpDef::forwarding(Op::TILE, &["input", "multiples"])
        .shape(tile, "Each dimension of the input times its multiple.")
        .moves(tile_picks)
        .axes(|axis| axis.kept())
        .axis_operands(&[OnePerAxis(1)])
        .traits(&[IdentityAtSameShape]),
    OpDef::forwarding(Op::DILATE, &["input", "dilations", "value"])
        .shape(dilate, "The input's shape, with gaps of the dilation less 1 between elements."),
];

fn pad(ctx: &ShapeContext) -> Inferred {
    if ctx.has(2) {
        ctx.same_type([0, 2])?;
        ctx.single(2)?;
    }
    padded(ctx, |_, _, _| Ok(()))
}

fn mirror_pad(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, INDEX_TYPES)?;
    // REFLECT does not repeat the edge, so it has one element less to copy.
    let edge = match ctx.node.get(MirrorPad::MODE) {
        Some(MirrorPadMode::REFLECT) => 1,
        Some(MirrorPadMode::SYMMETRIC) => 0,
        _ => return Err(invalid!("mode must be REFLECT or SYMMETRIC")),
    };
    padded(ctx, |axis, size, padding| {
        ctx.at_least(size, padding + edge, format_args!("axis {axis} of the input"))
    })
}

fn mirrored_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (sizes, paddings) = (sizes_of(ctx, 0)?, ctx.ints(1).ok()?);
    let edge = i64::from(ctx.node.get(MirrorPad::MODE) == Some(MirrorPadMode::REFLECT));
    from_operand(ctx, 0, shape, |place| {
        for ((at, &size), before) in place.iter_mut().zip(&sizes).zip(paddings.iter().step_by(2)) {
            *at = match *at - before {
                inside if inside < 0 => edge - 1 - inside,
                inside if inside >= size => 2 * size - 1 - edge - inside,
                inside => inside,
            };
        }
        Some(())
    })
}

fn dilate(ctx: &ShapeContext) -> Inferred {
    ctx.same_type([0, 2])?;
    ctx.typed(1, &[DType::I32])?;
    let input = ctx.rank_within(0, 1, usize::MAX)?;
    Ok(input
        .iter()
        .zip(ctx.counted_sizes(1, input.len())?)
        .map(|(size, factor)| (size - 1) * factor + 1)
        .collect())
}

/// `check` sees each padding, with its axis and that axis's size.
fn padded(ctx: &ShapeContext, check: impl Fn(usize, &Dim, &Dim) -> Inferred<()>) -> Inferred {
    let input = input_dims(ctx, 1, 2)?;
    let grow = |(axis, (size, paddings)): (usize, (&Dim, [Dim; 2]))| {
        for padding in &paddings {
            ctx.at_least(padding, 0, "each padding")?;
            check(axis, size, padding)?;
        }
        Ok(size + paddings.into_iter().sum::<Dim>())
    };
    input.iter().zip(margins(ctx, 1, input.len())?).enumerate().map(grow).collect()
}

fn tile(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, INDEX_TYPES)?;
    let input = input_dims(ctx, 1, 1)?;
    let repeat = |(size, multiple): (&Dim, Dim)| {
        ctx.at_least(&multiple, 0, "each multiple")?;
        Ok(size * multiple)
    };
    input.iter().zip(ctx.counted_sizes(1, input.len())?).map(repeat).collect()
}

fn pad_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (sizes, paddings) = (sizes_of(ctx, 0)?, ctx.ints(1).ok()?);
    let margin = if ctx.has(2) { Pick::From { operand: 2, index: 0 } } else { Pick::Zero };
    places(shape, |place| {
        let inside =
            offset(place.iter().zip(paddings.iter().step_by(2)).map(|(at, before)| at - before), &sizes);
        Some(inside.map_or(margin, |index| Pick::From { operand: 0, index }))
    })
}

fn tile_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let sizes = sizes_of(ctx, 0)?;
    from_operand(ctx, 0, shape, |place| {
        place.iter_mut().zip(&sizes).try_for_each(|(at, &size)| at.checked_rem(size).map(|rest| *at = rest))
    })
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn paddings_add() {
        check("in x: f32[?,3]; y = PAD(x, i64[[1,2],[0,1]])", "f32 (N + 3)×4");
        check("in x: f32[3]; y = PAD(x, [[-1,2]])", "error: each padding must be at least 0, but is -1");
        check("in x: f32[3]; y = MIRROR_PAD(x, [[3,0]]) mode=SYMMETRIC", "f32 6");
        check(
            "in x: f32[3]; y = MIRROR_PAD(x, [[3,0]]) mode=REFLECT",
            "error: axis 0 of the input must be at least 4, but is 3",
        );
    }

    #[test]
    fn multiples_multiply() {
        check("in x: f32[?,3]; y = TILE(x, [2,0])", "f32 (2 * N)×0");
        check("in x: f32[2,3]; in m: i32[2]; y = TILE(x, m)", "f32 ?×?");
    }

    #[test]
    fn a_value_fills_margins_or_gaps() {
        check("in x: f32[?,3]; y = PADV2(x, [[0,0],[1,1]], 0.5)", "f32 N×5");
        check("in x: f32[?,3]; y = DILATE(x, [2,3], 0.0)", "f32 (2 * N - 1)×7");
    }
}
