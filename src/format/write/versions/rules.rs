//! The version that LiteRT's converter gives a node. It never exceeds what LiteRT's runtime registers.

use super::{Release, first_release};
use crate::graph::{Encoding, Graph, Node, Tensor};
use crate::schema::DType::{self, *};
use crate::schema::Op;
use crate::schema::{
    AddOrSub, Conv2D, DILATIONS, FakeQuant, FullyConnected, FullyConnectedOptionsWeightsFormat, Gather,
    Hybrid, LSTM, LSTMKernelType, Resize, StridedSlice, TransposeConv, UnidirectionalSequenceLSTM,
};

const I2: DType = Other("INT2");

/// The first version whose condition holds, or 1.
macro_rules! first {
    ($($version:literal if $condition:expr),+) => { $(if $condition { $version } else)+ { 1 } };
}

#[rustfmt::skip]
pub fn needed_version(graph: &Graph, node: &Node) -> i32 {
    let input = |position| node.input(position).map(|id| graph.tensor(id));
    let output = |position: usize| node.outputs.get(position).map(|&id| graph.tensor(id));
    let dtype = |tensor: Option<&Tensor>| tensor.map_or(Other("none"), |tensor| tensor.dtype);
    let shape = |position| input(position).map_or(&[][..], |tensor| &tensor.shape);
    let scale = |tensor: Option<&Tensor>| scales(tensor).first().copied().unwrap_or(0.0);
    let scaled_along = |tensor: Option<&Tensor>, axis: usize| {
        let size = tensor.and_then(|tensor| tensor.shape.get(axis));
        size.is_some_and(|&size| size > 0 && size as usize == scales(tensor).len())
    };
    let per_channel = |tensor: Option<&Tensor>| {
        let axis = tensor.and_then(|tensor| tensor.quantization.as_deref()).map_or(0, |q| q.axis);
        scales(tensor).len() > 1 && scaled_along(tensor, axis as usize)
    };
    let is_f8 = |dtype| matches!(dtype, Other("FLOAT8_E4M3FN" | "FLOAT8_E5M2"));

    // The types of the first three operands and of the result.
    let [a, b, c, out] = [input(0), input(1), input(2), output(0)].map(dtype);
    let (all, rank) = ((a, b, out), shape(0).len());
    let either = |dtype| a == dtype || out == dtype;
    let hybrid = all == (F32, I8, F32);
    let asymmetric = node.get(Hybrid::ASYMMETRIC_QUANTIZE_INPUTS);
    let typed_bias = |key| all == (I16, I8, I16) && node.is_set::<DType>(key);
    let wide_broadcast = shape(0) != shape(1) && rank.max(shape(1).len()) > 4;
    let plain_i16 = a == I16 && scales(input(0)).is_empty();
    let rescaled_i16 = (a, out) == (I16, I16) && node.own_options().is_some() && !node.get(AddOrSub::POT_SCALE_INT16);

    match node.op {
        Op::CONV_2D => first!(
            8 if typed_bias(Conv2D::QUANTIZED_BIAS_TYPE),
            6 if rank == 4 && shape(0).get(3) != shape(1).get(3), 3 if all == (I8, I8, I8),
            7 if all == (I8, I4, I8), 5 if hybrid && scaled_along(input(1), 0), 2 if hybrid),
        Op::DEPTHWISE_CONV_2D => first!(
            6 if hybrid && scaled_along(input(1), 3), 4 if hybrid, 3 if all == (I8, I8, I8),
            7 if all == (I8, I4, I8), 2 if DILATIONS.iter().any(|&key| node.get(key) > 1)),
        Op::TRANSPOSE_CONV => first!(
            5 if (c, b, out) == (I16, I8, I16) && node.is_set(TransposeConv::QUANTIZED_BIAS_TYPE),
            4 if !node.activation().is_none(), 3 if input(3).is_some(), 2 if b == I8),
        Op::FULLY_CONNECTED => first!(
            14 if b == I2, 13 if all == (I16, I4, I16), 12 if hybrid && scaled_along(input(1), 0),
            11 if typed_bias(FullyConnected::QUANTIZED_BIAS_TYPE),
            8 if input(1).is_some_and(|weights| matches!(weights.encoding, Encoding::Sparse(_))),
            7 if all == (I16, I16, I16), 6 if node.inputs.len() == 2, 5 if node.get(FullyConnected::KEEP_NUM_DIMS),
            4 if all == (I8, I8, I8), 10 if all == (I8, I4, I8), 9 if hybrid && asymmetric, 3 if hybrid,
            2 if node.get(FullyConnected::WEIGHTS_FORMAT) == Some(FullyConnectedOptionsWeightsFormat::SHUFFLED4X16INT8)),
        Op::BATCH_MATMUL => first!(3 if a == I16, 2 if a == I8, 4 if hybrid && asymmetric),
        Op::EMBEDDING_LOOKUP => first!(
            4 if b == I4 || (scales(input(1)).len() > 1 && scaled_along(input(1), 0)), 5 if b == I2),
        Op::SVDF => first!(3 if a == I8, 4 if hybrid && asymmetric, 2 if hybrid),
        Op::RNN | Op::UNIDIRECTIONAL_SEQUENCE_RNN | Op::BIDIRECTIONAL_SEQUENCE_RNN
        | Op::BIDIRECTIONAL_SEQUENCE_LSTM => first!(3 if hybrid && asymmetric, 2 if hybrid),
        Op::LSTM => first!(
            2 if node.get(LSTM::KERNEL_TYPE) == Some(LSTMKernelType::BASIC), 4 if (a, c) == (F32, I8) && asymmetric,
            3 if (a, c) == (F32, I8)),
        Op::UNIDIRECTIONAL_SEQUENCE_LSTM => first!(
            4 if node.get(UnidirectionalSequenceLSTM::DIAGONAL_RECURRENT_TENSORS), 3 if (a, c) == (F32, I8) && asymmetric,
            2 if (a, c) == (F32, I8)),

        Op::ADD => first!(6 if a == F16, 5 if plain_i16, 4 if a == I64, 3 if rescaled_i16, 2 if a == I8),
        Op::SUB => first!(5 if rescaled_i16, 4 if a == I64, 3 if wide_broadcast, 2 if a == I8),
        Op::MUL => first!(
            8 if a == F16, 7 if plain_i16 || a == U32, 6 if a == Complex64, 5 if a == I64, 4 if a == I16,
            3 if scale(output(0)) != 0.0 && scale(input(0)) * scale(input(1)) / scale(output(0)) >= 1.0,
            2 if a == I8),
        Op::DIV => first!(2 if wide_broadcast),
        Op::MAXIMUM | Op::MINIMUM => first!(4 if a == I16, 3 if wide_broadcast, 2 if a == I8),
        Op::FLOOR_DIV => first!(3 if matches!(a, I8 | I16), 2 if a == F32),
        Op::ABS => first!(5 if a == I32, 4 if plain_i16, 3 if a == I16, 2 if matches!(a, I8 | U8)),
        Op::SIGN => first!(2 if a == I32),
        Op::SIN | Op::COS => first!(2 if a == F16),
        Op::EXP | Op::LOG | Op::SQRT | Op::FLOOR_MOD | Op::REDUCE_PROD => first!(2 if matches!(a, I8 | I16)),
        Op::EQUAL => first!(5 if a == I16, 3 if a == String, 2 if a == I8),
        Op::NOT_EQUAL => first!(4 if a == I16, 3 if a == String, 2 if a == I8),

        Op::RELU => first!(3 if a == I16, 2 if matches!(a, I8 | U8)),
        Op::LEAKY_RELU => first!(2 if a == I16),
        Op::GELU => first!(3 if a == F16, 2 if matches!(a, I8 | U8)),
        Op::SOFTMAX => first!(4 if a == F16, 3 if a == I16, 2 if a == I8),
        Op::L2_NORMALIZATION => first!(2 if out == I8),
        Op::RELU6 | Op::TANH | Op::LOGISTIC | Op::RSQRT | Op::MAX_POOL_2D | Op::AVERAGE_POOL_2D | Op::MEAN
        | Op::REDUCE_MAX | Op::REDUCE_MIN | Op::MIRROR_PAD | Op::LESS | Op::GREATER_EQUAL => {
            first!(3 if a == I16, 2 if a == I8)
        }
        Op::SUM | Op::LOG_SOFTMAX | Op::GREATER | Op::LESS_EQUAL | Op::SQUARED_DIFFERENCE | Op::SPACE_TO_DEPTH
        | Op::DEPTH_TO_SPACE => first!(2 if a == I8),
        Op::ARG_MAX | Op::ARG_MIN => first!(3 if a == Bool, 2 if a == I8),
        Op::TOPK_V2 => first!(3 if [a, b, dtype(output(1))].contains(&I16), 2 if a == I8),

        Op::QUANTIZE => first!(5 if either(U4), 4 if either(I4), 3 if per_channel(output(0)), 2 if out == I16),
        Op::DEQUANTIZE => first!(
            9 if is_f8(a), 8 if a == U4, 7 if a == I2, 6 if a == I4, 3 if matches!(a, I16 | F16),
            5 if a == I8 && per_channel(input(0)), 2 if a == I8),
        Op::FAKE_QUANT => first!(2 if node.get(FakeQuant::NARROW_RANGE)),
        Op::CAST => first!(
            9 if is_f8(a) || is_f8(out), 8 if either(I2) || either(U4), 7 if either(Bf16), 6 if (a, out) == (I4, F32),
            5 if either(F64) || either(F16), 4 if either(U16), 3 if either(I8), 2 if either(U32)),

        Op::TRANSPOSE => first!(
            9 if a == F16, 8 if rank > 6 || a == Bf16, 7 if a == I4, 6 if rank > 5, 5 if a == I16, 4 if rank > 4,
            3 if a == Bool, 2 if a == I8),
        Op::SQUEEZE => first!(2 if a == String),
        Op::CONCATENATION => first!(
            7 if is_f8(a), 6 if a == F16, 5 if a == I4, 4 if a == U32, 3 if a == I16, 2 if a == I8),
        Op::PACK => first!(5 if is_f8(a), 4 if a == U32, 3 if a == I16, 2 if a == I8),
        Op::UNPACK => first!(
            6 if is_f8(a), 5 if matches!(a, F16 | Bf16), 4 if a == I16, 3 if a == Bool, 2 if matches!(a, I8 | U8)),
        Op::SPLIT => first!(5 if is_f8(b), 4 if b == I16, 3 if b == I32, 2 if b == I8),
        Op::SPLIT_V => first!(3 if is_f8(a), 2 if a == I8),
        Op::SLICE => first!(
            8 if a == F16, 7 if a == I4, 6 if a == U32, 5 if rank > 4, 4 if a == I16, 3 if a == String, 2 if a == I8),
        Op::STRIDED_SLICE => first!(
            8 if node.get(StridedSlice::OFFSET), 7 if a == U32, 6 if node.is_set(StridedSlice::ELLIPSIS_MASK) || node.is_set(StridedSlice::NEW_AXIS_MASK),
            5 if a == String, 4 if rank > 4, 3 if a == Bool, 2 if a == I8),
        Op::DYNAMIC_UPDATE_SLICE => first!(6 if a == Bf16, 5 if a == I4, 4 if a == I16, 3 if a == F16, 2 if c == I64),
        Op::PAD | Op::PADV2 => first!(6 if is_f8(a), 5 if a == Bool, 4 if rank > 4, 3 if a == I16, 2 if a == I8),
        Op::TILE => first!(3 if a == I8, 2 if a == String),
        Op::BROADCAST_TO => first!(4 if is_f8(a), 3 if matches!(a, I8 | I16), 2 if true),
        Op::REVERSE_V2 => first!(4 if is_f8(a), 3 if a == I8, 2 if a == Bool),
        Op::SPACE_TO_BATCH_ND | Op::BATCH_TO_SPACE_ND => first!(4 if a == I16, 3 if rank != 4, 2 if a == I8),
        Op::RESIZE_BILINEAR => first!(4 if a == I16, 3 if node.get(Resize::HALF_PIXEL_CENTERS), 2 if a == I8),
        Op::RESIZE_NEAREST_NEIGHBOR => first!(
            4 if a == I16, 3 if node.get(Resize::HALF_PIXEL_CENTERS) || node.get(Resize::ALIGN_CORNERS), 2 if a == I8),

        Op::GATHER => first!(
            8 if is_f8(a), 7 if a == I4, 6 if b == I16, 5 if node.is_set(Gather::BATCH_DIMS), 4 if a == I16, 3 if a == Bool,
            2 if a == I8),
        Op::GATHER_ND => first!(6 if is_f8(a), 5 if a == Bool, 4 if b == I16, 3 if a == I16, 2 if a == String),
        Op::SELECT => first!(3 if (0..3).any(|position| shape(position).len() == 5)),
        Op::WHERE => first!(2 if a != Bool),
        Op::SPARSE_TO_DENSE => first!(3 if matches!(c, I8 | U8), 2 if c == I64),
        Op::FILL => first!(5 if is_f8(b), 4 if b == F16, 3 if matches!(b, I8 | I16), 2 if matches!(b, Bool | String)),
        Op::RANGE => first!(2 if a == I64),
        _ => 1,
    }
}

/// The kind of operand that the node has though its `version` is older than that kind. The converter has no
/// version for these, so no release is known to run them.
pub fn unversioned_operands(graph: &Graph, node: &Node, version: i32) -> Option<&'static str> {
    let release = first_release(node.op, version)?;
    // The earliest releases in which any operator has a version for the type.
    let predates = |first| Some(release) < Release::parse(first);
    node.inputs.iter().flatten().map(|&id| graph.tensor(id)).find_map(|tensor| match tensor.dtype {
        _ if tensor
            .effective_quantization()
            .is_some_and(|quantization| quantization.side_tensors().next().is_some()) =>
        {
            Some("blockwise or multi-axis")
        }
        I4 if predates("2.11") => Some("INT4"),
        U4 if predates("2.21") => Some("UINT4"),
        I2 if predates("2.21") => Some("INT2"),
        _ => None,
    })
}

fn scales(tensor: Option<&Tensor>) -> &[f32] {
    tensor.and_then(|tensor| tensor.quantization.as_deref()).map_or(&[], |quantization| &quantization.scale)
}
