use super::affine::{Arithmetic, Kind, PerChannel};
use super::layer::Layer;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-scale",
    summary: "Multiplying or dividing by a constant for each channel goes into the weights of the layer before it.",
    example: "in x: f32[1,8,8,3]; const w: f32[2,3,3,3] = random; conv = CONV_2D(x, w, [0.5,1.0])
        y = MUL(conv, [2.0,3.0]); out y",
    role: Role::Default,
    anchors: &[Op::MUL, Op::DIV],
    rewrite,
};

/// Enough to reach the queries' layer from the scores of attention.
const LONGEST_PATH: usize = 6;

fn rewrite(site: &Site) -> Attempt {
    let scale = Arithmetic::of(site, site.anchor).filter(|step| step.kind == Kind::Scale).ok_or(NoMatch)?;
    let Some(layer) = site.producer(scale.x).and_then(|node| Layer::of(site, node)) else {
        // Users do not expect a factor to move past other operators, so a failure here is not reported as blocked.
        let factors = scale.per_channel(site).ok().filter(|_| scale.node.activation().is_none());
        return factors.and_then(|factors| search(site, &factors, scale.x, &[]).ok()).ok_or(NoMatch);
    };
    site.ensure_only_read_by(scale.x, scale.node)?;
    fuse(site, layer, &scale.per_channel(site)?, &[])
}

/// Looks for a layer behind `value`. `path` leads back from the anchor, with the operand taken at each node.
fn search(site: &Site, factors: &PerChannel, value: TensorId, path: &[(MatchedNode, usize)]) -> Attempt {
    site.ensure_only_read_by(value, path.last().map_or(site.anchor, |&(reader, _)| reader))?;
    site.ensure_float32(value)?;
    let node = site.producer(value).filter(|_| path.len() <= LONGEST_PATH).ok_or(NoMatch)?;
    if let Some(layer) = Layer::of(site, node) {
        return fuse(site, layer, factors, path);
    }
    let through = |position: usize| {
        let operand =
            node.input(position).filter(|&id| node.reads().filter(|&own| own == id).count() == 1)?;
        search(site, factors, operand, &[path, &[(node, position)]].concat()).ok()
    };
    linear_operands(site, node, factors).iter().copied().find_map(through).ok_or(NoMatch)
}

/// The operands that can be scaled in place of the result.
fn linear_operands(site: &Site, node: MatchedNode, factors: &PerChannel) -> &'static [usize] {
    let channels = |id: TensorId| site.fact(id).shape.as_ref()?.last().cloned();
    let keeps_channels = node.input(0).and_then(channels) == channels(node.output());
    let is_float = node.reads().all(|id| site.fact(id).dtype == DType::F32);
    match node.op {
        _ if !node.activation().is_none() => &[],
        _ if node.is(Trait::OnlyReshapes) && (keeps_channels || factors.is_uniform()) => &[0],
        _ if node.is(Trait::LinearPerChannel) => &[0],
        Op::MAX_POOL_2D if factors.all(|factor| factor > 0.0) => &[0],
        _ if node.is(Trait::Linear) && factors.is_uniform() => &[0],
        Op::BATCH_MATMUL if factors.is_uniform() && is_float => &[0, 1],
        _ => &[],
    }
}

fn fuse(site: &Site, layer: Layer, factors: &PerChannel, path: &[(MatchedNode, usize)]) -> Attempt {
    let activation = joint_activation(site, layer, factors)?;
    let mut draft = site.draft();
    let mut node = layer.with_scaled_output(site, &mut draft, factors)?;
    if activation != layer.node.activation() {
        node = node.with_activation(activation);
    }
    // Each value on the way changes, so each gets a new tensor.
    let mut last = layer.node;
    for (count, &(next, position)) in path.iter().rev().enumerate() {
        let scaled = draft.add_tensor(Tensor::new(&site.name(&format!("scaled_{count}")), DType::F32));
        draft.edit_node(last.id, node.with_output(scaled));
        (last, node) = (next, next.to_node().with_input(position, scaled));
    }
    draft.fuse_into(last, node, format!("{} fused into the weights of {}", site.anchor.op, layer.node))
}

