use crate::passes::prelude::*;
use crate::tensor::Grid;

pub const PASS: Pass = Pass {
    name: "fuse-relu",
    summary: "RELU, RELU6 or RELU_N1_TO_1 becomes the fused activation of the operator before it.",
    example: "in x: f32[1,8,8,3]; const w: f32[2,3,3,3] = random; conv = CONV_2D(x, w, [0.5,1.0]); y = RELU6(conv); out y",
    role: Role::Default,
    anchors: &[Op::RELU, Op::RELU6, Op::RELU_N1_TO_1],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let relu = site.anchor;
    let [between] = relu.operands().ok_or(NoMatch)?;
    let activation = Activation::of(relu.op).ok_or(NoMatch)?;
    let producer = site
        .producer(between)
        .filter(|node| node.definition().activation != ActivationSupport::None)
        .ok_or(NoMatch)?;

    let honours = producer.definition().activation.applies_clamps();
    ensure(honours, producer.id, "cannot take an activation: LiteRT refuses it")?;
    site.ensure_no_activation(producer)?;
    site.ensure_only_read_by(between, relu)?;
    if !site.tensor(between).is_quantized() {
        site.ensure_type(between, &[DType::F32])?;
    } else if !site.tensor(between).quantized_like(site.tensor(relu.output())) {
        ensure_can_rescale(site, producer, activation)?;
    }

    let summary = format!("{} fused into {producer}", relu.op);
    site.draft().fuse_into(producer, producer.to_node().with_activation(activation), summary)
}

/// A quantized RELU may rescale. Its producer then rounds once instead of twice, which can move a value
/// by a quantization step. That is allowed only where the error stays within one such step.
fn ensure_can_rescale(site: &Site, producer: MatchedNode, activation: Activation) -> Attempt<()> {
    let (relu, output) = (site.anchor, site.anchor.output());
    let can_rescale = producer.is(Trait::Requantizes) && site.fact(output).dtype.bits() == Some(8);
    ensure(can_rescale, producer.id, "cannot rescale its output as the activation does")?;

    let is_final = |id| site.graph.readers(id).is_empty();
    let only_dequantizes = |&id| {
        site.graph.node(id).op == Op::DEQUANTIZE && site.graph.node(id).outputs.iter().copied().all(is_final)
    };
    let ends_model = site.is_entry && site.graph.readers(output).iter().all(only_dequantizes);
    ensure(ends_model, relu.id, "also rescales, and later operators would amplify the change in rounding")?;

    let grid = |id| Grid::of(site.tensor(id), site.fact(id).dtype);
    let grids = grid(producer.output()).zip(grid(output)).zip(activation.bounds());
    let ((between, after), (low, high)) = grids.ok_or_else(|| Reason::new(output, "has no single scale"))?;
    let reaches = between.low - between.step / 2.0 <= after.low.max(low)
        && between.high + between.step / 2.0 >= after.high.min(high);
    ensure(
        reaches && between.step < 2.0 * after.step,
        relu.id,
        "also rescales, and fusing could move a value by more than one step",
    )
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, model, expected);
    }

    #[test]
    fn the_producer_takes_the_activation_and_the_name() {
        check("in x: f32[4]; a = ADD(x, x); y = RELU6(a); out y", expect!["y = ADD(x, x) act=RELU6"]);
    }

    #[test]
    fn whoever_else_sees_the_value_blocks() {
        check(
            "in x: f32[4]; a = ADD(x, x); y = RELU(a); z = NEG(a); out y, z",
            expect![[r#"blocked: NEG "z" also reads the value in between, and needs it as it is."#]],
        );
        check(
            "in x: f32[4]; a = ADD(x, x); y = RELU(a); out y, a",
            expect![[r#"blocked: Tensor "a" is also an output, so its values must stay as they are."#]],
        );
    }

    #[test]
    fn a_producer_that_refuses_activations_blocks() {
        check(
            "in x: f32[4]; a = CONCATENATION(x, x); y = RELU(a); out y",
            expect![[r#"blocked: CONCATENATION "a" cannot take an activation: LiteRT refuses it."#]],
        );
    }

    #[test]
    fn rescaling_fuses_only_within_one_step_of_the_output() {
        let start = "in x: i8[4]@0.1,0; a: i8@0.2,0 = ADD(x, x)";
        check(
            &format!("{start}; y: i8@0.2,0 = RELU(a); z: i8@1,0 = MUL(y, y); out z"),
            expect![[r#"
            y = ADD(x, x) act=RELU
            z = MUL(y, y)
        "#]],
        );
        check(&format!("{start}; y: i8@0.15,0 = RELU(a); out y"), expect!["y = ADD(x, x) act=RELU"]);
        check(
            &format!("{start}; y: i8@0.01,-128 = RELU(a); out y"),
            expect![[
                r#"blocked: RELU "y" also rescales, and fusing could move a value by more than one step."#
            ]],
        );
        check(
            &format!("{start}; y: i8@0.15,0 = RELU(a); z: i8@1,0 = MUL(y, y); out z"),
            expect![[
                r#"blocked: RELU "y" also rescales, and later operators would amplify the change in rounding."#
            ]],
        );
    }

    #[test]
    fn a_variable_operand_blocks() {
        check(
            "in x: f32[4]; var v: f32[4]; a = ADD(x, v); y = RELU(a); out y",
            expect![[
                r#"blocked: Tensor "v" changes while the model runs, so its readers must stay as they are."#
            ]],
        );
    }
}
