//! Operators that resize an image, or trade its height and width for channels or batch.

use num_integer::div_ceil;

use super::resize;
use crate::ops::prelude::*;

/// No real model has a block of more cells, and going through them would take long.
const MAX_CELLS: i64 = 1 << 16;

const RESIZED: &str = "The input's batch and channels, with the values of the size as height and width.";

const BLOCKS: OpDef = OpDef::forwarding(Op::SPACE_TO_DEPTH, &["input"]).axes(any_image_size);

const RESIZE: OpDef = OpDef::forwarding(Op::RESIZE_BILINEAR, &["input", "size"])
    .axes(|axis| axis.spanned_if(!axis.keeps_size()));

pub const DEFINITIONS: &[OpDef] = &[
    RESIZE
        .for_op(Op::RESIZE_BILINEAR)
        .shape(resize_bilinear, RESIZED)
        .kernel(One(resize::bilinear))
        .range(|ctx| ctx.all.summed().or(Range::between(0.0, 0.0)))
        .traits(&[LinearPerChannel]),
    RESIZE
        .for_op(Op::RESIZE_NEAREST_NEIGHBOR)
        .shape(|ctx| resize(ctx, 0), RESIZED)
        .kernel(One(resize::nearest))
        .traits(&[LinearPerChannel, Selects]),
    BLOCKS
        .for_op(Op::SPACE_TO_DEPTH)
        .shape(
            space_to_depth,
            "Height and width divided by the block size, and channels multiplied by its square.",
        )
        .moves(|ctx| swap_blocks(ctx, ctx.shape, true))
        .traits(&[IdentityAtSameShape]),
    BLOCKS
        .for_op(Op::DEPTH_TO_SPACE)
        .shape(
            depth_to_space,
            "Height and width multiplied by the block size, and channels divided by its square.",
        )
        .moves(|ctx| swap_blocks(ctx, &ctx.sizes(0)?, false))
        .traits(&[IdentityAtSameShape]),
    BLOCKS
        .for_op(Op::SPACE_TO_BATCH_ND)
        .operands(&["input", "block shape", "paddings"])
        .shape(
            space_to_batch,
            "Each spatial axis padded and divided by its block, and the batch multiplied by all blocks.",
        )
        .moves(|ctx| deal_blocks(ctx, [&ctx.sizes(0)?, ctx.shape], |views| views))
        .range(with_zeros),
    BLOCKS
        .for_op(Op::BATCH_TO_SPACE_ND)
        .operands(&["input", "block shape", "crops"])
        .shape(
            batch_to_space,
            "Each spatial axis multiplied by its block and cropped, and the batch divided by all blocks.",
        )
        .moves(|ctx| deal_blocks(ctx, [ctx.shape, &ctx.sizes(0)?], |[image, dealt]| [dealt, image])),
];

fn resize_bilinear(ctx: &ShapeContext) -> Inferred {
    // The kernel checks this only if it can size the output beforehand.
    let is_both = ctx.node.get(Resize::ALIGN_CORNERS) && ctx.node.get(Resize::HALF_PIXEL_CENTERS);
    require!(!(is_both && ctx.is_constant(1)), "align_corners and half_pixel_centers exclude each other");
    resize(ctx, 1)
}

fn resize(ctx: &ShapeContext, least: i64) -> Inferred {
    ctx.typed(1, INDEX_TYPES)?;
    ctx.ranked::<1>(1)?;
    let [batch, _, _, channels] = ctx.ranked(0)?;
    let sizes = ctx.counted_sizes(1, 2)?;
    sizes.iter().try_for_each(|size| ctx.at_least(size, least, "each size"))?;
    Ok([vec![batch], sizes, vec![channels]].concat())
}

fn space_to_depth(ctx: &ShapeContext) -> Inferred {
    let ([batch, height, width, channels], block) =
        (ctx.ranked(0)?, ctx.positive_option(Blockwise::BLOCK_SIZE)?);
    let rows = ctx.divide(&height, block, "the input's height")?;
    let columns = ctx.divide(&width, block, "the input's width")?;
    Ok(vec![batch, rows, columns, channels * block * block])
}

fn depth_to_space(ctx: &ShapeContext) -> Inferred {
    let ([batch, height, width, channels], block) =
        (ctx.ranked(0)?, ctx.positive_option(Blockwise::BLOCK_SIZE)?);
    Ok(vec![
        batch,
        height * block,
        width * block,
        ctx.divide(&channels, block * block, "the input's channels")?,
    ])
}

fn space_to_batch(ctx: &ShapeContext) -> Inferred {
    let (mut dims, blocks) = blocked(ctx)?;
    for (axis, (block, [before, after])) in (1..).zip(blocks.iter().zip(margins(ctx, 2, blocks.len())?)) {
        let padded = &dims[axis] + before + after;
        dims[axis] =
            ctx.divide(&padded, block, format_args!("axis {axis} of the input, with its paddings,"))?;
    }
    dims[0] = &dims[0] * blocks.iter().product::<Dim>();
    Ok(dims)
}

