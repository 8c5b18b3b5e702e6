use super::affine::{are_trained, ensure_finite, merged_shift};
use super::layer::ensure_channels_last;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-bias-add",
    summary: "Adding or subtracting a constant for each channel goes into the bias of the layer before it.",
    example: "in x: f32[1,8,8,3]; const w: f32[2,3,3,3] = random; conv = CONV_2D(x, w, [0.5,1.0])
        y = ADD(conv, [1.0,2.0]); out y",
    role: Role::Default,
    anchors: &[Op::ADD, Op::SUB],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let add = site.anchor;
    let found = add.either_way().find_map(|[between, shift]| {
        let layer = site.producer(between).filter(|_| site.is_constant(shift))?;
        Some((layer, layer.definition().bias_position()?, between, shift))
    });
    let (layer, position, between, shift) = found.ok_or(NoMatch)?;

    ensure(
        add.op == Op::ADD || add.input(1) == Some(shift),
        add.id,
        "subtracts the layer from the constant, which no bias can do",
    )?;
    site.ensure_no_activation(layer)?;
    site.ensure_portable_activation(add)?;
    ensure_channels_last(site, layer)?;
    site.ensure_only_read_by(between, add)?;
    site.ensure_float32(between)?;
    let sign = if add.op == Op::ADD { 1.0 } else { -1.0 };
    let mut bias: Vec<_> = site.per_channel(shift, between)?.into_iter().map(|value| sign * value).collect();
    if let Some(old) = layer.input(position) {
        let values = site.floats(old)?;
        ensure(values.len() == bias.len(), old, "does not have one value for each channel")?;
        let is_trained = are_trained(&values);
        let sums = values.into_iter().zip(bias).map(|(old, new)| merged_shift(old, new, is_trained));
        bias = sums.collect::<Result<_, _>>().map_err(|objection| Reason::new(shift, objection))?;
    }
    // Kernels start each sum from the bias.
    let factors = layer.inputs.iter().take(position).flatten().filter(|&&id| site.fact(id).dtype.is_float());
    for &factor in factors {
        let is_modest = site.range(factor).extent == Extent::Ordinary;
        ensure(is_modest, factor, "may be so large that the layer's products would round a bias away")?;
    }
    ensure_finite(&bias, shift)?;

    let mut draft = site.draft();
    let bias = draft.floats("bias", &[bias.len() as i32], &bias);
    let fused = layer.to_node().with_input(position, bias).with_activation(add.activation());
    draft.fuse_into(layer, fused, format!("{} fused into the bias of {layer}", add.op))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(rest: &str, expected: Expect) {
        let model = format!("in x: f32[2,5]; const w: f32[2,5] = random; {rest}; out y");
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn shifts_accumulate_and_the_activation_moves() {
        check(
            "a = FULLY_CONNECTED(x, w, [1.0,2.0]); b = ADD([[10.0,20.0]], a); y = SUB(b, 0.5) act=RELU",
            expect!["y = FULLY_CONNECTED(x, w, [10.5,21.5]) act=RELU"],
        );
    }

    #[test]
    fn a_missing_bias_is_made_even_from_float16() {
        check(
            "a = FULLY_CONNECTED(x, w, _); c = DEQUANTIZE(f16[3,4]); y = ADD(a, c)",
            expect!["y = FULLY_CONNECTED(x, w, [3.0,4.0])"],
        );
    }

    #[test]
    fn an_instance_norm_takes_it_as_beta() {
        check(
            "in v: f32[1,4,4,2]; a = INSTANCE_NORM(v, [1.0,1.0], [1.0,2.0]); y = ADD(a, 0.5)",
            expect!["y = INSTANCE_NORM(v, [1.0,1.0], [1.5,2.5])"],
        );
    }

    #[test]
    fn what_is_no_bias_blocks() {
        let layer = "a = FULLY_CONNECTED(x, w, _)";
        check(
            &format!("{layer}; const c: f32[2,1] = 1 2; y = ADD(a, c)"),
            expect![[r#"blocked: Tensor "c" varies along an axis other than the channels."#]],
        );
        check(
            &format!("{layer}; const c: f32[1,1,2] = 1 2; y = ADD(a, c)"),
            expect![[r#"blocked: Tensor "c" may enlarge the result by broadcasting."#]],
        );
        check(
            &format!("{layer}; y = SUB(1.0, a)"),
            expect![[r#"blocked: SUB "y" subtracts the layer from the constant, which no bias can do."#]],
        );
        check(
            "in x: f32[2,2]; a = FULLY_CONNECTED(x, [[1.0,2.0]], _); y = ADD(a, 1.0) act=TANH; out y",
            expect![[r#"blocked: ADD "y" has an activation that kernels treat differently."#]],
        );
    }

    #[test]
    fn rounding_by_a_large_bias_stays() {
        crate::passes::testing::check(
            "fuse-bias-add",
            "in x: f32[8,2]; const c: f32[1] = 12582912; a = FULLY_CONNECTED(x, [[0.3,0.7]], c); y = SUB(a, c); out y",
            expect![[
                r#"blocked: Tensor "c" cancels a large constant, and the rounding in between may be meant."#
            ]],
        );
        crate::passes::testing::check(
            "fuse-bias-add",
            "in x: f32[8,2]; a = FULLY_CONNECTED(x, [[0.25,0.5]], [900.0]); y = SUB(a, 900.0); out y",
            expect![[r#"y = FULLY_CONNECTED(x, [[0.25,0.5]], [0.0])"#]],
        );
    }
}
