//! Activations and normalizations, which keep their input's shape.

use super::shared::{LIKE_INPUT, like_input, requantized};
use crate::infer::{Call, Category, Fusing, Inferred, Rule, Type, if_known, require, shape_text};
use crate::schema::{DType, Op};

const ACTIVATION: Rule = Rule::new(Op::RELU, Category::Activation, &["input"]).shape(like_input, LIKE_INPUT);

pub const RULES: &[Rule] = &[
    ACTIVATION.for_op(Op::ELU),
    ACTIVATION.for_op(Op::HARD_SWISH),
    ACTIVATION.for_op(Op::LEAKY_RELU),
    ACTIVATION.for_op(Op::LOGISTIC),
    ACTIVATION.for_op(Op::LOG_SOFTMAX),
    ACTIVATION.for_op(Op::RELU),
    ACTIVATION.for_op(Op::RELU6),
    ACTIVATION.for_op(Op::RELU_N1_TO_1),
    ACTIVATION.for_op(Op::TANH),
    ACTIVATION.for_op(Op::SOFTMAX).shape(softmax, LIKE_INPUT).types(&[Type::By(softmax_type)]),
    Rule::new(Op::PRELU, Category::Activation, &["input", "alpha"])
        .shape(prelu, "The shape of the input, to which alpha must broadcast."),
    Rule::new(Op::L2_NORMALIZATION, Category::Normalization, &["input"])
        .shape(|call| Ok(call.rank_within(0, 0, 4)?.to_vec()), LIKE_INPUT)
        .fusing(Fusing::Refuses),
    Rule::new(Op::LOCAL_RESPONSE_NORMALIZATION, Category::Normalization, &["input"])
        .shape(|call| Ok(call.ranked::<4>(0)?.into()), LIKE_INPUT),
];

fn softmax(call: &Call) -> Inferred {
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
