//! Operators that resize an image, or trade its height and width for channels or batch.

use crate::ops::prelude::*;
use crate::schema::{Blockwise, DType, Op, Resize};

const RESIZED: &str = "The input's batch and channels, with the values of the size as height and width.";

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::RESIZE_BILINEAR, Category::Transform, &["input", "size"])
        .carries(0)
        .shape(resize_bilinear, RESIZED)
        .accepts(FLOATS_OR_QUANTIZED),
    OpDef::new(Op::RESIZE_NEAREST_NEIGHBOR, Category::Transform, &["input", "size"])
        .carries(0)
        .shape(|call| resize(call, 0), RESIZED),
    OpDef::new(Op::SPACE_TO_DEPTH, Category::Transform, &["input"])
        .carries(0)
        .shape(
            space_to_depth,
            "Height and width divided by the block size, and channels multiplied by its square.",
        )
        .moves(depth_picks),
    OpDef::new(Op::DEPTH_TO_SPACE, Category::Transform, &["input"])
        .carries(0)
        .shape(
            depth_to_space,
            "Height and width multiplied by the block size, and channels divided by its square.",
        )
        .moves(space_picks),
    OpDef::new(Op::SPACE_TO_BATCH_ND, Category::Transform, &["input", "block shape", "paddings"])
        .carries(0)
        .shape(
            space_to_batch,
            "Each spatial axis padded and divided by its block, and the batch multiplied by all blocks.",
        )
        .moves(batch_picks),
    OpDef::new(Op::BATCH_TO_SPACE_ND, Category::Transform, &["input", "block shape", "crops"])
        .carries(0)
        .shape(
            batch_to_space,
            "Each spatial axis multiplied by its block and cropped, and the batch divided by all blocks.",
        )
        .moves(cropped_picks),
];

fn resize_bilinear(call: &Call) -> Inferred {
    // The kernel checks this only if it can size the output beforehand.
    let is_both = call.node.get(Resize::ALIGN_CORNERS) && call.node.get(Resize::HALF_PIXEL_CENTERS);
    require(!(is_both && call.is_constant(1)), || {
        "align_corners and half_pixel_centers exclude each other".into()
    })?;
    resize(call, 1)
}

fn resize(call: &Call, least: i64) -> Inferred {
    call.typed(1, &[DType::I32])?;
    call.ranked::<1>(1)?;
    let [batch, _, _, channels] = call.ranked(0)?;
    let sizes = call.counted_sizes(1, 2)?;
    sizes.iter().try_for_each(|size| call.at_least(size, least, "each size"))?;
    Ok([vec![batch], sizes, vec![channels]].concat())
}

fn space_to_depth(call: &Call) -> Inferred {
    let ([batch, height, width, channels], block) =
        (call.ranked(0)?, call.positive_option(Blockwise::BLOCK_SIZE)?);
    let rows = call.divide(&height, block, "the input's height")?;
    let columns = call.divide(&width, block, "the input's width")?;
    Ok(vec![batch, rows, columns, channels * block * block])
}

fn depth_to_space(call: &Call) -> Inferred {
    let ([batch, height, width, channels], block) =
        (call.ranked(0)?, call.positive_option(Blockwise::BLOCK_SIZE)?);
    Ok(vec![
        batch,
        height * block,
        width * block,
        call.divide(&channels, block * block, "the input's channels")?,
    ])
}

fn space_to_batch(call: &Call) -> Inferred {
    let (mut dims, blocks) = blocked(call)?;
    for (axis, (block, [before, after])) in (1..).zip(blocks.iter().zip(margins(call, 2, blocks.len())?)) {
        let padded = &dims[axis] + before + after;
        dims[axis] =
            call.divide(&padded, block, format_args!("axis {axis} of the input, with its paddings,"))?;
    }
    dims[0] = &dims[0] * blocks.iter().product::<Dim>();
    Ok(dims)
}

fn batch_to_space(call: &Call) -> Inferred {
    let (mut dims, blocks) = blocked(call)?;
    for (axis, (block, crops)) in (1..).zip(blocks.iter().zip(margins(call, 2, blocks.len())?)) {
        crops.iter().try_for_each(|crop| call.at_least(crop, 0, "each crop"))?;
        let (whole, cropped) = (&dims[axis] * block, crops.iter().sum::<Dim>());
        call.at_least(&whole, &cropped, format_args!("axis {axis} before cropping"))?;
        dims[axis] = whole - cropped;
    }
    dims[0] = call.divide(&dims[0], blocks.iter().product::<Dim>(), "the input's batch")?;
    Ok(dims)
}

/// The input's shape, and a block for each axis between the batch and the channels.
fn blocked(call: &Call) -> Inferred<(Vec<Dim>, Vec<Dim>)> {
    let dims = call.rank_within(0, 3, 4)?;
    call.ranked::<1>(1)?;
    let blocks = call.counted_sizes(1, dims.len() - 2)?;
    blocks.iter().try_for_each(|block| call.at_least(block, 1, "each block"))?;
    Ok((dims.to_vec(), blocks))
}

fn depth_picks(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (block, channels) = (call.node.get(Blockwise::BLOCK_SIZE), *movement::sizes_of(call, 0)?.last()?);
    movement::from_operand(call, 0, shape, |place| {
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

fn space_picks(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (block, channels) = (call.node.get(Blockwise::BLOCK_SIZE), *shape.last()?);
    movement::from_operand(call, 0, shape, |place| {
        let &[batch, row, column, channel] = place.as_slice() else { return None };
        let cell = row % block * block + column % block;
        place.copy_from_slice(&[batch, row / block, column / block, cell * channels + channel]);
        Some(())
    })
}

/// The output's batch counts through the input's batch fastest, and then through the cells of a block.
fn batch_picks(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (sizes, blocks, paddings) = (movement::sizes_of(call, 0)?, call.ints(1).ok()?, call.ints(2).ok()?);
    movement::places(shape, |place| {
        let (mut source, mut cell) = (place.to_vec(), place[0] / sizes[0]);
        source[0] %= sizes[0];
        for (axis, block) in blocks.iter().enumerate().rev() {
            source[axis + 1] = (place[axis + 1] * block + cell % block).checked_sub(paddings[2 * axis])?;
            cell /= block;
        }
        Some(
            movement::flat_index(&source, &sizes)
                .map_or(Pick::Zero, |index| Pick::From { operand: 0, index }),
        )
    })
}

fn cropped_picks(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (blocks, crops) = (call.ints(1).ok()?, call.ints(2).ok()?);
    movement::from_operand(call, 0, shape, |place| {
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
