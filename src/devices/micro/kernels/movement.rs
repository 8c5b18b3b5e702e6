//! Operators that move, pick or make elements.

use itertools::Itertools;

use super::prelude::*;

const MAX_CONCATENATED: usize = 10;
const SLICED: &[DType] = &[F32, I8, I16, I32, Bool];

const PAD: Kernel =
    builtin(Op::PAD, "AddPad").data(56).types(UP_TO_32).up_to_rank(5).checks_output_shape().rule(pad);
const SPLIT: Kernel = builtin(Op::SPLIT, "AddSplit").options(4).any_rank().memory(opens_one_tensor);
const BLOCKS: Kernel =
    builtin(Op::DEPTH_TO_SPACE, "AddDepthToSpace").options(4).types(UP_TO_8).memory(copies_output_shape);
const GATHER_ND: Kernel =
    builtin(Op::GATHER_ND, "AddGatherNd").types(UP_TO_8).any_rank().memory(copies_output_shape);
const RESIZE: Kernel = builtin(Op::RESIZE_BILINEAR, "AddResizeBilinear").options(2);
const BATCH_TO_SPACE: Kernel =
    builtin(Op::BATCH_TO_SPACE_ND, "AddBatchToSpaceNd").types(UP_TO_8).up_to_rank(4).rule(has_int32_blocks);

pub const KERNELS: &[Kernel] = &[
    builtin(Op::RESHAPE, "AddReshape").options(36).any_rank().checks_output_shape().rule(keeps_type).memory(
        |op, memory| match op.output(0)?.tensor.shape.contains(&-1) {
            true => copies_output_shape(op, memory),
            false => Ok(()),
        },
    ),
    builtin(Op::SQUEEZE, "AddSqueeze").options(36).up_to_rank(8).checks_output_shape().rule(keeps_type),
    builtin(Op::EXPAND_DIMS, "AddExpandDims").types(UP_TO_16).checks_output_shape().rule(|op| {
        is_constant_int32(op.input(1)?)?;
        op.input(1)?.has_rank(0..=1)
    }),
    builtin(Op::TRANSPOSE, "AddTranspose").types(UP_TO_16).up_to_rank(5).rule(|op| {
        let permutation = op.input(1)?;
        is_constant_int32(permutation)?;
        let negative = permutation.ints().unwrap_or_default().into_iter().find(|&axis| axis < 0);
        permutation.must(negative.is_none(), "have no negative axis", negative.unwrap_or(0))
    }),
    builtin(Op::CONCATENATION, "AddConcatenation")
        .up_to_rank(6)
        .decompresses(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9])
        .options(8)
        .data(80)
        .types(&[F32, I8, I16, I32, I64, Bool])
        .rule(concatenation),
    builtin(Op::PACK, "AddPack")
        .options(8)
        .types(UP_TO_64)
        .any_rank()
        .rule(has_one_type)
        .memory(opens_one_tensor),
    builtin(Op::UNPACK, "AddUnpack").options(8).types(UP_TO_32).any_rank().memory(opens_one_tensor),
    SPLIT.rule(|op| splits(op, op.input(1)?, op.input(0)?)),
    SPLIT.serving(Op::SPLIT_V, "AddSplitV").rule(|op| splits(op, op.input(0)?, op.input(2)?)),
    builtin(Op::SLICE, "AddSlice").types(SLICED).up_to_rank(5).rule(|op| {
        op.input(1)?.has_type(&[I32, I64])?;
        op.input(2)?.has_type_of(op.input(1)?)
    }),
    builtin(Op::STRIDED_SLICE, "AddStridedSlice")
        .options(24)
        .data(84)
        .types(SLICED)
        .up_to_rank(4)
        .checks_output_shape()
        .rule(strided_slice),
    builtin(Op::DYNAMIC_UPDATE_SLICE, "AddDynamicUpdateSlice").types(UP_TO_32).rule(|op| {
        op.input(0)?.has_rank(1..=6)?;
        op.input(1)?.has_type_of(op.input(0)?)?;
        op.input(2)?.has_type(&[I32, I64])
    }),
    PAD,
    PAD.serving(Op::PADV2, "AddPadV2"),
    builtin(Op::MIRROR_PAD, "AddMirrorPad").options(4).data(20).types(UP_TO_8).any_rank().memory(
        |op, memory| {
            let rank = op.input(0)?.stored_shape().len() as u64;
            (0..2).for_each(|_| memory.borrow(rank, 4));
            Ok(())
        },
    ),
    GATHER_ND.serving(Op::GATHER, "AddGather").options(8).rule(|op| op.input(1)?.has_type(&[I32])),
    GATHER_ND.rule(|op| {
        let indices = op.input(1)?;
        indices.has_type(&[I32])?;
        let depth = indices.shape().last().copied().unwrap_or(0);
        indices.must(depth <= 5, "pick along at most 5 axes", depth)
    }),
    builtin(Op::EMBEDDING_LOOKUP, "AddEmbeddingLookup").any_rank().rule(embedding_lookup).memory(
        |op, memory| {
            memory.keep(1, 16);
            copies_output_shape(op, memory)
        },
    ),
    builtin(Op::REVERSE_V2, "AddReverseV2")
        .up_to_rank(6)
        .types(&[F32, I8, U8, I16, I32, I64, Bool])
        .rule(reverse),
    BLOCKS,
    BLOCKS.serving(Op::SPACE_TO_DEPTH, "AddSpaceToDepth"),
    BATCH_TO_SPACE,
    BATCH_TO_SPACE.serving(Op::SPACE_TO_BATCH_ND, "AddSpaceToBatchNd").data(4).rule(space_to_batch),
    RESIZE.types(UP_TO_8).rule(|op| {
        let is_both = op.get(Resize::ALIGN_CORNERS) && op.get(Resize::HALF_PIXEL_CENTERS);
        require(!is_both, "it must not have both align_corners and half_pixel_centers", "")?;
        is_constant_int32(op.input(1)?)
    }),
    RESIZE
        .serving(Op::RESIZE_NEAREST_NEIGHBOR, "AddResizeNearestNeighbor")
        .types(UP_TO_16)
        .rule(|op| is_constant_int32(op.input(1)?)),
    builtin(Op::BROADCAST_TO, "AddBroadcastTo").up_to_rank(5).checks_output_shape().rule(|op| {
        op.input(1)?.has_constant_values()?;
        keeps_type(op)
    }),
    builtin(Op::BROADCAST_ARGS, "AddBroadcastArgs").types(&[I32, I64]).rule(has_one_type),
    builtin(Op::SHAPE, "AddShape").options(4).any_rank().rule(|op| op.output(0)?.has_type(&[I32])),
    builtin(Op::ZEROS_LIKE, "AddZerosLike").types(&[F32, I8, I32, I64]).rule(|op| match op.output(0)? {
        output if output.dtype == I8 => is_filled_with_stored_zeros(output, "zero point 0"),
        _ => Ok(()),
    }),
    builtin(Op::FILL, "AddFill").checks_output_shape().rule(|op| {
        let value = op.input(1)?;
        op.input(0)?.has_constant_values()?;
        value.has_type(&[F32, I8, I32])?;
        value.has_rank(0..=0)?;
        op.output(0)?.has_type_of(value)
    }),
];

