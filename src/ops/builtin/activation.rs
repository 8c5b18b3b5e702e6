//! Activations and normalizations, which keep their input's shape.

use crate::ops::prelude::*;
use crate::schema::{DType, Op};

const ACTIVATION: OpDef = OpDef::new(Op::RELU, Category::Activation, &["input"])
    .shape(like_input, LIKE_INPUT)
    .accepts(FLOATS_OR_QUANTIZED);

pub const DEFINITIONS: &[OpDef] = &[
    ACTIVATION.for_op(Op::ELU),
    ACTIVATION.for_op(Op::GELU),
    ACTIVATION.for_op(Op::HARD_SWISH),
    ACTIVATION.for_op(Op::LEAKY_RELU),
    ACTIVATION.for_op(Op::LOGISTIC),
    ACTIVATION.for_op(Op::LOG_SOFTMAX),
    ACTIVATION.for_op(Op::RELU).pointwise(|input| arithmetic::clamp(input, 0, None)),
    ACTIVATION.for_op(Op::RELU6).pointwise(|input| arithmetic::clamp(input, 0, Some(6))),
    ACTIVATION.for_op(Op::RELU_0_TO_1).pointwise(|input| arithmetic::clamp(input, 0, Some(1))),
    ACTIVATION.for_op(Op::RELU_N1_TO_1).pointwise(|input| arithmetic::clamp(input, -1, Some(1))),
    ACTIVATION.for_op(Op::TANH),
    ACTIVATION.for_op(Op::SOFTMAX).shape(along_last_axis, LIKE_INPUT).types(&[Type::By(softmax_type)]),
    OpDef::new(Op::PRELU, Category::Activation, &["input", "alpha"])
        .shape(prelu, "The shape of the input, to which alpha must broadcast.")
        .accepts(FLOATS_OR_QUANTIZED),
    OpDef::new(Op::L2_NORMALIZATION, Category::Normalization, &["input"])
        .shape(along_last_axis, LIKE_INPUT)
        .accepts(&[DType::F32, DType::I8, DType::U8])
        .takes_activation(ActivationSupport::Refuses),
    OpDef::new(Op::LOCAL_RESPONSE_NORMALIZATION, Category::Normalization, &["input"])
        .shape(|call| Ok(call.ranked::<4>(0)?.into()), LIKE_INPUT)
        .accepts(&[DType::F32]),
];

fn along_last_axis(call: &Call) -> Inferred {
    Ok(call.rank_within(0, 1, usize::MAX)?.to_vec())
}

/// Probabilities from 8 bits may be widened to 16.
fn softmax_type(call: &Call) -> DType {
    requantized(call, &[DType::I8, DType::U8], &[DType::I16])
}

fn prelu(call: &Call) -> Inferred {
    let input = call.shape(0)?;
    let Some(alpha) = if_known(call.shape(1))? else { return Ok(input.to_vec()) };
    require(alpha.len() <= input.len(), || {
        format!("an alpha of {} would enlarge the input, {}", shape_text(alpha), shape_text(input))
    })?;
    call.equal_shapes(input, &call.broadcast(input, alpha)?, "the input and its product with alpha")
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn the_shape_is_kept() {
        check("in x: f32[?,3]; y = HARD_SWISH(x)", "f32 N×3");
        check("in x: i8[2,3]@0.5,0; y: i16@0.00001526,-32768 = SOFTMAX(x) beta=1", "i16 2×3");
        check("in x: f32[2,3]; y = PRELU(x, [0.5])", "f32 2×3");
    }

    #[test]
    fn unfit_operands_are_refused() {
        check(
            "in x: f32[1,3]; in a: f32[2,3]; y = PRELU(x, a)",
            "error: the input and its product with alpha must have one shape, but are 1×3 and 2×3",
        );
        check("in x: f32[]; y = SOFTMAX(x)", "error: input must have a rank of at least 1, but is scalar");
        check(
            "in x: f32[]; y = L2_NORMALIZATION(x)",
            "error: input must have a rank of at least 1, but is scalar",
        );
        check(
            "in x: f32[2,3]; y = LOCAL_RESPONSE_NORMALIZATION(x)",
            "error: input must have rank 4, but is 2×3",
        );
    }
}
