use super::affine::{Arithmetic, Kind};
use super::layer::Layer;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-gate-scale",
    summary: "A constant factor on one side of a product, such as a hard sigmoid's 1/6, goes into the layer after the product.",
    example: "in x: f32[1,4,4,3]; in g: f32[1,1,1,3]; const w: f32[2,1,1,3] = random; open = RELU6(g)
        gate = MUL(open, 0.125); gated = MUL(x, gate); y = CONV_2D(gated, w, [0.5,1.0]); out y",
    role: Role::Default,
    anchors: &[Op::MUL],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let (product, value) = (site.anchor, site.anchor.output());
    let scaled_side = |position: usize| {
        let scale = Arithmetic::of(site, site.producer(product.input(position)?)?)?;
        let other = product.input(1 - position)?;
        let is_gate = !site.is_constant(other) && other != scale.node.output();
        (scale.kind == Kind::Scale && is_gate && site.fact(scale.constant).element_count() == 1)
            .then_some((position, scale))
    };
    let (position, scale) = (0..2).find_map(scaled_side).ok_or(NoMatch)?;
    let layer =
        site.graph.readers(value).iter().find_map(|&id| Layer::reading(site, id, value)).ok_or(NoMatch)?;

    for (node, reader) in [(scale.node, product), (product, layer.node)] {
        site.ensure_no_activation(node)?;
        site.ensure_only_read_by(node.output(), reader)?;
    }
    ensure(layer.bias() != Some(value), value, "is also the layer's bias")?;
    let factor = scale.per_channel(site)?;
    site.ensure_far_from_overflow(value)?;

    let mut draft = site.draft();
    let unscaled = draft.compute("unscaled", product.to_node().with_input(position, scale.x), value);
    let node = layer.with_scaled_weights(site, &mut draft, &factor)?;
    draft.edit_node(layer.node.id, node.with_input(layer.input_position(), unscaled));
    draft.finish(format!("{} fused into the weights of {}", scale.node, layer.node))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(product: &str, expected: Expect) {
        let model = format!(
            "in x: f32[?,2]; in g: f32[2]; gate = DIV(g, 4.0); p = {product}
            y = FULLY_CONNECTED(p, [[4.0,8.0]], [3.0]); out y"
        );
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn the_weights_take_the_factor_and_the_bias_does_not() {
        check(
            "MUL(gate, x)",
            expect![[r#"
                p/unscaled = MUL(g, x)
                y = FULLY_CONNECTED(p/unscaled, [[1.0,2.0]], [3.0])
            "#]],
        );
    }

    #[test]
    fn a_square_or_a_clamped_product_stays() {
        check("MUL(gate, gate)", expect![""]);
        check(
            "MUL(x, gate) act=RELU6",
            expect![[r#"blocked: MUL "p" already applies the activation RELU6."#]],
        );
    }
}