fn keeps_type(op: &OpSignature) -> Check {
    op.output(0)?.has_type_of(op.input(0)?)
}

fn concatenation(op: &OpSignature) -> Check {
    op.has_inputs(0..=MAX_CONCATENATED)?;
    has_no_activation(op)?;
    has_one_type(op)?;
    has_symmetric_int16(op)?;
    let output = op.output(0)?;
    op.inputs().filter(|part| part.dtype == I8).try_for_each(|part| part.has_quantization_of(output))
}

fn splits(op: &OpSignature, input: Operand, axis: Operand) -> Check {
    input.has_type(UP_TO_32)?;
    axis.has_constant_values()?;
    op.outputs().try_for_each(|output| output.has_type_of(input))
}

/// The kernel knows neither mask, and reads one entry for each axis.
fn strided_slice(op: &OpSignature) -> Check {
    let rank = op.input(0)?.rank();
    for position in 1..=3 {
        let bounds = op.input(position)?;
        is_constant_int32(bounds)?;
        bounds.must(bounds.elements() >= rank as i64, "have an entry for each axis", bounds.elements())?;
    }
    require(!op.is_set(StridedSlice::ELLIPSIS_MASK), "it must have no ellipsis_mask", "")?;
    require(!op.is_set(StridedSlice::NEW_AXIS_MASK), "it must have no new_axis_mask", "")?;
    let starts_at_zero = || op.optional(1)?.ints().filter(|starts| starts.iter().all(|&start| start == 0));
    require(!op.get(StridedSlice::OFFSET) || starts_at_zero().is_some(), "it must not set offset", "")
}

fn pad(op: &OpSignature) -> Check {
    is_constant_int32(op.input(1)?)?;
    let (Some(value), output) = (op.optional(2), op.output(0)?) else { return Ok(()) };
    value.has_type_of(output)?;
    if output.dtype == I8 { value.has_quantization_of(output) } else { Ok(()) }
}

fn embedding_lookup(op: &OpSignature) -> Check {
    let (table, output) = (op.input(1)?, op.output(0)?);
    op.input(0)?.has_type(&[I32])?;
    table.has_type(UP_TO_8)?;
    if (table.dtype, output.dtype) != (I8, F32) {
        return output.has_type_of(table);
    }
    table.has_zero_point(0)?;
    has_one_scale(table).or_it(Effect::Wrong)
}

fn reverse(op: &OpSignature) -> Check {
    let (rank, axes) = (op.input(0)?.rank().max(1) as i64, op.input(1)?);
    axes.has_type(&[I32])?;
    let sorted = axes.ints().unwrap_or_default().into_iter().map(|axis| axis.rem_euclid(rank)).sorted();
    axes.must(sorted.tuple_windows().all(|(axis, next)| axis + 1 == next), "be neighbours", "")
}

fn has_int32_blocks(op: &OpSignature) -> Check {
    (1..=2).try_for_each(|position| op.input(position)?.has_type(&[I32]).or_it(Effect::Wrong))
}

/// It pads with the stored number 0, and not with the zero point.
fn space_to_batch(op: &OpSignature) -> Check {
    has_int32_blocks(op)?;
    let is_padded = op.input(2)?.ints().is_none_or(|paddings| paddings.iter().any(|&padding| padding != 0));
    let output = op.output(0)?;
    if output.dtype != I8 || !is_padded {
        return Ok(());
    }
    is_filled_with_stored_zeros(output, "zero point 0 if it is padded")
}

fn is_filled_with_stored_zeros(output: Operand, demand: &str) -> Check {
    is_written_as(output, (output.scale(), 0), [0.0; 2], demand)
}
