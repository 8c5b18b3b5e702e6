//! Clamps, in the forms that every back end has. Each is exact for quantized values too.

use crate::passes::prelude::*;
use crate::passes::{fuse, recognise};

pub const UNFUSE: Pass = Pass {
    name: "unfuse-activation",
    summary: "A fused activation becomes an operator of its own.",
    example: "in x: f32[1,4,4,2]; const w: f32[2,2,2,2] = random
        y = TRANSPOSE_CONV([1,8,8,2], w, x) stride=2 act=RELU; out y",
    role: Role::Optional { undoes: &[fuse::relu::PASS.name, recognise::clamp::PASS.name] },
    anchors: &[],
    rewrite: unfuse,
};

pub const CLAMP: Pass = Pass {
    name: "lower-clamp",
    summary: "RELU_0_TO_1 and RELU_N1_TO_1 become a RELU or a MAXIMUM, and a MINIMUM.",
    example: "in x: f32[1,8]; y = RELU_0_TO_1(x); out y",
    role: Role::Optional { undoes: &[recognise::clamp::PASS.name] },
    anchors: &[Op::RELU_0_TO_1, Op::RELU_N1_TO_1],
    rewrite: lower_clamp,
};

fn unfuse(site: &Site) -> Attempt {
    let (node, output) = (site.anchor, site.anchor.output());
    let is_applied = node.definition().activation.applies_clamps() && node.outputs.len() == 1;
    let bounds =
        Some(node.activation()).filter(|own| is_applied && !own.is_none()).and_then(Activation::bounds);
    let op = bounds.and_then(clamp_with).ok_or(NoMatch)?;
    if site.scale_and_zero(output).is_none() {
        site.ensure_float32(output)?;
    }
    let mut draft = site.draft();
    // The file's version may be the one for the activation.
    let plain = Node { version: 1, ..node.to_node().with_activation(Activation::NONE) };
    let unclamped = draft.compute("unclamped", plain, output);
    draft.replace_anchor(Node::new(op, &[unclamped], &[]), format!("{op} split off from {node}"))
}

fn lower_clamp(site: &Site) -> Attempt {
    let (clamp, output) = (site.anchor, site.anchor.output());
    let ([x], (low, high)) = clamp.operands().zip(clamp.definition().clamp_bounds).ok_or(NoMatch)?;
    let mut draft = site.draft();
    let floored = if low == 0.0 {
        // A quantized RELU rescales just as this operator does.
        Node::new(Op::RELU, &[x], &[])
    } else {
        ensure_keeps_quantization(site, clamp)?;
        Node::new(Op::MAXIMUM, &[x, draft.add_tensor(bound(site, "low", low)?)], &[])
    };
    let floored = draft.compute("floored", floored, output);
    let capped = Node::new(Op::MINIMUM, &[floored, draft.add_tensor(bound(site, "high", high)?)], &[]);
    draft.replace_anchor(capped, format!("{clamp} spelled out in simpler operators"))
}

/// A scalar in the type and at the scale of the anchor's output.
fn bound(site: &Site, role: &str, value: f32) -> Attempt<Tensor> {
    let (output, name) = (site.anchor.output(), site.name(role));
    let dtype = site.fact(output).dtype;
    let Some(((scale, zero), (least, greatest))) = site.scale_and_zero(output).zip(dtype.integer_range())
    else {
        site.ensure_float32(output)?;
        site.ensure_never_nan(output)?;
        return Ok(Tensor::from_f32(&name, &[], &[value]));
    };
    let stored = ((value / scale).round() as i64).saturating_add(zero).clamp(least, greatest);
    Ok(Tensor {
        quantization: site.tensor(output).quantization.clone(),
        ..Tensor::from_ints(&name, dtype, &[], &[stored])
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{CLAMP, UNFUSE};
    use crate::passes::testing::check;

    #[test]
    fn a_quantized_activation_keeps_its_scale() {
        check(
            UNFUSE.name,
            "in x: i8[4]@0.1,0; y: i8@0.2,-3 = ADD(x, x) act=RELU6; out y",
            expect![[r#"
            y/unclamped = ADD(x, x)
            y = RELU6(y/unclamped)
        "#]],
        );
        check(
            UNFUSE.name,
            "in x: i32[4]; y = ADD(x, x) act=RELU; out y",
            expect![[r#"blocked: Tensor "y" has type INT32, for which the result has no kernel."#]],
        );
    }

    #[test]
    fn bounds_are_stored_as_the_result_is() {
        check(
            CLAMP.name,
            "in x: f32[4]; y = RELU_N1_TO_1(x); out y",
            expect![[r#"
            y/floored = MAXIMUM(x, -1.0)
            y = MINIMUM(y/floored, 1.0)
        "#]],
        );
        check(
            CLAMP.name,
            "in x: i8[4]@0.1,0; y: i8@0.02,-100 = RELU_0_TO_1(x); out y",
            expect![[r#"
            y/floored = RELU(x)
            y = MINIMUM(y/floored, -50)
        "#]],
        );
        check(
            CLAMP.name,
            "in x: i8[4]@0.01,-50; y: i8@0.01,-50 = RELU_N1_TO_1(x); out y",
            expect![[r#"
            y/floored = MAXIMUM(x, -128)
            y = MINIMUM(y/floored, 50)
        "#]],
        );
        check(
            CLAMP.name,
            "in x: i8[4]@0.1,0; y: i8@0.01,0 = RELU_N1_TO_1(x); out y",
            expect![[r#"blocked: RELU_N1_TO_1 "y" changes how its values are quantized."#]],
        );
    }
}
