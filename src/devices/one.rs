//! ONE's ahead-of-time compilers, which take Circle's own operators. They all start with the importer of its luci
//! library, so the rules say what that reads. Each compiler's back end may ask for more.

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "one",
    title: "ONE's compilers",
    release: "ONE's luci importer, for Circle 0.10",
    formats: &[Format::Circle],
    kind: Kind::Compiler,
    accepts,
    defects: |_| Ok(()),
    loads: |_| Vec::new(),
    arena: None,
};

fn accepts(op: &OpSignature) -> Check {
    require(is_imported(op.op), "it must be an operator that luci imports", "")?;
    if op.op == Op::CONV_2D {
        op.has_inputs(3..=3)?;
    }
    op.is_well_formed()
}

/// Whether `compiler/luci/import` has a builder for the operator.
#[rustfmt::skip]
fn is_imported(op: Op) -> bool {
    matches!(
        op,
        Op::BCQ_FULLY_CONNECTED | Op::BCQ_GATHER | Op::GRU | Op::INSTANCE_NORM | Op::RMS_NORM | Op::ROPE
            | Op::ABS | Op::ADD | Op::ADD_N | Op::ARG_MAX | Op::ARG_MIN | Op::AVERAGE_POOL_2D | Op::BATCH_MATMUL
            | Op::BATCH_TO_SPACE_ND | Op::BIDIRECTIONAL_SEQUENCE_LSTM | Op::BROADCAST_TO | Op::CAST | Op::CEIL
            | Op::CONCATENATION | Op::CONV_2D | Op::COS | Op::CUMSUM | Op::CUSTOM | Op::DENSIFY
            | Op::DEPTH_TO_SPACE | Op::DEPTHWISE_CONV_2D | Op::DEQUANTIZE | Op::DIV | Op::ELU | Op::EQUAL
            | Op::EXP | Op::EXPAND_DIMS | Op::FAKE_QUANT | Op::FILL | Op::FLOOR | Op::FLOOR_DIV | Op::FLOOR_MOD
            | Op::FULLY_CONNECTED | Op::GATHER | Op::GATHER_ND | Op::GELU | Op::GREATER | Op::GREATER_EQUAL
            | Op::HARD_SWISH | Op::IF | Op::L2_NORMALIZATION | Op::L2_POOL_2D | Op::LEAKY_RELU | Op::LESS
            | Op::LESS_EQUAL | Op::LOCAL_RESPONSE_NORMALIZATION | Op::LOG | Op::LOGICAL_AND | Op::LOGICAL_NOT
            | Op::LOGICAL_OR | Op::LOGISTIC | Op::LOG_SOFTMAX | Op::MATRIX_DIAG | Op::MATRIX_SET_DIAG
            | Op::MAXIMUM | Op::MAX_POOL_2D | Op::MEAN | Op::MINIMUM | Op::MIRROR_PAD | Op::MUL | Op::NEG
            | Op::NON_MAX_SUPPRESSION_V4 | Op::NON_MAX_SUPPRESSION_V5 | Op::NOT_EQUAL | Op::ONE_HOT | Op::PACK
            | Op::PAD | Op::PADV2 | Op::POW | Op::PRELU | Op::QUANTIZE | Op::RANGE | Op::RANK | Op::REDUCE_ANY
            | Op::REDUCE_MAX | Op::REDUCE_MIN | Op::REDUCE_PROD | Op::RELU | Op::RELU_0_TO_1 | Op::RELU6
            | Op::RELU_N1_TO_1 | Op::RESHAPE | Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR
            | Op::REVERSE_SEQUENCE | Op::REVERSE_V2 | Op::ROUND | Op::RSQRT | Op::SCATTER_ND | Op::SEGMENT_SUM
            | Op::SELECT | Op::SELECT_V2 | Op::SHAPE | Op::SIGN | Op::SIN | Op::SLICE | Op::SOFTMAX
            | Op::SPACE_TO_BATCH_ND | Op::SPACE_TO_DEPTH | Op::SPARSE_TO_DENSE | Op::SPLIT | Op::SPLIT_V
            | Op::SQRT | Op::SQUARE | Op::SQUARED_DIFFERENCE | Op::SQUEEZE | Op::STRIDED_SLICE | Op::SUB
            | Op::SUM | Op::SVDF | Op::TANH | Op::TILE | Op::TOPK_V2 | Op::TRANSPOSE | Op::TRANSPOSE_CONV
            | Op::UNIDIRECTIONAL_SEQUENCE_LSTM | Op::UNIQUE | Op::UNPACK | Op::WHERE | Op::WHILE
            | Op::ZEROS_LIKE
    )
}
