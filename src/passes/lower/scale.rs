use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "scale-to-depthwise",
    summary: "A MUL and an ADD of a constant for each channel become a 1×1 DEPTHWISE_CONV_2D.",
    example: "in x: f32[1,4,4,2]; scaled = MUL(x, [2.0,3.0]); y = ADD(scaled, [4.0,5.0]); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::ADD],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let add = site.anchor;
    let found = add.either_way().filter(|&[_, shift]| site.is_constant(shift)).find_map(|[scaled, shift]| {
        let mul = site.made_by(scaled, Op::MUL)?;
        let [x, scale] =
            mul.either_way().find(|&[x, scale]| site.is_constant(scale) && site.fact(x).rank() == Some(4))?;
        Some((mul, x, scale, shift))
    });
    let (mul, x, scale, shift) = found.ok_or(NoMatch)?;

    site.ensure_float32(x)?;
    site.ensure_no_activation(mul)?;
    site.ensure_only_read_by(mul.output(), add)?;
    site.ensure_portable_activation(add)?;
    let (scales, shifts) = (site.per_channel(scale, x)?, site.per_channel(shift, x)?);

    let (mut draft, channels) = (site.draft(), scales.len() as i32);
    let operands = [
        x,
        draft.floats("filter", &[1, 1, 1, channels], &scales),
        draft.floats("bias", &[channels], &shifts),
    ];
    let layer = Node::new(Op::DEPTHWISE_CONV_2D, &operands, &[]).with_activation(add.activation());
    let layer = layer.with(Strided::STRIDE_W, 1).with(Strided::STRIDE_H, 1);
    let layer = layer.with(DepthwiseConv2D::DEPTH_MULTIPLIER, 1);
    draft.replace_anchor(layer, format!("{add} and its MUL became a DEPTHWISE_CONV_2D"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn a_scalar_is_widened_and_the_activation_stays() {
        check(
            super::PASS.name,
            "in x: f32[?,?,?,2]; scaled = MUL(3.0, x); y = ADD([4.0,5.0], scaled) act=RELU; out y",
            expect!["y = DEPTHWISE_CONV_2D(x, [[[[3.0,3.0]]]], [4.0,5.0]) depth_multiplier=1 act=RELU"],
        );
    }
}