/// The one activation that does the work of the layer's and the anchor's.
fn joint_activation(site: &Site, layer: Layer, factors: &PerChannel) -> Attempt<Activation> {
    let (node, last) = (layer.node, site.anchor.activation());
    site.ensure_portable_activation(site.anchor)?;
    if node.activation() == Activation::RELU && last != Activation::RELU_N1_TO_1 {
        let is_positive = factors.all(|factor| factor > 0.0);
        ensure(is_positive, node.id, "applies RELU, which only positive factors can pass")?;
        return Ok(if last.is_none() { Activation::RELU } else { last });
    }
    site.ensure_no_activation(node)?;
    ensure(
        last.is_none() || node.definition().activation.applies_clamps(),
        node.id,
        "cannot take an activation",
    )?;
    Ok(last)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, &format!("{model}; out y"), expected);
    }

    const SQUARE: &str = "in x: f32[3,2]; const w: f32[2,2] = 1 2 3 4";

    #[test]
    fn each_layer_is_scaled_along_its_output_axis() {
        check(
            &format!("{SQUARE}; a = FULLY_CONNECTED(x, w, [1.0,2.0]); y = MUL([10.0,-1.0], a) act=RELU"),
            expect!["y = FULLY_CONNECTED(x, [[10.0,20.0],[-3.0,-4.0]], [10.0,-2.0]) act=RELU"],
        );
        check(
            &format!("{SQUARE}; a = BATCH_MATMUL(x, w); y = DIV(a, [2.0,0.5])"),
            expect!["y = BATCH_MATMUL(x, [[0.5,4.0],[1.5,8.0]])"],
        );
        check(
            "in x: f32[1,4,4,1]; const w: f32[1,2,1,2] = 1 2 3 4; a = DEPTHWISE_CONV_2D(x, w, [1.0,1.0]); y = MUL(a, [2.0,3.0])",
            expect!["y = DEPTHWISE_CONV_2D(x, [[[[2.0,6.0]],[[6.0,12.0]]]], [2.0,3.0])"],
        );
        check(
            "in x: f32[3,2]; a = RMS_NORM(x, [1.0,2.0]); y = MUL(a, [3.0,4.0])",
            expect!["y = RMS_NORM(x, [3.0,8.0])"],
        );
    }

    #[test]
    fn only_positive_factors_pass_a_relu() {
        let layer = format!("{SQUARE}; a = FULLY_CONNECTED(x, w, _) act=RELU");
        check(
            &format!("{layer}; y = MUL(a, 2.0)"),
            expect!["y = FULLY_CONNECTED(x, [[2.0,4.0],[6.0,8.0]], _) act=RELU"],
        );
        check(
            &format!("{layer}; y = MUL(a, [2.0,-1.0])"),
            expect![[r#"blocked: FULLY_CONNECTED "a" applies RELU, which only positive factors can pass."#]],
        );
    }

    #[test]
    fn one_factor_travels_through_a_product() {
        check(
            &format!(
                "{SQUARE}; q = FULLY_CONNECTED(x, w, _); s = BATCH_MATMUL(q, x) adj_y=true; y = MUL(s, 0.5)"
            ),
            expect![[r#"
                y/scaled_0 = FULLY_CONNECTED(x, [[0.5,1.0],[1.5,2.0]], _)
                y = BATCH_MATMUL(y/scaled_0, x) adj_y=true
            "#]],
        );
        check(
            &format!(
                "{SQUARE}; q = FULLY_CONNECTED(x, w, _); s = BATCH_MATMUL(q, q) adj_y=true; y = MUL(s, 0.5)"
            ),
            expect![""],
        );
    }

    #[test]
    fn float16_weights_take_only_what_they_can_hold() {
        let layer = "in x: f32[3,1]; const h: f16[1,1] = 3; w = DEQUANTIZE(h); a = FULLY_CONNECTED(x, w, _)";
        check(
            &format!("{layer}; y = MUL(a, 0.5)"),
            expect![[r#"
                y/weights = DEQUANTIZE([[1.5]])
                y = FULLY_CONNECTED(x, y/weights, _)
            "#]],
        );
        check(
            &format!("{layer}; y = MUL(a, 0.1)"),
            expect![[
                r#"blocked: Tensor "h" is stored as FLOAT16, which cannot hold the new weights exactly."#
            ]],
        );
    }

    #[test]
    fn integer_weights_keep_their_numbers() {
        let layer = "in x: f32[3,2]; const w: i8[2,2]@0.5,0 = 1 2 3 4; a = FULLY_CONNECTED(x, w, [1.0,2.0])";
        check(
            &format!("{layer}; y = MUL(a, 3.0)"),
            expect!["y = FULLY_CONNECTED(x, [[1,2],[3,4]], [3.0,6.0])"],
        );
        check(
            &format!("{layer}; y = MUL(a, [3.0,4.0])"),
            expect![[r#"blocked: Tensor "w" is quantized, and its scales cannot take these factors."#]],
        );
    }

    #[test]
    fn dividing_by_zero_blocks() {
        check(
            &format!("{SQUARE}; a = FULLY_CONNECTED(x, w, _); const c: f32[2] = 1 0; y = DIV(a, c)"),
            expect![[r#"blocked: Tensor "c" would give values that are not finite."#]],
        );
    }
}
