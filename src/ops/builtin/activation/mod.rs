//! Activation functions, which apply to each element by itself.

mod kernels;

use fuselens_simd::floats;

use super::elementwise::UNARY;
use crate::ops::definition_for;
use crate::ops::prelude::Kind::{Float32, Quantized};
use crate::ops::prelude::*;

const ACTIVATION: OpDef = OpDef { category: Category::Activation, ..UNARY };

const fn activation(op: Op, function: fn(f64) -> f64) -> OpDef {
    ACTIVATION.for_op(op).kernel(Kernel::unary(function))
}

const fn clamp(op: Op, low: f32, high: f32) -> OpDef {
    OpDef { clamp_bounds: Some((low, high)), ..ACTIVATION.for_op(op) }
        .kernel(One(kernels::clamped))
        .range(|ctx| ctx.x.clamped(bounds(ctx.node)))
}

pub const DEFINITIONS: &[OpDef] = &[
    activation(Op::ELU, |x| if x < 0.0 { libm::expm1(x) } else { x }),
    activation(Op::HARD_SWISH, hard_swish)
        .on(Float32, |ctx| ctx.map_floats(&floats::hard_swish))
        .on(Quantized, kernels::quantized_hard_swish),
    activation(Op::LOGISTIC, |x| 1.0 / (1.0 + libm::exp(-x)))
        .on(Float32, |ctx| ctx.map_floats(&floats::logistic))
        .on(Quantized, kernels::quantized_logistic)
        .range(|ctx| ctx.within(0.0, 1.0))
        .traits(&[FollowsReductions]),
    activation(Op::TANH, libm::tanh)
        .on(Float32, |ctx| ctx.map_floats(&floats::tanh))
        .on(Quantized, kernels::quantized_tanh)
        .range(|ctx| ctx.within(-1.0, 1.0))
        .traits(&[FollowsReductions]),
    clamp(Op::RELU, 0.0, f32::INFINITY).pointwise(|input| arithmetic::clamp(input, 0, None)),
    clamp(Op::RELU6, 0.0, 6.0).pointwise(|input| arithmetic::clamp(input, 0, Some(6))),
    clamp(Op::RELU_0_TO_1, 0.0, 1.0).pointwise(|input| arithmetic::clamp(input, 0, Some(1))),
    clamp(Op::RELU_N1_TO_1, -1.0, 1.0).pointwise(|input| arithmetic::clamp(input, -1, Some(1))),
    ACTIVATION.for_op(Op::GELU).kernel(One(kernels::gelu)),
    ACTIVATION.for_op(Op::LEAKY_RELU).kernel(One(kernels::leaky_relu)),
    ACTIVATION
        .for_op(Op::PRELU)
        .operands(&["input", "alpha"])
        .shape(prelu, "The shape of the input, to which alpha must broadcast.")
        .kernel(Kernel::binary(leak))
        .on(Float32, |ctx| ctx.zip_floats(floats::leak_by))
        .on(Quantized, kernels::quantized_prelu),
];

fn prelu(ctx: &ShapeContext) -> Inferred {
    let input = ctx.shape(0)?;
    let Some(alpha) = if_known(ctx.shape(1))? else { return Ok(input.to_vec()) };
    require!(
        alpha.len() <= input.len(),
        "an alpha of {} would enlarge the input, {}",
        shape_text(alpha),
        shape_text(input)
    );
    ctx.equal_shapes(input, &ctx.broadcast(input, alpha)?, "the input and its product with alpha")
}

fn bounds(node: &Node) -> (f32, f32) {
    definition_for(node.op).clamp_bounds.unwrap_or((f32::NEG_INFINITY, f32::INFINITY))
}

fn hard_swish(x: f64) -> f64 {
    x * (x + 3.0).clamp(0.0, 6.0) / 6.0
}

fn leak(x: f64, slope: f64) -> f64 {
    if x < 0.0 { x * slope } else { x }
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
