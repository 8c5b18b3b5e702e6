use super::affine::ensure_small_terms;
use super::layer::Layer;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-parallel-fc",
    summary: "The sum of two FULLY_CONNECTED layers or two convolutions of one input becomes one with the summed weights.",
    example: "in x: f32[1,8]; const v: f32[4,8] = random; const w: f32[4,8] = random
        a = FULLY_CONNECTED(x, v, _); b = FULLY_CONNECTED(x, w, _); y = ADD(a, b); out y",
    role: Role::Default,
    anchors: &[Op::ADD, Op::SUB],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let add = site.anchor;
    let layers = add.operands().ok_or(NoMatch)?.map(|id| Layer::of(site, site.producer(id)?));
    let [Some(a), Some(b)] = layers else { return Err(NoMatch) };
    let is_alike = match a.node.op {
        Op::FULLY_CONNECTED => {
            a.node.get(FullyConnected::KEEP_NUM_DIMS) == b.node.get(FullyConnected::KEEP_NUM_DIMS)
        }
        Op::CONV_2D | Op::DEPTHWISE_CONV_2D => {
            let [a, b] = [a.node, b.node].map(|conv| {
                let padding = conv.get(Strided::PADDING).unwrap_or(Padding::SAME);
                (padding, [STRIDES, DILATIONS].map(|keys| keys.map(|key| conv.get(key))))
            });
            a == b
        }
        _ => return Err(NoMatch),
    };
    if a.node.op != b.node.op || a.node.input(0) != b.node.input(0) || a.shape != b.shape {
        return Err(NoMatch);
    }

    ensure(is_alike, b.node.id, "has other options than the layer beside it")?;
    site.ensure_portable_activation(add)?;
    for layer in [a, b] {
        site.ensure_no_activation(layer.node)?;
        site.ensure_only_read_by(layer.node.output(), add)?;
        site.ensure_float32(layer.node.output())?;
    }
    a.node.input(0).map_or(Ok(()), |x| site.ensure_far_from_overflow(x))?;
    let sign = if add.op == Op::ADD { 1.0 } else { -1.0 };
    let sum = |left: Vec<f32>, right: Vec<f32>| -> Attempt<Vec<f32>> {
        ensure_small_terms(left.iter().chain(&right).copied(), a.weights)?;
        // Where one layer's terms cancel, only the other's are left.
        let [p, q] =
            [&left, &right].map(|values| values.iter().fold(0f32, |peak, value| peak.max(value.abs())));
        let is_alike = p.min(q) == 0.0 || p.max(q) <= p.min(q) * Range::LARGE;
        ensure(
            is_alike,
            b.node.id,
            "differs so much in size from the layer beside it that one would be lost",
        )?;
        Ok(left.into_iter().zip(right).map(|(a, b)| a + sign * b).collect())
    };

    let mut draft = site.draft();
    let node = a.with_weights(site, &mut draft, &sum(a.floats(site)?, b.floats(site)?)?)?;
    let node = a.with_bias(&mut draft, node, &sum(a.bias_values(site)?, b.bias_values(site)?)?)?;
    draft.edit_node(a.node.id, node.with_activation(add.activation()).with_output(add.output()));
    draft.finish(format!("{} merged into {}", b.node, a.node))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(rest: &str, expected: Expect) {
        let model = format!("in x: f32[?,2]; a = FULLY_CONNECTED(x, [[1.0,2.0]], _); {rest}; out y");
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn weights_and_biases_combine() {
        check(
            "b = FULLY_CONNECTED(x, [[10.0,20.0]], [3.0]); y = SUB(a, b) act=RELU",
            expect!["y = FULLY_CONNECTED(x, [[-9.0,-18.0]], [-3.0]) act=RELU"],
        );
    }

    #[test]
    fn an_activation_in_between_blocks() {
        check(
            "b = FULLY_CONNECTED(x, [[10.0,20.0]], _) act=RELU; y = ADD(a, b)",
            expect![[r#"blocked: FULLY_CONNECTED "b" already applies the activation RELU."#]],
        );
    }
}