fn batch_to_space(ctx: &ShapeContext) -> Inferred {
    let (mut dims, blocks) = blocked(ctx)?;
    for (axis, (block, crops)) in (1..).zip(blocks.iter().zip(margins(ctx, 2, blocks.len())?)) {
        crops.iter().try_for_each(|crop| ctx.at_least(crop, 0, "each crop"))?;
        let (whole, cropped) = (&dims[axis] * block, crops.iter().sum::<Dim>());
        ctx.at_least(&whole, &cropped, format_args!("axis {axis} before cropping"))?;
        dims[axis] = whole - cropped;
    }
    dims[0] = ctx.divide(&dims[0], blocks.iter().product::<Dim>(), "the input's batch")?;
    Ok(dims)
}

/// The input's shape, and a block for each axis between the batch and the channels.
fn blocked(ctx: &ShapeContext) -> Inferred<(Vec<Dim>, Vec<Dim>)> {
    let dims = ctx.rank_within(0, 3, 4)?;
    ctx.ranked::<1>(1)?;
    let blocks = ctx.counted_sizes(1, dims.len() - 2)?;
    blocks.iter().try_for_each(|block| ctx.at_least(block, 1, "each block"))?;
    Ok((dims.to_vec(), blocks))
}

/// `deep` is the shape with the blocks in its channels. Either way, a block's rows trade places with the columns of blocks.
fn swap_blocks(ctx: &mut Movement, deep: &[i64], to_depth: bool) -> Option<()> {
    let (block, &[batch, rows, columns, channels]) = (ctx.node.get(Blockwise::BLOCK_SIZE), deep) else {
        return None;
    };
    let [outer, inner] = if to_depth { [block, columns] } else { [columns, block] };
    ctx.fill(
        0,
        StridedView::of(&[batch, rows, outer, inner, channels.checked_div(block)?])?
            .permuted(&[0, 1, 3, 2, 4])?,
    )
}

/// Each cell of the block has a batch of its own in the dealt tensor. `order` puts the source of each pair of views first.
fn deal_blocks(
    ctx: &mut Movement,
    [image, dealt]: [&[i64]; 2],
    order: fn([StridedView; 2]) -> [StridedView; 2],
) -> Option<()> {
    let (blocks, margins) = (ctx.ints(1)?, ctx.ints(2)?);
    let cells = dealt.first()?.checked_div(image[0]).filter(|&cells| cells <= MAX_CELLS)?;
    (0..cells).try_for_each(|cell| {
        let (mut spread, mut dense) =
            (StridedView::of(image)?, StridedView::of(dealt)?.slice(0, cell * image[0], image[0], 1)?);
        let mut rest = cell;
        for (at, &block) in blocks.iter().enumerate().rev() {
            // Position `i` of the dealt tensor is `i × block + shift` in the image.
            let (axis, shift) = (at + 1, rest.checked_rem(block)?.checked_sub(*margins.get(2 * at)?)?);
            let reaching =
                |bound: i64| Some(div_ceil(bound.checked_sub(shift)?, block).max(0).min(*dealt.get(axis)?));
            let (first, end) = (reaching(0)?, reaching(*image.get(axis)?)?);
            spread = spread.slice(axis, first.checked_mul(block)?.checked_add(shift)?, end - first, block)?;
            dense = dense.slice(axis, first, end - first, 1)?;
            rest /= block;
        }
        let [from, to] = order([spread, dense]);
        ctx.copy(0, &from, &to)
    })
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn a_resize_is_told_its_size() {
        check("in x: f32[?,4,4,3]; y = RESIZE_BILINEAR(x, [8,6])", "f32 N×8×6×3");
        check("in x: f32[1,4,4,3]; in s: i32[2]; y = RESIZE_NEAREST_NEIGHBOR(x, s)", "f32 1×?×?×3");
        check(
            "in x: f32[1,4,4,3]; y = RESIZE_BILINEAR(x, [8,0])",
            "error: each size must be at least 1, but is 0",
        );
    }

    #[test]
    fn blocks_move_between_axes() {
        check("in x: f32[1,?4,6,3]; y = SPACE_TO_DEPTH(x) block_size=2", "f32 1×(H // 2)×3×12");
        check("in x: f32[1,2,3,4]; y = DEPTH_TO_SPACE(x) block_size=1", "f32 1×2×3×4");
        check(
            "in x: f32[1,2,3,6]; y = DEPTH_TO_SPACE(x) block_size=2",
            "error: the input's channels must be a multiple of 4, but is 6",
        );
        check("in x: f32[?,5,6,3]; y = SPACE_TO_BATCH_ND(x, [2,3], [[1,0],[0,0]])", "f32 (6 * N)×3×2×3");
        check("in x: f32[4,3,5]; y = BATCH_TO_SPACE_ND(x, [2], [[1,0]])", "f32 2×5×5");
    }
}
