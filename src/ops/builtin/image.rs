//! Operators that resize an image, or trade its height and width for channels or batch.

use super::resize;
use crate::ops::prelude::*;

const RESIZED: &str = "The input's batch and channels, with the values of the size as height and width.";

const BLOCKS: OpDef = OpDef::forwarding(Op::SPACE_TO_DEPTH, &["input"]).axes(only_batch_apart);

const RESIZE: OpDef = OpDef::forwarding(Op::RESIZE_BILINEAR, &["input", "size"])
    .axes(|axis| axis.kept_unless(!axis.keeps_size()));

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
        .moves(depth_picks)
        .traits(&[IdentityAtSameShape]),
    BLOCKS
        .for_op(Op::DEPTH_TO_SPACE)
        .shape(
            depth_to_space,
            "Height and width multiplied by the block size, and channels divided by its square.",
        )
        .moves(space_picks)
        .traits(&[IdentityAtSameShape]),
    BLOCKS
        .for_op(Op::SPACE_TO_BATCH_ND)
        .operands(&["input", "block shape", "paddings"])
        .shape(
            space_to_batch,
            "Each spatial axis padded and divided by its block, and the batch multiplied by all blocks.",
        )
        .moves(batch_picks)
        .range(with_zeros),
    BLOCKS
        .for_op(Op::BATCH_TO_SPACE_ND)
        .operands(&["input", "block shape", "crops"])
        .shape(
            batch_to_space,
            "Each spatial axis multiplied by its block and cropped, and the batch divided by all blocks.",
        )
        .moves(cropped_picks),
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

fn depth_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (block, channels) = (ctx.node.get(Blockwise::BLOCK_SIZE), *sizes_of(ctx, 0)?.last()?);
    from_operand(ctx, 0, shape, |place| {
        let &[batch, row, column, channel] = place.as_slice() else { return None };
        let cell = channel / channels;
        place.copy_from_slice(&[
            batch,
            row * block + cell / block,
            column * block + cell % block,
            channel % channels,
        ]);
        Some(())
    })
}

fn space_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (block, channels) = (ctx.node.get(Blockwise::BLOCK_SIZE), *shape.last()?);
    from_operand(ctx, 0, shape, |place| {
        let &[batch, row, column, channel] = place.as_slice() else { return None };
        let cell = row % block * block + column % block;
        place.copy_from_slice(&[batch, row / block, column / block, cell * channels + channel]);
        Some(())
    })
}

/// The output's batch counts through the input's batch fastest, and then through the cells of a block.
fn batch_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (sizes, blocks, paddings) = (sizes_of(ctx, 0)?, ctx.ints(1).ok()?, ctx.ints(2).ok()?);
    places(shape, |place| {
        let (mut source, mut cell) = (place.to_vec(), place[0] / sizes[0]);
        source[0] %= sizes[0];
        for (axis, block) in blocks.iter().enumerate().rev() {
            source[axis + 1] = (place[axis + 1] * block + cell % block).checked_sub(paddings[2 * axis])?;
            cell /= block;
        }
        Some(flat_index(&source, &sizes).map_or(Pick::Zero, |index| Pick::From { operand: 0, index }))
    })
}

fn cropped_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (blocks, crops) = (ctx.ints(1).ok()?, ctx.ints(2).ok()?);
    from_operand(ctx, 0, shape, |place| {
        let mut cell = 0;
        for (axis, block) in blocks.iter().enumerate() {
            let uncropped = place[axis + 1].checked_add(crops[2 * axis])?;
            place[axis + 1] = uncropped / block;
            cell = cell * block + uncropped % block;
        }
        place[0] += cell * shape[0];
        Some(())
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
