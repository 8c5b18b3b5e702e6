//! Activation functions, which apply to each element by itself.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use super::elementwise::UNARY;
use crate::ops::definition_for;
use crate::ops::prelude::*;

const ACTIVATION: OpDef = OpDef { category: Category::Activation, ..UNARY };

const fn activation(op: Op, function: fn(f64) -> f64) -> OpDef {
    ACTIVATION.for_op(op).kernel(Unary(function))
}

const fn clamp(op: Op, low: f32, high: f32) -> OpDef {
    OpDef { clamp_bounds: Some((low, high)), ..ACTIVATION.for_op(op) }
        .kernel(Real(clamped))
        .range(|ctx| ctx.x.clamped(bounds(ctx.node)))
}

pub const DEFINITIONS: &[OpDef] = &[
    activation(Op::ELU, |x| if x < 0.0 { x.exp_m1() } else { x }),
    activation(Op::HARD_SWISH, |x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0),
    activation(Op::LOGISTIC, |x| 1.0 / (1.0 + (-x).exp()))
        .range(|ctx| ctx.within(0.0, 1.0))
        .traits(&[FollowsReductions]),
    activation(Op::TANH, f64::tanh).range(|ctx| ctx.within(-1.0, 1.0)).traits(&[FollowsReductions]),
    clamp(Op::RELU, 0.0, f32::INFINITY).pointwise(|input| arithmetic::clamp(input, 0, None)),
    clamp(Op::RELU6, 0.0, 6.0).pointwise(|input| arithmetic::clamp(input, 0, Some(6))),
    clamp(Op::RELU_0_TO_1, 0.0, 1.0).pointwise(|input| arithmetic::clamp(input, 0, Some(1))),
    clamp(Op::RELU_N1_TO_1, -1.0, 1.0).pointwise(|input| arithmetic::clamp(input, -1, Some(1))),
    ACTIVATION.for_op(Op::GELU).kernel(Real(gelu)),
    ACTIVATION.for_op(Op::LEAKY_RELU).kernel(Real(leaky_relu)),
    ACTIVATION
        .for_op(Op::PRELU)
        .operands(&["input", "alpha"])
        .shape(prelu, "The shape of the input, to which alpha must broadcast.")
        .kernel(Binary(leak)),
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

fn clamped(ctx: &OldContext) -> OldValues {
    let (low, high) = bounds(ctx.node);
    ctx.map(|x| x.clamp(low.into(), high.into()))
}

fn gelu(ctx: &OldContext) -> OldValues {
    match ctx.node.get(Gelu::APPROXIMATE) {
        true => ctx.map(|x| 0.5 * x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x * x * x)).tanh())),
        false => ctx.map(|x| 0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2)),
    }
}

fn leak(x: f64, slope: f64) -> f64 {
    if x < 0.0 { x * slope } else { x }
}

fn leaky_relu(ctx: &OldContext) -> OldValues {
    let slope = ctx.node.get(LeakyRelu::ALPHA).into();
    ctx.map(|x| leak(x, slope))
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
