//! What each operator does along each axis of its operands.

use crate::infer::{Call, Dim, from_start};
use crate::ops::Category;
use crate::ops::{definition, strided_axis};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The operator treats each position by itself, and the axis becomes this one of the output.
    Becomes(usize),
    /// A result depends on several positions along the axis, or on which position it is.
    Combined,
    /// The time axis of a recurrent layer, whose length a user may well change.
    Time,
}

use crate::schema::{BatchMatMul, Gather, OneHot, Op, POOL_SIZES, Pack, ReverseSequence, Sequence, Unpack};
use Role::{Becomes, Combined, Time};

/// Whether the operator leaves its first operand's elements in their order, under another shape.
pub fn only_reshapes(op: Op) -> bool {
    matches!(op, Op::RESHAPE | Op::EXPAND_DIMS | Op::SQUEEZE | Op::STABLEHLO_RESHAPE)
}

/// The role of one axis of an operand, for an output of shape `output`. `None` if it is not known.
pub fn role(call: &Call, operand: usize, axis: usize, output: &[Dim]) -> Option<Role> {
    let (node, input) = (call.node, call.shape(operand).ok()?);
    let (rank, is_last) = (input.len(), axis + 1 == input.len());
    let kept_unless = |is_combined: bool| Some(if is_combined { Combined } else { Becomes(axis) });
    let aligned_right = || (axis + output.len()).checked_sub(rank).map(Becomes);
    let listed = |operand| -> Option<Vec<usize>> {
        call.ints(operand).ok()?.into_iter().map(|axis| from_start(axis, rank)).collect()
    };
    let inserted_at = |new: usize| Some(Becomes(axis + usize::from(axis >= new)));
    let without = |gone: &[usize]| match gone.contains(&axis) {
        true => Some(Combined),
        false => Some(Becomes((0..axis).filter(|other| !gone.contains(other)).count())),
    };
    let keeps_size = output.get(axis) == Some(&input[axis]);

    match (node.op, operand) {
        (Op::TRANSPOSE, 0) => listed(1)?.iter().position(|&from| from == axis).map(Becomes),
        (Op::CONCATENATION | Op::DYNAMIC_UPDATE_SLICE, _) | (Op::TILE | Op::SPLIT_V, 0) | (Op::SPLIT, 1) => {
            Some(Becomes(axis))
        }
        (Op::PACK, _) => inserted_at(from_start(node.get(Pack::AXIS), output.len())?),
        (Op::ONE_HOT, 0) => inserted_at(from_start(node.get(OneHot::AXIS), output.len())?),
        (Op::UNPACK, 0) => without(&[from_start(node.get(Unpack::AXIS), rank)?]),
        (Op::PAD | Op::PADV2 | Op::MIRROR_PAD, 0) => kept_unless(!keeps_size),
        // A slice at a computed place may be a loop's way to take each item in turn.
        (Op::SLICE, 0) => (keeps_size || call.is_constant(1)).then_some(Becomes(axis)),
        (Op::STRIDED_SLICE, 0) => match strided_axis(call, axis)? {
            Some(to) if output.get(to) == Some(&input[axis]) => Some(Becomes(to)),
            to => call.is_constant(1).then_some(to.map_or(Combined, Becomes)),
        },
        (Op::GATHER, 0 | 1) => gather(call, operand, axis),
        (Op::GATHER_ND, 0) => {
            let depth = usize::try_from(call.shape(1).ok()?.last()?.as_int()?).ok()?;
            // Computed indices may well name each item's own elements, and take the batch elsewhere.
            call.is_constant(1).then(|| if axis < depth { Some(Combined) } else { aligned_right() })?
        }
        (Op::GATHER_ND, 1) => kept_unless(is_last),
        (Op::EMBEDDING_LOOKUP, 0) => Some(Becomes(axis)),
        (Op::BROADCAST_TO, 0) | (Op::CAST, 0) => aligned_right(),
        (Op::SELECT, 0) if rank == 1 => Some(Becomes(0)),

        (Op::SUM | Op::MEAN | Op::REDUCE_MAX | Op::REDUCE_MIN | Op::REDUCE_PROD, 0)
        | (Op::REDUCE_ALL | Op::REDUCE_ANY | Op::ARG_MAX | Op::ARG_MIN, 0) => match output.len() == rank {
            true => kept_unless(listed(1)?.contains(&axis)),
            false => without(&listed(1)?),
        },
        (Op::CUMSUM | Op::REVERSE_V2, 0) => kept_unless(listed(1)?.contains(&axis)),
        (Op::REVERSE_SEQUENCE, 0) => kept_unless(node.get(ReverseSequence::SEQ_DIM) == axis as i64),
        (Op::SOFTMAX | Op::LOG_SOFTMAX | Op::L2_NORMALIZATION | Op::LOCAL_RESPONSE_NORMALIZATION, 0)
        | (Op::TOPK_V2 | Op::RMS_NORM | Op::ROPE, 0) => kept_unless(is_last),
        (Op::RFFT2D, 0) => kept_unless(axis + 2 >= rank),

        (Op::FULLY_CONNECTED, 1) => {
            Some(if is_last { Combined } else { Becomes(output.len().checked_sub(1)?) })
        }
        (Op::BATCH_MATMUL, 0 | 1) if axis + 2 < rank => aligned_right(),
        (Op::BATCH_MATMUL, 0 | 1) => {
            let is_left = operand == 0;
            let is_depth = (is_last == is_left)
                != node.get(if is_left { BatchMatMul::ADJ_X } else { BatchMatMul::ADJ_Y });
            Some(if is_depth { Combined } else { Becomes(output.len().checked_sub(2 - operand)?) })
        }
        (Op::CONV_2D | Op::DEPTHWISE_CONV_2D, 0) => {
            let is_pointwise = keeps_size && *call.shape(1).ok()?.get(axis)? == 1;
            kept_unless(is_last || axis > 0 && !is_pointwise)
        }
        (Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D | Op::L2_POOL_2D, 0) => {
            let window = node.get(POOL_SIZES[usize::from(axis != 1)]);
            kept_unless(axis > 0 && !is_last && !(keeps_size && window == 1))
        }
        (Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR, 0) => kept_unless(!keeps_size),
        (Op::TRANSPOSE_CONV | Op::CONV_3D_TRANSPOSE, 2)
        | (Op::CONV_3D | Op::INSTANCE_NORM | Op::SPACE_TO_DEPTH | Op::DEPTH_TO_SPACE, 0)
        | (Op::SPACE_TO_BATCH_ND | Op::BATCH_TO_SPACE_ND | Op::LSTM | Op::RNN | Op::SVDF, 0) => {
            kept_unless(axis > 0)
        }
        (Op::UNIDIRECTIONAL_SEQUENCE_LSTM | Op::UNIDIRECTIONAL_SEQUENCE_RNN, 0)
        | (Op::BIDIRECTIONAL_SEQUENCE_LSTM | Op::BIDIRECTIONAL_SEQUENCE_RNN, 0) => {
            let time = usize::from(!node.get(Sequence::TIME_MAJOR));
            if axis == time && !is_last { Some(Time) } else { kept_unless(is_last) }
        }

        (Op::SEGMENT_SUM | Op::UNSORTED_SEGMENT_SUM | Op::UNSORTED_SEGMENT_PROD, _)
        | (Op::UNSORTED_SEGMENT_MAX | Op::UNSORTED_SEGMENT_MIN | Op::STABLEHLO_REDUCE, _) => None,
        // The custom layers and pools that have rules all work on a batch of images.
        (Op::CUSTOM, _) => {
            let is_on_images =
                matches!(definition(node).category, Category::Layer | Category::Pool) && rank == 4;
            (is_on_images && operand == 0 && axis == 0 && keeps_size).then_some(Becomes(0))
        }
        _ => match definition(node).category {
            Category::Activation | Category::Math | Category::Quantization => aligned_right(),
            _ => None,
        },
    }
}

fn gather(call: &Call, operand: usize, axis: usize) -> Option<Role> {
    let (rank, index_rank) = (call.shape(0).ok()?.len(), call.shape(1).ok()?.len());
    let picked = from_start(call.node.get(Gather::AXIS), rank)?;
    let stated = call.node.get(Gather::BATCH_DIMS);
    let shared = usize::try_from(if stated < 0 { stated + index_rank as i64 } else { stated }).ok()?;
    match operand {
        0 if axis < picked => Some(Becomes(axis)),
        // Computed indices may well name each item's own rows.
        0 if axis == picked => call.is_constant(1).then_some(Combined),
        0 => (axis + index_rank).checked_sub(shared + 1).map(Becomes),
        _ if axis < shared => Some(Becomes(axis)),
        _ => Some(Becomes(picked + axis - shared)),
    }
}
