//! Operators that grow a tensor with margins, with gaps or with copies of itself.

use crate::ops::prelude::*;

const PADDED: &str = "The input's shape, with the paddings added before and after each axis.";

const PAD: OpDef = OpDef::forwarding(Op::PAD, &["input", "paddings", "value"])
    .shape(pad, PADDED)
    .moves(add_margins)
    .axes(|axis| axis.spanned_if(!axis.keeps_size()))
    .axis_operands(&[PairPerAxis(1)]);

pub const DEFINITIONS: &[OpDef] = &[
    PAD.range(with_zeros),
    PAD.for_op(Op::PADV2).range(with_zeros),
    PAD.for_op(Op::MIRROR_PAD)
        .operands(&["input", "paddings"])
        .shape(mirror_pad, PADDED)
        .moves(mirror_margins),
    OpDef::forwarding(Op::TILE, &["input", "multiples"])
        .shape(tile, "Each dimension of the input times its multiple.")
        .moves(repeat_axes)
        .axes(|axis| axis.kept())
        .axis_operands(&[OnePerAxis(1)])
        .traits(&[IdentityAtSameShape]),
    OpDef::forwarding(Op::DILATE, &["input", "dilations", "value"])
        .shape(dilate, "The input's shape, with gaps of the dilation less 1 between elements.")
        .kernel(One(|ctx| ctx.moved(spread_out, 0))),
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

fn mirror_margins(ctx: &mut Movement) -> Option<()> {
    let edge = i64::from(ctx.node.get(MirrorPad::MODE) == Some(MirrorPadMode::REFLECT));
    // An axis has three parts: the input, and a margin on either side. Each is a source, a target, a count and a direction.
    let parts = |(&size, &[before, after]): (&i64, &[i64; 2])| {
        let parts = [
            [before - 1 + edge, 0, before, -1],
            [0, before, size, 1],
            [size - 1 - edge, before + size, after, -1],
        ];
        Vec::from_iter(parts.into_iter().filter(|part| part[2] != 0))
    };
    let (sizes, paddings) = (ctx.sizes(0)?, ctx.ints(1)?);
    sizes.iter().zip(paddings.as_chunks().0).map(parts).multi_cartesian_product().try_for_each(|parts| {
        let (mut from, mut to) = (ctx.view(0)?, ctx.target()?);
        for (axis, [source, target, count, direction]) in parts.into_iter().enumerate() {
            (from, to) = (from.slice(axis, source, count, direction)?, to.slice(axis, target, count, 1)?);
        }
        ctx.copy(0, &from, &to)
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

fn add_margins(ctx: &mut Movement) -> Option<()> {
    if ctx.node.input(2).is_some() {
        ctx.repeat(2)?;
    }
    let inside = ctx.target()?.cropped(ctx.ints(1)?.into_iter().step_by(2), &ctx.sizes(0)?)?;
    ctx.copy(0, &ctx.view(0)?, &inside)
}

fn spread_out(ctx: &mut Movement) -> Option<()> {
    ctx.repeat(2)?;
    let mut axes = ctx.sizes(0)?.into_iter().zip(ctx.ints(1)?).enumerate();
    let places =
        axes.try_fold(ctx.target()?, |view, (axis, (size, dilation))| view.slice(axis, 0, size, dilation))?;
    ctx.copy(0, &ctx.view(0)?, &places)
}

/// Each axis gets a new one before it, along which the input is broadcast.
fn repeat_axes(ctx: &mut Movement) -> Option<()> {
    let (sizes, multiples) = (ctx.sizes(0)?, ctx.ints(1)?);
    let once: Vec<_> = sizes.iter().flat_map(|&size| [1, size]).collect();
    let repeated: Vec<_> = multiples.into_iter().interleave(sizes).collect();
    ctx.fill(0, StridedView::of(&once)?.broadcast(&repeated)?)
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
